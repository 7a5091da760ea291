"""Pearson's correlation ratio and the rank correlation, from a weighted sample with replicates.

`E[target | cause]` is estimated as a step function of the cause, whose pieces are split wherever it
is steep. A jackknife over the replicates removes the variance that the pieces explain by chance,
and gives the standard error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from beliefvine.inference.posterior import Tail
from beliefvine.numerics.normal import Array, Indices

# The chances that a cause lies at or below some values, or else above them.
Marginal = Callable[[Array, bool], Tail]

_FIRST_CUTS = ndtr(np.arange(-7, 7.1, 1 / 8))
_MOST_LEVELS, _PASSES = 100, 5
_FEWEST_POINTS, _FEWEST_WEIGHTED = 4, 24  # of a piece
_LEAST_RISE = 1 / 48  # for a piece to be split, in the target's standard deviations
_THIN = 64  # a piece that weighs less than so many ordinary points may lack some of its mass
_STEP = 0.004  # of the variance, within one piece
_NEGLIGIBLE = 1e-3  # of the ratio


class Association(NamedTuple):
    """How the target moves with one cause."""

    rank_correlation: float
    ratio: float
    error: float  # the standard error of the ratio


class Response:
    """A target's finite results in a weighted sample, standardised."""

    def __init__(self, results: Array, weights: Array, replicates: Indices) -> None:
        self.weights, self.replicates = weights / weights.sum(), replicates
        self._count = int(replicates.max()) + 1
        _, places = np.unique(results, return_inverse=True)
        masses = _sums(places, self.weights)
        self.values, self.sd = self._standardised(results)
        self._ranks = self._standardised(_mid_ranks(masses)[places])[0]
        self._powers = self.weights * self.values ** np.arange(3)[:, None]
        self._moments = np.array([_sums(replicates, each) for each in self._powers]).T

    @property
    def variance_error(self) -> float:
        """The relative standard error of the variance, were the points independent."""
        return float(np.linalg.norm(self._powers[2] - self.weights))

    @property
    def effective_samples(self) -> float:
        return float(1 / (self.weights @ self.weights))

    def association(self, causes: Array, marginal: Marginal | None = None) -> Association:
        """With the cause's `marginal`, which a sample that favours the target's tails can need.

        Where the cause is rare, such a sample may only have the points at which the target is too.
        """
        order = np.argsort(causes)
        if not self.sd or causes[order[0]] == causes[order[-1]]:
            return Association(0.0, 0.0, 0.0)
        pieces = _Pieces(causes[order], self.weights[order], self._powers[1, order], marginal)
        place = np.empty(len(order), np.intp)
        place[order] = np.repeat(np.arange(len(pieces.sizes)), pieces.sizes)
        ratio, error = self._jackknife(place, pieces)
        mid_ranks = _mid_ranks(pieces.masses)
        rho = _sums(place, self.weights * self._ranks) @ mid_ranks
        rho /= np.sqrt(pieces.masses @ mid_ranks**2)
        error = np.hypot(error, pieces.error)
        return Association(float(np.clip(rho, -1, 1)), float(np.clip(ratio, 0, 1)), float(error))

    def _jackknife(self, place: Indices, pieces: "_Pieces") -> tuple[float, float]:
        count, size = self._count, len(pieces.sizes)
        cells = self.replicates * size + place
        weights, sums = (
            _whole_and_left(_sums(cells, each, count * size).reshape(count, size))
            for each in self._powers[:2]
        )
        total, first, second = _whole_and_left(self._moments).T[..., None]
        mean = first / total
        masses = np.where(pieces.is_known, pieces.masses * total, weights)
        centred = sums - mean * weights + (masses - weights) * pieces.baselines
        explained = _over(centred**2, masses).sum(axis=1)
        whole, *left = _over(explained, (second - mean * first).ravel())
        return count * whole - (count - 1) * np.mean(left), np.sqrt((count - 1) * np.var(left))

    def _standardised(self, values: Array) -> tuple[Array, float]:
        """The values with mean 0 and variance 1, and their standard deviation, without overflow."""
        if values.min() == values.max():
            return np.zeros(len(values)), 0.0
        scale = np.abs(values).max()
        centred = values / scale - self.weights @ (values / scale)
        sd = np.sqrt(self.weights @ centred**2)
        return centred / sd, float(sd * scale)


