"""Creating, listing and deleting models."""

from typing import Any
from uuid import UUID

from sqlalchemy import ScalarSelect, func, select
from sqlalchemy.orm import Session

from app.formats.network_file import read_network
from app.modelling.schemas import ModelListing
from app.settings import Settings
from app.store.models import Change
from app.store.records import ExpertRecord, ModelRecord, QuantityRecord, UserRecord, now
from app.web.callers import Access, models_of


def create_model(session: Session, settings: Settings, *, user: UserRecord, document: Any) -> UUID:
    model = read_network(document, settings)
    change = Change.creating(session, user.id)
    change.save(model, "Created the model")
    return change.record.id


def list_models(session: Session, *, user: UserRecord) -> list[ModelListing]:
    def count(part: type[QuantityRecord | ExpertRecord], **kind: str) -> ScalarSelect[int]:
        present = part.model_id == ModelRecord.id, part.deleted_at.is_(None)
        return (
            select(func.count())
            .select_from(part)
            .where(*present)
            .filter_by(**kind)
            .scalar_subquery()
        )

    rows = session.execute(
        models_of(user)
        .add_columns(count(QuantityRecord, kind="node"), count(ExpertRecord))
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
