"""Evidence: values, states, intervals, measurements and interventions."""

from collections.abc import Mapping, Sequence
from typing import Annotated, LiteralString, Self

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from beliefvine.errors import InvalidInputError
from beliefvine.marginals.state_values import StateValues
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.numerals import exact
from beliefvine.values import Line, Number, Positive, Value


class Interval(Value):
    """A closed interval. Leave out `low` or `high` for one that is unbounded on that side."""

    low: Number | None = None
    high: Number | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        low, high = self.ends
        if self.low is None and self.high is None:
            raise ValueError("an interval needs a low, a high or both")
        if not low < high:
            raise ValueError(
                Message("the interval from {low:.12g} to {high:.12g} is empty", low=low, high=high)
            )
        return self

    @property
    def ends(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high


class Measurement(Value):
    """A reading of a node with a normal error, which has the standard deviation `sd`."""

    value: Number = Field(description="The reading, in the node's unit")
    sd: Positive = Field(description="The standard deviation of its error, in the same unit")

    @model_validator(mode="before")
    @classmethod
    def _whole(cls, given: object) -> object:
        if isinstance(given, dict):
            if "low" in given or "high" in given:
                raise ValueError(
                    "give a measurement (value and sd) or an interval (low and high), not both"
                )
            if given.get("value") is None or given.get("sd") is None:
                raise ValueError(
                    "a measurement needs a value and an sd, the standard deviation of its error. "
                    "Give an exact value as a plain number"
                )
            if isinstance(given["sd"], int | float) and given["sd"] <= 0:
                raise ValueError(
                    "the standard deviation of a measurement's error must be above 0. Leave it "
                    "out for an exact value"
                )
        return given


def ends_of(seen: "Observation") -> tuple[float, float]:
    """The least and greatest value that it allows. A measurement or a mere name allows any."""
    if isinstance(seen := as_observed(seen), Measurement | str):
        return -np.inf, np.inf
    return seen.ends if isinstance(seen, Interval) else (seen, seen)


def is_measurement(given: object) -> bool:
    """Whether this is a measurement, or has any of its fields."""
    if isinstance(given, Mapping):
        return "value" in given or "sd" in given
    return isinstance(given, Measurement)


def is_intervention(given: object) -> bool:
    """Whether this is an intervention, or has its field."""
    return "set" in given if isinstance(given, Mapping) else isinstance(given, Intervention)


def _kind(given: object) -> str:
    if is_intervention(given):
        return "intervention"
    if is_measurement(given):
        return "measurement"
    if isinstance(given, dict | Interval):
        return "interval"
    return "state" if isinstance(given, str | bool) else "value"


def _as_word(given: object) -> object:
    """A word can only be taken for what it says, whereas 1 could be the position of any state."""
    return ("yes" if given else "no") if isinstance(given, bool) else given


_Exact = (
    Annotated[Number, Tag("value")]
    | Annotated[Line, BeforeValidator(_as_word, json_schema_input_type=Line | bool), Tag("state")]
)


class Intervention(Value):
    """A node is made to take a value. That moves its effects, and leaves its causes alone."""

    set: Annotated[_Exact, Discriminator(_kind)] = Field(
        description="A number, a state's name, or yes or no"
    )

    @model_validator(mode="before")
    @classmethod
    def _one_value(cls, given: object) -> object:
        if isinstance(given, dict) and "set" in given:
            if len(given) > 1:
                raise ValueError("a node is either set or observed, so give nothing beside set")
            if not isinstance(given["set"], str | int | float):
                raise ValueError("a node is set to one number or one state")
        return given


Observation = Annotated[
    _Exact
    | Annotated[Interval, Tag("interval")]
    | Annotated[Measurement, Tag("measurement")]
    | Annotated[Intervention, Tag("intervention")],
    Discriminator(_kind),
]
Evidence = Mapping[str, Observation]


def as_observed(seen: Observation) -> float | str | Interval | Measurement:
    """What holds of the node itself, for which it is the same to be set and to be observed."""
    return seen.set if isinstance(seen, Intervention) else seen


def check_measurable(node: str, *, is_ordinal: bool, is_yes_no: bool) -> None:
    """Refuse a measurement of a node that has no continuous scale.

    Any reading suits any other node, as the error can take it outside the node's range.
    """
    if is_ordinal:
        raise refusal_on(
            node, "it has states, which cannot be measured with an error. Give a state"
        )
    if is_yes_no:
        raise refusal_on(node, "it is yes or no, which cannot be measured with an error")


def by_position(node: str, seen: Observation, values: StateValues | None) -> Observation:
    """Restate an observation of a node's state values in terms of the states' positions."""
    if isinstance(seen, Intervention):
        return Intervention.parse({"set": by_position(node, seen.set, values)})
    if values is None or isinstance(seen, str | Measurement):
        return seen
    low, high = ends_of(seen)
    if not any(low <= value <= high for value in values):
        states = Series(map(exact, values))
        if isinstance(seen, Interval):
            raise refusal_on(
                node, "there is no state in this interval. It has {states}", states=states
            )
        raise refusal_on(
            node, "there is no state {value}. It has {states}", value=exact(seen), states=states
        )
    return _renumbered(seen, values, range(len(values)))


def by_value(seen: Observation, values: StateValues | None) -> Observation:
    """The inverse of `by_position`."""
    if isinstance(seen, Intervention):
        return Intervention.parse({"set": by_value(seen.set, values)})
    if values is None or isinstance(seen, str | Measurement):
        return seen
    return _renumbered(seen, range(len(values)), values)


def _renumbered(
    seen: float | Interval, old: Sequence[float], new: Sequence[float]
) -> float | Interval:
    """The same states, of which there is at least one, by their new numbers."""
    low, high = ends_of(seen)
    chosen = sorted(float(y) for x, y in zip(old, new, strict=True) if low <= x <= high)
    if len(chosen) == 1:
        return chosen[0]
    is_open = np.isinf([low, high] if (old[0] < old[1]) == (new[0] < new[1]) else [high, low])
    return Interval(low=None if is_open[0] else chosen[0], high=None if is_open[1] else chosen[-1])


def not_a_state(node: str, text: str) -> InvalidInputError:
    return refusal_on(
        node, "it has no named states, so give a number in place of {text}", text=Quoted(text)
    )


def refusal_on(node: str, reason: LiteralString, /, **arguments: object) -> InvalidInputError:
    refusal = InvalidInputError(reason, **arguments)
    return refusal.within("Evidence on {node}: {reason}.", node=NodeId(node))