class _Pieces:
    """Runs of the sorted causes, within each of which the target's mean is nearly constant.

    `error` is the share of the variance that may still lie within them, or be due to their masses.
    Where a mass `is_known` from the marginal, what the sample lacks of it is at its baseline.
    """

    def __init__(
        self, causes: Array, weights: Array, sums: Array, marginal: Marginal | None
    ) -> None:
        self._causes, self._weights, self._sums, self._marginal = causes, weights, sums, marginal
        levels = np.flatnonzero(np.r_[True, causes[1:] != causes[:-1]])
        if len(levels) <= _MOST_LEVELS:
            self._cut(levels)
            return
        cuts = np.searchsorted(weights.cumsum(), _FIRST_CUTS)
        self._cut(np.r_[cuts - cuts % _FEWEST_WEIGHTED, 0 : len(causes) : 4096])
        for _ in range(_PASSES):
            parts = np.minimum(self._rises() // _LEAST_RISE, self._most_parts())
            if not (split := np.flatnonzero(parts > 1)).size:
                break
            starts = self._starts
            inner = [starts[k] + self.sizes[k] * np.arange(parts[k]) // parts[k] for k in split]
            self._cut(np.concatenate([starts, *inner]).astype(np.intp))
        is_tied = causes[self._starts] == causes[self._starts + self.sizes - 1]
        self.error += float(self._hidden()[~is_tied].sum())

    def _cut(self, cuts: Indices) -> None:
        """Start a piece at each of these points. A tie at one is a piece by itself."""
        causes = self._causes
        at = causes.take(cuts, mode="clip")
        starts, stops = np.searchsorted(causes, at), np.searchsorted(causes, at, side="right")
        self._starts = np.union1d(starts, stops[(stops > starts + 1) & (stops < len(causes))])
        self.sizes = np.diff(self._starts, append=len(causes))
        self.masses = np.add.reduceat(self._weights, self._starts)
        self._totals = np.add.reduceat(self._sums, self._starts)
        self.is_known, self.baselines = np.zeros(len(self.sizes), bool), np.zeros(len(self.sizes))
        self.error = 0.0
        is_thin = self.masses < _THIN * self._weights.max()
        explained = _over(self._totals**2, self.masses)
        if self._marginal and explained[is_thin].sum() > _NEGLIGIBLE * explained.sum():
            self._correct(is_thin, *self._masses_by(self._marginal))

    def _correct(self, is_thin: NDArray[np.bool_], masses: Array, errors: Array) -> None:
        """The baseline is the mean of a piece's heavy points or, without any, the overall mean."""
        weights, starts = self._weights, self._starts
        self.is_known = is_thin & (np.abs(masses - self.masses) > 2 * errors) & (masses > 0)
        lacking = np.where(self.is_known, masses - self.masses, 0)
        self.masses = np.where(self.is_known, masses, self.masses)
        unseen = weights.max() * np.minimum(self.masses, weights.max())
        squares = np.maximum(np.add.reduceat(weights**2, starts), unseen)
        self.baselines = _over(np.add.reduceat(weights * self._sums, starts), squares)
        self._totals += lacking * self.baselines
        explained = _over(self._totals**2, self.masses)
        self.error = float(np.linalg.norm(_over(explained * errors, self.masses)[self.is_known]))
        self.error += explained[is_thin & np.isnan(masses)].sum()

    def _masses_by(self, marginal: Marginal) -> tuple[Array, Array]:
        """The pieces' masses and their errors, each from the nearer tail of the marginal."""
        ends = self._causes[self._starts[1:] - 1]
        middle = int(np.searchsorted(self.masses.cumsum(), 0.5))
        lower, upper = marginal(ends[:middle], False), marginal(ends[middle:], True)
        below, above = np.r_[0, lower.chances], np.r_[upper.chances, 0]
        masses = np.r_[np.diff(below), 1 - below[-1] - above[0], -np.diff(above)]
        return masses, np.r_[lower.errors, 0, upper.errors]

    def _most_parts(self) -> Array:
        """A known mass does not cancel the noise of the weights, so it needs more points."""
        sums, starts = self._sums, self._starts
        points = _over(np.add.reduceat(np.abs(sums), starts) ** 2, np.add.reduceat(sums**2, starts))
        is_step = self._hidden() > _STEP  # which is worth finding, whatever the noise
        points = np.where(is_step, np.maximum(points, self.sizes / 16), points)
        return np.where(self.is_known, points // _FEWEST_WEIGHTED, self.sizes // _FEWEST_POINTS)

    def _steps(self) -> tuple[Array, Array]:
        """How far each piece's mean lies from that of the one before, and of the one after."""
        steps = np.abs(np.diff(_over(self._totals, self.masses)))
        return np.r_[steps[:1], steps], np.r_[steps, steps[-1:]]

    def _rises(self) -> Array:
        """How far the mean moves across each piece, weighted by the root of the piece's mass."""
        return np.sqrt(self.masses) * sum(self._steps())

    def _hidden(self) -> Array:
        """The variance within each piece, as between that of a slope and of a step.

        It is at most the bound of Bhatia and Davis for a function between its neighbours' means.
        """
        before, after = self._steps()
        return self.masses * np.minimum((before + after) ** 2 / 16, before * after)


def _sums(groups: Indices, values: Array, count: int = 0) -> Array:
    return np.bincount(groups, values, count).astype(float, copy=False)


def _mid_ranks(masses: Array) -> Array:
    """The mid-ranks of ordered groups with these masses, from -1 to 1, with a mean of 0."""
    below, above = np.r_[0, masses[:-1].cumsum()], np.r_[masses[:0:-1].cumsum()[::-1], 0]
    return (below - above) / masses.sum()


def _whole_and_left(sums: Array) -> Array:
    """From a row for each replicate: their total, and then the total without each one."""
    return np.vstack([np.ones(len(sums)), 1 - np.eye(len(sums))]) @ sums


def _over(numerators: Array, denominators: Array) -> Array:
    """Their quotients, of which those by zero are zero."""
    zeros = np.zeros(np.shape(numerators))
    return np.divide(numerators, denominators, out=zeros, where=denominators != 0)
