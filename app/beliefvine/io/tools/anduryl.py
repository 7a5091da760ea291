"""ANDURYL's JSON, in which a bare `NaN` means missing, and its two CSV tables."""

import json
import math
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from beliefvine.errors import InvalidInputError
from beliefvine.io.contents import Content
from beliefvine.io.tables.dialect import folded
from beliefvine.io.tables.spreadsheet import Row
from beliefvine.io.tools.assessments import (
    ASSESSED,
    MISSING,
    Imported,
    StudyBuilder,
    distinct,
    items_to_write,
    usable_quantiles,
)
from beliefvine.messages import Message, Quoted
from beliefvine.model.limits import Limits
from beliefvine.protocol.entries import blaming
from beliefvine.study.study import Study
from beliefvine.values import Number, UntilManyFaults, Value

CARRIED = ASSESSED | {Content.BOUNDS, Content.MANUAL_WEIGHTS}
ITEM_COLUMNS, ASSESSMENT_COLUMNS = ("itemid", "scale"), ("expertid", "itemid")
_REALISATION = ("realization", "realisation")
# ANDURYL writes the first, and under Pydantic 2 reads only the second.
_WEIGHT = ("user_weight", "user weight")
_VERSION = "1.2.1"  # the only one that ANDURYL 1.2.2 reads

_Optional = Annotated[
    Number | None, BeforeValidator(lambda v: None if isinstance(v, float) and math.isnan(v) else v)
]


class _Expert(Value, extra="ignore"):
    name: str = ""
    user_weight: _Optional = Field(default=None, validation_alias=AliasChoices(*_WEIGHT))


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
    items: dict[str, Annotated[_Item, UntilManyFaults]] = Field(min_length=1)
    assessments: dict[str, Annotated[dict[str, tuple[_Optional, ...]], UntilManyFaults]]


def read_anduryl(name: str, document: Any, limits: Limits | None = None) -> Imported:
    if "version" not in document:
        raise InvalidInputError(
            "This is from ANDURYL 1.2.0. Open it in 1.2.1 or later, and save it again."
        )
    file = _File.parse(document)
    levels = next(iter(file.items.values())).quantiles
    study = StudyBuilder(name, levels, "The first item", limits)
    for id, item in file.items.items():
        place = Message("Item {item}", item=Quoted(id))
        if item.quantiles != levels:
            raise InvalidInputError(
                "{place} has other quantiles than the first. A model has one set.", place=place
            )
        if item.overshoots != (None, None):
            raise InvalidInputError(
                "{place} has its own overshoot. A model has one for all items.", place=place
            )
        study.add_item(
            id,
            place,
            label=id,
            scale=item.scale.strip(),
            realisation=item.realization,
            description=item.question,
            unit=item.unit,
            low=item.bounds[0],
            high=item.bounds[1],
        )
    for id, expert in file.experts.items():
        study.add_expert(id, expert.name.strip() or id).weight = expert.user_weight
    for id, answers in file.assessments.items():
        if id not in file.experts:
            raise InvalidInputError(
                "The assessments name an unknown expert, {expert}.", expert=Quoted(id)
            )
        for item_id, values in answers.items():
            place = Message("Expert {expert}, item {item}", expert=Quoted(id), item=Quoted(item_id))
            study.add_answer(id, id, item_id, place, values)
    return study.build()


def _present(number: float | None) -> float | None:
    return None if number in MISSING else number


def read_anduryl_tables(
    name: str, items: list[Row], assessments: list[Row], limits: Limits | None = None
) -> Imported:
    levels = assessments[0].levels if assessments else {}
    study = StudyBuilder(name, list(levels.values()), "The header of the assessments", limits)
    for row in items:
        with blaming(row.place):
            row.require_known([*ITEM_COLUMNS, *_REALISATION, "unit", "question"])
            realisation = next(
                (row.number(column) for column in _REALISATION if row.text(column)), None
            )
        study.add_item(
            folded(row.text("itemid")),
            row.place,
            label=row.text("itemid"),
            scale=row.text("scale"),
            realisation=_present(realisation),
            description=row.text("question"),
            unit=row.text("unit"),
        )
    for row in assessments:
        with blaming(row.place):
            row.require_known(ASSESSMENT_COLUMNS)
            # Only a first column may lack a heading. In another, a quantile would be lost.
            if next(iter(row.cells)) and re.fullmatch(r"[-+]?[\d.,]+([eE].+)?", row.text("")):
                raise InvalidInputError(
                    "The number {text} is in a column without a heading.", text=Quoted(row.text(""))
                )
            if not (expert := row.text("expertid")):
                raise InvalidInputError("The expert is missing.")
            if not row.text("itemid"):
                raise InvalidInputError("The item is missing.")
            if row.levels != levels or 0 < len(set(levels) & set(row.cells)) < len(levels):
                raise InvalidInputError("It does not have a cell for each quantile.")
            values = [_present(row.number(column)) for column in levels]
        study.add_answer(folded(expert), expert, folded(row.text("itemid")), row.place, values)
    return study.build()


def write_anduryl(study: Study, code: Callable[[str], str] = str) -> bytes:
    def number(value: float | None) -> float:
        return math.nan if value is None else value

    items, levels = items_to_write(study, code), study.model.details.levels
    (experts, answers), manual = usable_quantiles(study), study.settings.manual
    ids, names = distinct([item.title for item in items]), distinct([each.name for each in experts])
    document = {
        "version": _VERSION,
        "experts": {
            name: {
                "name": expert.name,
                **({_WEIGHT[1]: manual[expert.id]} if expert.id in manual else {}),
            }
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
