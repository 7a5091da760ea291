"""Each marginal's `score -> value`, tabulated as cubic pieces for speed.

Every piece is checked against the exact function. A piece that fails, holds a kink or lies beyond
the table is NaN, and whatever lands in it is evaluated exactly. So is a marginal with atoms.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from app.engine.marginals import Distribution, Mixture, Stepped
from app.engine.normal import Array, Indices

_REACH = 6
_PIECES_PER_UNIT = 32
_PIECES = 2 * _REACH * _PIECES_PER_UNIT
_TOLERANCE = 5e-8  # in units of the score
_FROM_POINTS = np.linalg.inv(np.vander(np.linspace(0, 1, 4)))
# Three points of a piece to fit, and the one to check, where the error of such a cubic peaks.
_WITHIN = np.array([0, 1 / 3, 2 / 3, 0.13])
_EDGES = np.linspace(-_REACH, _REACH, _PIECES + 1)
_NO_TABLE = np.full((4, _PIECES + 2), np.nan)


def _fit(marginal: Distribution, edges: Array) -> Array:
    """Coefficients, highest power first, with a NaN piece at either end: (4, pieces + 2)."""
    widths = np.diff(edges)
    values = marginal.value(np.append(edges[:-1] + widths * _WITHIN[:, None], edges[-1]))
    first, second, third, exact = values[:-1].reshape(4, -1)
    last = np.append(first[1:], values[-1])
    pieces = _FROM_POINTS @ (np.array([first, second, third, last]) - first)
    pieces[3] = first
    error = np.abs(np.vander(_WITHIN[-1:], 4)[0] @ pieces - exact)
    pieces[:, ~(error * widths <= _TOLERANCE * (last - first))] = np.nan
    return np.pad(pieces, ((0, 0), (1, 1)), constant_values=np.nan)


def _kinks(marginal: Distribution) -> Array:
    scores = marginal.score(marginal.kinks)
    return np.setdiff1d(scores[np.abs(scores) < _REACH], _EDGES)


@lru_cache(maxsize=4096)
def _even_table(marginal: Distribution) -> Array:
    if isinstance(marginal, Mixture):
        return _NO_TABLE
    pieces = _fit(marginal, _EDGES)
    pieces[:, np.searchsorted(_EDGES, _kinks(marginal))] = np.nan
    return pieces


@lru_cache(maxsize=4096)
def _off_the_table(marginal: Distribution) -> Callable[[Array], Array]:
    """A mixture has many kinks and a slow exact function, so it gets pieces between its kinks."""
    if not isinstance(marginal, Mixture):
        return marginal.value
    edges = np.union1d(_EDGES, _kinks(marginal))
    pieces = _fit(marginal, edges)
    starts, widths = np.append(0, edges), np.pad(np.diff(edges), 1, constant_values=1)

    def values(scores: Array) -> Array:
        piece = np.searchsorted(edges, scores)
        result = np.polyval(pieces[:, piece], (scores - starts[piece]) / widths[piece])
        if (missed := np.isnan(result)).any():
            result[missed] = marginal.value(scores[missed])
        return result

    return values


class Tables:
    """The tables of all nodes side by side, so that one pass serves any number of nodes."""

    def __init__(self, marginals: Sequence[Distribution]) -> None:
        self._marginals = marginals
        # Columns of data stay out of the caches, which would keep them alive.
        tables = [_NO_TABLE if isinstance(m, Stepped) else _even_table(m) for m in marginals]
        self._coefficients = np.concatenate(tables or [_NO_TABLE], axis=1)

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
        for node in set(nodes[missed.any(axis=1)].tolist()):
            marginal, rows = self._marginals[node], np.flatnonzero(nodes == node)
            exact = marginal.value if isinstance(marginal, Stepped) else _off_the_table(marginal)
            within, columns = np.nonzero(missed[rows])
            values[rows[within], columns] = exact(scores[rows[within], columns])
        return values
