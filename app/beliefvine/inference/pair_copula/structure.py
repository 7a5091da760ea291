"""The conditional distribution functions that a vine needs, and how to get each from the graph.

The copula of the arc from a parent `p` takes `F(p | earlier parents)` as an argument. Conditions
that are d-separated from `p` drop out, and what remains is often a composition of h-functions. On
an undirected cycle it can be an integral over ancestors instead.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefvine.errors import InvalidInputError
from beliefvine.inference.pair_copula.frank import FrankCopula
from beliefvine.messages import NodeId
from beliefvine.network.graph import topological_order
from beliefvine.network.network import Network

STRONGEST_ARC = 0.999
_WEAKEST_ARC = 1e-12  # below this, an arc is independence


class ConditionalCdf(NamedTuple):
    """`F(node | given)`, where `given` holds nothing that could be left out."""

    node: int
    given: frozenset[int] = frozenset()

    @property
    def scope(self) -> tuple[int, ...]:
        return *sorted(self.given), self.node


class Arc(NamedTuple):
    """An arc's pair copula, and the parent's argument to it."""

    copula: FrankCopula
    parent: ConditionalCdf
    earlier: tuple[int, ...]  # the parents before this one


class ClosedForm(NamedTuple):
    """A conditional distribution function as `copula.h(u, v)` of two others."""

    copula: FrankCopula
    u: ConditionalCdf
    v: ConditionalCdf


class VineStructure:
    """The arcs' copulas and arguments. Nodes are attached one by one, in `order`."""

    def __init__(self, network: Network) -> None:
        self.ids = network.ids
        names = topological_order(network.arcs)
        self.order = [network.index(name) for name in names]
        self.arcs: dict[int, list[Arc]] = {}
        # The parents that a node depends on. One with a zero arc can matter to a later arc.
        self.parents: dict[int, frozenset[int]] = {}
        self.closed_forms: dict[ConditionalCdf, ClosedForm] = {}
        # Each row marks a node and its ancestors.
        self.lineage = np.eye(len(names), dtype=bool)
        self._children: dict[int, list[int]] = {node: [] for node in self.order}

    def attach(self, node: int, rank_correlations: dict[int, float]) -> list[ConditionalCdf]:
        """Give a node the arcs from these parents. Returns the integrals that they need."""
        arcs, parents = [], tuple(rank_correlations)
        for place, (parent, correlation) in enumerate(rank_correlations.items()):
            if abs(correlation) > STRONGEST_ARC:
                raise InvalidInputError(
                    "The arc from {parent} to {node} is too strong for Frank's copula, which takes "
                    "rank correlations up to ±{strongest}.",
                    parent=NodeId(self.ids[parent]),
                    node=NodeId(self.ids[node]),
                    strongest=STRONGEST_ARC,
                )
            if abs(correlation) > _WEAKEST_ARC:
                copula, earlier = FrankCopula.with_rank_correlation(correlation), parents[:place]
                arcs.append(Arc(copula, self.conditional(parent, earlier), earlier))
        integrals = [each for arc in arcs for each in self._integrals_behind(arc.parent)]
        self._join(node, arcs)
        return integrals

    def cutting(self, nodes: Collection[int]) -> "VineStructure":
        """Without the arcs into these nodes. The other arcs keep their copulas and arguments.

        An argument is a function of the child's parents alone, so each other node keeps its
        distribution given those.
        """
        found = copy(self)
        found.arcs, found.parents, found.lineage = {}, {}, np.eye(len(self.ids), dtype=bool)
        found._children = {node: [] for node in self.order}
        for node in self.order:
            found._join(node, [] if node in nodes else self.arcs[node])
        return found

    def _join(self, node: int, arcs: list[Arc]) -> None:
        self.arcs[node] = arcs
        self.parents[node] = frozenset(other for arc in arcs for other in arc.parent.scope)
        for parent in self.parents[node]:
            self._children[parent].append(node)
            self.lineage[node] |= self.lineage[parent]

    def ancestry(self, nodes: Iterable[int]) -> set[int]:
        """These nodes and their ancestors."""
        return set(np.flatnonzero(self._mask(nodes)).tolist())

    def are_related(self, node: int, others: Iterable[int]) -> bool:
        """Whether it shares an ancestor with any of the others. If not, they are independent."""
        return bool(np.any(self.lineage[node] & self._mask(others)))

    def conditional(self, node: int, given: Collection[int]) -> ConditionalCdf:
        """`F(node | given)`, without the conditions that the rest d-separate from the node."""
        unmet = set(given)
        for child in self._families_around(node, given) if self.are_related(node, given) else []:
            unmet -= {child, *self.parents[child]}
            if not unmet:
                break
        return ConditionalCdf(node, frozenset(given) - unmet)

    def factors(self, cdf: ConditionalCdf) -> list[int]:
        """The nodes whose densities given their parents make up the integrand of `cdf`.

        A node is uniform, so it stands in for all ancestors that matter through it alone.
        """
        families = set(self._families_around(cdf.node, cdf.given))
        relevant = self.ancestry(cdf.scope)
        for node in reversed(self.order):
            if node in families:
                above = self.ancestry(self.parents[node])
                outside = relevant - above - {node}
                if above.isdisjoint(cdf.scope) and all(
                    outside.isdisjoint(self._children[ancestor]) for ancestor in above
                ):
                    families -= {node, *above}
        return sorted(node for node in families if self.arcs[node])

    def _mask(self, nodes: Iterable[int]) -> NDArray[np.bool_]:
        """A mask of these nodes and their ancestors."""
        return np.logical_or.reduce(self.lineage[list(nodes)], axis=0)

    def _families_around(self, node: int, given: Collection[int]) -> Iterator[int]:
        """The families that a walk from `node` meets in the moral graph, if `given` blocks it."""
        unvisited, seen = self._mask([node, *given]), {node, *given}
        waiting = deque([node])
        while waiting:
            member = waiting.popleft()
            for child in member, *self._children[member]:
                if unvisited[child]:
                    unvisited[child] = False
                    yield child
                    new = {child, *self.parents[child]} - seen
                    seen |= new
                    waiting += new

    def _integrals_behind(self, wanted: ConditionalCdf) -> list[ConditionalCdf]:
        """The integrals that it rests on. Records a closed form by an arc's h-functions, if any."""
        if not wanted.given or wanted in self.closed_forms:
            return []
        for other in sorted(wanted.given):
            for child, parent in (wanted.node, other), (other, wanted.node):
                for copula, upper, earlier in self.arcs[child]:
                    if upper.node != parent:
                        continue
                    lower = self.conditional(child, earlier)
                    is_same = self.conditional(wanted.node, [other, *earlier]) == wanted
                    if is_same and lower.given | upper.given <= wanted.given:
                        ends = (lower, upper) if child == wanted.node else (upper, lower)
                        self.closed_forms[wanted] = ClosedForm(copula, *ends)
                        return self._integrals_behind(lower)
        return [wanted]
