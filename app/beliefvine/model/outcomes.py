"""Outcomes: the nodes that the team came for, and the statistics that it wants stated of each."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from beliefvine.messages import Message, Quoted, Series
from beliefvine.numerals import in_full, show, with_unit
from beliefvine.values import Name, Number, Value

MOST_STATISTICS = 8
RAREST_LEVEL = 1e-12
_MOST_STATES_NAMED = 3


class Mean(Value):
    """The expected value. That of a formula which is true or false is its chance."""

    kind: Literal["mean"] = "mean"

    def label(self, unit: str = "", states: Sequence[str] = ()) -> str:
        return "Mean"


def _within_reach(level: float) -> float:
    if not RAREST_LEVEL <= level <= 1 - RAREST_LEVEL:
        raise ValueError(
            Message(
                "a level lies between 0 and 1, as 0.8 does for P80, and no nearer to either than "
                "1e-12, unlike {level:.15g}",
                level=level,
            )
        )
    return level


class Percentile(Value):
    """The value that the node stays at or below with the probability `level`."""

    kind: Literal["percentile"] = "percentile"
    level: Annotated[Number, AfterValidator(_within_reach)] = Field(description="0.8 for P80")

    def label(self, unit: str = "", states: Sequence[str] = ()) -> str:
        return f"P{show(100 * self.level, 14)}"


Limit = Annotated[
    Annotated[Number, Tag("value")] | Annotated[Name, Tag("state")],
    Discriminator(lambda limit: "state" if isinstance(limit, str) else "value"),
]


class Threshold(NamedTuple):
    """The event `X > value` if `upper`, and otherwise `X <= value`, as inference takes it."""

    value: float
    upper: bool


class ChanceBeyond(Value):
    """The chance that the node lies strictly `above` a limit, or strictly `below` it.

    The limit is a number in the node's unit, or a state's name if the states are not numbers.
    """

    kind: Literal["chance"] = "chance"
    above: Limit | None = None
    below: Limit | None = None

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("a chance needs one limit, either above or below")
        return self

    @property
    def side(self) -> Literal["above", "below"]:
        return "below" if self.above is None else "above"

    @property
    def limit(self) -> float | str:
        limit: float | str = getattr(self, self.side)
        return limit

    def threshold(self, states: Sequence[str] = ()) -> Threshold:
        """The event for a node with these states, of which a named one counts as its position."""
        limit = states.index(self.limit) if isinstance(self.limit, str) else self.limit
        if self.side == "above":
            return Threshold(float(limit), upper=True)
        return Threshold(math.nextafter(limit, -math.inf), upper=False)

    def states_beyond(self, states: Sequence[str]) -> Sequence[str]:
        """The states that pass a limit which is one of them."""
        place = states.index(self.limit)
        return states[place + 1 :] if self.side == "above" else states[:place]

    def label(self, unit: str = "", states: Sequence[str] = ()) -> str:
        if not isinstance(self.limit, str):
            return with_unit(f"Chance {self.side} {in_full(self.limit)}", unit)
        if self.limit in states and len(beyond := self.states_beyond(states)) <= _MOST_STATES_NAMED:
            return f"Chance of {Series(beyond, last=' or ')}"
        return f"Chance {self.side} {self.limit}"


Statistic = Annotated[Mean | Percentile | ChanceBeyond, Discriminator("kind")]


def _each_once(items: tuple[Value, ...]) -> tuple[Value, ...]:
    return tuple(dict.fromkeys(items))


Goal = Literal["min", "max"]


class Constraint(Value):
    """A bound on one statistic of a node. It rules out the options that do not keep to it."""

    statistic: Statistic = Field(
        default=Mean(), description="By default the mean, which is the chance of a yes/no formula"
    )
    at_most: Number | None = None
    at_least: Number | None = None

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if (self.at_most is None) == (self.at_least is None):
            raise ValueError("a limit needs one number, either at_most or at_least")
        if isinstance(self.statistic, ChanceBeyond) and not 0 <= self.bound <= 1:
            raise ValueError(not_a_chance(self.bound))
        return self

    @property
    def bound(self) -> float:
        return (self.at_least if self.at_most is None else self.at_most) or 0.0

    def label(self, unit: str = "", states: Sequence[str] = (), *, is_yes_no: bool = False) -> str:
        """Such as `P95 at most 30 m`."""
        name, bound = self.statistic.label(unit, states), in_full(self.bound)
        if is_yes_no and isinstance(self.statistic, Mean) and 0 <= self.bound <= 1:
            name = "Chance"
        elif not isinstance(self.statistic, ChanceBeyond):
            bound = with_unit(bound, unit)
        return f"{name} at {'least' if self.at_most is None else 'most'} {bound}"


def not_a_chance(bound: float) -> Message:
    return Message(
        "a limit on a chance lies between 0 and 1, as 0.05 does for 5%, unlike {bound:.12g}",
        bound=bound,
    )


class Outcome(Value):
    """Marks a node that results lead with, and says what they state of it."""

    statistics: Annotated[
        tuple[Statistic, ...], Field(max_length=MOST_STATISTICS), AfterValidator(_each_once)
    ] = Field(
        default=(),
        description="In the order in which to state them. By default the chance of a formula that "
        "is true or false, the chances of an ordinal node's states, and otherwise the mean and "
        "percentiles",
    )
    goal: Goal | None = Field(
        default=None,
        description="Makes it the objective, whose mean the choices are to minimise or maximise",
    )
    constraints: Annotated[
        tuple[Constraint, ...], Field(max_length=MOST_STATISTICS), AfterValidator(_each_once)
    ] = Field(
        default=(),
        description="The limits that an option must keep to",
        exclude_if=lambda constraints: not constraints,
    )


def unsuited(statistic: Statistic, named_states: Sequence[str]) -> Message | None:
    """Why a node cannot have a statistic, or None. It has `named_states` unless it has numbers."""
    if not isinstance(statistic, ChanceBeyond):
        if named_states:
            return Message(
                "states that are not numbers have no mean or percentile. Ask for the chance above "
                "or below a state"
            )
        return None
    if not named_states:
        if isinstance(statistic.limit, str):
            return Message(
                "the limit must be a number, and not the text {text}", text=Quoted(statistic.limit)
            )
        return None
    if statistic.limit not in named_states:
        return Message(
            "the limit must be one of the states {states}, and not {limit}",
            states=Series(map(Quoted, named_states), last=" or ", most=10),
            limit=Quoted(statistic.limit),
        )
    if not statistic.states_beyond(named_states):
        return Message(
            "there is no state {side} {state}", side=statistic.side, state=Quoted(statistic.limit)
        )
    return None
