"""How to get each arc's argument, `F(parent | earlier parents)`, from the graph.

Conditions that are d-separated from the parent drop out. If only normal arcs bear on what remains,
it is the Gaussian closed form, however many nodes that takes. Otherwise it is often a composition
of h-functions. On an undirected cycle it can be an integral over ancestors instead.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from beliefvine.inference.pair_copula.arguments import (
    Arc,
    Argument,
    HFunction,
    Linear,
    Step,
    merged,
)
from beliefvine.inference.pair_copula.families.pair import WEAKEST_ARC, pair_copula
from beliefvine.inference.pair_copula.integral import Integral
from beliefvine.inference.pair_copula.integrand import Factor
from beliefvine.inference.pair_copula.separation import Separation
from beliefvine.network.copulas import ArcCopulas
from beliefvine.network.graph import topological_order
from beliefvine.network.layout import Arcs
from beliefvine.network.vine import Vine


class _Cdf(NamedTuple):
    """`F(node | given)`, where `given` holds nothing that could be left out."""

    node: int
    given: int


class _Link(NamedTuple):
    """An arc that is not zero."""

    arc: Arc
    rank_correlation: float
    earlier: int  # the parents before this one


class Plan:
    """Each node's steps. `normal` is the vine of the same arcs under the normal copula."""

    def __init__(self, arcs: Arcs, copulas: ArcCopulas, normal: Vine) -> None:
        self._arcs, self._copulas, self._normal = arcs, copulas, normal
        self._names = list(normal.index)
        self.graph = Separation([normal.index[name] for name in topological_order(arcs)])
        self.steps: dict[int, list[Step]] = {}
        self._links: dict[int, dict[int, _Link]] = {}
        self._cdfs: dict[tuple[int, int], _Cdf] = {}
        self._arguments: dict[_Cdf, Argument] = {}
        self._new: list[Integral] = []
        self._nonlinear = 0  # the nodes that are not a regression on their parents
        self._downstream = 0  # those, and their descendants

    def attach(self, node: int) -> Iterator[tuple[int, Integral]]:
        """Plan a node after its parents. Yields each new integral, with the parent it is for."""
        links = self._links[node] = dict(self._read_links(node))
        parents = self._scope(list(links.values()))
        is_normal = all(link.arc.family == "normal" for link in links.values())
        if is_normal and self.is_gaussian(parents):
            self.steps[node] = [self._regression(node, parents)] if links else []
        else:
            steps = []
            for parent, link in links.items():
                steps.append(self._step(link))
                while self._new:
                    yield parent, self._new.pop(0)
            self.steps[node] = merged(steps)
        if not all(step.is_linear for step in self.steps[node]):
            self._nonlinear |= self.graph.bits[node]
        if self._nonlinear & self.graph.bits[node] or self._downstream & parents:
            self._downstream |= self.graph.bits[node]
        self.graph.join(node, parents)

    def argument(self, node: int, parent: int) -> Argument:
        """That of an arc which is not zero."""
        return self._argument(self._cdf(parent, self._links[node][parent].earlier))

    def is_gaussian(self, nodes: int) -> bool:
        """Whether only normal arcs bear on their joint distribution, so that it is `normal`'s."""
        return all(
            self._step(link).is_linear
            for _, links, _ in self._bearing(nodes, self._downstream)
            for link in reversed(links or ())
        )

    def _read_links(self, node: int) -> Iterator[tuple[int, _Link]]:
        name, earlier = self._names[node], 0
        families = self._copulas.get(name, {})
        for other, rank in self._arcs[name].items():
            parent = self._normal.index[other]
            if abs(rank) > WEAKEST_ARC:
                yield parent, _Link(Arc(parent, node, families.get(other, "normal")), rank, earlier)
            earlier |= self.graph.bits[parent]

    def _scope(self, links: list[_Link]) -> int:
        """The nodes that these arcs depend on. A parent with a zero arc can matter to a later."""
        found = self.graph.set_of(link.arc.parent for link in links)
        for link in links:
            if link.earlier & ~found:
                found |= self._cdf(link.arc.parent, link.earlier).given
        return found

    def _regression(self, node: int, scope: int) -> Step:
        parents = list(self.graph.members(scope))
        slopes, _ = self._normal.regression(self._names[node], [self._names[p] for p in parents])
        ranks = [link.rank_correlation for link in self._links[node].values()]
        return Step.regressing(parents, slopes, ranks)

    def _step(self, link: _Link) -> Step:
        arc = link.arc
        copula = pair_copula(arc.family, link.rank_correlation)
        return Step(copula, self.argument(arc.child, arc.parent), arc)

    def _cdf(self, node: int, given: int) -> _Cdf:
        if (node, given) not in self._cdfs:
            self._cdfs[node, given] = _Cdf(node, self.graph.relevant(node, given))
        return self._cdfs[node, given]

    def _argument(self, cdf: _Cdf) -> Argument:
        if not cdf.given:
            return Linear((cdf.node,))
        if cdf not in self._arguments:
            if self.is_gaussian(cdf.given | self.graph.bits[cdf.node]):
                self._arguments[cdf] = self._gaussian(cdf)
            else:
                self._arguments[cdf] = self._h_function(cdf) or self._integral(cdf)
        return self._arguments[cdf]

    def _gaussian(self, cdf: _Cdf) -> Linear:
        """The standardised residual of the node's regression."""
        nodes = [*self.graph.members(cdf.given), cdf.node]
        triangle = np.linalg.qr(self._normal.factor[nodes].T, mode="r")
        weights = solve_triangular(triangle, np.eye(len(nodes))[-1])
        # Zero arcs can leave a node independent of conditions that are not d-separated from it.
        if np.abs(weights[:-1]).max() <= WEAKEST_ARC:
            return Linear((cdf.node,))
        return Linear.of(nodes, weights * np.sign(weights[-1]))

    def _h_function(self, wanted: _Cdf) -> HFunction | None:
        for other in self.graph.members(wanted.given):
            for child, parent in (wanted.node, other), (other, wanted.node):
                if link := self._links[child].get(parent):
                    lower, upper = self._cdf(child, link.earlier), self._cdf(parent, link.earlier)
                    if (lower.given | upper.given) & ~wanted.given:
                        continue
                    if self._cdf(wanted.node, self.graph.bits[other] | link.earlier) == wanted:
                        step, level = self._step(link), self._argument(lower)
                        return HFunction(
                            link.arc, step.copula, level, step.argument, child != other
                        )
        return None

    def _integral(self, cdf: _Cdf) -> Argument:
        """Its integrand has the families that the conditions do not cut off from the node."""
        graph, reached = self.graph, self.graph.bits[cdf.node]
        factors, families = list[Factor](), dict[int, int]()
        for node, links, parents in self._bearing(reached | cdf.given, ~0):
            steps = self.steps[node] if links is None else merged(map(self._step, links))
            factors.append(Factor(node, steps))
            families[node] = graph.bits[node] | parents
        while met := [node for node, family in families.items() if family & reached]:
            for node in met:
                reached |= families.pop(node) & ~cdf.given
        factors.reverse()
        inside = [factor for factor in factors if factor.node not in families]
        if all(step.is_linear for factor in inside for step in factor.steps):
            return self._gaussian(cdf)
        given = list(graph.members(cdf.given))[::-1]
        self._new.append(
            Integral(cdf.node, given, inside, factors, graph.bits, self._normal.factor)
        )
        return self._new[-1]

    def _bearing(self, nodes: int, among: int) -> Iterator[tuple[int, list[_Link] | None, int]]:
        """The arcs that bear on the joint distribution of these nodes, children first.

        It yields each node `among` their ancestry, with those of its arcs (None for a regression)
        and the parents that they take. An arc whose argument is independent of all else turns a
        uniform level into another. So a node's last arcs drop out while that holds of them.
        """
        graph = self.graph
        while nodes & among and nodes.bit_count() > 1:
            node = graph.last(nodes & among)
            nodes ^= graph.bits[node]
            links, parents = None, graph.parents[node]
            if graph.bits[node] & self._nonlinear:
                links = list(self._links[node].values())
                while links and graph.separates(links[-1].arc.parent, nodes, links[-1].earlier):
                    links.pop()
                parents = self._scope(links)
            yield node, links, parents
            nodes |= parents
