"""Each marginal's `score -> value`, tabulated as cubic pieces for speed.

Every piece is checked against the exact function. A piece that fails, holds a kink or lies beyond
the table is NaN, and whatever lands in it is evaluated exactly.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from app.engine.marginals import Distribution
from app.engine.normal import Array, Indices

_REACH = 6
_PIECES_PER_UNIT = 32
_PIECES = 2 * _REACH * _PIECES_PER_UNIT
_TOLERANCE = 5e-8  # in units of the score
_FROM_POINTS = np.linalg.inv(np.vander(np.linspace(0, 1, 4)))
_CHECK_AT = 0.13  # where the error of a cubic through four even points peaks


@lru_cache(maxsize=4096)
def _tabulate(marginal: Distribution) -> Array:
    """Coefficients, highest power first, with a NaN piece at either end: (4, pieces + 2)."""
    starts = np.arange(_PIECES) / _PIECES_PER_UNIT - _REACH
    x = marginal.value(np.linspace(-_REACH, _REACH, 3 * _PIECES + 1))
    points = np.array([x[:-1:3], x[1::3], x[2::3], x[3::3]])
    pieces = _FROM_POINTS @ (points - points[0])
    pieces[3] = points[0]

    exact = marginal.value(starts + _CHECK_AT / _PIECES_PER_UNIT)
    error = np.abs(np.vander([_CHECK_AT], 4)[0] @ pieces - exact)
    slope = (points[3] - points[0]) * _PIECES_PER_UNIT
    pieces[:, ~(error <= _TOLERANCE * slope)] = np.nan
    kinks = (marginal.score(marginal.kinks) + _REACH) * _PIECES_PER_UNIT
    inside = (kinks >= 0) & (kinks < _PIECES) & (kinks != np.floor(kinks))
    pieces[:, kinks[inside].astype(int)] = np.nan
    return np.pad(pieces, ((0, 0), (1, 1)), constant_values=np.nan)


class Tables:
    """The tables of all nodes side by side, so that one pass serves any number of nodes."""

    def __init__(self, marginals: Sequence[Distribution]) -> None:
        self._marginals = marginals
        self._coefficients = np.concatenate([_tabulate(marginal) for marginal in marginals], axis=1)

    def values(self, nodes: Indices, scores: Array) -> Array:
        """The values at `scores`, which has one row for each of `nodes`."""
        offset = scores * _PIECES_PER_UNIT
        offset += _PIECES // 2 + 1
        offset.clip(0, _PIECES + 1, out=offset)
        piece = offset.astype(np.intp)
        offset -= piece
        piece += nodes[:, None] * (_PIECES + 2)

        values = self._coefficients[0].take(piece, mode="wrap")
        for coefficient in self._coefficients[1:]:
            values *= offset
            values += coefficient.take(piece, mode="wrap")

        missed = np.isnan(values)
        for row in np.flatnonzero(missed.any(axis=1)):
            columns = np.flatnonzero(missed[row])
            values[row, columns] = self._marginals[nodes[row]].value(scores[row, columns])
        return values
