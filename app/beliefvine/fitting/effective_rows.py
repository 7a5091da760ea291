"""How many independent rows a table is worth, if its rows are repeated or form a time series."""

from collections.abc import Sequence

import numpy as np
from scipy import fft
from scipy.special import ndtri

from beliefvine.fitting.ranks import Ranks
from beliefvine.numerics.normal import Array

_RARE = 0.06  # the expected count of a row that chance is not taken to repeat
_IDENTIFIED = 0.95  # of the rows
_TREND_DEGREE, _ROWS_A_LAG = 3, 4


def design_effects(columns: Sequence[Ranks]) -> Array:
    """For each parent, how many rows tell as much about its arc as one independent row would.

    `columns` are complete, in the table's order of rows. The last is the child's.
    """
    return np.maximum(_of_series(columns), _of_copies(columns))


def _of_copies(columns: Sequence[Ranks]) -> float:
    """The mean number of copies of a row. Rows of common values, such as states, count as one."""
    rows = len(columns[0].places)
    shares = np.prod([each.counts[each.places] / rows for each in columns], axis=0)
    is_tied = np.all([each.counts[each.places] > 1 for each in columns], axis=0)
    places = np.array([each.places for each in columns]).T
    finest = max(columns, key=lambda each: len(each.counts))
    examples = np.empty_like(places)
    examples[finest.places] = places
    # Where one column all but identifies a row, its ties are copies, and not further chances.
    is_key = np.mean((examples[finest.places] == places).all(axis=1)) > _IDENTIFIED
    chances = rows / np.median(finest.counts) if is_key else rows
    rare = places[is_tied & (chances * shares < _RARE)]
    copies = np.unique(rare, axis=0, return_counts=True)[1]
    return 1 + float(copies @ (copies - 1)) / rows


def _of_series(columns: Sequence[Ranks]) -> Array:
    """Bartlett's formula, for each parent's scores and the child's residuals.

    Sorting makes neighbouring rows alike too, and costs no information. So a table that is sorted
    by one of these columns is no series, and the trend that another column would leave is removed.
    """
    steps = (np.diff(each.places) for each in columns)
    if any(each.min() >= 0 or each.max() <= 0 for each in steps):
        return np.ones(len(columns) - 1)
    scores = np.array([each.normal_scores[each.places] for each in columns]).T
    rows = len(scores)
    trend = np.vander(ndtri((np.arange(rows) + 0.5) / rows), _TREND_DEGREE + 1)
    scores = _residuals(scores, trend)
    scores[:, -1] = _residuals(scores[:, -1], scores[:, :-1])
    lags = rows // _ROWS_A_LAG
    size = fft.next_fast_len(rows + lags, real=True)
    covariances = fft.irfft(np.abs(fft.rfft(scores.T, size)) ** 2, size)[:, :lags]
    correlations = covariances[:, 1:] / np.maximum(covariances[:, :1], np.finfo(float).tiny)
    products = correlations[:-1] * correlations[-1]
    return 1 + 2 * np.sum(products, axis=1, where=np.logical_and.accumulate(products > 0, axis=1))


def _residuals(values: Array, regressors: Array) -> Array:
    return values - regressors @ (np.linalg.pinv(regressors.T @ regressors) @ regressors.T @ values)
