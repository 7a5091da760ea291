"""Nodes and seeds as arcs, formulas and numbers knew them at an earlier revision."""

from sqlalchemy.orm import Session

from beliefvine.model.meaning import Meaning
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node, Seed
from beliefvine_server.store.history import changes_of
from beliefvine_server.store.records import Json, ModelRecord

_NAMING = ("id", "unit", "states", "options", "state_values", "group")


def former_nodes(
    session: Session, record: ModelRecord, model: Model, revision: int
) -> dict[str, Node]:
    found = former_quantities(session, record, model, revision)
    return {key: each for key, each in found.items() if isinstance(each, Node)}


def former_quantities(
    session: Session, record: ModelRecord, model: Model, revision: int
) -> dict[str, Node | Seed]:
    """By key, the model's that were there at a revision, with their names and units as then."""
    then: dict[str, Json | None] = {}  # the fields that have changed since. None if it is newer
    for change in changes_of(session, record, after=revision):
        for key, (before, _) in change.delta.nodes.items():
            then[key] = before and (then.get(key) or {}) | before
    return {
        key: _named_as(each, fields)
        for key, each in model.quantities.items()
        if (fields := then.get(key, {})) is not None
    }


def _named_as(old: Node | Seed, fields: Json) -> Node | Seed:
    named = {name: fields[name] for name in _NAMING if name in fields}
    if "meaning" in fields:
        named["meaning"] = Meaning.model_validate(fields["meaning"])
    return old.replace(**{k: tuple(v) if isinstance(v, list) else v for k, v in named.items()})
