"""Whether arcs that are restated for another order of parents keep the joint distribution.

Restated numbers are those of the normal vine. Other families leave them exact in two cases: where
the order makes no difference to any arc, and where the parents that change places have normal arcs
and a normal copula, given those before them. Both are read from the graph.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile

from beliefvine.network.copulas import ArcCopulas
from beliefvine.network.graph import reached, topological_order
from beliefvine.network.layout import Arcs

ROUNDING = 1e-12  # a restated number below this is zero

_Nodes = frozenset[str]


def keeps_law(arcs: Arcs, copulas: ArcCopulas, node: str, restated: Mapping[str, float]) -> bool:
    """Whether a node keeps its distribution given its parents, with these arcs for its own.

    `restated` has the same parents in another order, with the numbers of the normal vine.
    """
    own, order = arcs[node], list(restated)
    if order == list(own) or (ancestry := reached([node], arcs)).isdisjoint(copulas):
        return True
    graph = _Graph({name: each for name, each in arcs.items() if name in ancestry}, copulas)
    cuts = [n for n in range(len(order) + 1) if set(order[:n]) == set(list(own)[:n])]
    for start, end in pairwise(cuts):
        before, after = (list(graph.links(each, start, end)) for each in (own, restated))
        if before == after:
            continue
        earlier = frozenset(order[:start])
        moved = {name for parent, given in before + after for name in (parent, *given)} - earlier
        if not all(graph.is_normal_arc(node, parent) for parent, _ in before + after):
            return False
        if not graph.has_normal_copula(frozenset(moved), earlier):
            return False
    return True


class _Graph:
    """What each node depends on. A parent with a zero arc can still matter to a later arc."""

    def __init__(self, arcs: Arcs, copulas: ArcCopulas) -> None:
        self._arcs, self._copulas = arcs, copulas
        self._places = {node: place for place, node in enumerate(topological_order(arcs))}
        self._parents: dict[str, list[str]] = {}
        for node in self._places:
            own = arcs[node]
            needed = {parent for parent, number in own.items() if abs(number) > ROUNDING}
            if len(needed) < len(own):
                needed.update(*(given for _, given in self.links(own, 0, len(own))))
            self._parents[node] = [parent for parent in own if parent in needed]

    def links(
        self, arcs: Mapping[str, float], start: int, end: int
    ) -> Iterator[tuple[str, _Nodes]]:
        """Of the arcs in these places that are not zero: the parent, and those it is given."""
        parents = list(arcs)
        for place, parent in enumerate(parents[start:end], start):
            if abs(arcs[parent]) > ROUNDING:
                given = frozenset(parents[:place])
                yield parent, next(self._parts([parent], given))[1]

    def is_normal_arc(self, node: str, parent: str) -> bool:
        return self._copulas.get(node, {}).get(parent, "normal") == "normal"

    def has_normal_copula(self, nodes: _Nodes, given: _Nodes) -> bool:
        """Whether the nodes' copula, given the others, is that of the normal vine.

        The latest node is replaced by its parents for as long as its score is linear in theirs.
        """
        waiting = [(nodes, given)]
        while waiting:
            for part, known in self._parts(*waiting.pop()):
                if len(part) == 1 or reached(part | known, self._parents).isdisjoint(self._copulas):
                    continue
                last = max(part | known, key=self._places.__getitem__)
                if last in known:
                    waiting.append((part | {last}, known - {last}))
                    continue
                parents = self._bearing(last, (part | known) - {last})
                first = frozenset(takewhile(known.__contains__, parents))
                later, own = parents[len(first) :], self._arcs[last]
                if not all(self.is_normal_arc(last, p) or abs(own[p]) <= ROUNDING for p in later):
                    return False
                fixed = known - self._connected(later, known - first, first)
                waiting.append(((part | known | {*later}) - fixed - {last}, fixed))
        return True

    def _bearing(self, node: str, others: _Nodes) -> list[str]:
        """The fewest of a node's first parents, given which the rest say nothing of the others."""
        parents = self._parents[node]
        for count in range(len(parents)):
            first = frozenset(parents[:count])
            if not self._connected(parents[count:], others - first, first):
                return parents[:count]
        return parents

    def _connected(self, nodes: Sequence[str], others: _Nodes, given: _Nodes) -> set[str]:
        """Those of the others that are among the nodes, or d-connected to them."""
        parts = (part for part, _ in self._parts([*nodes, *others], given))
        return {name for part in parts if not part.isdisjoint(nodes) for name in part & others}

    def _parts(self, nodes: Iterable[str], given: _Nodes) -> Iterator[tuple[_Nodes, _Nodes]]:
        """The groups of the nodes that `given` d-separates, each with the conditions it needs."""
        left = set(nodes)
        neighbours = defaultdict[str, set[str]](set)
        for child in reached([*left, *given], self._parents):
            family = child, *self._parents[child]
            for member in set(family) - given:
                neighbours[member].update(family)
        while left:
            met = frozenset(reached([min(left)], neighbours))
            yield met & left, met & given
            left -= met
