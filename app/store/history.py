"""Reading the change log."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store.records import ChangeRecord, ExpertRecord, Json, ModelRecord, QuantityRecord

_JUDGED = ("details", "pool", "fills", "scenarios", "experts", "expert", "answers")


def changes_of(
    session: Session, record: ModelRecord, *, after: int = 0, until: int | None = None
) -> Iterator[ChangeRecord]:
    """Newest first, fetched as they are needed."""
    until = record.revision if until is None else min(until, record.revision)
    while until > after:
        batch = session.scalars(
            select(ChangeRecord)
            .where(
                ChangeRecord.model_id == record.id, ChangeRecord.revision.between(after + 1, until)
            )
            .order_by(ChangeRecord.revision.desc())
            .limit(100)
        ).all()
        yield from batch
        until = batch[-1].revision - 1 if batch else after


def titles_in(session: Session, record: ModelRecord) -> dict[str, str]:
    """What to call all that the log names: nodes by key and experts by id, deleted ones too."""
    nodes = select(QuantityRecord.key, QuantityRecord.data).filter_by(model_id=record.id)
    experts = session.scalars(select(ExpertRecord).filter_by(model_id=record.id))
    return {str(expert.id): expert.code for expert in experts} | {
        key: data["label"] or data["id"] for key, data in session.execute(nodes)
    }


def touched(change: ChangeRecord, key: str) -> dict[str, Any]:
    """The fields that a change gave a node or, under the keys `details` and `pool`, those."""
    pairs = change.difference if key in ("details", "pool") else change.difference.get("nodes", {})
    return (pairs.get(key) or [None, None])[1] or {}


def is_edit(difference: Json) -> bool:
    """Whether a change altered anything that a reviewer judges, which a move does not."""
    pairs = difference.get("nodes", {}).values()
    return any(part in difference for part in _JUDGED) or any(
        not (before and after) or set(after) != {"position"} for before, after in pairs
    )
