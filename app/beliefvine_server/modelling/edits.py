"""Edits of a stored model: each checks for a conflict, applies itself and is logged."""

import re
from collections.abc import Callable
from functools import partial, wraps
from typing import Concatenate, ParamSpec

from beliefvine.errors import NotFoundError
from beliefvine.messages import Message
from beliefvine.model import editing, formulas
from beliefvine.model.limits import check_model_size, check_size
from beliefvine.model.model import Model
from beliefvine.model.outcome_edits import note_on_outcome
from beliefvine.model.phrases import listing, noted
from beliefvine.model.quantities import Node, Seed, id_for, quoted
from beliefvine.model.undoing import check_numbers_kept, check_outcomes_kept, with_formulas_kept
from beliefvine.model.untangling import untangled
from beliefvine.protocol import team_arcs
from beliefvine.study.field_changes import field_name
from beliefvine_server.access import Access
from beliefvine_server.data.cost import cost_of_edit
from beliefvine_server.data.ordering import undo_order
from beliefvine_server.data.saving import named
from beliefvine_server.edits import Edit
from beliefvine_server.modelling.resting import check_undo
from beliefvine_server.modelling.schemas import (
    ArcEdit,
    DetailsEdit,
    Edited,
    Layout,
    NewArc,
    NewNode,
    NewSeed,
    NodeEdit,
    ParentOrder,
    SeedEdit,
)
from beliefvine_server.store.former import former_nodes, former_quantities
from beliefvine_server.store.models import Change

_PLACEHOLDER_ID = re.compile(r"node_\d+")  # of a node whose label has no Latin letters

_Arguments = ParamSpec("_Arguments")
_Applied = tuple[Model, str, *tuple[Message, ...]]  # the edited model, a summary and any notices


