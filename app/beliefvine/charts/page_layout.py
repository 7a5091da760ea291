"""Placing the boxes of a still graph so that their labels can be read on an A4 page."""

import math

import numpy as np
from numpy.typing import NDArray

from beliefvine.model.layout import COLUMN, ROW
from beliefvine.numerics.normal import Array

PAGE = np.array([1350.0, 1750.0])  # between the outermost centres, for labels of 6 points or more
_PITCH = np.array([COLUMN, ROW], float)
_TIGHT_PITCH = np.array([270.0, 125.0])
_COLUMNS, _ROWS_A_COLUMN = 5, 2.8
_UPWARD, _LEVEL = 6.0, 2.0  # against an arc's squared length, in cells


def fits(centres: Array) -> bool:
    return bool((np.ptp(centres, axis=0) <= PAGE).all())


def squeezed(centres: Array, pitch: Array = _PITCH) -> Array:
    """The same arrangement without empty stretches, such as those that folded nodes leave."""

    def along(values: Array, most: float) -> Array:
        distinct, places = np.unique(values, return_inverse=True)
        return np.r_[0.0, np.minimum(np.diff(distinct), most).cumsum()][places]

    return np.column_stack([along(centres[:, axis], pitch[axis]) for axis in (0, 1)])


def squeezed_to_fit(centres: Array) -> Array:
    return roomy if fits(roomy := squeezed(centres)) else squeezed(centres, _TIGHT_PITCH)


def on_a_grid(count: int, arcs: NDArray[np.intp]) -> Array:
    """Centres in a grid of the page's shape, for boxes that are numbered with causes first.

    Boxes trade cells for as long as that makes the arcs shorter, or lets them point down.
    """
    columns = max(_COLUMNS, math.ceil(math.sqrt(count / _ROWS_A_COLUMN)))
    rows = min(math.ceil(1.5 * count / columns), math.ceil(_ROWS_A_COLUMN * columns))
    cells = np.array([divmod(cell, columns)[::-1] for cell in range(rows * columns)])
    across, down = (cells[None] - cells[:, None]).transpose(2, 0, 1)
    cost = 2 * across**2 + down**2 + _UPWARD * (down < 0) + _LEVEL * (down == 0)
    linked = np.zeros_like(cost)  # boxes beyond `count` stand for the empty cells
    linked[arcs[:, 0], arcs[:, 1]] = 1
    taken = np.linspace(0, len(cells) - 1, count).round().astype(int)
    at = np.r_[taken, np.setdiff1d(np.arange(len(cells)), taken)]
    while True:
        between = cost[np.ix_(at, at)]
        elsewhere = linked @ between.T + linked.T @ between  # of each box, in each other's cell
        moved = elsewhere - elsewhere.diagonal()[:, None]
        own_arc = (linked + linked.T) * (between + between.T - 2 * _LEVEL)
        change = moved + moved.T + own_arc
        one, other = np.unravel_index(change.argmin(), change.shape)
        if change[one, other] >= 0:
            return squeezed_to_fit(cells[at[:count]] * _PITCH)
        at[[one, other]] = at[[other, one]]
