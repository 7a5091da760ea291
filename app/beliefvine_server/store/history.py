"""Reading the change log."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from beliefvine.io.native.log import Patch
from beliefvine_server.store.records import (
    AnswerRecord,
    ChangeRecord,
    ExpertRecord,
    ModelRecord,
    QuantityRecord,
    VersionRecord,
)

IMPORTED = "Imported the model"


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


def notes_on_import(session: Session, record: ModelRecord) -> str:
    """What an import had to say, for as long as the model is unchanged since."""
    first = session.get(ChangeRecord, (record.id, 1)) if record.revision == 1 else None
    return first.summary.partition(f"{IMPORTED}. ")[2] if first else ""


def expert_codes(session: Session, record: ModelRecord) -> dict[str, str]:
    """By id, also of those who were removed."""
    experts = session.scalars(select(ExpertRecord).filter_by(model_id=record.id))
    return {str(expert.id): expert.code for expert in experts}


def titles_in(session: Session, record: ModelRecord) -> dict[str, str]:
    """What to call all that the log names: nodes by key and experts by id, deleted ones too."""
    nodes = select(QuantityRecord.key, QuantityRecord.data).filter_by(model_id=record.id)
    return expert_codes(session, record) | {
        key: data["label"] or data["id"] for key, data in session.execute(nodes)
    }


def touched(change: ChangeRecord, key: str) -> Patch:
    """The fields that a change gave a node or, under the keys `details` and `pool`, those."""
    delta = change.delta
    if key == "pool":
        return delta.pool[1].plain() if delta.pool else {}
    pair = delta.details if key == "details" else delta.nodes.get(key)
    return (pair and pair[1]) or {}


def is_free_of_edits_by(
    session: Session, record: ModelRecord, author: str, until: datetime
) -> bool:
    """Whether, up to then, they had made no edit, saved no version and entered no answer."""
    own = select(ChangeRecord).filter_by(model_id=record.id, author=author).order_by("revision")
    with session.scalars(own.execution_options(yield_per=20)) as changes:
        edited = next((each.at for each in changes if each.delta.is_edit), None)
    saved = select(func.min(VersionRecord.at)).filter_by(model_id=record.id, author=author)
    by = AnswerRecord.data["entered_by"].as_string()
    entered = session.scalar(
        select(AnswerRecord.data["at"].as_string())
        .join(ExpertRecord)
        .where(ExpertRecord.model_id == record.id)
        .where((by == author) | by.startswith(f"{author},", autoescape=True))
        .order_by(AnswerRecord.id)
        .limit(1)
    )
    times = edited, session.scalar(saved), datetime.fromisoformat(entered) if entered else None
    return all(time > until for time in times if time)
