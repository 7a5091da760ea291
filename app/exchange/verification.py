"""Checks that rows which came from outside are a study that every page can open."""

from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.engine.marginals import Quantiles
from app.errors import TooLargeError
from app.formats.data_table import DataTable
from app.formats.snapshot import fingerprint
from app.judgement.answers import Answer
from app.judgement.model import check_model_size
from app.settings import Settings
from app.store import records, studies
from app.store.experts import load_answers
from app.store.models import check_stored
from app.store.records import ModelRecord
from app.values import Name

_Pair = tuple[dict[str, object] | None, dict[str, object] | None]
_DIFFERENCE: dict[str, TypeAdapter[Any]] = {
    "nodes": TypeAdapter(dict[str, _Pair]),
    "details": TypeAdapter(_Pair),
    "pool": TypeAdapter(_Pair),
}


def verify(session: Session, record: ModelRecord, settings: Settings) -> None:
    def rows(table: Any) -> list[Any]:
        return list(session.scalars(select(table).filter_by(model_id=record.id)))

    experts, study = rows(records.ExpertRecord), studies.load_study(session, record)
    check_model_size(study.model, settings)
    if len(study.interviews) > settings.max_experts:
        raise TooLargeError(f"A model may have {settings.max_experts:,} experts.")
    TypeAdapter(list[tuple[Name, list[str] | None]]).validate_python(
        [(e.name, e.assigned) for e in experts]
    )
    for answers in load_answers(session, [expert.id for expert in experts]).values():
        for place, answer in enumerate(answers):
            _check_answer(answer, place)
    for row in rows(records.QuantityRecord):
        check_stored(row)
    for change in rows(records.ChangeRecord):
        _require(0 < change.revision <= record.revision, "its history runs past its revision")
        for part in set(change.difference) & set(_DIFFERENCE):
            _DIFFERENCE[part].validate_python(change.difference[part])

    closed, versions = rows(records.RoundRecord), rows(records.VersionRecord)
    _require(
        sorted(each.number for each in closed) == list(range(1, record.round)), "a round is missing"
    )
    _require(
        sorted(each.number for each in versions) == list(range(1, len(versions) + 1)),
        "a version is missing",
    )
    for each in closed:
        TypeAdapter(studies.Reveals).validate_python(each.reveals)
    for each in versions:
        _require(
            fingerprint(each.snapshot) == each.fingerprint, f"version {each.number} was altered"
        )
    for each in (*closed, *versions):
        counts = [
            len(interview.expert.answers)
            for interview in studies.load_snapshot(session, each).interviews
        ]
        _require(
            counts == [member["answers"] for member in each.snapshot["experts"]],
            "answers are missing",
        )
    for each in rows(records.DatasetRecord):
        DataTable.from_bytes(each.content)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _check_answer(answer: Answer, place: int) -> None:
    _require(
        answer.at is not None and (not answer.order or "-" in answer.question),
        "an answer is incomplete",
    )
    _require(
        answer.method != "rewind" or 0 <= (answer.value or 0) <= place, "an answer looks ahead"
    )
    if answer.method == "quantiles" and answer.shown.frame:
        low, high, scale = answer.shown.frame
        Quantiles.parse(
            {
                "levels": answer.shown.levels,
                "values": answer.values,
                "low": low,
                "high": high,
                "scale": scale,
            }
        )
