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
from beliefvine.numerics.normal import LARGEST_SCORE, Array, score_within, truncated_quantile

_ORDERS = np.array([1, 2])
_HEAVY = 8  # a tail index
# The share of a moment that may come from beyond the knots, for a light and a heavy tail, times
# the root of the effective sample size. Its error is then like that of the rest.
_MOST_GUESSED, _MOST_GUESSED_IF_HEAVY = 14, 1.5
_FIRST_CHANCE, _LEFT, _KNOTS = 0.01, 0.01, 16
_MOST_EVENTS = 15
_FAR_SCORE, _FAR_STEP = 10.0, 3.0
_STEPS = np.linspace(0, 5.5, 33) ** 2  # in normal scores, outwards from the last knot


class LongTails:
    """A node's tails beyond its `bulk`. A linear one has normal `noise` of its own."""

    def __init__(
        self, given: ConditionalVine, node: int, bulk: SmoothedDistribution, noise: float
    ) -> None:
        self._given, self._node, self._bulk = given, node, bulk
        self._marginal = given.network.marginals[node]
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
        can_go_on = np.ones(2, dtype=bool)
        while not is_absent.all():
            moments, guessed, spreads = curve.moments(self._marginal)
            is_open = ~(guessed <= limits) & ~is_absent[:, None]
            if not (sides := is_open.any(axis=0)).any():
                worst = self._at_worst(curve.knots, moments[0])
                may_matter = worst > (guessed + limits) * spreads[:, None]
                if not (sides := may_matter[~is_absent].any(axis=0) & can_go_on).any():
                    break
            side = int(sides.argmax())
            if knots := next(further[side], None):
                curve = SmoothedDistribution(curve.ends, curve.knots.up_to(knots, upper=bool(side)))
            else:
                is_absent |= np.logical_or.accumulate(is_open[:, side])
                can_go_on[side] = False
        return np.where(is_absent | ~np.isfinite(moments), np.nan, moments)

    @np.errstate(over="ignore", invalid="ignore")
    def _at_worst(self, knots: Knots, mean: float) -> Array:
        """What each tail would add to the spreads, if it fell as in the linear network from there.

        Tail dependence makes a narrow bulk on a faint, wide base, which the curve's lines miss.
        """
        (centre,), ((sd,),) = self._given.linear.sequential([self._node])
        ends, signs = (np.array(self._bulk.ends) - centre) / sd, np.array([[-1], [1]])
        places, levels = np.array(knots)[:, [0, -1], None]
        starts = score_within((truncated_quantile(places, *self._bulk.ends) - centre) / sd, *ends)
        edges = starts + signs * _STEPS
        logs = log_ndtr(-signs * edges)
        powers = np.fmax(self._powers * sd**2, 1)[:, None]
        mass = -np.diff(np.exp(log_ndtr(-signs * levels) + powers * (logs - logs[:, :1])))
        scores = centre + sd * truncated_quantile((edges[:, 1:] + edges[:, :-1]) / 2, *ends)
        gaps = np.abs(self._marginal.value(scores.clip(-LARGEST_SCORE, LARGEST_SCORE)) - mean)
        return np.sum(mass * gaps ** _ORDERS[:, None, None], axis=2, where=np.isfinite(gaps**2))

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
