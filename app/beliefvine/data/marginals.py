"""Nodes and their marginals, from the columns of a table."""

from collections.abc import Mapping, Sequence

import numpy as np

from beliefvine.data.matching import Matching, state_numbers
from beliefvine.data.results import Fit, first_few, some_nodes
from beliefvine.errors import InvalidInputError
from beliefvine.fitting.marginals import (
    MOST_KEPT,
    FittedMarginal,
    MarginalKind,
    fit_censored_marginal,
    fit_marginal,
    ordinal_marginal,
)
from beliefvine.fitting.missingness import ImputationError
from beliefvine.io.tables.columns import Column
from beliefvine.io.tables.names import label_for
from beliefvine.marginals import MOST_STATES, bounds_on_scale
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model import editing
from beliefvine.model.framing import range_in_words
from beliefvine.model.model import Model
from beliefvine.model.names import id_for
from beliefvine.model.outcome_edits import note_on_outcome
from beliefvine.model.quantities import Node, NodeFields, states_of
from beliefvine.model.rewriting import FormulaChoice
from beliefvine.numerals import exact
from beliefvine.progress import tracked


def fit_marginals(
    matching: Matching,
    kinds: Mapping[str, MarginalKind],
    *,
    keep_asking: bool = False,
    in_formulas: FormulaChoice | None = None,
    skip_unimputable: bool = False,
) -> Fit:
    """Give the node of each column in `kinds` its marginal. A column without a node gets one.

    Experts are no longer asked for these marginals, unless `keep_asking`. With `skip_unimputable`,
    a column whose missing cells cannot be imputed gets a node without a marginal.
    """
    model, added, fits = matching.model, [], {}
    columns = matching.table.usable(list(kinds))
    # A new id must not be another column's name, or that column would be matched to the node.
    taken = model.taken_ids
    names = {column.name for column in matching.table.columns}
    for column in tracked(columns):
        node, label = matching.nodes.get(column.name), label_for(column.name)
        if node and not node.is_variable:
            raise InvalidInputError(
                "{node} is a choice, so it takes no marginal."
                if node.options
                else "{node} is a formula, so it takes no marginal.",
                node=NodeId(node.id),
            )
        taken.add(id := node.id if node else id_for(label, taken | (names - {column.name})))
        named = {"id": id, "label": label, "unit": column.unit}
        try:
            completed = matching.completed(column)
        except ImputationError:
            if not skip_unimputable:
                raise
            added.append(Node.new(NodeFields.parse(named)))
            continue
        fits[id] = _fit(completed, kinds[column.name], node)
        try:
            fields = NodeFields.parse(named | {"marginal": fits[id].marginal})
        except InvalidInputError as refusal:
            raise InvalidInputError(
                "Column {column}: {reason}", column=Quoted(column.name), reason=refusal.message
            ) from None
        if node:
            if not states_of(fields.marginal):
                _check_range(completed, node)
            ask = node.ask if keep_asking else node.ask.replace(marginal=False)
            changes = {"marginal": fields.marginal, "ask": ask}
            model = editing.update(model, node, changes, in_formulas=in_formulas)
        else:
            new = Node.new(fields)
            added.append(new.replace(ask=new.ask.replace(marginal=keep_asking)))
    model = model.having(*added)
    nodes = [model.by_id[id] for id in fits]
    notes = [fit.note for fit in fits.values() if fit.note]
    notes += first_few(matching.notes_on_imputation(columns))
    notes += first_few(_on_units(matching, columns))
    notes += _on_new_states(matching.model, nodes)
    former = matching.model.by_id
    notes += filter(None, (note_on_outcome(former.get(each.id, each), each) for each in nodes))
    if any("counts" in fit.marginal for fit in fits.values()):
        notes.append(
            Message(
                "Columns of more than {most:,} values are condensed. Their extremes are exact, "
                "and no cumulative probability moves by more than 0.001.",
                most=MOST_KEPT,
            )
        )
    return Fit(model, nodes, notes, families={id: fit.family for id, fit in fits.items()})


