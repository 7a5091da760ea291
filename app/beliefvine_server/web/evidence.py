"""Evidence as an address holds it: `sleep.is=5&duty.to=9`."""

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.network.evidence import (
    Evidence,
    Interval,
    Measurement,
    Observation,
    by_position,
    by_value,
)
from beliefvine.numerals import exact
from beliefvine_server.web.forms import Fields


def evidence_fields(form: Fields) -> dict[str, str]:
    endings = (".is", ".from", ".to")
    return {name: text for name, text in form.items() if name.endswith(endings) and text.strip()}


def read_evidence(model: Model, form: Fields) -> Evidence:
    evidence: dict[str, Observation] = {}
    for name in dict.fromkeys(field.rpartition(".")[0] for field in evidence_fields(form)):
        unit, states = (node.unit, node.states) if (node := model.by_id.get(name)) else ("", ())
        try:
            value, low, high = (
                _state_number(states, form[field]) if states else form.optional_number(field, unit)
                for field in (f"{name}.{part}" for part in ("is", "from", "to"))
            )
            if value is not None and (low, high) != (None, None):
                raise InvalidInputError("Give a value or an interval, not both.")
            if states and value is None and low == high:
                value = low
            if value is None:
                interval = Interval.parse({"low": low, "high": high})
                evidence[name] = by_value(interval, node.state_values if node else None)
            else:
                evidence[name] = states[int(value)] if states else value
        except InvalidInputError as refusal:
            raise InvalidInputError(
                "Evidence on {node}: {reason}", node=NodeId(name), reason=refusal.message
            ) from None
    return evidence


def _state_number(states: tuple[str, ...], text: str) -> float | None:
    if text.strip() and text.strip() not in states:
        raise InvalidInputError(
            "There is no state {state}. It has {states}.", state=Quoted(text), states=Series(states)
        )
    return float(states.index(text.strip())) if text.strip() else None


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
        elif isinstance(seen, Interval):
            parts = {"from": seen.low, "to": seen.high}
        else:
            parts = {"is": seen}
        fields |= {f"{node}.{part}": text(node, x) for part, x in parts.items() if x is not None}
    return fields
