"""Observed values and intervals, and their checks against a marginal."""

from collections.abc import Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import Discriminator, Tag, model_validator

from app.engine.marginals import Distribution
from app.errors import InvalidInputError
from app.values import Number, Value

# Leaves room for the tails of the nodes that such evidence drags along.
FURTHEST_SCORE = 28.0
_NARROWEST_INTERVAL = 1e-9


class Interval(Value):
    low: Number | None = None
    high: Number | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        low, high = self.ends
        if self.low is None and self.high is None:
            raise ValueError("an interval needs a low, a high or both")
        if not low < high:
            raise ValueError(f"the interval from {low:.12g} to {high:.12g} is empty")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high


Observation = Annotated[
    Annotated[Number, Tag("value")] | Annotated[Interval, Tag("interval")],
    Discriminator(lambda given: "interval" if isinstance(given, dict | Interval) else "value"),
]
Evidence = Mapping[str, Observation]


def value_score(node: str, marginal: Distribution, value: float) -> float:
    low, high = marginal.support
    if value in (low, high):
        raise _refusal(
            node,
            f"{value:.12g} is the very end of its range, which says nothing definite about the "
            "other nodes. Give a value just inside it, or an interval",
        )
    if not low < value < high:
        raise _refusal(node, f"{value:.12g} is impossible, as it {_describe(low, high)}")
    score = float(marginal.score(value))
    if not abs(score) <= FURTHEST_SCORE:
        raise _refusal(node, f"{value:.12g} is too far out in the tail to compute with")
    return score


def interval_scores(node: str, marginal: Distribution, interval: Interval) -> tuple[float, float]:
    (low, high), (least, greatest) = interval.ends, marginal.support
    if low >= greatest or high <= least:
        raise _refusal(node, f"the interval is impossible, as it {_describe(least, greatest)}")
    start, end = marginal.score([low, high]).tolist()
    if start > FURTHEST_SCORE or end < -FURTHEST_SCORE:
        raise _refusal(node, "the interval is too far out in the tail to compute with")
    if end - start < _NARROWEST_INTERVAL:
        raise _refusal(node, "the interval holds next to no probability. Widen it, or give a value")
    return start, end


def _describe(low: float, high: float) -> str:
    if np.isinf(high):
        return f"lies above {low:.12g}"
    return (
        f"lies below {high:.12g}" if np.isinf(low) else f"lies between {low:.12g} and {high:.12g}"
    )


def _refusal(node: str, reason: str) -> InvalidInputError:
    return InvalidInputError(f"Evidence on '{node}': {reason}.", node=node)
