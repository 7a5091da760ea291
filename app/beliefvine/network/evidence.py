"""Evidence: values, states, intervals, measurements and interventions."""

from collections.abc import Mapping, Sequence
from typing import Annotated, LiteralString, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import Distribution, Ordinal, WithAtoms
from beliefvine.marginals.state_values import StateValues
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.numerals import exact
from beliefvine.values import Line, Number, Positive, Value

# The largest normal score that evidence may give a node. It leaves room for that node's own tail
# within the range of a double.
FURTHEST_SCORE = 28.0
_NARROWEST_INTERVAL = 1e-9  # of normal scores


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
        raise _refusal(node, "it has states, which cannot be measured with an error. Give a state")
    if is_yes_no:
        raise _refusal(node, "it is yes or no, which cannot be measured with an error")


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
            raise _refusal(
                node, "there is no state in this interval. It has {states}", states=states
            )
        raise _refusal(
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


class Bounds(NamedTuple):
    """The least and greatest value, and normal score, that agree with an observation."""

    values: tuple[float, float]
    scores: tuple[float, float]


def read_observation(node: str, marginal: Distribution, observation: Observation) -> Bounds:
    """The bounds that an observation sets. Refuses one that the marginal rules out."""
    if isinstance(observation, Intervention):
        raise _refusal(node, "this takes observations only, so a node cannot be set")
    if isinstance(observation, Measurement):
        check_measurable(node, is_ordinal=isinstance(marginal, Ordinal), is_yes_no=False)
        raise _refusal(node, "this takes no measurement with an error. Give a value or an interval")
    if isinstance(observation, Interval):
        return _interval_bounds(node, marginal, *observation.ends)
    if isinstance(marginal, Ordinal):
        observation = _state_position(node, marginal, observation)
    elif isinstance(observation, str):
        raise not_a_state(node, observation)
    if isinstance(marginal, WithAtoms) and marginal.is_tied(observation):
        try:
            return _interval_bounds(node, marginal, observation, observation)
        except InvalidInputError:
            raise _refusal(
                node,
                "{value:.12g} is not among its values, or is too rare to compute with",
                value=observation,
            ) from None
    score = _normal_score(node, marginal, observation)
    return Bounds((observation, observation), (score, score))


def not_a_state(node: str, text: str) -> InvalidInputError:
    return _refusal(
        node, "it has no named states, so give a number in place of {text}", text=Quoted(text)
    )


def _state_position(node: str, marginal: Ordinal, state: str | float) -> float:
    states = marginal.states
    if isinstance(state, str):
        if state.strip() not in states:
            raise _refusal(
                node,
                "there is no state {state}. It has {states}",
                state=Quoted(state),
                states=Series(states),
            )
        state = states.index(state.strip())
    if state not in range(len(states)):
        raise _refusal(
            node,
            "there is no state {value:.12g}. Its states are numbered from 0 to {last}",
            value=state,
            last=len(states) - 1,
        )
    if not marginal.probabilities[int(state)]:
        name = Quoted(states[int(state)])
        raise _refusal(node, "{state} is impossible, as its probability is 0", state=name)
    return float(state)


def _normal_score(node: str, marginal: Distribution, value: float) -> float:
    low, high = marginal.support
    if value in (low, high) and not isinstance(marginal, WithAtoms):
        raise _refusal(
            node,
            "{value:.12g} is the very end of its range, which says nothing definite about the "
            "other nodes. Give a value just inside it, or an interval",
            value=value,
        )
    if not low <= value <= high:
        raise _refusal(
            node, "{value:.12g} is impossible, as {cause}", value=value, cause=_lies(low, high)
        )
    score = float(marginal.point_score(value))
    if not abs(score) <= FURTHEST_SCORE:
        raise _refusal(node, "{value:.12g} is too far out in the tail to compute with", value=value)
    return score


def _interval_bounds(node: str, marginal: Distribution, low: float, high: float) -> Bounds:
    least, greatest = marginal.support
    start, end = float(marginal.score_below(low)), float(marginal.score(high))
    if (low >= greatest or high <= least) and not start < end:
        raise _refusal(node, "the interval is impossible, as {cause}", cause=_lies(least, greatest))
    if isinstance(marginal, WithAtoms) and start == end:
        raise _refusal(node, "the interval is impossible, as none of its values lie there")
    if start > FURTHEST_SCORE or end < -FURTHEST_SCORE:
        raise _refusal(node, "the interval is too far out in the tail to compute with")
    if end - start < _NARROWEST_INTERVAL:
        raise _refusal(node, "the interval holds next to no probability. Widen it, or give a value")
    if isinstance(marginal, WithAtoms):  # move the ends out of gaps, and onto the atoms
        inside = _NARROWEST_INTERVAL / 3
        low, high = marginal.value([start + inside, end - inside]).clip(low, high).tolist()
    return Bounds((low, high), (start, end))


def _lies(low: float, high: float) -> Message:
    if np.isinf(high):
        return Message("the node lies above {low:.12g}", low=low)
    if np.isinf(low):
        return Message("the node lies below {high:.12g}", high=high)
    return Message("the node lies between {low:.12g} and {high:.12g}", low=low, high=high)


def _refusal(node: str, reason: LiteralString, /, **arguments: object) -> InvalidInputError:
    refusal = InvalidInputError(reason, **arguments)
    return refusal.within("Evidence on {node}: {reason}.", node=NodeId(node))
