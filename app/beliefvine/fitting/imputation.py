"""The normal copula of a table whose cells are missing at random, by stochastic EM.

The marginals are unknown, and the values that are present are a biased sample of them. So each
sweep draws the latent normal scores of the missing and the tied cells given the rest of their rows,
ranks every column afresh among all rows, and takes the correlations of these scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri, ndtri_exp

from beliefvine.fitting.ranks import Ranks, heavily_tied
from beliefvine.numerics.normal import Array, Indices
from beliefvine.progress import tracked

# Keeps the correlation matrix invertible where columns are collinear.
_RIDGE = 1e-6
# Tied cells start in an arbitrary order, and get these sweeps to settle before they count.
_SETTLING = 8


@dataclass(frozen=True)
class Imputation:
    """Means over the sweeps of the stochastic EM algorithm."""

    latent: Array  # the correlations of the latent scores
    average: Array  # those of the scores of average ranks
    spread: Array  # for each pair, the variance of the first's scores in the rows that have both
    levels: list[Array]  # for each column, where its missing cells rank among the others, 0 to 1
    beyond: Array  # for each column, the share of rows below all its values, and the share above


class _Column:
    def __init__(self, ranks: Ranks) -> None:
        self.ranks, self.is_tied = ranks, heavily_tied(ranks.counts)
        self.present, self.missing = np.flatnonzero(ranks.present), np.flatnonzero(~ranks.present)

    def start(self) -> Array:
        scores, size = np.zeros(len(self.ranks.present)), len(self.present)
        scores[self.present[np.argsort(self.ranks.places, kind="stable")]] = _normal_quantiles(size)
        return scores

    def edges(self, scores: Array) -> Array:
        """The thresholds on the latent scale between its distinct values."""
        rising, ends = np.sort(scores[self.present]), np.cumsum(self.ranks.counts)[:-1]
        return np.r_[-np.inf, (rising[ends - 1] + rising[ends]) / 2, np.inf]

    def redrawn(self, scores: Array, mean: Array, sd: float, rng: np.random.Generator) -> Array:
        """New scores for the values that are present, given their conditional `mean` and `sd`.

        They keep their order, but take the spacing of a fresh draw. Ranking alone would need
        thousands of sweeps to place a tail in which nearly all cells are missing.
        """
        own = scores[self.present]
        if self.is_tied:
            edges, places = self.edges(scores), self.ranks.places
            own = mean + sd * truncated_draws(
                (edges[places] - mean) / sd, (edges[places + 1] - mean) / sd, rng
            )
        if len(self.missing):
            own[np.argsort(own)] = np.sort(rng.normal(mean, sd))
        return own

    def stepped(self, scores: Array) -> Array:
        """The scores of average ranks, if the missing cells had the values that `scores` imply."""
        if not self.is_tied:
            return scores
        places = np.searchsorted(self.edges(scores), scores) - 1
        ranks = Ranks(np.ones(len(scores), bool), places, np.bincount(places))
        return ranks.normal_scores[places]

    def placed(self, scores: Array) -> tuple[Array, list[float]]:
        """`Imputation.levels` and `.beyond` for one sweep. Nothing lies beyond a tied end."""
        rising, drawn = np.sort(scores[self.present]), np.sort(scores[self.missing])
        outside = np.array([np.sum(drawn < rising[0]), np.sum(drawn > rising[-1])])
        if self.is_tied:
            outside *= self.ranks.counts[[0, -1]] == 1
        return np.interp(drawn, rising, np.linspace(0, 1, len(rising))), outside / len(scores)


def impute(table: Sequence[Ranks], fixed: Array, start: Array, sweeps: int) -> Imputation:
    """Run `sweeps` sweeps of burn-in from the correlations `start`, and average as many again.

    The rows are in random order. `fixed` is (rows, k): standardised columns without missing cells,
    which help to predict the others.
    """
    rng, columns, size = np.random.default_rng(0), list(map(_Column, table)), len(table)
    scores = np.asfortranarray(np.column_stack([*(each.start() for each in columns), fixed]))
    present = np.column_stack([each.present for each in table])
    groups, grid = _grouped_by_missing(~present), _normal_quantiles(len(scores))
    matrix = np.eye(scores.shape[1])
    matrix[:size, :size] = 0.98 * start + 0.02 * np.eye(size)
    latent, average, beyond = np.zeros((size, size)), np.zeros((size, size)), np.zeros((size, 2))
    levels = [np.zeros(len(each.missing)) for each in columns]
    for sweep in tracked(range(-sweeps - _SETTLING, sweeps)):
        precision = np.linalg.inv(matrix + _RIDGE * np.eye(len(matrix))).astype(float)
        _draw_missing(scores, groups, precision, rng)
        for place, column in enumerate(columns):
            if column.is_tied or len(column.missing):
                own, weights = scores[:, place], precision[place] / precision[place, place]
                mean, sd = (own - scores @ weights)[column.present], precision[place, place] ** -0.5
                own[column.present] = column.redrawn(own, mean, sd, rng)
        for place, column in enumerate(columns):
            if column.is_tied or len(column.missing):
                scores[np.argsort(scores[:, place]), place] = grid
        if sweep >= -sweeps:
            matrix = np.corrcoef(scores.T)
        if sweep >= 0:
            latent += matrix[:size, :size]
            average += np.corrcoef([c.stepped(s) for c, s in zip(columns, scores.T, strict=False)])
            for place in np.flatnonzero(~present.all(axis=0)).tolist():
                own, outside = columns[place].placed(scores[:, place])
                levels[place] += own
                beyond[place] += outside
    seen, rows = scores[:, :size] * present, np.maximum(present.T @ (1.0 * present), 1)
    spread = (seen**2).T @ present / rows - (seen.T @ present / rows) ** 2
    levels = [each / sweeps for each in levels]
    return Imputation(latent / sweeps, average / sweeps, spread, levels, beyond / sweeps)


def _normal_quantiles(size: int) -> Array:
    return ndtri((np.arange(size) + 0.5) / size)


def _grouped_by_missing(missing: NDArray[np.bool_]) -> list[tuple[Indices, Indices]]:
    """The rows grouped by their number of missing cells, each group with those cells' columns."""
    counts = missing.sum(axis=1)
    groups = (np.flatnonzero(counts == count) for count in np.unique(counts[counts > 0]))
    return [(rows, missing[rows].nonzero()[1].reshape(len(rows), -1)) for rows in groups]


