"""The joint distribution of a node's parents, as the level of each given those before it.

All is in normal scores. The levels are independent and standard normal, and they are what the
copulas of the node's arcs take in place of the parents.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from scipy.linalg import solve_triangular

from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.inference.pair_copula.vine import PairCopulaVine
from beliefvine.marginals import Normal
from beliefvine.network.copulas import Copula
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.protocol.mixed.families import Families, Upstream

MOST_CELLS = 2**23  # of the integrals that an interview waits for
_FURTHEST, _BISECTIONS = 16.0, 12
_CHILD = "_child"  # which is no node's id


class Parents(Protocol):
    def level(self, score: Array, earlier: Sequence[Array]) -> Array:
        """The level of the next parent's score, given the scores of those before it."""

    def score(self, level: Array, earlier: Sequence[Array]) -> Array:
        """The inverse of `level`."""


class NormalParents:
    """Parents whose scores are jointly normal, with this Cholesky factor."""

    def __init__(self, cholesky: Array) -> None:
        self._inverse = solve_triangular(cholesky, np.eye(len(cholesky)), lower=True)

    def level(self, score: Array, earlier: Sequence[Array]) -> Array:
        row = self._inverse[place := len(earlier)]
        return row[place] * score + np.dot(row[:place], earlier)

    def score(self, level: Array, earlier: Sequence[Array]) -> Array:
        row = self._inverse[place := len(earlier)]
        return (level - np.dot(row[:place], earlier)) / row[place]


class VineParents:
    """Parents that the pair-copula vine above them joins. It refuses one that is too wide."""

    def __init__(self, upstream: Upstream) -> None:
        network = _with_a_child(upstream)
        self._vine = PairCopulaVine(network, MOST_CELLS)
        self._nodes = list(map(network.index, upstream.parents))
        child = network.index(_CHILD)
        self._arguments = [self._vine.plan.argument(child, each) for each in self._nodes]

    def level(self, score: Array, earlier: Sequence[Array]) -> Array:
        recursion = self._vine.recursion()
        for node, scores in zip(self._nodes, [*earlier, score], strict=False):
            recursion.assign(node, scores)
        return recursion.evaluate(self._arguments[len(earlier)])

    def score(self, level: Array, earlier: Sequence[Array]) -> Array:
        """By bisection, and then a straight line across what is left."""
        if not earlier:
            return level
        low, width = np.full(len(level), -_FURTHEST), 2 * _FURTHEST
        for _ in range(_BISECTIONS):
            width /= 2
            low += width * (self.level(low + width, earlier) < level)
        below, above = self.level(low, earlier), self.level(low + width, earlier)
        return low + width * np.clip((level - below) / np.maximum(above - below, 1e-300), 0, 1)


def _with_a_child(upstream: Upstream) -> Network:
    """The arcs above the parents, and a child of them all whose arcs need their levels."""
    names = [*upstream.parents, *(id for arc in upstream.arcs for id in (arc.parent, arc.node))]
    arcs: dict[str, dict[str, float]] = {name: {} for name in names}
    copulas: dict[str, dict[str, Copula]] = {name: {} for name in names}
    for node, parent, rank_correlation, copula in upstream.arcs:
        arcs[node][parent], copulas[node][parent] = rank_correlation, copula
    arcs[_CHILD] = dict.fromkeys(upstream.parents, 0.1)
    copulas[_CHILD] = dict.fromkeys(upstream.parents, "gumbel")
    return Network(dict.fromkeys(arcs, Normal(mean=0, sd=1)), arcs, copulas=copulas)


@lru_cache(maxsize=64)
def _vine_parents(upstream: Upstream) -> VineParents | list[tuple[str, str]]:
    """Their distribution, or else the parent and the child of each arc that makes it too wide."""
    try:
        return VineParents(upstream)
    except TooWideError as refusal:
        named = refusal.arguments["arcs"]
    except InvalidInputError:  # an arc is too strong, or parents are collinear
        named = []
    others = [(arc.parent, arc.node) for arc in upstream.arcs if arc.copula != "normal"]
    return [arc for arc in others if arc in named] or others


def too_wide(families: Families | None) -> list[tuple[str, str]]:
    """Any arcs because of which an interview cannot wait for the parents' joint distribution."""
    found = _vine_parents(families.upstream) if families and families.upstream else []
    return found if isinstance(found, list) else []


def parents_of(cholesky: Array, upstream: Upstream | None) -> Parents:
    """The parents' own distribution or, if that is `too_wide`, its normal counterpart."""
    found = _vine_parents(upstream) if upstream else None
    return found if isinstance(found, VineParents) else NormalParents(cholesky)
