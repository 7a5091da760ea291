"""Nodes as arcs, formulas and limits knew them at an earlier revision."""

from sqlalchemy.orm import Session

from beliefvine.model.model import Model
from beliefvine.model.quantities import Meaning, Node
from beliefvine_server.store.history import changes_of
from beliefvine_server.store.records import Json, ModelRecord

_NAMING = ("id", "unit", "states", "state_values")


def former_nodes(
    session: Session, record: ModelRecord, model: Model, revision: int
) -> dict[str, Node]:
    """By key, the model's nodes that were there at a revision, with the ids and states they had."""
    then: dict[str, Json | None] = {}  # the fields that have changed since. None if it is newer
    for change in changes_of(session, record, after=revision):
        for key, (before, _) in change.delta.nodes.items():
            then[key] = before and (then.get(key) or {}) | before
    return {
        key: _named_as(node, fields)
        for key, node in model.by_key.items()
        if (fields := then.get(key, {})) is not None
    }


def _named_as(node: Node, fields: Json) -> Node:
    named = {name: fields[name] for name in _NAMING if name in fields}
    if "meaning" in fields:
        named["meaning"] = Meaning.model_validate(fields["meaning"])
    return node.replace(**{k: tuple(v) if isinstance(v, list) else v for k, v in named.items()})
