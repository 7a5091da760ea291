"""A network's pair-copula vine, compiled once, and the quasi-random points to evaluate it at."""

from collections.abc import Iterable, Iterator
from copy import copy
from weakref import WeakKeyDictionary

import numpy as np
import scipy

from beliefvine.inference.pair_copula.planning import Plan
from beliefvine.inference.pair_copula.recursion import DVineRecursion
from beliefvine.inference.pair_copula.refusals import (
    Need,
    check_strengths,
    infeasible,
    too_many_cells,
)
from beliefvine.inference.pair_copula.structure import VineStructure
from beliefvine.network.network import Network, build_vine
from beliefvine.numerics.normal import Array
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED
from beliefvine.progress import Task, tracked

_MOST_CELLS = 2**27  # of all integrals together, which bounds the memory of their splines


class PairCopulaVine:
    """The vine's structure, with its integrals computed. `plan` knows nothing of cut arcs."""

    def __init__(self, network: Network, most_cells: int = _MOST_CELLS) -> None:
        self.plan, needs = _planned(network, most_cells)
        task = Task(_cells(needs))
        for need in needs:
            if not need.integral.compute(task):
                raise infeasible(network, need)
            if _cells(needs) > most_cells:
                raise too_many_cells(network, needs, most_cells)
        graph = self.plan.graph
        parents = {node: frozenset(graph.members(own)) for node, own in graph.parents.items()}
        self.structure = VineStructure(graph.order, self.plan.steps, parents)

    def cutting(self, nodes: Iterable[int]) -> "PairCopulaVine":
        """Without the arcs into these nodes."""
        found = copy(self)
        found.structure = self.structure.cutting(set(nodes))
        return found

    def recursion(self) -> DVineRecursion:
        return DVineRecursion(self.structure)

    def in_order(self, nodes: Iterable[int]) -> list[int]:
        """These nodes, parents first."""
        chosen = set(nodes)
        return [node for node in self.structure.order if node in chosen]

    def log_density(self, scores: Array) -> Array:
        """The log of the joint copula density, at scores (nodes, points)."""
        recursion, total = self.recursion(), np.zeros(scores.shape[1])
        for node in self.structure.order:
            recursion.assign(node, scores[node])
            total += recursion.log_density(node, scores[node])
        return total


def planned_cells(network: Network) -> int:
    """The fewest cells that a network's integrals take. It refuses a structure that is too wide.

    It computes none of them, so it is quick, but one may yet prove too sharp for its grid.
    """
    return _cells(_planned(network, _MOST_CELLS)[1])


def _planned(network: Network, most_cells: int) -> tuple[Plan, list[Need]]:
    check_strengths(network)
    normal = build_vine(network.arcs) if network.cut else network.vine
    plan, needs = Plan(network.arcs, network.copulas, normal), list[Need]()
    for node in tracked(plan.graph.order):
        for parent, integral in plan.attach(node):
            needs.append(Need(integral, parent, node))
            if not integral.is_feasible:
                raise infeasible(network, needs[-1])
            if _cells(needs) > most_cells:
                raise too_many_cells(network, needs, most_cells)
    return plan, needs


def _cells(needs: Iterable[Need]) -> int:
    return sum(need.integral.cells for need in needs)


_COMPILED: WeakKeyDictionary[Network, PairCopulaVine] = WeakKeyDictionary()


def compiled_vine(network: Network) -> PairCopulaVine:
    """A network's vine, which is kept for as long as the network is."""
    if network not in _COMPILED:
        vine = compiled_vine(network.original) if network.original else PairCopulaVine(network)
        _COMPILED[network] = vine.cutting(map(network.index, network.cut)) if network.cut else vine
    return _COMPILED[network]


def points_within(values: int, nodes: int, fewest: int, most: int) -> int:
    """The largest power of two of points, each of so many nodes, that hold at most `values`."""
    return int(np.clip(2 ** int(np.log2(values / max(nodes, 1))), fewest, most))


def block_size(nodes: int) -> int:
    """How many points to work on at once."""
    return points_within(2**20, nodes, 2**10, 2**13)


def sobol_blocks(nodes: int, size: int) -> Iterator[Array]:
    """Endless blocks (nodes, size) of scrambled Sobol points, strictly between 0 and 1."""
    sobol = scipy.stats.qmc.Sobol(nodes, bits=30, rng=SOBOL_RANDOM_SEED)
    while True:
        yield np.add(sobol.random(size).T, 2.0**-31, order="C")
