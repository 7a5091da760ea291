"""The moments of a node under pair copulas, where they may rest on its far tails.

Evidence raises a tail's chance to some *power*, very far out, which multiplies the marginal's tail
index. That is 1 under Frank's copula, and can be far more under the others.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri_exp

from beliefvine.inference.copula_posterior import RARE
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.smoothing import Knots, SmoothedDistribution
from beliefvine.inference.pair_copula.weights import WeightedScores
from beliefvine.inference.posterior import RESOLVED
from beliefvine.lazy import lazy
from beliefvine.numerics.normal import Array, score_within

_ORDERS = np.array([1, 2])
_HEAVY = 8  # a tail index
# The share of a moment that may come from beyond the knots, for a light and a heavy tail, times
# the root of the effective sample size. Its error is then like that of the rest.
_MOST_GUESSED, _MOST_GUESSED_IF_HEAVY = 14, 1.5
_FIRST_CHANCE, _LEFT, _KNOTS = 0.01, 0.01, 16
_MOST_EVENTS = 15
_FAR_SCORE, _FAR_STEP = 10.0, 3.0


class LongTails:
    """A node's tails beyond its `bulk`. A linear one has normal `noise` of its own."""

    def __init__(
        self, given: ConditionalVine, node: int, bulk: SmoothedDistribution, noise: float
    ) -> None:
        self._given, self._node, self._bulk = given, node, bulk
        self._indices = np.where(np.isinf(bulk.ends), given.network.tail_indices[node], np.inf)
        # A normal score with a variance of v far out has the power 1 / v.
        self._largest = self._indices / max(noise**2, 1e-12)

    @lazy
    def is_infinite(self) -> NDArray[np.bool_]:
        """Whether the mean and the variance surely are. A power other than 1 is only estimated."""
        powers = np.where(np.abs(self._powers - 1) < 0.005, 1, self._powers / 0.85)
        return np.fmin(powers * self._indices, self._largest).min() <= _ORDERS

    @lazy
    def moments(self) -> Array:
        """The mean and standard deviation. Each tail is followed until little is left beyond it."""
        is_near = self._powers * self._indices <= 1.02 * _ORDERS[:, None]
        is_absent = self.is_infinite | is_near.any(axis=1)
        limits = np.where(self._indices < _HEAVY, _MOST_GUESSED_IF_HEAVY, _MOST_GUESSED)
        limits = limits / np.sqrt(self._given.effective_samples)
        curve, moments = self._bulk, np.full(2, np.nan)
        further = self._further(upper=False), self._further(upper=True)
        while not is_absent.all():
            moments, guessed = curve.moments(self._given.network.marginals[self._node])
            if not (is_open := ~(guessed <= limits) & ~is_absent[:, None]).any():
                break
            side = int(is_open.any(axis=0).argmax())
            if knots := next(further[side], None):
                curve = SmoothedDistribution(curve.ends, curve.knots.up_to(knots, upper=bool(side)))
            else:
                is_absent |= np.logical_or.accumulate(is_open[:, side])
        return np.where(is_absent | ~np.isfinite(moments), np.nan, moments)

    def _further(self, *, upper: bool) -> Iterator[Knots]:
        """Knots from samples given that the node is beyond some score, each from the last's end."""
        sign, event, score = 1 if upper else -1, None, self._beyond(_FIRST_CHANCE, upper)
        for _ in range(_MOST_EVENTS):
            event = self._given.event(self._node, score, upper=upper, start=event, rough=True)
            if event is None or event.error > RESOLVED:
                return
            sample = WeightedScores(sign * event.scores, event.trial.importance.weights)
            scores, shares = sample.upwards(sign * score, _LEFT, _KNOTS)
            levels = -sign * ndtri_exp(event.log_chance + np.log(shares))
            yield Knots(score_within(sign * scores, *self._bulk.ends), levels)
            score = sign * float(scores[-1])

    @lazy
    def _powers(self) -> Array:
        """Those of the lower and the upper tail, where a moment hangs on them, and else NaN."""
        hangs = (self._indices <= _ORDERS[:, None]) & (self._largest > _ORDERS[:, None])
        sides = zip((False, True), hangs.T, strict=True)
        return np.array([self._power(upper) if own.any() else np.nan for upper, own in sides])

    def _power(self, upper: bool) -> float:
        sign = 1 if upper else -1
        first = max(_FAR_SCORE, sign * self._beyond(RARE, upper) + _FAR_STEP)
        near = self._given.event(self._node, sign * first, upper=upper)
        far = near and self._given.event(self._node, sign * (first + _FAR_STEP), upper=upper)
        if not (near and far):
            return np.nan
        return (far.log_chance - near.log_chance) / (
            log_ndtr(-first - _FAR_STEP) - log_ndtr(-first)
        )

    def _beyond(self, chance: float, upper: bool) -> float:
        return float(self._bulk.quantiles(np.array([1 - chance if upper else chance]))[0])
