"""What an answer about an arc looks like, as a cloud of typical cases."""

from functools import cache

import numpy as np
import scipy
from scipy.special import ndtr, ndtri

from beliefvine.network.vine import loadings
from beliefvine.numerics.normal import Array, pearson_from_spearman
from beliefvine.protocol.methods import ArcScale

_CASES = 200


@cache
def _noise(dimension: int) -> Array:
    """Quasi-random standard normal points, always the same, so that the cloud never jumps."""
    return ndtri(scipy.stats.qmc.Sobol(dimension, bits=52, rng=1).random(2**13).T)


def typical_cases(
    scale: ArcScale, rank_correlation: float, *, given_above: bool
) -> list[tuple[float, float]]:
    """Pairs of the parent's and the node's percentiles, under the arc's copula.

    With `given_above`, they are of the cases in which the earlier parents are high.
    """
    if scale.families:
        parents, node = scale.mixed.sample(rank_correlation)
    else:
        weights, left = loadings(pearson_from_spearman([*scale.earlier, rank_correlation]).tolist())
        noise = _noise(len(weights) + 1)
        parents, node = scale.cholesky @ noise[:-1], np.dot([*weights, left], noise)
    kept = (parents[:-1] > scale.thresholds[:-2, None]).all(axis=0) if given_above else slice(None)
    percentiles = np.round(100 * ndtr([parents[-1, kept][:_CASES], node[kept][:_CASES]]), 1)
    return list(zip(*percentiles.tolist(), strict=True))


def dividing_lines(scale: ArcScale) -> tuple[float, float]:
    """The percentiles above which the parent and the node count as high."""
    parent, node = (100 * ndtr(np.nan_to_num(scale.thresholds[-2:], posinf=0, neginf=0))).round(1)
    return float(parent), float(node)
