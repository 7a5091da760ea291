"""The space that a model's data sets and attachments share."""

from sqlalchemy import func, select

from beliefvine.errors import TooLargeError
from beliefvine_server.settings import Settings
from beliefvine_server.store.models import Change
from beliefvine_server.store.records import AttachmentRecord, DatasetRecord

_SHARE_OF_ARCHIVE = 0.9


def check_capacity(change: Change, added_bytes: int, settings: Settings) -> None:
    """Refuses a file with which the model's archive would be too large to import."""
    most, size = _SHARE_OF_ARCHIVE * settings.max_upload_bytes, added_bytes
    for table in (DatasetRecord, AttachmentRecord):
        own = select(func.sum(func.length(table.content))).where(table.model_id == change.record.id)
        size += change.session.scalar(own) or 0
    if size > most:
        raise TooLargeError(
            "A model's data sets and attachments may take {most:g} MB together, so that its "
            "archive can be imported again. Delete one, or make this one smaller.",
            most=most / 1e6,
        )
