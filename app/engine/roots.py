"""Inverts rising functions, many at once."""

from collections.abc import Callable

import numpy as np
from scipy.optimize.elementwise import find_root

from app.engine.normal import Array


def rising_root(
    excess: Callable[..., Array], low: Array, high: Array, *args: Array, tolerance: float
) -> Array:
    """Where the elementwise `excess(x, *args)` crosses zero, known to be in `[low, high]`."""
    root = find_root(excess, (low, high), args=args, tolerances={"fatol": tolerance})
    # Without a change of sign, one end is the root to within rounding.
    return np.where(root.success, root.x, np.where(root.f_bracket[0] >= 0, low, high))
