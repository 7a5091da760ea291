"""Quantiles and cells of a distribution on the whole numbers, from its normal scores alone.

A count may have billions of values, so they are not listed. Knots are put at every whole number
where one step moves the score noticeably, and elsewhere at nearly even steps of the score.
"""

from collections.abc import Callable, Sequence

import numpy as np
import scipy
from scipy.special import ndtr, ndtri

from beliefvine.lazy import lazy
from beliefvine.marginals.atoms import Cells
from beliefvine.numerics.normal import LARGEST_SCORE, Array, Indices, log_mass

LARGEST_COUNT = 2.0**52  # up to which a double holds whole numbers and their sums

_STEP, _FAR_STEP, _BULK = 0.01, 0.04, 8  # of the score between knots, within and beyond the bulk
_CELLS_IN_SPAN = 1024
_SAFETY = 20  # how many times its measured error an interpolated value must clear a whole number


class Lattice:
    """The whole numbers of a `support`, with their normal `score`, which is `Φ⁻¹(P(X <= k))`.

    The probabilities must change smoothly from one number to the next, except at the `kinks`.
    """

    def __init__(
        self, score: Callable[[Array], Array], support: tuple[float, float], kinks: Sequence[float]
    ) -> None:
        self._score = score
        low, high = support[0], min(support[1], LARGEST_COUNT)
        knots = np.r_[low - 1, low - 1 + 2.0 ** np.arange(53), high, kinks, np.subtract(kinks, 1)]
        knots = np.unique(knots.clip(low - 1, high))
        scores = score(knots)
        while len(wide := _too_wide(knots, scores)):
            middles = _middles(knots[wide], knots[wide + 1])
            knots = np.insert(knots, wide + 1, middles)
            scores = np.insert(scores, wide + 1, score(middles))
        scores = np.maximum.accumulate(scores)
        # What lies beyond the largest score has no probability that a double could hold.
        first = scores.searchsorted(-LARGEST_SCORE) - 1
        last = scores.searchsorted(LARGEST_SCORE)
        self._knots, self._scores = knots[first : last + 1], scores[first : last + 1]

    def value(self, z: Array) -> Array:
        """The least whole number whose score reaches each `z`."""
        # A level that equals a cumulative probability but for rounding belongs to the lower value.
        wanted = z.ravel() - 1e-12
        after = self._scores[1:-1].searchsorted(wanted) + 1
        values = self._knots[after]
        if len(between := np.flatnonzero(values - self._knots[after - 1] > 1)):
            values[between] = self._between_knots(wanted[between], after[between])
        return np.where(np.isfinite(z), values.reshape(z.shape), z)

    def ties(self, least: float) -> Array:
        """`P(X < k)` and `P(X <= k)` for each `k` with at least this probability: (2, m)."""
        values = np.unique(self.value(ndtri(np.arange(least / 2, 1, least / 2))))
        levels = ndtr(self._score(np.array([values - 1, values])))
        return levels[:, levels[1] - levels[0] >= least]

    def cells(self, span: tuple[float, float] | None = None) -> Cells:
        if span is None or len(self._knots) > np.ptp(self._knots):  # which lists every value
            return self._default_cells
        start, end = np.clip(span, -LARGEST_SCORE, LARGEST_SCORE)
        finer = self.value(np.linspace(start, end, _CELLS_IN_SPAN))
        knots = np.union1d(self._knots, [finer - 1, finer])
        return self._cells(knots, np.maximum.accumulate(self._score(knots)))

    @lazy
    def _default_cells(self) -> Cells:
        return self._cells(self._knots, self._scores)

    def _cells(self, knots: Array, scores: Array) -> Cells:
        """Within a cell of several values, probabilities follow the slope between its halves."""
        sizes, middles = np.diff(knots), _middles(knots[:-1], knots[1:])
        cuts, lower = self._score(middles), middles - knots[:-1]
        with np.errstate(all="ignore"):
            rise = log_mass(cuts, scores[1:]) - log_mass(scores[:-1], cuts)
            rise -= np.log((sizes - lower) / lower)
        slopes = np.where(np.isfinite(rise), rise.clip(-1, 1), 0) / (sizes / 2)
        variances = (sizes**2 - 1) / 12
        return Cells(scores[1:-1], knots[1:] - (sizes - 1) / 2 + slopes * variances, variances)

    def _between_knots(self, z: Array, after: Indices) -> Array:
        """By interpolation where that leaves no doubt, and otherwise by bisection."""
        low, high = self._knots[after - 1], self._knots[after]
        if self._interpolation:
            curve, errors = self._interpolation
            guess, doubt = curve(z), errors[after - 1]
            low, high = (
                np.fmin(np.fmax(np.ceil(guess - doubt) - 1, low), high - 1),
                np.fmax(np.fmin(np.ceil(guess + doubt), high), low + 1),
            )
        while len(unsure := np.flatnonzero(high - low > 1)):
            middles = _middles(low[unsure], high[unsure])
            reaches = self._score(middles) >= z[unsure]
            high[unsure[reaches]], low[unsure[~reaches]] = middles[reaches], middles[~reaches]
        return high

    @lazy
    def _interpolation(self) -> tuple[Callable[[Array], Array], Array] | None:
        """A spline from scores to numbers, and a bound on its error between each two knots."""
        knots, scores = self._knots, self._scores
        rises = np.isfinite(scores) & (scores > np.r_[-np.inf, scores[:-1]])
        if rises.sum() < 2:
            return None
        curve = scipy.interpolate.CubicSpline(scores[rises], knots[rises], extrapolate=False)
        checked = np.floor(knots[:-1] + np.diff(knots) * np.array([[0.25], [0.5], [0.75]]))
        errors = np.abs(curve(self._score(checked)) - checked).max(axis=0)
        return curve, _SAFETY * errors + 1e-6 + 1e-13 * knots[1:]


def _middles(low: Array, high: Array) -> Array:
    return np.floor((low + high) / 2)


def _too_wide(knots: Array, scores: Array) -> Indices:
    """The knots that need another between them and the next."""
    scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
    steps = np.where(np.abs(scores[1:]) < _BULK, _STEP, _FAR_STEP)
    return np.flatnonzero((np.diff(scores) > steps) & (np.diff(knots) > 1))
