"""A smooth estimate of a node's distribution function, through some of its quantiles.

It is a monotone cubic interpolant (PCHIP) with both axes as normal scores, where a normal
distribution is a line. For a node with an interval, the argument is the score's level within that.
Beyond the outermost knots it goes on as a line, so no tail is ever empty.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import expit, log_ndtr, ndtr, ndtri, ndtri_exp

from beliefvine.inference.copula_posterior import block_error
from beliefvine.inference.pair_copula.weights import WeightedScores
from beliefvine.marginals import Distribution
from beliefvine.marginals.atoms import cell_chances, cell_moments
from beliefvine.marginals.quadrature import fit_subintervals
from beliefvine.numerics.normal import (
    LARGEST_SCORE,
    Array,
    score_within,
    truncated_quantile,
)
from beliefvine.numerics.roots import rising_root

_KNOT_SPACING = 0.6  # in log odds
_POINTS_BEYOND_KNOTS = 25
_FINER, _REFINEMENTS = 4, 4
_TAIL_STEPS = np.array([0.5, 1, 2, 3, 4.5, 6, 8, 11, 15, 20, 26, 33, 40])
_MOST_LOG_GAIN = 7  # of a tail over the prior's, beyond the knots
_EDGES = np.concatenate([np.arange(-LARGEST_SCORE, -9, 4), np.arange(-9.0, 0, 2)])
_EDGES = np.concatenate([_EDGES, -_EDGES])

Ends = tuple[float, float]


class Knots(NamedTuple):
    """Places, which are `score_within` a node's ends, and the chances below them as scores."""

    places: Array
    levels: Array

    def rising(self) -> "Knots":
        """In order, and without those that do not rise in both."""
        both = np.array(self)[:, np.argsort(self.places)]
        both = both[:, np.isfinite(both).all(axis=0)]
        steps = both[:, 1:] - np.maximum.accumulate(both, axis=1)[:, :-1]
        return Knots(*both[:, np.append(True, (steps > 1e-12).all(axis=0))])

    def up_to(self, tail: "Knots", *, upper: bool) -> "Knots":
        """With other knots for one tail, from the first of those outwards."""
        both, sign = np.array(self), 1 if upper else -1
        is_before = (sign * (np.array(tail)[:, :1] - both) > [[0], [0.05]]).all(axis=0)
        return Knots(*np.hstack([both[:, is_before], tail])).rising()


def fit_knots(sample: WeightedScores, ends: Ends, effective_samples: float) -> Knots:
    """Evenly spaced quantiles, and more wherever a curve through those misses the sample."""
    furthest = np.log(effective_samples / _POINTS_BEYOND_KNOTS)
    odds = np.linspace(-furthest, furthest, 2 * _FINER * int(furthest / _KNOT_SPACING) + 1)
    scores = sample.quantiles(expit(odds))
    is_knot = np.arange(2 * len(odds) - 2) % _FINER == 0
    is_knot[len(odds) :] = False
    scores = np.append(scores, np.linspace(scores[0], scores[-1], len(odds))[1:-1])
    chances = sample.levels(scores)
    places, levels = score_within(scores, *ends), ndtri(chances)
    allowed = 2.5 * block_error(sample.gaps(scores, chances)) + 1e-3 * ndtr(-np.abs(levels))
    for _ in range(_REFINEMENTS):
        knots = Knots(places[is_knot], levels[is_knot]).rising()
        misses = np.nan_to_num(np.abs(ndtr(PchipInterpolator(*knots)(places)) - chances) / allowed)
        if not (misses > 1).any():
            break
        pieces = knots.places.searchsorted(places)
        worst = np.ones(len(knots.places) + 1)
        np.maximum.at(worst, pieces, misses)
        is_knot |= misses >= worst[pieces]
    return Knots(places[is_knot], levels[is_knot]).rising()


