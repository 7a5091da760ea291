"""A network's pair-copula vine, compiled once, and the quasi-random points to evaluate it at."""

from collections.abc import Iterable, Iterator
from copy import copy
from weakref import WeakKeyDictionary

import numpy as np
import scipy

from beliefvine.errors import TooLargeError
from beliefvine.inference.pair_copula.grid import GridSpline
from beliefvine.inference.pair_copula.integral import Integral
from beliefvine.inference.pair_copula.recursion import DVineRecursion
from beliefvine.inference.pair_copula.structure import ConditionalCdf, VineStructure
from beliefvine.messages import NodeId
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED
from beliefvine.progress import Task, tracked

_MOST_CELLS = 2**27  # of all integrals together, which bounds the memory of their splines
_PROBE_POINTS = 1024


class PairCopulaVine:
    """The vine's structure, with a spline for each conditional distribution that is an integral."""

    def __init__(self, network: Network) -> None:
        self.structure = VineStructure(network)
        self._splines: dict[ConditionalCdf, GridSpline] = {}
        integrals = self._plan(network)
        probe, rng = self.recursion(), np.random.default_rng(SOBOL_RANDOM_SEED)
        task = Task(sum(each.cells for each in integrals.values()))
        for node in self.structure.order if integrals else []:
            for cdf, integral in integrals.items():
                if integral.needed_by == node:
                    self._splines[cdf] = integral.compute(self._splines, probe, task)
                    _check_size(integrals.values(), network.ids[node])
            probe.draw(node, rng.random(_PROBE_POINTS))

    def cutting(self, nodes: Iterable[int]) -> "PairCopulaVine":
        """Without the arcs into these nodes."""
        found = copy(self)
        found.structure = self.structure.cutting(set(nodes))
        return found

    def recursion(self) -> DVineRecursion:
        return DVineRecursion(self.structure, self._splines)

    def in_order(self, nodes: Iterable[int]) -> list[int]:
        """These nodes, parents first."""
        chosen = set(nodes)
        return [node for node in self.structure.order if node in chosen]

    def _plan(self, network: Network) -> dict[ConditionalCdf, Integral]:
        integrals: dict[ConditionalCdf, Integral] = {}
        for node in tracked(self.structure.order):
            name = network.ids[node]
            arcs = {network.index(parent): value for parent, value in network.arcs[name].items()}
            for cdf in self.structure.attach(node, arcs):
                if cdf not in integrals:
                    integrals[cdf] = Integral(self.structure, cdf, node)
                    _check_size(integrals.values(), name)
        return integrals


def _check_size(integrals: Iterable[Integral], name: str) -> None:
    if (cells := sum(integral.cells for integral in integrals)) > _MOST_CELLS:
        raise TooLargeError(
            "Under Frank's copula, the integrals reach {cells:,} cells at {node}, and the limit "
            "is {most:,}. Remove arcs that close undirected cycles, or use the normal copula.",
            cells=cells,
            node=NodeId(name),
            most=_MOST_CELLS,
        )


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