def _on_units(matching: Matching, columns: Sequence[Column]) -> list[Message]:
    return [
        Message(
            "Column {column} is in {unit}, and {node} in {own}. Nothing was converted.",
            column=Quoted(column.name),
            unit=column.unit,
            node=NodeId(node.id),
            own=node.unit,
        )
        for column in columns
        if (node := matching.nodes.get(column.name))
        and column.unit
        and node.unit not in ("", column.unit)
    ]


def _on_new_states(old: Model, fitted: Sequence[Node]) -> list[Message]:
    """A warning for nodes with new states, as the signs of their arcs depend on the old order."""
    with_arcs = {
        id
        for node in old.variables
        for arc in node.parents
        if arc.rank_correlation is not None
        for id in (node.id, arc.id)
    }
    restated = [n for n in fitted if n.id in with_arcs and n.states != old.by_id[n.id].states]
    if not restated:
        return []
    return [
        Message(
            "The arcs of {names} were set before these states. Check them, or fit them.",
            names=some_nodes(restated),
        )
    ]


def _fit(column: Column, kind: MarginalKind, node: Node | None) -> FittedMarginal:
    """Whatever the `kind`, the marginal is ordinal if the column or its node has states."""
    states = node.states if node else ()
    if column.censored is not None:
        if kind == "ordinal" or states:
            raise InvalidInputError(
                "Column {column} has limits among its numbers, so they cannot be states.",
                column=Quoted(column.name),
            )
        bounds = bounds_on_scale(*node.frame) if node else (-np.inf, np.inf)
        return fit_censored_marginal(column.values, column.censored, kind, column.name, bounds)
    if not column.states:
        if kind == "ordinal" or states:
            return _numbers_as_states(column, states)
        return fit_marginal(column.values, kind, column.name)
    note, name = None, Quoted(column.name)
    if states and states != column.states:
        note = Message("The states of {column} replace those that its node had.", column=name)
    elif column.needs_order:
        note = Message("Put the states of {column} in order before you fit its arcs.", column=name)
    return FittedMarginal(ordinal_marginal(column.values, column.states), note=note)


def _numbers_as_states(column: Column, states: Sequence[str]) -> FittedMarginal:
    """An ordinal marginal over the node's `states`, or without any, over the distinct values."""
    values, name = column.values[~np.isnan(column.values)], Quoted(column.name)
    distinct, note = np.unique(values), None
    if len(distinct) > MOST_STATES:
        raise InvalidInputError(
            "Column {column} has {count:,} different values, and an ordinal node may have {most} "
            "states.",
            column=name,
            count=len(distinct),
            most=MOST_STATES,
        )
    states = states or [exact(value) for value in distinct]
    if (numbers := state_numbers(states)) is None:
        numbers = distinct
    if len(numbers) != len(states) or np.any(np.diff(numbers) <= 0) or set(distinct) - set(numbers):
        raise InvalidInputError(
            "The {count} values of column {column} do not match the {states} states of its node. "
            "Change the states, or make the node continuous.",
            count=len(distinct),
            column=name,
            states=len(states),
        )
    if list(states) != [exact(number) for number in numbers]:
        pairs = [
            Message("{number} as {state}", number=exact(number), state=state)
            for number, state in zip(numbers, states, strict=True)
        ]
        note = Message(
            "In {column}, the values were read in rising order: {pairs}.",
            column=name,
            pairs=Series(pairs, last=" and "),
        )
    codes = np.searchsorted(numbers, values).astype(float)
    return FittedMarginal(ordinal_marginal(codes, states), note=note)


def _check_range(column: Column, node: Node) -> None:
    """Refuse data beyond the node's range, which truncating the marginal would hide."""
    low, high = bounds_on_scale(*node.frame)
    least, greatest = np.nanmin(column.values), np.nanmax(column.values)
    if least < low or greatest > high:
        raise InvalidInputError(
            "Column {column} runs from {least:.12g} to {greatest:.12g}, but the range of {node} is "
            "{allowed}. Correct the data or the range.",
            column=Quoted(column.name),
            least=least,
            greatest=greatest,
            node=NodeId(node.id),
            allowed=range_in_words(node.frame),
        )
