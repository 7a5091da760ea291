"""Loading a study, now or as a round closed, and seeing it through one source."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import replace
from threading import Lock
from typing import Literal

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import NotFoundError
from app.formats.study_file import read_study, write_study
from app.judgement.pooling import PoolSettings
from app.judgement.resolve import Resolved, resolve
from app.judgement.study import Fill, Study
from app.store.experts import CACHE_BYTES, bytes_for, expert_records, load_interviews, update_expert
from app.store.models import Change, load_model
from app.store.records import ExpertRecord, ModelRecord, RoundRecord

Reveals = Literal["nothing", "answers", "rationales"]


def load_fills(record: ModelRecord) -> dict[str, Fill]:
    return {source: Fill.model_validate(fill) for source, fill in record.fills.items()}


def load_settings(record: ModelRecord) -> PoolSettings:
    return PoolSettings.model_validate(record.pool)


def _identity(
    _: Session, record: ModelRecord, experts: Sequence[ExpertRecord], *more: str
) -> Hashable:
    choices = json.dumps([record.fills, record.pool])
    return record.stamp, choices, *(expert.stamp for expert in experts), *more


def _bytes_of(study: Study) -> int:
    return min(bytes_for(study.model) * (1 + len(study.interviews)), CACHE_BYTES)


@cached(LRUCache(CACHE_BYTES, _bytes_of), key=_identity, lock=Lock())
def _study(session: Session, record: ModelRecord, experts: Sequence[ExpertRecord]) -> Study:
    interviews = tuple(load_interviews(session, record, experts))
    return Study(load_model(session, record), interviews, load_fills(record), load_settings(record))


def load_study(session: Session, record: ModelRecord) -> Study:
    return _study(session, record, expert_records(session, record))


def load_source(session: Session, record: ModelRecord, source: str) -> Resolved:
    """Only the experts who count in a source are loaded, and only their answers outdate it."""
    fill = load_fills(record).get(source, Fill())
    everyone = "pool" in (source, fill.marginals, fill.arcs)
    experts = expert_records(session, record) if everyone or source.startswith("expert:") else []
    counted = [expert for expert in experts if everyone or source == f"expert:{expert.id}"]
    return _resolve(session, record, counted, source)


@cached(LRUCache(CACHE_BYTES, lambda each: bytes_for(each.model)), key=_identity, lock=Lock())
def _resolve(
    session: Session, record: ModelRecord, experts: Sequence[ExpertRecord], source: str
) -> Resolved:
    if closed := round_of(session, record, source):
        return replace(resolve(closed, "pool"), source=source)
    return resolve(_study(session, record, experts), source)


def load_completed(session: Session, record: ModelRecord, source: str) -> Resolved:
    """An expert's network with any gaps filled, by the pool unless the team chose otherwise."""
    return _complete(session, record, expert_records(session, record), source)


@cached(LRUCache(CACHE_BYTES, lambda each: bytes_for(each.model)), key=_identity, lock=Lock())
def _complete(
    session: Session, record: ModelRecord, experts: Sequence[ExpertRecord], source: str
) -> Resolved:
    study = _study(session, record, experts)
    chosen = study.fills.get(source, Fill())
    return resolve(
        study, source, Fill(marginals=chosen.marginals or "pool", arcs=chosen.arcs or "pool")
    )


def round_records(session: Session, record: ModelRecord) -> Sequence[RoundRecord]:
    return session.scalars(
        select(RoundRecord).filter_by(model_id=record.id).order_by("number")
    ).all()


def find_round(session: Session, record: ModelRecord, number: int) -> RoundRecord:
    if 0 < number < record.round and (closed := session.get(RoundRecord, (record.id, number))):
        return closed
    raise NotFoundError(f"There is no closed round {number}.")


@cached(LRUCache(CACHE_BYTES, _bytes_of), key=lambda _, r: (r.model_id, r.closed_at), lock=Lock())
def load_round(session: Session, closed: RoundRecord) -> Study:
    experts = session.scalars(select(ExpertRecord).filter_by(model_id=closed.model_id))
    return read_study(closed.study, {expert.id: expert.name for expert in experts})


def round_of(session: Session, record: ModelRecord, source: str) -> Study | None:
    kind, _, number = source.partition(":")
    return (
        load_round(session, find_round(session, record, int(number))) if kind == "round" else None
    )


def close_round(change: Change, reveals: Reveals) -> RoundRecord:
    """Everyone then has the next round to submit, starting from their answers so far."""
    session, record = change.session, change.record
    # Locked, so that an answer being saved is either in this round or in the next.
    locked = select(ExpertRecord).filter_by(model_id=record.id).order_by("place").with_for_update()
    experts = session.scalars(locked.execution_options(populate_existing=True)).all()
    study = write_study(load_study(session, record))
    session.add(
        closed := RoundRecord(model_id=record.id, number=record.round, study=study, reveals=reveals)
    )
    for expert in experts:
        update_expert(expert, submitted_at=None)
    record.round += 1
    change.log(f"Closed round {closed.number}")
    return closed
