"""The latent normal scores of columns, which a tied value gives only as an interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from beliefvine.fitting.imputation import truncated_draws
from beliefvine.fitting.ranks import Ranks
from beliefvine.lazy import lazy
from beliefvine.numerics.normal import Array

# An interval that is shorter, or less likely, than this counts as a point.
_NARROW, _UNLIKELY = 0.05, 1e-6
_FAR = 9.0  # stands for an infinite score
_GIBBS_SWEEPS, _METROPOLIS_SWEEPS, _RIDGE = 16, 8, 1e-6


@dataclass(frozen=True)
class Scores:
    """A column's score in each row. `ends` (2, rows) bounds them, if any value is tied.

    A tied value's score is a draw from its interval. Any other is both ends of its own.
    """

    values: Array
    ends: Array | None = None

    @classmethod
    def of(cls, ranks: Ranks, *, as_points: bool = False) -> Self:
        """With `as_points`, tied values have the score of their average rank."""
        inner = ndtri((np.cumsum(ranks.counts)[:-1] + 0.5) / (len(ranks.places) + 1))
        ends = np.array([np.r_[-_FAR, inner], np.r_[inner, _FAR]])
        is_wide = (ranks.counts > 1) & (ends[1] - ends[0] > _NARROW)
        values = ranks.normal_scores[ranks.places]
        if as_points or not is_wide.any():
            return cls(values)
        return cls(values, np.where(is_wide, ends, ranks.normal_scores)[:, ranks.places])

    @lazy
    def masses(self) -> Array:
        """The probability of each row's interval, and 0 where it counts as a point."""
        if self.ends is None:
            return np.zeros(len(self.values))
        low, high = self.ends
        masses = ndtr(high) - ndtr(low)
        return np.where((high - low > _NARROW) & (masses > _UNLIKELY), masses, 0)

    @property
    def is_interval(self) -> NDArray[np.bool_]:
        return self.masses > 0

    def through(self, rising: Callable[[Array], Array]) -> "Scores":
        """The scores and their ends under a rising function, which broadcasts."""
        return Scores(rising(self.values), None if self.ends is None else rising(self.ends))

    def reflected(self) -> "Scores":
        return Scores(-self.values, None if self.ends is None else -self.ends[::-1])

    def at(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Scores":
        return Scores(self.values[rows], None if self.ends is None else self.ends[:, rows])


def drawn_under_normal(
    columns: Sequence[Scores], correlations: Array, rng: np.random.Generator
) -> list[Scores]:
    """With tied scores drawn given their rows under a normal copula, by Gibbs sweeps."""
    values = np.array([each.values for each in columns])
    precision = np.linalg.inv(correlations + _RIDGE * np.eye(len(columns)))
    tied = {
        place: (np.flatnonzero(each.is_interval), each.ends[:, each.is_interval])
        for place, each in enumerate(columns)
        if each.ends is not None
    }
    for _ in range(_GIBBS_SWEEPS if len(tied) > 1 else 1):
        for place, (rows, ends) in tied.items():
            sd = precision[place, place] ** -0.5
            mean = (values[place] - precision[place] @ values * sd**2)[rows]
            low, high = (ends - mean) / sd
            values[place, rows] = mean + sd * truncated_draws(low, high, rng)
    return [replace(each, values=own) for each, own in zip(columns, values, strict=True)]


def redrawn(
    columns: Sequence[Scores],
    log_density: Callable[..., Array],
    rng: np.random.Generator,
    sweeps: int = _METROPOLIS_SWEEPS,
) -> list[Scores]:
    """With tied scores drawn under a copula, whose `log_density` takes each column's scores.

    These are Metropolis sweeps, which propose from the normal distribution within each interval.
    """
    values = [each.values for each in columns]
    tied = {place: each.ends for place, each in enumerate(columns) if each.ends is not None}
    if not tied:
        return list(columns)
    current = log_density(*values)
    for _ in range(sweeps):
        for place, (low, high) in tied.items():
            old = values[place]
            values[place] = truncated_draws(low, high, rng)
            proposed = log_density(*values)
            is_taken = current - proposed < rng.exponential(size=len(old))
            values[place] = np.where(is_taken, values[place], old)
            current = np.where(is_taken, proposed, current)
    return [replace(each, values=own) for each, own in zip(columns, values, strict=True)]