def _draw_missing(
    scores: Array,
    groups: Sequence[tuple[Indices, Indices]],
    precision: Array,
    rng: np.random.Generator,
) -> None:
    """Draw each row's missing scores jointly, as a Gibbs step for each would mix too slowly.

    With `b ~ N(0, Ω)`, the solution of `Ω[m, m] z = b[m] - Ω[m, o] z[o]` has the conditional
    distribution of the missing scores `m` given the others `o`.
    """
    factor = np.linalg.cholesky(precision)
    for rows, places in groups:
        scores[rows[:, None], places] = 0
        known = scores[rows]
        right_side = rng.standard_normal(known.shape) @ factor.T - known @ precision
        blocks = precision[places[:, :, None], places[:, None, :]]
        drawn = np.linalg.solve(blocks, np.take_along_axis(right_side, places, axis=1)[..., None])
        scores[rows[:, None], places] = drawn[..., 0]


def truncated_draws(low: Array, high: Array, rng: np.random.Generator) -> Array:
    """Truncated normal draws, made in the lower tail, where small probabilities are precise."""
    side, share = np.where(low > -high, -1, 1), rng.uniform(1e-12, 1 - 1e-12, len(low))
    start, end = np.log(share) + log_ndtr(side * low), np.log1p(-share) + log_ndtr(side * high)
    return side * ndtri_exp(np.logaddexp(start, end))
