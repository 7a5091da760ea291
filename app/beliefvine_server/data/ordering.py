"""Putting the states of a text column in order, and taking that back."""

from contextlib import suppress
from dataclasses import replace

from beliefvine.data.matching import Matching
from beliefvine.errors import ConflictError, NotFoundError
from beliefvine.io.native.log import StateOrdering
from beliefvine.io.tables.columns import Column
from beliefvine.io.tables.names import label_for
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model import editing
from beliefvine.model.copula_notes import notes_on_states
from beliefvine_server.access import Access
from beliefvine_server.data import datasets
from beliefvine_server.data.cost import cost_of_edit
from beliefvine_server.data.datasets import Dataset
from beliefvine_server.data.saving import save
from beliefvine_server.data.schemas import DataEdited, StateOrder
from beliefvine_server.store.history import changes_of
from beliefvine_server.store.models import Change
from beliefvine_server.store.records import ChangeRecord

_STALE_ARCS = "The arcs of {node} refer to the old order. Fit them again."


def order_states(access: Access, number: int, request: StateOrder) -> DataEdited:
    """The column's node follows, if it has these states."""
    with access.changing() as change:
        dataset, before = datasets.load(access, number), change.model
        old = dataset.table.column(request.column)
        if later := _last_ordering(access, number, old.name, after=request.revision):
            raise ConflictError(
                "The states of {column} were ordered by {author} since you loaded them, so your "
                "order was not saved. Theirs: {states}.",
                column=Quoted(old.name),
                author=later.author,
                states=Series(old.states),
                revision=later.revision,
            )
        matching = Matching(before, dataset.table)
        new = matching.in_node_terms(old).ordered(request.states)
        model, node, notes = before, matching.nodes.get(old.name), list[Message | str]()
        if node and set(node.states) == set(new.states) and node.states != new.states:
            model = editing.update(before, node, {"states": new.states})
            if node.parents or any(node.id in each.parent_ids for each in model.nodes):
                notes.append(Message(_STALE_ARCS, node=NodeId(node.id)))
            notes += notes_on_states(node, model.by_key[node.key], model)
        summary = f"Ordered the states of “{label_for(old.name)}” in {dataset.title}"
        _store(change, dataset, old, new)
        save(access, change, request, model, summary)
    notes += filter(None, [cost_of_edit(access, before)])
    return DataEdited(revision=change.revision, summary=summary, notes=notes)


def undo_order(access: Access, change: Change, revision: int) -> None:
    """Adds to a change that undoes an earlier one, and is not saved yet, that one's old order."""
    earlier = access.session.get_one(ChangeRecord, (access.record.id, revision))
    if not (order := earlier.delta.order):
        return
    with suppress(NotFoundError):  # the data set is gone, and the node's order is all that is left
        dataset = datasets.load(access, order.dataset)
        old = dataset.table.column(order.column)
        if old.states != order.after:
            raise ConflictError(
                "“{summary}” cannot be undone: later edits build on it.", summary=earlier.summary
            )
        new = replace(old.recoded(order.before), needs_order=order.needed_order)
        _store(change, dataset, old, new)


def _last_ordering(access: Access, number: int, column: str, after: int) -> ChangeRecord | None:
    for each in changes_of(access.session, access.record, after=max(after, number)):
        order = each.delta.order
        if order and (order.dataset, order.column) == (number, column):
            return each
    return None


def _store(change: Change, dataset: Dataset, old: Column, new: Column) -> None:
    dataset.record.content = dataset.table.having(new).to_bytes()
    order = StateOrdering(
        dataset=dataset.record.number,
        column=old.name,
        before=old.states,
        after=new.states,
        needed_order=old.needs_order,
    )
    change.note_order(order)
