"""Elementary functions, about twice as fast as NumPy's on random input.

The C library's `log1p` and `expm1` branch on the size of each number, and its `log` and `exp` do
not. Sampling spends most of its time in them.
"""

import numpy as np

from beliefvine.numerics.normal import Array

_SMALL = 2.0**-9  # above this, `exp(x) - 1` keeps 13 digits
_LARGEST_EXPONENT = 709.0


def log1p(x: Array) -> Array:
    """`ln(1 + x)` for finite `x` above -1, with the rounding of the sum made good."""
    total = 1 + x
    excess = total - 1
    excess -= x
    excess /= total
    found = np.log(total)
    found -= excess
    return found


def expm1(x: Array) -> Array:
    """`exp(x) - 1`."""
    found, small = np.asarray(np.exp(x)), (np.abs(x) < _SMALL).ravel().nonzero()[0]
    found -= 1
    found.put(small, np.expm1(x.take(small)))
    return found


def softplus(x: Array, factor: Array | float = 1.0) -> Array:
    """`ln(1 + factor exp(x))`, for a factor up to 1."""
    if x.max(initial=0) <= _LARGEST_EXPONENT:
        return log1p(factor * np.exp(x))
    capped = np.minimum(x, _LARGEST_EXPONENT)
    return log1p(factor * np.exp(capped)) + (x - capped)
