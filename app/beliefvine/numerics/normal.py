"""Functions of the standard normal distribution that are accurate in both tails.

The *normal score* of a value `x` is `z = Φ⁻¹(F(x))`. Throughout the library, `rho` is the Pearson
correlation of normal scores, as opposed to a rank correlation.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_ndtr, ndtri_exp

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)
# Φ(-37) is about the smallest probability that a double holds.
LARGEST_SCORE = 37.0


def pearson_from_spearman(rank_correlation: ArrayLike) -> Array:
    """Pearson's formula, `2 sin(π r / 6)`, for a bivariate normal with rank correlation `r`."""
    return 2 * np.sin(np.multiply(rank_correlation, np.pi / 6))


def spearman_from_pearson(rho: ArrayLike) -> Array:
    """The rank correlation of a bivariate normal with correlation `rho`."""
    return np.arcsin(np.multiply(rho, 0.5)) * (6 / np.pi)


def score_from_log_tails(log_below: Array, log_above: Array) -> Array:
    """The normal score with these log tail probabilities, from the smaller, more precise one."""
    return np.where(log_below < log_above, 1.0, -1.0) * ndtri_exp(np.minimum(log_below, log_above))


def log_mass(low: ArrayLike, high: ArrayLike) -> Array:
    """`ln(Φ(high) - Φ(low))`, and minus infinity where the interval is empty."""
    near = log_ndtr(np.minimum(high, np.negative(low)))  # mirrored into the lower tail
    far = log_ndtr(np.minimum(low, np.negative(high)))
    with np.errstate(all="ignore"):
        return np.where(far < near, near + np.log(-np.expm1(far - near)), -np.inf)


def truncated_quantile(score: ArrayLike, low: ArrayLike, high: ArrayLike) -> Array:
    """The quantile at level `Φ(score)` of the standard normal truncated to `[low, high]`."""
    below, above = log_ndtr(score), log_ndtr(np.negative(score))
    point = score_from_log_tails(
        np.logaddexp(log_ndtr(low) + above, log_ndtr(high) + below),
        np.logaddexp(log_ndtr(np.negative(low)) + above, log_ndtr(np.negative(high)) + below),
    )
    return np.clip(point, low, high)


def score_within(point: ArrayLike, low: ArrayLike, high: ArrayLike) -> Array:
    """The inverse of `truncated_quantile`. It is infinite from either end on."""
    if np.ndim(low) == np.ndim(high) == 0 and (low, high) == (-np.inf, np.inf):
        return np.array(point, dtype=float)
    point, whole = np.clip(point, low, high), log_mass(low, high)
    with np.errstate(invalid="ignore"):
        return score_from_log_tails(log_mass(low, point) - whole, log_mass(point, high) - whole)


def truncated_moments(low: Array, high: Array) -> tuple[Array, Array]:
    """The mean and variance of the standard normal truncated to `[low, high]`."""
    scale = log_mass(low, high) + LOG_SQRT_2PI
    at_low, at_high = np.exp(-(low**2) / 2 - scale), np.exp(-(high**2) / 2 - scale)
    mean = at_low - at_high
    variance = 1 + np.maximum(low, -1e300) * at_low - np.minimum(high, 1e300) * at_high - mean**2
    return np.clip(mean, low, high), np.clip(variance, 1e-12, 1)
