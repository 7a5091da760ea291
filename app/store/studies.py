"""Loading experts' interviews, and a study seen through one source.

Both are derived values that cost time, so they are kept in memory under the stamps of the rows that
they came from. A stamp is never used twice, so no process can serve an outdated one.
"""

from collections import defaultdict
from collections.abc import Sequence
from threading import Lock
from uuid import UUID, uuid4

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.judgement.answers import Answer, Expert
from app.judgement.interview import Interview
from app.judgement.resolve import Resolved, resolve
from app.judgement.study import Fill, Study
from app.store.models import load_model
from app.store.records import AnswerRecord, ExpertRecord, ModelRecord, now

_BUDGET_BYTES = 200_000_000


def _bytes_of(value: Interview | Resolved) -> int:
    nodes = len(value.model.nodes)
    return min(8 * nodes**2 + 25_000 * nodes + 1000, _BUDGET_BYTES)  # a vine, tables or questions


_interviews: LRUCache[tuple[UUID, UUID], Interview] = LRUCache(_BUDGET_BYTES, _bytes_of)
_interviews_lock = Lock()


def expert_records(session: Session, record: ModelRecord) -> Sequence[ExpertRecord]:
    return session.scalars(
        select(ExpertRecord).filter_by(model_id=record.id, deleted_at=None).order_by("place")
    ).all()


def load_interviews(
    session: Session, record: ModelRecord, experts: Sequence[ExpertRecord]
) -> list[Interview]:
    with _interviews_lock:
        kept = {expert.id: _interviews.get((record.stamp, expert.stamp)) for expert in experts}
    answers = defaultdict(list)
    if missing := [expert_id for expert_id, interview in kept.items() if interview is None]:
        for expert_id, data in session.execute(
            select(AnswerRecord.expert_id, AnswerRecord.data)
            .where(AnswerRecord.expert_id.in_(missing))
            .order_by(AnswerRecord.id)
        ):
            answers[expert_id].append(Answer.model_validate(data))
    model, interviews = load_model(session, record), []
    for each in experts:
        interview = kept[each.id] or Interview(
            model, Expert(each.id, each.name, tuple(answers[each.id]))
        )
        interviews.append(interview)
        with _interviews_lock:
            _interviews[record.stamp, each.stamp] = interview
    return interviews


def lock_expert(session: Session, expert: ExpertRecord) -> None:
    """Until the transaction ends, so that an answer is checked against all those before it."""
    expert.active_at = now()
    session.flush()
    session.refresh(expert)


def append_answer(session: Session, expert: ExpertRecord, answer: Answer) -> Answer:
    answer = answer.replace(at=now())
    session.add(AnswerRecord(expert_id=expert.id, data=answer.plain()))
    expert.stamp = uuid4()
    return answer


def load_fills(record: ModelRecord) -> dict[str, Fill]:
    return {source: Fill.model_validate(fill) for source, fill in record.fills.items()}


def load_source(session: Session, record: ModelRecord, source: str) -> Resolved:
    fill = load_fills(record).get(source, Fill())
    everyone = "pool" in (source, fill.marginals, fill.arcs)
    experts = expert_records(session, record) if everyone or source != "model" else []
    counted = [expert for expert in experts if everyone or source == f"expert:{expert.id}"]
    return _resolve(session, record, source, counted)


@cached(
    LRUCache(_BUDGET_BYTES, _bytes_of),
    key=lambda _, record, source, experts: (record.stamp, source, *(e.stamp for e in experts)),
    lock=Lock(),
)
def _resolve(
    session: Session, record: ModelRecord, source: str, experts: Sequence[ExpertRecord]
) -> Resolved:
    interviews = tuple(load_interviews(session, record, experts))
    return resolve(Study(load_model(session, record), interviews, load_fills(record)), source)
