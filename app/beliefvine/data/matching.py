"""Which column of a table belongs to which node of a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.censoring import as_ties, drawn_beyond_limits
from beliefvine.fitting.correlations import Correlations, Ties, normal_score_correlations
from beliefvine.fitting.missingness import Missingness
from beliefvine.io.tables.columns import Column
from beliefvine.io.tables.data_table import DataTable
from beliefvine.io.tables.dialect import folded
from beliefvine.io.tables.names import Names
from beliefvine.lazy import lazy
from beliefvine.messages import Message, NodeId, Quoted
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.numerals import in_percent, read_number
from beliefvine.numerics.normal import Array


class Matching:
    """A table matched to a model.

    `nodes` has the node of each column that has one, by the column's name. `columns` has those that
    arcs can be fitted to, by node id. With `ignore_gaps`, no missing cell is imputed.
    """

    def __init__(self, model: Model, table: DataTable, *, ignore_gaps: bool = False) -> None:
        self.model, self.table, self.ignore_gaps = model, table, ignore_gaps
        self.nodes = Names(model.nodes).match([column.name for column in table.columns])
        self.columns: dict[str, Column] = {}
        self._obstacles: dict[str, Message] = {}
        for column in table.columns:
            if (node := self.nodes.get(column.name)) and node.is_variable:
                ordered = self.in_node_terms(column)
                if obstacle := _obstacle(node, ordered):
                    self._obstacles[node.id] = obstacle
                else:
                    self.columns[node.id] = ordered

    def in_node_terms(self, column: Column) -> Column:
        """The column in its node's unit, or with its states in the node's order.

        A node that has all of a column's states decides their order, as its arcs refer to it. But
        alphabetical order may be an accident, and counts only if the column was put in it too. Two
        states need no order.
        """
        node = self.nodes.get(column.name)
        if node and column.is_percentage and in_percent(node.unit):
            return column.in_percent()
        places = {folded(state): place for place, state in enumerate(node.states if node else ())}
        needs_order = column.needs_order and len(column.states) > 2
        if not (node and column.states and all(folded(each) in places for each in column.states)):
            return replace(column, needs_order=needs_order)
        codes = [places[folded(state)] for state in column.states]
        by_name = [places[state] for state in sorted(map(folded, column.states))]
        is_alphabetical = len(codes) > 2 and by_name == sorted(codes)
        return replace(
            column.recoded(node.states),
            needs_order=is_alphabetical and (needs_order or codes != by_name),
        )

    @lazy
    def missingness(self) -> Missingness:
        """The missing cells of all usable columns, as they may depend on one without a node."""
        usable = [] if self.ignore_gaps else [c for c in self.table.columns if not c.reason]
        columns = list(map(self.in_node_terms, usable))
        unordered = {column.name for column in columns if column.needs_order}
        return Missingness({column.name: self._ranked(column) for column in columns}, unordered)

    def _ranked(self, column: Column) -> Array:
        """Its values, with each limit replaced so that their ranks can be used."""
        if column.censored is None:
            return column.values
        tied = as_ties(column.values, column.censored)
        return self._drawn[column.name] if tied is None else tied

    @lazy
    def _drawn(self) -> dict[str, Array]:
        usable = (self.in_node_terms(each) for each in self.table.columns if not each.reason)
        return drawn_beyond_limits(
            [(each.name, each.values, each.censored) for each in usable if not each.needs_order]
        )

    def completed(self, column: Column) -> Column:
        """The column in its node's terms, with imputed cells where it needs them."""
        column = self.in_node_terms(column)
        if not self.cause_of_missing(column):
            return column
        values, sides = self.missingness.completed(column.name), None
        if column.censored is not None and as_ties(column.values, column.censored) is not None:
            measured = column.values[column.censored == 0]
            sides = (values > np.nanmax(measured)).astype(np.int8) - (values < np.nanmin(measured))
        return replace(column, values=values, censored=sides)

    def cause_of_missing(self, column: Column) -> Quoted | None:
        """The column on which this one's missing cells depend most, if they depend on any."""
        mechanism = self.missingness.mechanism(column.name)
        return Quoted(mechanism.causes[0]) if mechanism else None

    def on_biased(self, id: str) -> Message | None:
        """Why a node cannot be tested, if the values that it has are a biased sample."""
        if not (cause := self.cause_of_missing(self.columns[id])):
            return None
        return Message(
            "{node} cannot be tested, as whether it is missing depends on {cause}.",
            node=NodeId(id),
            cause=cause,
        )

    def notes_on_imputation(self, columns: Sequence[Column]) -> list[Message]:
        return [
            Message(
                "Whether {column} is missing depends on {cause}. The fit allows for that, by what "
                "the other columns say about the missing cells.",
                column=Quoted(column.name),
                cause=cause,
            )
            for column in columns
            if (cause := self.cause_of_missing(column))
        ]

    def correlations(self, ids: Sequence[str], ties: Ties) -> Correlations:
        """The correlations of these nodes' normal scores, by imputation where that is needed."""
        names = [self.columns[id].name for id in ids]
        if any(map(self.missingness.mechanism, names)):
            return replace(self.missingness.correlations(names, ties), names=tuple(ids))
        return normal_score_correlations(self.values(ids), ids, ties)

    def obstacle(self, id: str) -> Message | None:
        """Why the node has no data for arcs, if it has none."""
        if id in self.columns:
            return None
        if id in self.model.choices:
            return Message("{node} is a choice, so it is not fitted to data.", node=NodeId(id))
        return self._obstacles.get(id) or Message("{node} has no column.", node=NodeId(id))

    def values(self, ids: Sequence[str]) -> Array:
        """These nodes' data, as (rows, nodes)."""
        if obstacle := next(filter(None, map(self.obstacle, ids)), None):
            raise InvalidInputError(obstacle)
        return np.array([self._ranked(self.columns[id]) for id in ids]).T


def state_numbers(states: Sequence[str]) -> Array | None:
    """The numbers that name the states, if numbers do."""
    try:
        return np.array([read_number(state, decimal=".") for state in states])
    except InvalidInputError:
        return None


def _obstacle(node: Node, column: Column) -> Message | None:
    id = NodeId(node.id)
    if column.reason:
        return Message("The column of {node} is unusable ({why}).", node=id, why=column.reason)
    if column.states and node.states and column.states != node.states:
        return Message("The column of {node} has states that the node lacks.", node=id)
    numbers = None if column.states else state_numbers(node.states)
    if numbers is not None and np.any(np.diff(numbers) <= 0):
        return Message("The states of {node} do not rise with the numbers in its column.", node=id)
    if column.needs_order:
        return Message("The states of {node} have not been put in order.", node=id)
    return None
