"""Maps from independent standard normals to the scores of one part of the evidence.

A *walk* draws the part's nodes one by one, each inside its interval if it has one. Its weights
make up for all that its moves leave out, so any walk is right, and a good one is efficient.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from beliefvine.inference.pair_copula.linear import LinearNetwork
from beliefvine.inference.pair_copula.moves import (
    ByRegression,
    FromChild,
    FromParents,
    Inversion,
    Kernel,
    Move,
    outwards,
    parents_first,
)
from beliefvine.inference.pair_copula.recursion import DVineRecursion
from beliefvine.inference.pair_copula.vine import PairCopulaVine
from beliefvine.network.network import Network
from beliefvine.network.observed import Confinement
from beliefvine.numerics.normal import LARGEST_SCORE, Array, score_within
from beliefvine.numerics.truncated_normal import quantiles_and_log_mass

_FURTHEST_LEVEL = LARGEST_SCORE - 0.1  # beyond which an h-function may be cut off


class Setting(NamedTuple):
    """A network with evidence in normal scores."""

    network: Network
    vine: PairCopulaVine
    linear: LinearNetwork
    fixed: Mapping[int, float]
    ends: Confinement


class Part:
    """Observed nodes and ancestors, which the values make independent of all other such.

    Its `core` is what must be sampled: the nodes with intervals, and those that a nonlinear
    node's density involves. Arrays of scores have a row for each of them.
    """

    def __init__(self, setting: Setting, members: frozenset[int]) -> None:
        self.setting, self.members = setting, members
        structure = setting.vine.structure
        self.nonlinear = members.difference(structure.regressions)
        involved = self.nonlinear.union(*(structure.parents[node] for node in self.nonlinear))
        self.fixed = {node: setting.fixed[node] for node in involved if node in setting.fixed}
        core = involved.difference(self.fixed) | members.intersection(setting.ends)
        self.core = setting.vine.in_order(core)

    def walks(self) -> list["Walk"]:
        """Outwards from the evidence, parents first, and by the linear network alone.

        The first suits evidence far in a tail, the second many cycles, and the third evidence
        that is at odds with itself.
        """
        structure, ends = self.setting.vine.structure, self.setting.ends
        orders = (
            outwards(structure, self.core, self.nonlinear, self.fixed, ends),
            parents_first(self.core, self.nonlinear),
            parents_first(self.core, ()),
        )
        walks = [Walk(self, moves) for moves in orders]
        return list({walk.moves: walk for walk in walks}.values())


class Walk:
    """A move takes the linear network's regression instead of arcs that say less than that."""

    def __init__(self, part: Part, moves: Sequence[Move]) -> None:
        self.part, setting = part, part.setting
        self._structure = structure = setting.vine.structure
        self._linear = setting.linear.sequential([move.node for move in moves])
        self.moves = tuple(
            move if move.width(structure) <= sd else Move(move.node)
            for move, sd in zip(moves, self._linear.cholesky.diagonal(), strict=True)
        )
        self._rows = [part.core.index(move.node) for move in moves]
        self._inversions = {
            move: Inversion(setting.network, structure.steps[move.child][move.place], move.node)
            for move in self.moves
            if move.child is not None and move.child != move.node
        }

    def scores(self, points: Array, *, weighs: bool = True) -> tuple[Array, Array]:
        """The scores at standard normal points, and log weights that average to the likelihood.

        Unless it `weighs`, those leave out the densities, which take most of the time.
        """
        found, log_weights = np.empty_like(points), np.zeros(points.shape[1])
        state = _State(self.part, points.shape)
        for place, (move, row) in enumerate(zip(self.moves, self._rows, strict=True)):
            kernel, regression = self._kernel(place, state)
            level, ends = points[row], self.part.setting.ends.get(move.node)
            if ends:
                level, mass = quantiles_and_log_mass(
                    level, ndtr(level), *state.levels(kernel, ends)
                )
                log_weights += mass
            score = kernel.score(level)
            log_weights[~(np.abs(score) < LARGEST_SCORE)] = -np.inf
            score = found[row] = np.nan_to_num(score).clip(*_finite(ends))
            state.assign(move.node, place, score, regression)
            if weighs and kernel is not regression:
                # From its parents, a node's copula density cancels.
                own = (
                    kernel.log_density(score) if isinstance(kernel, FromChild) else -(score**2) / 2
                )
                log_weights -= state.whitened[place] ** 2 / 2 + np.log(regression.sd) + own
                log_weights[np.abs(level) > _FURTHEST_LEVEL] = -np.inf
        from_parents = {move.node for move in self.moves if move.child == move.node}
        for node in sorted(self.part.nonlinear - from_parents) if weighs else ():
            log_weights += state.recursion.log_density(node, state.scores[node])
        return found, np.where(log_weights < np.inf, log_weights, -np.inf)

    def points(self, scores: Array) -> Array:
        """The inverse of `scores`. It is not finite where a score is out of this walk's reach."""
        found, state = np.empty_like(scores), _State(self.part, scores.shape)
        for place, (move, row) in enumerate(zip(self.moves, self._rows, strict=True)):
            kernel, regression = self._kernel(place, state)
            level = found[row] = kernel.level(scores[row])
            if ends := self.part.setting.ends.get(move.node):
                found[row] = score_within(level, *state.levels(kernel, ends))
            state.assign(move.node, place, scores[row], regression)
        return found

    def _kernel(self, place: int, state: "_State") -> tuple[Kernel, ByRegression]:
        """A move's own distribution, and that of its node in the linear network."""
        move, linear = self.moves[place], self._linear
        regression = ByRegression(linear.mean(place, state.whitened), linear.cholesky[place, place])
        if move.child is None:
            return regression, regression
        if move.child == move.node:
            return FromParents(state.recursion, move.node), regression
        steps, inversion = self._structure.steps[move.child], self._inversions[move]
        own = FromChild(
            state.recursion, steps[: move.place + 1], inversion, state.scores, move.child
        )
        return own, regression


class _State:
    """The scores that a walk has so far."""

    def __init__(self, part: Part, shape: tuple[int, ...]) -> None:
        self.recursion: DVineRecursion = part.setting.vine.recursion()
        self.scores = {node: np.full(shape[1], score) for node, score in part.fixed.items()}
        self.whitened = np.empty(shape)
        for node, scores in self.scores.items():
            self.recursion.assign(node, scores)

    def assign(self, node: int, place: int, scores: Array, regression: ByRegression) -> None:
        self.scores[node], self.whitened[place] = scores, regression.level(scores)
        self.recursion.assign(node, scores)

    def levels(self, kernel: Kernel, ends: tuple[float, float]) -> tuple[Array, Array]:
        """Those of an interval's ends."""
        low, high = (np.full(self.whitened.shape[1], end) for end in ends)
        return (
            low if np.isinf(ends[0]) else kernel.level(low),
            high if np.isinf(ends[1]) else kernel.level(high),
        )


def _finite(ends: tuple[float, float] | None) -> Array:
    return np.clip(ends or (-np.inf, np.inf), -LARGEST_SCORE, LARGEST_SCORE)
