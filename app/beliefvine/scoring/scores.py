"""The two scores of the classical model: calibration and information.

An assessment's L quantiles cut the line into L + 1 bins, or inter-quantile intervals. Both scores
compare something with the probabilities p of those bins, such as (0.05, 0.45, 0.45, 0.05).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, xlogy

from beliefvine.numerics.normal import Array, Indices

Mask = NDArray[np.bool_]


def bin_probabilities(levels: Array) -> Array:
    return np.diff(levels, prepend=0, append=1)


def calibration_score(hits: Array, levels: Array, seed_count: Array) -> Array:
    """Statistical accuracy: the p-value of the hypothesis that realisations fall in the bins by p.

    With s the observed shares of the bins, 2 N Σ sᵢ ln(sᵢ / pᵢ) is asymptotically chi-squared with
    L degrees of freedom. `hits` (..., L + 1) counts the realisations in each bin, and N is
    `seed_count`. The score (...) is NaN without any realisation.
    """
    shares = divide_or_nan(hits, hits.sum(axis=-1, keepdims=True))
    divergence = np.maximum(xlogy(shares, shares / bin_probabilities(levels)).sum(axis=-1), 0)
    return chdtrc(len(levels), 2 * seed_count * divergence)


def information_score(quantiles: Array, levels: Array, ranges: Array) -> Array:
    """An assessment's relative information with respect to the uniform background measure.

    This is Σ pᵢ ln(pᵢ / rᵢ), with rᵢ the share of the intrinsic range that bin i covers.
    `quantiles` (..., L) and `ranges` (..., 2) give scores (...), which are NaN where unanswered.
    """
    low, high = (np.broadcast_to(ranges[..., [end]], (*quantiles.shape[:-1], 1)) for end in (0, 1))
    widths, p = np.diff(np.concatenate([low, quantiles, high], axis=-1)), bin_probabilities(levels)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(high - low)[..., 0] + np.log(p / widths) @ p


def bin_indicators(bins: Indices, counted: Mask, levels: Array) -> Array:
    """One-hot rows (..., L + 1) for the numbers of bins (...), and zeros where not `counted`."""
    return ((bins[..., None] == np.arange(len(levels) + 1)) & counted[..., None]).astype(float)


def divide_or_nan(top: Array | float, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.nan)
