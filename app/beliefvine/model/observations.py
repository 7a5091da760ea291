"""Observations as people give them, checked against what a model says of its nodes.

These checks need no numbers, and so hold for every source.
"""

from collections.abc import Callable

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted
from beliefvine.model.model import Model
from beliefvine.network.actions import option_named
from beliefvine.network.evidence import (
    Evidence,
    Intervention,
    Measurement,
    Observation,
    check_measurable,
)
from beliefvine.numerals import in_percent

_YES_OR_NO = {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}


def checked_observation(model: Model, id: str, seen: Observation) -> Observation:
    """The observation as inference takes it, in which yes is 1 and no is 0.

    An option goes by its name, and to set a choice is just to take the option.
    """
    if id in model.choices:
        return option_named(id, model.choices[id], model.by_id[id].state_values, seen)
    if isinstance(seen, Intervention):
        to = checked_observation(model, id, seen.set)
        if id in model.yes_no and to not in (0, 1):
            raise InvalidInputError(
                "Evidence on {node}: it is yes or no, and cannot be set to {value:.12g}.",
                node=NodeId(id),
                value=to,
            )
        return Intervention.parse({"set": to})
    if isinstance(seen, Measurement):
        is_ordinal = bool(model.by_id[id].states)
        check_measurable(id, is_ordinal=is_ordinal, is_yes_no=id in model.yes_no)
    elif isinstance(seen, str) and id in model.yes_no:
        if (number := _YES_OR_NO.get(seen.strip().casefold())) is None:
            raise InvalidInputError(
                "Evidence on {node}: it is yes or no, and not {text}.",
                node=NodeId(id),
                text=Quoted(seen),
            )
        return number
    return seen


def checked_evidence(model: Model, evidence: Evidence) -> dict[str, Observation]:
    model.check_ids(evidence)
    return {id: checked_observation(model, id, seen) for id, seen in evidence.items()}


def read_measurement(value: str, sd: str, unit: str, read: Callable[[str], float]) -> Measurement:
    """A measurement from its two texts. `read` gives the number in either."""
    if not (value.strip() and sd.strip()):
        raise InvalidInputError("A measurement needs both a value and an error, as in 12 ± 0.5.")
    if "%" in sd and "%" not in value and not in_percent(unit):
        raise InvalidInputError(
            "The error {sd} is a percentage. Give its standard deviation in the value's own unit.",
            sd=Quoted(sd.strip()),
        )
    return Measurement.parse({"value": read(value), "sd": read(sd)})
