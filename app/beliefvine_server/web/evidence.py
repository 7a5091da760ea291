"""Evidence as an address holds it, such as `sleep.is=5&duty.to=9`.

`sleep.sd=0.5` adds an error, `sleep.set=5` is an intervention, and `plan.is=raise` takes an option.
"""

from functools import partial

from beliefvine.amounts import read_amount
from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.observations import checked_observation, read_measurement
from beliefvine.network.actions import option_named
from beliefvine.network.evidence import (
    Evidence,
    Interval,
    Intervention,
    Measurement,
    Observation,
    by_position,
    by_value,
)
from beliefvine.numerals import exact, read_number
from beliefvine_server.web.forms import Fields

_PARTS = "is", "sd", "from", "to", "set"


def evidence_fields(form: Fields) -> dict[str, str]:
    endings = tuple(f".{part}" for part in _PARTS)
    return {name: text for name, text in form.items() if name.endswith(endings) and text.strip()}


def read_evidence(model: Model, form: Fields) -> Evidence:
    evidence: dict[str, Observation] = {}
    for name in dict.fromkeys(field.rpartition(".")[0] for field in evidence_fields(form)):
        *observed, set_to = [form[f"{name}.{part}"].strip() for part in _PARTS]
        if options := model.choices.get(name):
            named = "" if any(observed[1:]) else observed[0] or set_to
            evidence[name] = option_named(name, options, None, named)
            continue
        try:
            if set_to and any(observed):
                raise InvalidInputError("A node is either set or observed, not both.")
            seen = _observation(model, name, set_to or observed[0], *observed[1:])
            seen = Intervention.parse({"set": seen}) if set_to else seen
        except InvalidInputError as refusal:
            raise InvalidInputError(
                "Evidence on {node}: {reason}", node=NodeId(name), reason=refusal.message
            ) from None
        evidence[name] = checked_observation(model, name, seen) if name in model.by_id else seen
    return evidence


def _observation(model: Model, id: str, value: str, sd: str, low: str, high: str) -> Observation:
    unit, states = (node.unit, node.states) if (node := model.by_id.get(id)) else ("", ())

    def read(text: str) -> float:
        return _state_number(states, text) if states else read_amount(text, unit)

    if value and (low or high):
        raise InvalidInputError("Give a value or an interval, not both.")
    if sd:
        return read_measurement(value, sd, unit, partial(read_number, unit=unit))
    if states and low == high:
        value = value or low
    if not value:
        ends = {end: read(text) for end, text in {"low": low, "high": high}.items() if text}
        return by_value(Interval.parse(ends), node.state_values if node else None)
    if id in model.yes_no and value.isalpha():
        return value
    return states[int(read(value))] if states else read(value)


def _state_number(states: tuple[str, ...], text: str) -> float:
    if text not in states:
        raise InvalidInputError(
            "There is no state {state}. It has {states}.", state=Quoted(text), states=Series(states)
        )
    return float(states.index(text))


def evidence_query(model: Model, evidence: Evidence) -> dict[str, str]:
    """The fields that `read_evidence` reads as this evidence."""

    def text(node: str, seen: float | str) -> str:
        if isinstance(seen, str):
            return seen
        states = model.by_id[node].states
        return states[int(seen)] if seen in range(len(states)) else exact(seen)

    fields: dict[str, str] = {}
    for node, given in evidence.items():
        seen = by_position(node, given, model.by_id[node].state_values)
        parts: dict[str, float | str | None]
        if isinstance(seen, Measurement):
            parts = {"is": seen.value, "sd": seen.sd}
        elif isinstance(seen, Intervention):
            parts = {"set": seen.set}
        elif isinstance(seen, Interval):
            parts = {"from": seen.low, "to": seen.high}
        else:
            parts = {"is": seen}
        fields |= {f"{node}.{part}": text(node, x) for part, x in parts.items() if x is not None}
    return fields
