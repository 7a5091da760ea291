"""Creating, listing and deleting models."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import ScalarSelect, func, select
from sqlalchemy.orm import Session

from app.errors import InvalidInputError, NotFoundError
from app.formats.network_file import read_json, read_network
from app.modelling.schemas import Example, ModelListing
from app.settings import Settings
from app.store.models import Change
from app.store.records import ExpertRecord, ModelRecord, NodeRecord, UserRecord, now
from app.web.callers import Access, models_of


def create_model(session: Session, settings: Settings, *, user: UserRecord, document: Any) -> UUID:
    model = read_network(document, settings)
    change = Change.creating(session, user.id)
    change.save(model, "Created the model")
    return change.record.id


def import_files(
    session: Session, settings: Settings, *, user: UserRecord, files: Sequence[bytes]
) -> UUID:
    if len(files) != 1:
        raise InvalidInputError("Choose one network file.", field="files")
    return create_model(session, settings, user=user, document=read_json(files[0]))


def list_models(session: Session, *, user: UserRecord) -> list[ModelListing]:
    def count(part: type[NodeRecord | ExpertRecord]) -> ScalarSelect[int]:
        present = part.model_id == ModelRecord.id, part.deleted_at.is_(None)
        return select(func.count()).where(*present).scalar_subquery()

    rows = session.execute(
        models_of(user)
        .add_columns(count(NodeRecord), count(ExpertRecord))
        .order_by(ModelRecord.updated_at.desc())
    )
    return [
        ModelListing(id=r.id, updated_at=r.updated_at, nodes=nodes, experts=experts, **r.details)
        for r, nodes, experts in rows
    ]


def delete_model(access: Access) -> None:
    change = access.change()
    access.record.deleted_at = now()
    change.log("Deleted the model")


@cache
def _examples() -> dict[str, Any]:
    folder = Path(__file__).parent / "examples"
    return {path.stem: read_json(path.read_bytes()) for path in sorted(folder.glob("*.json"))}


def list_examples() -> list[Example]:
    return [Example(id=name, **document) for name, document in _examples().items()]


def copy_example(session: Session, settings: Settings, *, user: UserRecord, example: str) -> UUID:
    if example not in _examples():
        raise NotFoundError("There is no such example.")
    return create_model(session, settings, user=user, document=_examples()[example])