def _saved(
    apply: Callable[Concatenate[Access, _Arguments], _Applied],
) -> Callable[Concatenate[Access, _Arguments], Edited]:
    """Applies an edit under the lock, saves it, and then says what it costs of experts' answers."""

    @wraps(apply)
    def edit(access: Access, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Edited:
        with access.changing() as change:
            old = change.model
            model, summary, *notices = apply(access, *args, **kwargs)
            edited = _save(access, change, model, noted(summary, notices))
        notice = " ".join(filter(None, [*map(str, notices), cost_of_edit(access, old)]))
        return edited.model_copy(update={"notice": notice or None})

    return edit


def _save(access: Access, change: Change, model: Model, summary: str) -> Edited:
    if _size(model) > _size(change.model):  # one above a lowered limit can still be cut down
        check_model_size(model, access.settings.limits)
    return Edited(revision=change.revision, summary=summary, nodes=change.save(model, summary))


def _size(model: Model) -> int:
    return len(model.quantities) + sum(len(node.parents) for node in model.nodes)


def _current_node(access: Access, reference: str, edit: Edit) -> tuple[Model, Node]:
    node = access.model.node(reference)
    edit.require_current(access, quoted(node), node.key, node.revision)
    return access.model, node


def _current_seed(access: Access, reference: str, edit: Edit) -> tuple[Model, Seed]:
    seed = find_seed(access.model, reference)
    edit.require_current(access, quoted(seed), seed.key, seed.revision)
    return access.model, seed


def find_seed(model: Model, reference: str) -> Seed:
    seed = next((each for each in model.seeds if reference in (each.id, each.key)), None)
    if seed is None:
        raise NotFoundError("There is no such seed. It may have been deleted.")
    return seed


@_saved
def edit_details(access: Access, edit: DetailsEdit) -> _Applied:
    edit.require_current(
        access, "The model's description", "details", access.record.details_revision
    )
    model = editing.update_details(access.model, edit.changes(), wording_only=edit.wording_only)
    return model, "Edited the model's details"


@_saved
def add_node(access: Access, fields: NewNode) -> _Applied:
    node = Node.new(fields.replace(id=fields.id or _id_for(access.model, fields.label, "node")))
    check_size([(node.id, len(node.parents))], access.settings.limits)  # before any is looked up
    model = access.model.having(node)
    formulas.check_written(model, node)
    return model, f"Added {quoted(node)}"


@_saved
def edit_node(access: Access, reference: str, edit: NodeEdit) -> _Applied:
    old, node = _current_node(access, reference, edit)
    changes = edit.changes()
    in_formulas = changes.pop("formulas", None)
    if edit.label and _PLACEHOLDER_ID.fullmatch(node.id):
        derived = _id_for(old, edit.label, "node")
        changes.setdefault("id", node.id if _PLACEHOLDER_ID.fullmatch(derived) else derived)
    model = editing.update(
        old, node, changes, wording_only=_is_wording(edit), in_formulas=in_formulas
    )
    new = model.by_key[node.key]
    if changes.keys() == {"outcome"} and bool(node.outcome) != bool(new.outcome):
        return model, f"{'Marked' if new.outcome else 'Unmarked'} {quoted(new)} as an outcome"
    summary = f"Edited {quoted(new)}{_losses(node, new, edit)}"
    if not _is_wording(edit) and (unconverted := editing.formulas_in_unit(old, node, new)):
        summary += f". The formula of {named(unconverted)} is still written for {node.unit}"
    if "outcome" not in changes and (loss := note_on_outcome(node, new)):
        return model, summary, loss
    return model, summary


@_saved
def remove_node(access: Access, reference: str, edit: Edit) -> _Applied:
    model, node = _current_node(access, reference, edit)
    return editing.remove(model, node), f"Deleted {quoted(node)}"


@_saved
def add_seed(access: Access, fields: NewSeed) -> _Applied:
    seed = Seed.new(fields.replace(id=fields.id or _id_for(access.model, fields.label, "seed")))
    return access.model.having(seed), f"Added the seed {quoted(seed)}"


@_saved
def edit_seed(access: Access, reference: str, edit: SeedEdit) -> _Applied:
    old, seed = _current_seed(access, reference, edit)
    model = editing.update(old, seed, edit.changes(), wording_only=_is_wording(edit))
    return model, f"Edited the seed {quoted(seed)}{_losses(seed, model.quantities[seed.key], edit)}"


@_saved
def remove_seed(access: Access, reference: str, edit: Edit) -> _Applied:
    model, seed = _current_seed(access, reference, edit)
    return editing.remove(model, seed), f"Deleted the seed {quoted(seed)}"


@_saved
def add_arc(access: Access, reference: str, edit: NewArc) -> _Applied:
    model, node = _current_node(access, reference, edit)
    parent = model.node(edit.parent)
    return editing.add_arc(model, node, parent), f"Added {_arc(parent, node)}"


@_saved
def set_arc(access: Access, reference: str, parent_reference: str, edit: ArcEdit) -> _Applied:
    model, node = _current_node(access, reference, edit)
    parent = model.node(parent_reference)
    model = team_arcs.set_arc(model, node, parent, edit.method, edit.value)
    return model, f"Set {_arc(parent, node)}"


@_saved
def remove_arc(access: Access, reference: str, parent_reference: str, edit: Edit) -> _Applied:
    model, node = _current_node(access, reference, edit)
    parent = model.node(parent_reference)
    return editing.remove_arc(model, node, parent), f"Deleted {_arc(parent, node)}"


@_saved
def reorder_parents(access: Access, reference: str, edit: ParentOrder) -> _Applied:
    model, node = _current_node(access, reference, edit)
    order = [model.node(parent).id for parent in edit.order]
    return editing.reorder_parents(model, node, order), f"Reordered the parents of {quoted(node)}"


def lay_out(access: Access, layout: Layout) -> Edited:
    def moved() -> list[Node]:
        model = access.model
        positions = untangled(model) if layout.positions is None else layout.positions
        return [model.node(node).replace(position=place) for node, place in positions.items()]

    with access.changing_after(moved) as (change, nodes):
        summary = f"Moved {quoted(nodes[0])}" if len(nodes) == 1 else "Arranged the nodes"
        return _save(access, change, change.model.having(*nodes), summary)


def undo(access: Access, revision: int) -> Edited:
    with access.changing() as change:
        old = change.model
        model, summary = change.without(revision)
        earlier = partial(former_nodes, access.session, access.record, revision=revision - 1)
        model = with_formulas_kept(old, model, revision, earlier)
        check_outcomes_kept(old, model, revision, earlier)
        then = partial(former_quantities, access.session, access.record, revision=revision - 1)
        check_numbers_kept(old, model, revision, then)
        check_undo(access, old, model, revision)
        was_undo = summary.startswith("Undid: ")
        summary = summary.removeprefix("Undid: ") if was_undo else f"Undid: {summary}"
        undo_order(access, change, revision)
        edited = _save(access, change, model, summary)
    return edited.model_copy(update={"notice": cost_of_edit(access, old)})


def _is_wording(edit: NodeEdit | SeedEdit) -> bool:
    """Whether an edit keeps the meaning: as it says, or else if only the id is new."""
    if "wording_only" in edit.model_fields_set:
        return edit.wording_only
    return set(edit.changes()) & {"id", "label", "unit", "description", "states"} == {"id"}


def _losses(old: Node | Seed, new: Node | Seed, edit: Edit) -> str:
    """The end of a summary, if a new unit or new states have removed numbers."""
    if isinstance(old, Node) and isinstance(new, Node) and old.states and new.states:
        is_lost = old.marginal and not new.marginal and "marginal" not in edit.changes()
        return ". Its new states removed its probabilities" if is_lost else ""
    gone = set(editing.numbers_in_unit(old)) - {*editing.numbers_in_unit(new), *edit.changes()}
    if not gone or not editing.is_new_unit(old, new.unit):
        return ""
    return f". Its new unit removed its {listing(sorted(map(field_name, gone)))}"


def _arc(parent: Node, node: Node) -> str:
    return f"the arc from {quoted(parent)} to {quoted(node)}"


def _id_for(model: Model, label: str, stem: str) -> str:
    return id_for(label.lower(), {each.id for each in model.quantities.values()}, stem)