class Integrated(NamedTuple):
    moments: Array  # the mean and the standard deviation
    guessed: Array  # (those two, lower and upper tail): the share from beyond the knots
    spreads: Array  # what those are shares of: the mean absolute deviation and the variance


class SmoothedDistribution:
    """The distribution of a normal score between `ends`."""

    def __init__(self, ends: Ends, knots: Knots) -> None:
        self.ends, self.knots = ends, knots
        places, levels = knots
        lower, upper = _tail_knots(-places[::-1], -levels[::-1]), _tail_knots(places, levels)
        self._curve = PchipInterpolator(*np.hstack([-lower[:, ::-1], knots, upper]))

    def tail(self, scores: Array, *, upper: bool = False) -> Array:
        """The probability below, or above, each of the scores."""
        places = score_within(scores, *self.ends)
        levels = np.where(np.isinf(places), places, self._curve(self._inside(places)))
        return ndtr(-levels if upper else levels)

    def quantiles(self, levels: Array) -> Array:
        """The normal scores at these probabilities."""
        knots, wanted = self._curve.x, ndtri(levels)
        piece = np.searchsorted(self._curve(knots[1:-1]), wanted)
        places = rising_root(
            lambda x, y: self._curve(x) - y, knots[piece], knots[piece + 1], wanted, tolerance=1e-11
        )
        return truncated_quantile(places, *self.ends)

    @np.errstate(over="ignore", invalid="ignore")
    def moments(self, marginal: Distribution) -> Integrated:
        """Those of the node's value."""
        low, high = truncated_quantile(self.knots.places[[0, -1]], *self.ends)
        if marginal.has_cells:
            cells = marginal.cells(self.ends)
            mass, values = cell_chances(self.tail, cells.edges), cells.means
            is_beyond = [np.append(cells.edges < low, False), np.append(False, cells.edges > high)]
        else:
            scores, mass, values = self._rule(marginal)
            is_beyond = [scores < low, scores > high]
        mean = mass @ values
        spread = mass * np.abs(values - mean)
        terms = np.array([spread, spread * np.abs(values - mean)])
        totals = terms.sum(axis=1)
        guessed = terms @ np.transpose(is_beyond) / np.maximum(totals, 1e-300)[:, None]
        if marginal.has_cells:
            return Integrated(cell_moments(self.tail, cells), guessed, totals)
        return Integrated(np.array([mean, np.sqrt(totals[1])]), guessed, totals)

    def _rule(self, marginal: Distribution) -> tuple[Array, Array, Array]:
        """Quadrature points, as scores, probabilities and values."""
        own = truncated_quantile(self._curve.x, *self.ends).clip(-LARGEST_SCORE, LARGEST_SCORE)
        edges = np.union1d(own, _EDGES.clip(own[0], own[-1]))
        scores, mass, values = map(np.ravel, fit_subintervals([marginal], [edges]).rule)
        places = score_within(scores, *self.ends)
        inside = self._inside(places)
        logs = (inside**2 - self._curve(inside) ** 2 - scores**2) / 2
        logs[inside != places] = -np.inf
        mass = mass * np.exp(logs - logs.max()) * self._curve(inside, 1)
        return scores, mass / mass.sum(), values

    def _inside(self, places: Array) -> Array:
        return places.clip(*self._curve.x[[0, -1]])


def _tail_knots(places: Array, levels: Array) -> Array:
    """Further knots (2, m) above the last, on a line through that and one well before it.

    Far out, evidence cannot keep making a tail heavier, so a flat line ends up as the prior's tail.
    """
    before = max(int(levels.searchsorted(levels[-1] - 0.4)) - 1, 0)
    slope = (places[-1] - places[before]) / (levels[-1] - levels[before])
    further = places[-1] + slope * _TAIL_STEPS
    most = log_ndtr(-levels[-1]) + log_ndtr(-further) - log_ndtr(-places[-1]) + _MOST_LOG_GAIN
    return np.array([further, np.maximum(levels[-1] + _TAIL_STEPS, -ndtri_exp(most.clip(max=0)))])
