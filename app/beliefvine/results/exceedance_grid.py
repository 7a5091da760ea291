"""The values at which an exceedance curve is computed, and an axis that suits them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beliefvine.charts.axis import Axis
from beliefvine.charts.exceedance import DECADES, MirroredAxis
from beliefvine.inference.posterior import Tail
from beliefvine.marginals import Scale
from beliefvine.network.extents import Extent
from beliefvine.numerics.normal import Array

_STEPS = 4  # in a decade
_BULK = 0.99, 0.9, 0.75, 0.5, 0.3, 0.2
# The chances whose quantiles frame a curve, falling, and the places of 10⁻¹, 10⁻², … among them.
CHANCES = np.array([*_BULK, *10.0 ** -(np.arange(_STEPS, _STEPS * DECADES + 1) / _STEPS)])
WHOLE_DECADES = slice(len(_BULK), None, _STEPS)
NEGLIGIBLE = 2 * CHANCES[-1]  # as an estimate at the last quantile is rough

_EVEN_POINTS = 61
_LONG = 100  # how many times further a long tail reaches than it starts
_LEAST_JUMP = 0.02  # as a share of the chance


def axis_for(quantiles: Array, scale: Scale, extent: Extent, *, upper: bool) -> Axis:
    """An axis for curves with these quantiles (curves, `CHANCES`), of which some may be NaN.

    It is logarithmic for a long tail, and for one that comes ever closer to 0. It then leaves out
    0 itself, and what lies on the other side.
    """
    every, tail = (x[np.isfinite(x)] for x in (quantiles, quantiles[:, CHANCES <= 0.5]))
    if not len(tail):
        return Axis.around(every.tolist() or [0.0])
    sign = np.sign(tail.max() if upper else tail.min()) or (-1 if upper else 1)
    sizes, own = sign * every, sign * tail
    other_side = -sizes.min(initial=0)
    if len(own := own[own > 0]):
        is_long = own.max() > _LONG * max(own.min(), other_side)
        if is_long or (scale == "log" and sign > 0 and not other_side):
            least = sizes[sizes > 0].min()
            # Behind an atom at 0, the quantiles miss the start of what follows.
            least = max(least / 10 if (sizes == 0).any() else least, other_side / 10)
            around = Axis.around([least, sizes.max()], "log")
            if around.is_log:
                return around if sign > 0 else MirroredAxis(around.low, around.high, is_log=True)
    # It stops at the end of the node's range, unless the step of an atom there needs room.
    axis = Axis.around(every.tolist())
    low = max(axis.low, extent.low) if every.min() > extent.low else axis.low
    if upper and every.min() < every.max() and every.min() in (extent.low, tail.min()):
        low = float(every.min())  # so the curve of a rare loss starts at the chance of any loss
    return Axis(low, min(axis.high, extent.high) if every.max() < extent.high else axis.high)


def candidates(
    axis: Axis, quantiles: Array, landmarks: Sequence[float]
) -> tuple[Array, NDArray[np.bool_]]:
    """Rising values, and whether each is only there in case the next one is an atom."""
    low, high = axis.grid(2)
    marked = np.append(
        quantiles[np.isfinite(quantiles)], [x for x in landmarks if low <= x <= high]
    )
    own = np.union1d(marked, axis.grid(_EVEN_POINTS))
    values = np.union1d(own, np.nextafter(marked, -np.inf))
    return values, ~np.isin(values, own)


def jumps(tail: Tail) -> NDArray[np.bool_]:
    """Whether the chance at each value differs clearly from that at the next."""
    chances, following = tail.chances, np.append(tail.chances[1:], np.nan)
    larger = np.maximum(chances, following)
    change = np.abs(chances - following)
    return (larger > CHANCES[-1]) & (change > _LEAST_JUMP * larger)
