"""The values and normal scores that an observation leaves a node, given its marginal."""

from typing import NamedTuple

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import Distribution, Ordinal
from beliefvine.messages import Message, Quoted, Series
from beliefvine.network.evidence import (
    Interval,
    Intervention,
    Measurement,
    Observation,
    check_measurable,
    not_a_state,
    refusal_on,
)

# The largest normal score that evidence may give a node. It leaves room for that node's own tail
# within the range of a double.
FURTHEST_SCORE = 28.0
_NARROWEST_INTERVAL = 1e-9  # of normal scores


class Bounds(NamedTuple):
    """The least and greatest value, and normal score, that agree with an observation."""

    values: tuple[float, float]
    scores: tuple[float, float]


def read_observation(node: str, marginal: Distribution, observation: Observation) -> Bounds:
    """The bounds that an observation sets. Refuses one that the marginal rules out."""
    if isinstance(observation, Intervention):
        raise refusal_on(node, "this takes observations only, so a node cannot be set")
    if isinstance(observation, Measurement):
        check_measurable(node, is_ordinal=isinstance(marginal, Ordinal), is_yes_no=False)
        raise refusal_on(
            node, "this takes no measurement with an error. Give a value or an interval"
        )
    if isinstance(observation, Interval):
        return _interval_bounds(node, marginal, *observation.ends)
    if isinstance(marginal, Ordinal):
        observation = _state_position(node, marginal, observation)
    elif isinstance(observation, str):
        raise not_a_state(node, observation)
    if marginal.is_tied(observation):
        try:
            return _interval_bounds(node, marginal, observation, observation)
        except InvalidInputError:
            raise refusal_on(
                node,
                "{value:.12g} is not among its values, or is too rare to compute with",
                value=observation,
            ) from None
    score = _normal_score(node, marginal, observation)
    return Bounds((observation, observation), (score, score))


def _state_position(node: str, marginal: Ordinal, state: str | float) -> float:
    states = marginal.states
    if isinstance(state, str):
        if state.strip() not in states:
            raise refusal_on(
                node,
                "there is no state {state}. It has {states}",
                state=Quoted(state),
                states=Series(states),
            )
        state = states.index(state.strip())
    if state not in range(len(states)):
        raise refusal_on(
            node,
            "there is no state {value:.12g}. Its states are numbered from 0 to {last}",
            value=state,
            last=len(states) - 1,
        )
    if not marginal.probabilities[int(state)]:
        name = Quoted(states[int(state)])
        raise refusal_on(node, "{state} is impossible, as its probability is 0", state=name)
    return float(state)


def _normal_score(node: str, marginal: Distribution, value: float) -> float:
    low, high = marginal.support
    if value in (low, high) and not marginal.has_cells:
        raise refusal_on(
            node,
            "{value:.12g} is the very end of its range, which says nothing definite about the "
            "other nodes. Give a value just inside it, or an interval",
            value=value,
        )
    if not low <= value <= high:
        raise refusal_on(
            node, "{value:.12g} is impossible, as {cause}", value=value, cause=_lies(low, high)
        )
    score = float(marginal.point_score(value))
    if not abs(score) <= FURTHEST_SCORE:
        raise refusal_on(
            node, "{value:.12g} is too far out in the tail to compute with", value=value
        )
    return score


def _interval_bounds(node: str, marginal: Distribution, low: float, high: float) -> Bounds:
    least, greatest = marginal.support
    start, end = float(marginal.score_below(low)), float(marginal.score(high))
    if (low >= greatest or high <= least) and not start < end:
        raise refusal_on(
            node, "the interval is impossible, as {cause}", cause=_lies(least, greatest)
        )
    if marginal.has_atoms and start == end:
        raise refusal_on(node, "the interval is impossible, as none of its values lie there")
    if start > FURTHEST_SCORE or end < -FURTHEST_SCORE:
        raise refusal_on(node, "the interval is too far out in the tail to compute with")
    if end - start < _NARROWEST_INTERVAL:
        raise refusal_on(
            node, "the interval holds next to no probability. Widen it, or give a value"
        )
    if marginal.has_atoms:  # move the ends out of gaps, and onto the atoms
        inside = _NARROWEST_INTERVAL / 3
        low, high = marginal.value([start + inside, end - inside]).clip(low, high).tolist()
    return Bounds((low, high), (start, end))


def _lies(low: float, high: float) -> Message:
    if np.isinf(high):
        return Message("the node lies above {low:.12g}", low=low)
    if np.isinf(low):
        return Message("the node lies below {high:.12g}", high=high)
    return Message("the node lies between {low:.12g} and {high:.12g}", low=low, high=high)
