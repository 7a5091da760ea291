"""Reading a model's attachments."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from beliefvine.errors import NotFoundError
from beliefvine_server.store.records import AttachmentRecord, ModelRecord


def attachment_records(session: Session, record: ModelRecord) -> Sequence[AttachmentRecord]:
    """Oldest first. Their content is read only when it is used."""
    own = select(AttachmentRecord).filter_by(model_id=record.id)
    return session.scalars(own.order_by(AttachmentRecord.at, AttachmentRecord.id)).all()


def find_attachment(session: Session, record: ModelRecord, id: str) -> AttachmentRecord:
    if found := next((each for each in attachment_records(session, record) if each.id == id), None):
        return found
    raise NotFoundError("This file is not available.")
