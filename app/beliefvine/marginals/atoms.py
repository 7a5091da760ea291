"""Marginals with atoms. An atom is the value of a whole interval of normal scores.

Probabilities and moments are therefore sums over such intervals, which are called cells.
"""

from abc import abstractmethod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefvine.marginals.base import Distribution
from beliefvine.numerics.normal import Array, score_from_log_tails

MOST_STATES = 50


class Cells(NamedTuple):
    """A partition of the normal scores, with the mean and variance of the value in each cell."""

    edges: Array  # (cells - 1,), rising
    means: Array
    variances: Array


class WithAtoms(Distribution):
    """A marginal of states or of data, which may have too many atoms to list them as `atoms`."""

    @property
    def has_atoms(self) -> bool:
        return True

    @property
    def has_cells(self) -> bool:
        return True

    def score(self, value: ArrayLike) -> Array:
        """`Φ⁻¹(P(X <= value))`, which is the upper end of an atom's interval of normal scores."""
        return self._score(np.asarray(value, dtype=float))

    @abstractmethod
    def is_tied(self, value: ArrayLike) -> NDArray[np.bool_]: ...

    @abstractmethod
    def ties(self, least: float) -> Array: ...


def thresholds(probabilities: ArrayLike) -> Array:
    """The normal scores that separate successive atoms with these probabilities: (atoms - 1,)."""
    shares = np.asarray(probabilities)
    below, above = shares.cumsum(), shares[::-1].cumsum()[::-1]
    with np.errstate(divide="ignore"):
        return score_from_log_tails(np.log(below[:-1]), np.log(above[1:]))


class Tail(Protocol):
    """The probability that a node's normal score is below each of `scores`, or else above."""

    def __call__(self, scores: Array, *, upper: bool = False) -> Array: ...


def cell_chances(tail: Tail, edges: Array) -> Array:
    """The probabilities (..., cells) between edges (..., cells - 1).

    Those of an ordinal node's states are precise at either end, however small.
    """
    below = tail(edges)
    chances = np.diff(below, prepend=0, append=1)
    if edges.shape[-1] < MOST_STATES:
        from_above = -np.diff(tail(edges, upper=True), prepend=1, append=0)
        chances[..., 1:] = np.where(below > 0.5, from_above[..., 1:], chances[..., 1:])
    return chances.clip(0, 1) + 0.0


def cell_moments(tail: Tail, cells: Cells) -> Array:
    """Means and standard deviations (2, ...), from each cell's probability and moments."""
    chances = cell_chances(tail, cells.edges)
    mean = np.vecdot(chances, cells.means).clip(cells.means[..., 0], cells.means[..., -1])
    variance = np.vecdot(chances, (cells.means - mean[..., None]) ** 2 + cells.variances)
    return np.array([mean, np.sqrt(variance)])
