"""The same cases under other marginals and arcs, by their likelihood ratios.

Each case keeps its values, so its results stand, and a rare loss needs no new search. But the other
numbers may favour cases that the sample does not reach. By Hölder's inequality, a region of chance
`w` then has at most `(E rᵖ)^(1/p) w^(1 - 1/p)`, for the likelihood ratio `r`. Each error allows for
one such region that is as likely, and as costly, as any case of the sample.

All this holds where only normal arcs bear on the cases, under both sets of numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

from beliefvine.analysis.decision.cases import Cases
from beliefvine.inference.infer import RANDOM_SEED
from beliefvine.inference.monte_carlo.points import LONGEST, normal_points
from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.marginals import Distribution, Ordinal
from beliefvine.marginals.atoms import thresholds
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array, Indices, score_from_log_tails

_KEPT = 2**16  # cases, at most
_POWERS = np.array([[1.5], [2], [3], [5], [9], [17]])  # the values of p to try
_FEWEST_EFFECTIVE = 50  # points, for a moment of the ratio to count as known
_GRID = np.linspace(-12, 12, 1201)  # of normal scores
_NEGLIGIBLE = 6.5  # the score beyond which values may be out of reach
_IMPOSSIBLE = 40.0  # the score that stands in for an infinite one
_CAUTION = 1.5  # times the usual error, as uneven weights make that itself uncertain


@dataclass(frozen=True)
class Reweighted(Cases):
    unseen: Array  # for each case, the most that a region of its former weight can weigh now

    def mean(self, values: Array) -> tuple[float, float]:
        mean, error = super().mean(values)
        return mean, _CAUTION * error + float((self.unseen * np.abs(values - mean)).max())


class _Knots(NamedTuple):
    """Rising normal scores that an `old` and a `new` marginal give to the same values."""

    old: Array
    new: Array

    @property
    def has_gap(self) -> bool:
        """Whether the new marginal has values that the old one rules out, and so no case has."""
        steps = np.diff(self.new.clip(-_NEGLIGIBLE, _NEGLIGIBLE), prepend=-_NEGLIGIBLE)
        return bool(self.new[-1] < _NEGLIGIBLE or steps.max() > 1.5 * (_GRID[1] - _GRID[0]))

    def shifts(self, scores: Array) -> tuple[Array, Array]:
        """The new scores less these old ones, by straight lines, and the logs of their slopes."""
        slopes = np.diff(self.new) / np.diff(self.old)
        lines = np.searchsorted(self.old[1:-1], scores)
        with np.errstate(divide="ignore"):
            logs = np.log(slopes)
        return self.new[lines] + slopes[lines] * (scores - self.old[lines]) - scores, logs[lines]


class _Normal(NamedTuple):
    """The joint distribution of some normal scores."""

    cholesky: Array
    precision: Array

    @classmethod
    def of(cls, network: Network, nodes: Sequence[str]) -> "_Normal":
        rows = network.vine.factor[network.indices(nodes)]
        inverse = np.linalg.inv(cholesky := np.linalg.cholesky(rows @ rows.T))
        return cls(cholesky.astype(float), inverse.T @ inverse)


class _Change(NamedTuple):
    """From one joint distribution to another. `knots` are by the row of each changed marginal."""

    old: _Normal
    new: _Normal
    knots: dict[int, _Knots]

    @property
    def recorrelated(self) -> Indices:
        """The rows in which the precisions differ."""
        is_same = np.isclose(self.new.precision, self.old.precision, rtol=1e-10, atol=1e-10)
        return np.flatnonzero(~is_same.all(axis=1))

    def log_ratios(self, scores: Array) -> Array:
        """At some old scores. Only the rows that change need work."""
        (old, new, knots), rows = self, self.recorrelated
        change = (new.precision - old.precision)[np.ix_(rows, rows)]
        logs = np.log(old.cholesky.diagonal() / new.cholesky.diagonal()).sum()
        logs -= np.einsum("ij,ij->j", scores[rows], change @ scores[rows]) / 2
        shifts = np.empty((len(moved := list(knots)), scores.shape[1]))
        for shift, (row, own) in zip(shifts, knots.items(), strict=True):
            shift[:], log_slopes = own.shifts(scores[row])
            logs += log_slopes
        pulls = new.precision[moved] @ scores + new.precision[np.ix_(moved, moved)] @ shifts / 2
        found: Array = logs - np.einsum("ij,ij->j", shifts, pulls)
        return found

    def norms(self, points: Array) -> Array:
        """`(E rᵖ)^(1/p)` for each power, by standard normal points, or infinity if too few tell."""
        scores = self.new.cholesky @ points
        for row, (old, new) in self.knots.items():
            scores[row] = np.interp(scores[row], new, old)
        terms = (_POWERS - 1) * self.log_ratios(scores)
        totals = logsumexp(terms, axis=1)
        is_known = 2 * totals - logsumexp(2 * terms, axis=1) > np.log(_FEWEST_EFFECTIVE)
        return np.where(is_known, np.exp((totals - np.log(LONGEST)) / _POWERS.ravel()), np.inf)


class Reweighting:
    def __init__(self, cases: Cases) -> None:
        self._cases, self._network = _thinned(cases), (network := cases.space.network)
        self._powered = self._cases.weights ** (1 - 1 / _POWERS)
        self._normal = _Normal.of(network, network.ids)
        self._points = normal_points(RANDOM_SEED, 0, len(network.ids), range(LONGEST))
        self._on_grid = cache(lambda row: network.marginals[row].value(_GRID))

    def under(self, network: Network) -> Cases | None:
        """For a network after the same actions. None if it differs too much to tell anything."""
        cases, own = self._cases, self._network
        if not (own.is_normal and network.normal_nodes.issuperset(own.ids)):
            return None
        knots = {
            row: _knots(old, self._on_grid(row), new)
            for row, (node, old) in enumerate(zip(own.ids, own.marginals, strict=True))
            if (new := network.marginal(node)) is not old and new != old
        }
        change = _Change(self._normal, _Normal.of(network, own.ids), knots)
        if not (knots or len(change.recorrelated)):
            return cases
        if any(each.has_gap for each in knots.values()):
            return None
        with np.errstate(all="ignore"):
            weights = cases.weights * np.exp(change.log_ratios(cases.scores[: len(own.ids)]))
            norms = change.norms(self._points)
        if not (1e-9 < (total := weights.sum()) < np.inf and (is_known := norms < np.inf).any()):
            return None
        unseen = (norms[is_known, None] * self._powered[is_known]).min(axis=0) / min(total, 1)
        return Reweighted(**vars(cases) | {"weights": weights / total}, unseen=unseen)


def _thinned(cases: Cases) -> Cases:
    """By Russian roulette, which spares the cases that count in a mean or in its `unseen` part."""
    if len(weights := cases.weights) <= _KEPT:
        return cases
    rows = [*cases.results, *np.diff(cases.results, axis=0)]
    shares = weights * len(rows)
    for row in rows:
        sizes = np.abs(row - weights @ row)
        for terms in weights * sizes, np.sqrt(weights) * sizes:
            shares += terms / (terms.sum() or 1)
    chances = np.minimum(_KEPT * shares / shares.sum(), 1)
    steps = np.floor(np.cumsum(chances) + stream(RANDOM_SEED, 0, 0, 11).random())
    kept = np.flatnonzero(np.diff(steps, prepend=0))
    weights, starts = weights[kept] / chances[kept], np.searchsorted(kept, cases.starts)
    has_cases = np.diff(starts, append=len(kept)) > 0
    return replace(
        cases,
        scores=cases.scores[:, kept],
        results=cases.results[:, kept],
        weights=weights / weights.sum(),
        replicates=cases.replicates[kept],
        starts=starts[has_cases],
        chance_errors=cases.chance_errors[has_cases],
    )


def _knots(own: Distribution, values: Array, other: Distribution) -> _Knots:
    """They lie close together on both scales. `values` are the first marginal's on the grid."""
    if isinstance(own, Ordinal) and isinstance(other, Ordinal):
        old = np.r_[thresholds(own.probabilities), _GRID, _within_states(other, own)]
        new = np.r_[thresholds(other.probabilities), _within_states(own, other), _GRID]
    else:
        old, new = np.r_[_GRID, own.score(other.value(_GRID))], np.r_[other.score(values), _GRID]
    is_kept = np.abs(old) <= _GRID[-1]
    old, places = np.unique(old[is_kept], return_index=True)
    return _Knots(old, np.maximum.accumulate(new[is_kept][places].clip(-_IMPOSSIBLE, _IMPOSSIBLE)))


def _within_states(own: Ordinal, other: Ordinal) -> Array:
    """The other's scores that lie as far through the same state as those of the grid do."""
    tails = []
    for step in 1, -1:
        before, after = [np.cumsum([0, *each.probabilities[::step]]) for each in (own, other)]
        with np.errstate(divide="ignore"):
            tails.append(np.log(np.interp(ndtr(step * _GRID), before, after)))
    return score_from_log_tails(*tails)
