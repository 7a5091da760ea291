"""Equal quantiles, and those on a bound, moved apart so that the classical model can score them.

A bin without width would have infinite information. Only scores see the parted quantiles.
"""

import numpy as np

from beliefvine.numerics.normal import Array
from beliefvine.scoring.scores import Mask

SHARE = 0.01  # of an expert's range, by which their equal quantiles are parted


def tied(quantiles: Array, bounds: Array) -> Mask:
    """Whether an answer has equal quantiles or one on a bound: (items, experts)."""
    on_bound = (quantiles[..., 0] == bounds[:, :1]) | (quantiles[..., -1] == bounds[:, 1:])
    return np.asarray(on_bound | (quantiles[..., 1:] == quantiles[..., :-1]).any(axis=-1))


def parted(quantiles: Array, realisations: Array, bounds: Array) -> Array:
    """Quantiles (items, experts, levels) that rise strictly, within the items' open bounds.

    An answer without a range of its own takes that of all the item's numbers. A zero on a log
    scale, whose logarithm is -inf, counts as 1% of the least positive number beside it.
    """
    result = quantiles.copy()
    for item, expert in np.argwhere(tied(quantiles, bounds)):
        own, everyone = quantiles[item, expert], np.append(quantiles[item], realisations[item])
        everyone = everyone[np.isfinite(everyone)]
        if np.isneginf(own[0]):
            known = own[np.isfinite(own)] if np.isfinite(own[-1]) else everyone
            own = np.maximum(own, min(known, default=min(0, bounds[item, 1])) + np.log(SHARE))
        span = np.ptp(own) or np.ptp(np.append(everyone, own)) or abs(own[0]) or 1.0
        result[item, expert] = _spread(own, SHARE * span, *bounds[item])
    return result


def middles_of_atoms(quantiles: Array, levels: Array, realisations: Array, bounds: Array) -> Array:
    """The level halfway up the point mass that a realisation is on, or NaN: (items, experts).

    A point mass on a bound holds all the probability beyond its quantiles too.
    """
    is_hit = quantiles == realisations[:, None, None]
    on_low, on_high = (realisations == bounds.T)[..., None]
    start = np.where(on_low, 0, levels[is_hit.argmax(axis=2)])
    end = np.where(on_high, 1, levels[::-1][is_hit[..., ::-1].argmax(axis=2)])
    return np.where(is_hit.any(axis=2) & (start < end), (start + end) / 2, np.nan)


def _spread(quantiles: Array, step: float, low: float, high: float) -> Array:
    """Equal ones go evenly around their value, or inwards from a bound, and pass no other."""
    values, counts = np.unique(quantiles, return_counts=True)
    gaps, spread = np.diff([low, *values, high]), []
    for value, count, below, above in zip(values, counts, gaps, gaps[1:], strict=False):
        first = 1 if not below else -count if not above else (1 - count) / 2
        room = min(below or np.inf, above or np.inf) / (2 * count + 1)
        spread.append(value + (first + np.arange(count)) * min(step, room))
    return np.concatenate(spread)
