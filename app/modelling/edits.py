"""Edits of a stored model: each checks for a conflict, applies itself and is logged."""

import re
import unicodedata
from itertools import count

from app.errors import ConflictError
from app.judgement import editing
from app.judgement.layout import automatic_layout
from app.judgement.model import Details, Model, Node, check_size
from app.judgement.wording import arc_wording, quoted
from app.modelling.schemas import (
    ArcEdit,
    ArcStatement,
    DetailsEdit,
    Edit,
    Edited,
    Layout,
    NewArc,
    NewNode,
    NodeEdit,
    ParentOrder,
)
from app.store.models import Change
from app.web.callers import Access

_PLACEHOLDER_ID = re.compile(r"node_\d+")


def _save(access: Access, change: Change, model: Model, summary: str) -> Edited:
    check_size([(node.id, len(node.parents)) for node in model.nodes], access.settings)
    return Edited(revision=change.revision, summary=summary, nodes=change.save(model, summary))


def _begin(access: Access, reference: str, edit: Edit) -> tuple[Change, Node]:
    change = access.change()
    node = change.model.node(reference)
    if node.revision > edit.revision:
        raise _conflict(quoted(node), node.revision)
    return change, node


def _conflict(what: str, revision: int) -> ConflictError:
    return ConflictError(
        f"{what} was changed elsewhere since you loaded it, so your edit was not saved.",
        revision=revision,
    )


def edit_details(access: Access, edit: DetailsEdit) -> Edited:
    change = access.change()
    if access.record.details_revision > edit.revision:
        raise _conflict("The model's description", access.record.details_revision)
    details = Details.parse(change.model.details.model_dump() | edit.changes())
    return _save(access, change, Model(details, change.model.nodes), "Edited the model's details")


def add_node(access: Access, fields: NewNode) -> Edited:
    change = access.change()
    node = Node.new(fields.replace(id=fields.id or _id_for(change.model, fields.label)))
    return _save(access, change, change.model.with_nodes(node), f"Added {quoted(node)}")


def edit_node(access: Access, reference: str, edit: NodeEdit) -> Edited:
    change, node = _begin(access, reference, edit)
    changes = edit.changes()
    if edit.label and _PLACEHOLDER_ID.fullmatch(node.id):
        changes.setdefault("id", _id_for(change.model, edit.label, otherwise=node.id))
    model = editing.update_node(change.model, node, changes, wording_only=edit.wording_only)
    return _save(access, change, model, f"Edited {quoted(model.by_key[node.key])}")


def remove_node(access: Access, reference: str, edit: Edit) -> Edited:
    change, node = _begin(access, reference, edit)
    return _save(access, change, editing.remove_node(change.model, node), f"Deleted {quoted(node)}")


def add_arc(access: Access, reference: str, edit: NewArc) -> Edited:
    change, node = _begin(access, reference, edit)
    parent = change.model.node(edit.parent)
    model = editing.add_arc(change.model, node, parent)
    return _save(access, change, model, f"Added {_arc(parent, node)}")


def set_arc(access: Access, reference: str, parent_reference: str, edit: ArcEdit) -> Edited:
    change, node = _begin(access, reference, edit)
    parent = change.model.node(parent_reference)
    model = editing.set_arc(change.model, node, parent, edit.method, edit.value)
    return _save(access, change, model, f"Set {_arc(parent, node)}")


def remove_arc(access: Access, reference: str, parent_reference: str, edit: Edit) -> Edited:
    change, node = _begin(access, reference, edit)
    parent = change.model.node(parent_reference)
    model = editing.remove_arc(change.model, node, parent)
    return _save(access, change, model, f"Deleted {_arc(parent, node)}")


def reorder_parents(access: Access, reference: str, edit: ParentOrder) -> Edited:
    change, node = _begin(access, reference, edit)
    order = [change.model.node(parent).id for parent in edit.order]
    model = editing.reorder_parents(change.model, node, order)
    return _save(access, change, model, f"Reordered the parents of {quoted(node)}")


def lay_out(access: Access, layout: Layout) -> Edited:
    change = access.change()
    model = change.model
    positions = automatic_layout(model) if layout.positions is None else layout.positions
    moved = [model.node(node).replace(position=position) for node, position in positions.items()]
    summary = f"Moved {quoted(moved[0])}" if len(moved) == 1 else "Arranged the nodes"
    return _save(access, change, model.with_nodes(*moved), summary)


def undo(access: Access, revision: int) -> Edited:
    change = access.change()
    model, summary = change.without(revision)
    was_undo = summary.startswith("Undid: ")
    summary = summary.removeprefix("Undid: ") if was_undo else f"Undid: {summary}"
    return _save(access, change, model, summary)


def arc_statements(model: Model, node: Node) -> list[ArcStatement]:
    parents = [model.by_id[parent] for parent in node.parent_ids]
    return [
        ArcStatement(
            parent=arc.id,
            given=node.parent_ids[: len(scale.earlier)],
            wording={
                method: arc_wording(
                    method,
                    node,
                    parents[len(scale.earlier)],
                    parents[: len(scale.earlier)],
                    {},
                    model.details.cases,
                )
                for method in scale.methods
            },
            answers={
                method: scale.answer(method, arc.rank_correlation)
                for method in scale.methods
                if arc.rank_correlation is not None
            },
            bounds={method: scale.bounds(method) for method in scale.methods},
        )
        for arc, scale in zip(node.parents, editing.arc_scales(model, node), strict=True)
    ]


def _arc(parent: Node, node: Node) -> str:
    return f"the arc from {quoted(parent)} to {quoted(node)}"


def _id_for(model: Model, label: str, otherwise: str = "") -> str:
    """Ids head the columns of samples, so they follow the label where it has Latin letters."""
    letters = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "_", letters))[:40].rstrip("_")
    if stem and stem not in model.by_id:
        return stem
    if otherwise and not stem:
        return otherwise
    candidates = (f"{stem or 'node'}_{number}" for number in count(2 if stem else 1))
    return next(candidate for candidate in candidates if candidate not in model.by_id)
