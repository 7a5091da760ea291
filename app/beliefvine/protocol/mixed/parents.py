"""The joint distribution of a node's parents, as the level of each given those before it.

All is in normal scores. The levels are independent and standard normal, and they are what the
copulas of the node's arcs take in place of the parents.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.linalg import solve_triangular

from beliefvine.numerics.normal import Array
from beliefvine.protocol.mixed.families import Upstream


class Parents(Protocol):
    def level(self, score: Array, earlier: Sequence[Array]) -> Array:
        """The level of the next parent's score, given the scores of those before it."""

    def score(self, level: Array, earlier: Sequence[Array]) -> Array:
        """The inverse of `level`."""


class NormalParents:
    """Parents whose scores are jointly normal, with this Cholesky factor."""

    def __init__(self, cholesky: Array) -> None:
        self._inverse = solve_triangular(cholesky, np.eye(len(cholesky)), lower=True)

    def level(self, score: Array, earlier: Sequence[Array]) -> Array:
        row = self._inverse[place := len(earlier)]
        return row[place] * score + np.dot(row[:place], earlier)

    def score(self, level: Array, earlier: Sequence[Array]) -> Array:
        row = self._inverse[place := len(earlier)]
        return (level - np.dot(row[:place], earlier)) / row[place]


def parents_of(cholesky: Array, upstream: Upstream | None) -> Parents:
    return NormalParents(cholesky)
