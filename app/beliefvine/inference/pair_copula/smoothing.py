"""A smooth estimate of a node's distribution function from an importance sample.

It is a monotone cubic interpolant (PCHIP) through weighted quantiles, with both axes on the logit
scale. Its argument is the node's uniform, as a fraction of any observed interval. Beyond the
outermost quantiles the density goes on exponentially, as that of Frank's copula does, so no tail is
ever empty.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator
from scipy.optimize import brentq
from scipy.special import expit, exprel, log_expit, logit

from beliefvine.marginals import Distribution
from beliefvine.marginals.atoms import cell_moments
from beliefvine.marginals.moments import NEGLIGIBLE
from beliefvine.marginals.quadrature import fit_subintervals
from beliefvine.numerics.normal import (
    LARGEST_SCORE,
    Array,
    log_mass,
    score_from_log_tails,
    truncated_quantile,
)
from beliefvine.numerics.roots import rising_root

_FURTHEST_ODDS = 800.0
_KNOT_SPACING = 0.6
_POINTS_BEYOND_KNOTS = 25
_TAIL_KNOTS = 2.0 ** np.arange(-6, 5.5, 0.5)
_EDGES = np.concatenate([np.arange(-LARGEST_SCORE, -9, 2), np.arange(-9.0, 0)])
_EDGES = np.concatenate([_EDGES, [0], -_EDGES])


def fit_knots(fractions: Array, weights: Array, effective_samples: float) -> tuple[Array, Array]:
    """The logits of some fractions, and those of the probabilities below them."""
    furthest = np.log(effective_samples / _POINTS_BEYOND_KNOTS)
    odds = np.linspace(-furthest, furthest, 2 * int(furthest / _KNOT_SPACING) + 1)
    order = np.argsort(fractions)
    weights = weights[order]
    quantiles = np.interp(expit(odds), np.cumsum(weights) - weights / 2, fractions[order])
    knots, first = np.unique(logit(quantiles.clip(1e-300, 1 - 2.0**-53)), return_index=True)
    odds = odds[first]
    lower, upper = _lower_tail(knots, odds), -_lower_tail(-knots[::-1], -odds[::-1])
    knots, odds = np.hstack([lower[:, ::-1], [knots, odds], upper])
    return knots, odds


def _lower_tail(knots: Array, odds: Array) -> Array:
    """Further knots (2, m) below the first, at a rate that is fitted to the first and third."""

    def log_below(knot: Array, rate: float) -> Array:
        """Up to a constant, the log probability below it for a density `exp(rate · fraction)`."""
        x = rate * expit(knot)
        return log_expit(knot) + np.maximum(x, 0) + np.log(exprel(-np.abs(x)))

    first, third = knots[[0, 2]]
    rise = log_expit(odds[2]) - log_expit(odds[0])
    rate = brentq(
        lambda rate: log_below(third, rate) - log_below(first, rate) - rise,
        -10 / expit(first),
        2 * rise / (expit(third) - expit(first)),
    )
    more = np.append(first - _TAIL_KNOTS, -_FURTHEST_ODDS)
    logs = log_expit(odds[0]) + log_below(more, rate) - log_below(first, rate)
    return np.array([more, logs - np.log1p(-np.exp(logs))])


class SmoothedDistribution:
    """The distribution of a normal score between `ends`. Without knots, it is truncated normal."""

    def __init__(self, ends: tuple[float, float], knots: tuple[Array, Array] | None) -> None:
        self.ends = ends
        self._curve = PchipInterpolator(*knots or [[-_FURTHEST_ODDS, _FURTHEST_ODDS]] * 2)

    def tail(self, scores: Array, *, upper: bool = False) -> Array:
        """The probability below, or above, each of the scores."""
        below, above = self._log_masses(scores)
        odds = self._curve((below - above).clip(-_FURTHEST_ODDS, _FURTHEST_ODDS))
        odds = np.where(np.isinf(below - above), below - above, odds)
        return expit(-odds if upper else odds)

    def quantiles(self, levels: Array) -> Array:
        """The normal scores at these probabilities."""
        knots, wanted = self._curve.x, logit(levels)
        piece = np.searchsorted(self._curve(knots[1:-1]), wanted)
        odds = rising_root(
            lambda x, y: self._curve(x) - y, knots[piece], knots[piece + 1], wanted, tolerance=1e-11
        )
        return self._scores(odds)

    def moments(self, marginal: Distribution) -> Array:
        """The mean and standard deviation of the node's value. NaN where a tail is too heavy."""
        if marginal.has_cells:
            return cell_moments(self.tail, marginal.cells(self.ends))
        is_open = np.isinf(self.ends)
        edges = np.concatenate([_EDGES, self._scores(self._curve.x[1:-1])]).clip(*self.ends)
        edges = np.unique(edges.clip(-LARGEST_SCORE, LARGEST_SCORE))
        scores, mass, values = map(np.ravel, fit_subintervals([marginal], [edges]).rule)
        mass = mass * self._unscaled_density(scores)
        mass /= mass.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            mean = mass @ values
            spread = mass * np.abs(values - mean)
            terms = np.array([spread, spread * np.abs(values - mean)])
            totals = terms.sum(axis=1)
            settled = terms[:, [0, -1]][:, is_open].sum(axis=1) <= NEGLIGIBLE * totals
        exists = settled & np.isfinite(totals) & ~self.infinite_moments(marginal)
        return np.where(exists, [mean, np.sqrt(totals[1])], np.nan)

    def infinite_moments(self, marginal: Distribution) -> NDArray[np.bool_]:
        """The density is bounded away from 0 and infinity, so they are as the marginal's own."""
        index = np.where(np.isinf(self.ends), marginal.tail_indices, np.inf).min()
        return np.array([1, 2]) >= index

    def _unscaled_density(self, scores: Array) -> Array:
        below, above = self._log_masses(scores)
        inside = np.isfinite(below + above)
        below, above = np.where(inside, [below, above], 0)
        knots = (below - above).clip(-_FURTHEST_ODDS, _FURTHEST_ODDS)
        odds = self._curve(knots)
        logs = log_expit(odds) + log_expit(-odds) - below - above - scores**2 / 2
        logs[~inside] = -np.inf
        return np.exp(logs - logs.max()) * self._curve(knots, 1)

    def _log_masses(self, scores: Array) -> tuple[Array, Array]:
        low, high = self.ends
        scores = np.clip(scores, low, high)
        return log_mass(low, scores), log_mass(scores, high)

    def _scores(self, odds: Array) -> Array:
        scores = score_from_log_tails(log_expit(odds), log_expit(-odds))
        return truncated_quantile(scores, *self.ends)
