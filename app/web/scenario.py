"""A source with evidence, as a call sends it and as an address holds it: `sleep.is=5&duty.to=9`."""

from typing import Literal

from pydantic import BaseModel, Field

from app.engine.evidence import Evidence, Interval, Observation
from app.errors import InvalidInputError
from app.judgement.model import Model
from app.judgement.resolve import Filled
from app.judgement.study import Source
from app.store.experts import expert_records
from app.values import Line, Value
from app.web.callers import Access
from app.web.forms import Fields

Copula = Literal["normal", "frank"]


class Scenario(Value):
    evidence: dict[Line, Observation] = Field(default={}, description="By node id")
    source: Source = "model"
    copula: Copula = "normal"


class Inquiry(Value):
    target: Line
    evidence: dict[Line, Observation] = Field(default={}, description="By node id")


class Basis(BaseModel):
    """What a result rests on besides its source's own numbers."""

    filled: tuple[Filled, ...] = Field(description="The gaps of the source that were filled")
    weighting: str | None = Field(description="That of the pool, if it is any part of the source")


def source_names(access: Access) -> dict[str, str]:
    experts = expert_records(access.session, access.record)
    return {
        "model": "The team's numbers",
        **({"pool": "The pool of experts"} if experts else {}),
        **{f"round:{n}": f"The pool of round {n}" for n in range(1, access.record.round)},
        **{f"expert:{expert.id}": expert.name for expert in experts},
    }


def evidence_fields(form: Fields) -> dict[str, str]:
    endings = (".is", ".from", ".to")
    return {name: text for name, text in form.items() if name.endswith(endings) and text.strip()}


def read_evidence(model: Model, form: Fields) -> Evidence:
    evidence: dict[str, float | Interval] = {}
    for name in dict.fromkeys(field.rpartition(".")[0] for field in evidence_fields(form)):
        unit = model.by_id[name].unit if name in model.by_id else ""
        try:
            value, low, high = (
                form.optional_number(f"{name}.{e}", unit) for e in ("is", "from", "to")
            )
            if value is not None and (low, high) != (None, None):
                raise InvalidInputError("Give a value or an interval, not both.")
            evidence[name] = Interval.parse({"low": low, "high": high}) if value is None else value
        except InvalidInputError as refusal:
            raise InvalidInputError(f"Evidence on '{name[:80]}': {refusal}", node=name) from None
    return evidence
