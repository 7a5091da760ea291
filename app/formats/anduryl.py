"""ANDURYL's JSON, in which a bare `NaN` means missing, and its two CSV tables."""

import json
import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from app.errors import InvalidInputError
from app.formats.assessments import (
    Imported,
    Respondent,
    StudyBuilder,
    distinct,
    omissions,
    usable_quantiles,
)
from app.formats.spreadsheet import Table
from app.judgement.entries import blaming
from app.judgement.study import Study
from app.values import Number, Value

ITEM_COLUMNS, ASSESSMENT_COLUMNS = ("itemid", "scale"), ("expertid", "itemid")
_VERSION = "1.2.1"  # the only one that ANDURYL 1.2.2 reads

_Optional = Annotated[
    Number | None, BeforeValidator(lambda v: None if isinstance(v, float) and math.isnan(v) else v)
]


class _Expert(Value, extra="ignore"):
    name: str = ""
    user_weight: _Optional = None


class _Item(Value, extra="ignore"):
    realization: _Optional = None
    scale: str
    question: str = ""
    quantiles: tuple[Number, ...]
    unit: str = ""
    bounds: tuple[_Optional, _Optional] = (None, None)
    overshoots: tuple[_Optional, _Optional] = (None, None)


class _File(Value, extra="ignore"):
    experts: dict[str, _Expert]
    items: dict[str, _Item] = Field(min_length=1)
    assessments: dict[str, dict[str, tuple[_Optional, ...]]]


def read_anduryl(name: str, document: Any) -> Imported:
    file = _File.parse(document)
    levels = next(iter(file.items.values())).quantiles
    study = StudyBuilder(name, levels, "The first item")
    for id, item in file.items.items():
        place = f"Item '{id:.80}'"
        if item.quantiles != levels:
            raise InvalidInputError(
                f"{place} has other quantiles than the first. A model has one set."
            )
        if item.overshoots != (None, None):
            raise InvalidInputError(
                f"{place} has its own overshoot. A model has one for all items."
            )
        study.add_item(
            id,
            place,
            label=id,
            scale=item.scale,
            realisation=item.realization,
            description=item.question,
            unit=item.unit,
            low=item.bounds[0],
            high=item.bounds[1],
        )
    for id, expert in file.experts.items():
        study.experts[id] = Respondent(expert.name.strip() or id, weight=expert.user_weight)
    for id, answers in file.assessments.items():
        if id not in file.experts:
            raise InvalidInputError(f"The assessments name an unknown expert, '{id:.80}'.")
        for item_id, values in answers.items():
            study.add_answer(id, id, item_id, f"Expert '{id:.80}', item '{item_id:.80}'", values)
    return study.build()


def read_anduryl_tables(name: str, items: Table, assessments: Table) -> Imported:
    study = StudyBuilder(name, list(assessments.levels.values()), "The header of the assessments")
    for row in items.rows:
        with blaming(row.place):
            realisation = row.number("realisation" if "realisation" in row.cells else "realization")
        study.add_item(
            row.text("itemid").casefold(),
            row.place,
            label=row.text("itemid"),
            scale=row.text("scale"),
            realisation=realisation,
            description=row.text("question"),
            unit=row.text("unit"),
        )
    for row in assessments.rows:
        with blaming(row.place):
            values = [row.number(column) for column in assessments.levels]
            if not (expert := row.text("expertid")):
                raise InvalidInputError("The expert is missing.")
        study.add_answer(
            expert.casefold(), expert, row.text("itemid").casefold(), row.place, values
        )
    return study.build()


def write_anduryl(study: Study) -> bytes:
    def number(value: float | None) -> float:
        return math.nan if value is None else value

    items, levels, answers = study.pool.items, study.model.details.levels, usable_quantiles(study)
    experts = [each.expert for each in study.panel]
    ids, names = distinct([item.title for item in items]), distinct([each.name for each in experts])
    document = {
        "version": _VERSION,
        "experts": {
            name: {"name": expert.name, "user_weight": number(study.settings.manual.get(expert.id))}
            for name, expert in zip(names, experts, strict=True)
        },
        "items": {
            id: {
                "realization": number(getattr(item, "realisation", None)),
                "scale": "log" if item.scale == "log" else "uni",
                "question": item.description,
                "quantiles": levels,
                "unit": item.unit,
                # ANDURYL takes the logarithm of a log item's bounds.
                "bounds": [
                    number(item.low or None if item.scale == "log" else item.low),
                    number(item.high),
                ],
                "overshoots": [math.nan, math.nan],
            }
            for id, item in zip(ids, items, strict=True)
        },
        "assessments": {
            name: {id: answers[i][e] or [math.nan] * len(levels) for i, id in enumerate(ids)}
            for e, name in enumerate(names)
        },
    }
    return json.dumps(document, indent=1).encode()


def anduryl_omissions(study: Study) -> list[str]:
    return omissions(study, {})
