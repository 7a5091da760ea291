"""Which column belongs to which node."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from app.engine.normal import Array
from app.errors import InvalidInputError
from app.formats.columns import Column
from app.formats.data_table import DataTable
from app.formats.layout import folded
from app.formats.spreadsheet import plain_name
from app.judgement.model import Model, Node
from app.judgement.wording import quoted
from app.numerals import read_number

_LONGEST_LABEL = 300


def label_for(name: str) -> str:
    return "".join(filter(str.isprintable, name))[:_LONGEST_LABEL]


# From the closest match to the loosest: a spelling of a name, and a node's names in it.
_SPELLINGS: list[tuple[Callable[[str], str], Callable[[Node], Sequence[str]]]] = [
    (label_for, lambda node: [node.title]),
    (str, lambda node: [node.id]),
    (plain_name, lambda node: [node.id, node.title, f"{node.title} ({node.unit})"]),
]


def match_names(model: Model, names: Sequence[str]) -> dict[str, Node]:
    """One to one. A name that suits two nodes equally well gets neither."""
    found: dict[str, Node] = {}
    for spelling, names_of in _SPELLINGS:
        taken = {node.id for node in found.values()}
        nodes, wanting = defaultdict(list), defaultdict(list)
        for node in model.nodes:
            for key in () if node.id in taken else set(map(spelling, names_of(node))):
                nodes[key].append(node)
        for name in names:
            if name not in found and len(suited := nodes[spelling(name)]) == 1:
                wanting[suited[0].id].append(name)
        found |= {each[0]: model.by_id[id] for id, each in wanting.items() if len(each) == 1}
    return {name: found[name] for name in names if name in found}


class Matched:
    """A table beside a model. `columns` has those that arcs can be fitted to, by node id."""

    def __init__(self, model: Model, table: DataTable) -> None:
        self.model = model
        self.nodes = match_names(model, [column.name for column in table.columns])
        self.columns: dict[str, Column] = {}
        self._obstacles: dict[str, str] = {}
        for column in table.columns:
            if (node := self.nodes.get(column.name)) and node.formula is None:
                ordered = self.in_node_order(column)
                if obstacle := _obstacle(node, ordered):
                    self._obstacles[node.id] = obstacle
                else:
                    self.columns[node.id] = ordered

    def in_node_order(self, column: Column) -> Column:
        """A node that has all of a column's states decides their order, as its arcs refer to it.

        A node that only repeats the alphabet decides nothing. Two states need no order.
        """
        node = self.nodes.get(column.name)
        places = {folded(state): place for place, state in enumerate(node.states if node else ())}
        needs_order = column.needs_order and len(column.states) > 2
        if not (node and column.states and all(folded(each) in places for each in column.states)):
            return replace(column, needs_order=needs_order)
        codes = [places[folded(state)] for state in column.states]
        return replace(
            column,
            values=np.array([*codes, np.nan])[np.nan_to_num(column.values, nan=-1).astype(int)],
            states=node.states,
            needs_order=needs_order and codes == sorted(codes),
        )

    def obstacle(self, id: str) -> str | None:
        """Why the node has no data."""
        if id in self.columns:
            return None
        return self._obstacles.get(id, f"{quoted(self.model.by_id[id])} has no column")

    def values(self, ids: Sequence[str]) -> Array:
        for id in ids:
            if obstacle := self.obstacle(id):
                raise InvalidInputError(f"{obstacle[0].upper()}{obstacle[1:]}.")
        return np.array([self.columns[id].values for id in ids]).T


def grades_of(states: Sequence[str]) -> Array | None:
    """The numbers that name the states, if numbers do."""
    try:
        return np.array([read_number(state, decimal=".") for state in states])
    except InvalidInputError:
        return None


def _obstacle(node: Node, column: Column) -> str | None:
    if column.reason:
        return f"the column of {quoted(node)} is unusable ({column.reason})"
    if column.states and node.states and column.states != node.states:
        return f"the column of {quoted(node)} has states that the node lacks"
    grades = None if column.states else grades_of(node.states)
    if grades is not None and np.any(np.diff(grades) <= 0):
        return f"the states of {quoted(node)} do not rise with the numbers in its column"
    if column.needs_order:
        return f"the states of {quoted(node)} have not been put in order"
    return None
