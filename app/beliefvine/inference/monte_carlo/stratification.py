"""One weighted sample that reaches a node's far tails, from an ordinary one and its ladders.

Each rung supplies the *stratum* from its own start to that of the next.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from beliefvine.inference.monte_carlo.ladder import DEPTH, MOST_RUNGS, Ladder, Rung
from beliefvine.inference.monte_carlo.samples import Moments, WeightedSample
from beliefvine.inference.posterior import RESOLVED
from beliefvine.numerics.normal import Array

_TOO_DEEP = 1e-15  # the chance beyond which cases must not matter
_OVERFLOWING = 1e290  # a value beyond which others are lost as infinite
_LONG_CLIMB = 5  # rungs
_MATTERS = 0.003  # of the variance
_MOST_FROM_THE_DEEP = 0.03, 0.06  # of the mean absolute deviation, and of the variance


class Strata(NamedTuple):
    """The rungs of a ladder that its node's moments need."""

    sign: int
    rungs: list[Rung]  # after the first
    too_deep: float  # the value, with the sign, beyond which the ladder is not to be trusted

    @classmethod
    def of(cls, ladder: Ladder, *, is_only_long: bool) -> "Strata":
        """Unless the tail `is_only_long`, something large may lie at any depth."""
        rungs, too_deep, variance = list[Rung](), _TOO_DEEP, 0.0
        for rung in ladder:
            if not rungs:
                median = rung.distribution.quantiles(0.5)
            elif len(rungs) == 1:  # a loss that is itself very rare needs room to die away
                too_deep = min(too_deep, 1e-4 * rung.chance.value)
            if rungs:
                rungs[-1] = rungs[-1]._replace(end=rung.start)
            rungs.append(rung)
            values, weights = rung.distribution.values, rung.distribution.weights
            with np.errstate(over="ignore", invalid="ignore"):
                terms = rung.chance.value * weights * (values - median) ** 2
                rest = terms[values > rung.end].sum()
                variance += terms[values <= rung.end].sum()
            depth = rung.chance_at_end if is_only_long else rung.safe_chance
            depth *= _TOO_DEEP / too_deep
            is_deep_enough = depth < DEPTH or (is_only_long and len(rungs) > 1 and depth < 1)
            if depth < _TOO_DEEP / 100 or (is_deep_enough and rest < _MATTERS * variance):
                break
        else:
            # A long climb that just stops, as at a pole, has run out of digits.
            if len(rungs) > _LONG_CLIMB and not ladder.is_bounded:
                too_deep = max(too_deep, rungs[-2].chance.value)
        last = [rung for rung in rungs if rung.chance.value > too_deep][-1]
        level = 1 - too_deep / last.chance.value
        is_cut_short = len(rungs) == MOST_RUNGS and last is rungs[-1]
        start = last.end if is_cut_short else float(last.distribution.quantiles(level))
        return cls(ladder.sign, rungs[1:], start if ladder.is_bounded else min(start, _OVERFLOWING))


def stratified(
    ordinary: WeightedSample, tails: Sequence[Strata], rows: Callable[[Rung], Array]
) -> WeightedSample:
    """The node must be the first row of the sample, and of the `rows` that a rung's cases give."""
    is_kept, parts = np.isfinite(values := ordinary.values[0]), []
    ordinary = ordinary._replace(weights=ordinary.weights / ordinary.weights[is_kept].sum())
    for sign, rungs, _ in tails:
        is_kept &= sign * values <= (rungs[0].start if rungs else np.inf)
        for rung in rungs:
            assert rung.sample
            own = WeightedSample(
                rows(rung), rung.chance.value * rung.sample.weights, rung.sample.replicates
            )
            parts.append(own if rung is rungs[-1] else own.take(sign * own.values[0] <= rung.end))
    return WeightedSample.joined([ordinary.take(is_kept), *parts])


def stratified_moments(ordinary: WeightedSample, tails: Sequence[Strata]) -> Moments:
    """NaN where the deepest cases still matter, as the moment is then infinite or out of reach."""
    (values,), weights, replicates = stratified(ordinary, tails, _values)
    mean, sd, error = Moments.of(values, weights, replicates)
    if not sd:
        return Moments(mean, sd, error)
    sizes = np.abs(values / sd - mean / sd)
    terms, is_deep, variance = weights * sizes, np.zeros(len(values), dtype=bool), (error / sd) ** 2
    for sign, rungs, too_deep in tails:
        is_deep |= sign * values > too_deep
        for rung in rungs:
            is_own = (sign * values > rung.start) & (
                (sign * values <= rung.end) | (rung is rungs[-1])
            )
            variance += (rung.chance.error / rung.chance.value * terms[is_own].sum()) ** 2
    deep = terms[is_deep].sum()
    error = sd * float(np.sqrt(variance + deep**2))
    if deep > _MOST_FROM_THE_DEEP[0] * terms.sum() or error > RESOLVED * max(
        abs(mean), sd * terms.sum()
    ):
        return Moments(np.nan, np.nan, np.nan)
    has_sd = terms[is_deep] @ sizes[is_deep] < _MOST_FROM_THE_DEEP[1]
    return Moments(mean, sd if has_sd else np.nan, error)


def _values(rung: Rung) -> Array:
    assert rung.sample
    return rung.sample.values
