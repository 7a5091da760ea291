"""d-separation in a growing graph. A set of nodes is an integer, with a bit for each."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence


class Separation:
    """A graph whose nodes are joined in `order`, so that a later node has a higher bit."""

    def __init__(self, order: Sequence[int]) -> None:
        self.order = order
        self.bits = {node: 1 << place for place, node in enumerate(order)}
        self.parents: dict[int, int] = {}
        self._lineages: dict[int, int] = {}
        self._children = dict.fromkeys(order, 0)

    def join(self, node: int, parents: int) -> None:
        self.parents[node] = parents
        self._lineages[node] = self.bits[node] | self.ancestry(parents)
        for parent in self.members(parents):
            self._children[parent] |= self.bits[node]

    def set_of(self, nodes: Iterable[int]) -> int:
        return sum(self.bits[node] for node in nodes)

    def last(self, nodes: int) -> int:
        return self.order[nodes.bit_length() - 1]

    def members(self, nodes: int) -> Iterator[int]:
        """Children first."""
        while nodes:
            yield (node := self.last(nodes))
            nodes ^= self.bits[node]

    def ancestry(self, nodes: int) -> int:
        """These nodes and their ancestors."""
        found = 0
        while nodes:
            found |= self._lineages[self.last(nodes)]
            nodes &= ~found
        return found

    def relevant(self, node: int, given: int) -> int:
        """Those of `given` that the rest of them do not d-separate from the node."""
        unmet = given
        for family in self._families_around(node, given, given):
            if not (unmet := unmet & ~family):
                break
        return given ^ unmet

    def separates(self, node: int, others: int, given: int) -> bool:
        """Whether the node is d-separated from all the others."""
        if not (others := others & ~given):
            return True
        # The earliest of them often settles it, by a common ancestor with nothing given between.
        own, first = self._lineages[node], self._lineages[self.last(others & -others)]
        if own & first and not (own | first) & given:
            return False
        return not any(
            family & others for family in self._families_around(node, given, others | given)
        )

    def _families_around(self, node: int, given: int, others: int) -> Iterator[int]:
        """The families that a walk from `node` meets, if `given` blocks it.

        It walks the moral graph of the ancestry of the node and the others.
        """
        own, theirs = self._lineages[node], self.ancestry(others)
        unvisited, seen = own | theirs, self.bits[node] | given
        waiting = deque([node] if own & theirs else [])
        while waiting:
            member = waiting.popleft()
            children = (self.bits[member] | self._children[member]) & unvisited
            unvisited ^= children
            for child in self.members(children):
                yield (family := self.bits[child] | self.parents[child])
                waiting += self.members(family & ~seen)
                seen |= family
