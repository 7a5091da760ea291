"""Room on the canvas for copies of some nodes, which keep their arrangement."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, product, repeat

from beliefvine.model.layout import COLUMN, ROW, with_positions
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node, Position

_WIDTH, _HEIGHT = 240, 130  # of a card, with the least gap around it
_ASPECT = 1.4  # of the canvas


def free_places(
    model: Model, nodes: Sequence[Node], times: int, corner: Position | None
) -> Iterator[Sequence[Position | None]]:
    """The nodes' positions in one copy after another, none of which covers a node of the model.

    The copies fill columns from `corner`, or from where the nodes are, so that `times` of them suit
    a screen. Copies of nodes that are placed automatically are placed so too.
    """
    places = [node.position for node in nodes if node.position]
    if len(places) < len(nodes):
        yield from repeat([None] * len(nodes))
    left, top = min(each.x for each in places), min(each.y for each in places)
    width = max(each.x for each in places) - left + COLUMN
    height = max(each.y for each in places) - top + ROW
    corner = corner or Position(x=left, y=top)
    rows = math.ceil(math.sqrt((times + 1) * width / height / _ASPECT))
    cards = _Cards(model)
    for tile in count():
        across, down = divmod(tile, rows)
        right, below = corner.x - left + across * width, corner.y - top + down * height
        if not any(cards.cover(each.x + right, each.y + below) for each in places):
            yield [Position.parse({"x": each.x + right, "y": each.y + below}) for each in places]


class _Cards:
    """A model's cards, by the cell of a grid in which their corners lie."""

    def __init__(self, model: Model) -> None:
        self._cells = defaultdict[tuple[float, float], list[Position]](list)
        for place in filter(None, (node.position for node in with_positions(model).nodes)):
            self._cells[place.x // _WIDTH, place.y // _HEIGHT].append(place)

    def cover(self, x: float, y: float) -> bool:
        """Whether any would touch a card with this corner."""
        return any(
            abs(each.x - x) < _WIDTH and abs(each.y - y) < _HEIGHT
            for across, down in product((-1, 0, 1), repeat=2)
            for each in self._cells.get((x // _WIDTH + across, y // _HEIGHT + down), ())
        )
