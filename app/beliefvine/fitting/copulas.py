"""Copula families for a pair of columns, ranked by the Cramér-von Mises distance.

The empirical copula is taken on a grid of quantiles that never splits tied values, as only there
does the data determine it. Each family gets the parameter that minimises the distance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtri

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.pairs import both_below
from beliefvine.fitting.ranks import Ranks, bin_ends
from beliefvine.inference.pair_copula.families import STRONGEST_ARC, pair_copula
from beliefvine.messages import Message, NodeId
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine.numerics.normal import Array, Indices

_BINS = 40
_SYMMETRIC = ("normal", "frank")


@dataclass(frozen=True)
class CopulaFit:
    family: Copula
    rotation: int  # 90 mirrors the first column, 270 the second, and 180 both
    statistic: float  # n times the mean squared distance from the empirical copula


def compare_copulas(first: Array, second: Array, nodes: tuple[str, str]) -> list[CopulaFit]:
    """Each family's fit, the nearest first, in the rotations that have the data's sign."""
    one, other = map(NodeId, nodes)
    both = ~np.isnan(first) & ~np.isnan(second)
    rows, columns = _bins(first[both], one, other), _bins(second[both], other, one)
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    if counts.size == 4:
        raise InvalidInputError(
            "{first} and {second} have two values each, which every copula fits alike.",
            first=one,
            second=other,
        )
    rotated = (
        {0: counts, 180: counts[::-1, ::-1]}
        if np.corrcoef(rows, columns)[0, 1] >= 0
        else {90: counts[::-1], 270: counts[:, ::-1]}
    )
    fits = [
        CopulaFit(name, 0 if name in _SYMMETRIC else rotation, _least_distance(name, table))
        for name in COPULAS
        for rotation, table in list(rotated.items())[: 1 if name in _SYMMETRIC else 2]
    ]
    return sorted(fits, key=lambda fit: fit.statistic)


def _bins(values: Array, node: NodeId, other: NodeId) -> Indices:
    ranks = Ranks.of(values, Message("{node} beside {other}", node=node, other=other))
    return np.searchsorted(bin_ends(ranks.counts, _BINS), ranks.places)


def _least_distance(family: Copula, counts: Array) -> float:
    cumulative = counts.cumsum(axis=0).cumsum(axis=1) / counts.sum()
    empirical, u, v = cumulative[:-1, :-1], cumulative[:-1, -1:], cumulative[-1:, :-1]
    # Each cell's cases are shared among its corners, so that all rotations weigh alike.
    weights = (counts[:-1, :-1] + counts[1:, :-1] + counts[:-1, 1:] + counts[1:, 1:]) / 4

    scores = ndtri(u), ndtri(v)

    def distance(strength: float) -> float:
        # This spreads out the strong rank correlations, among which the distance changes most.
        copula = pair_copula(family, STRONGEST_ARC * strength * (2 - strength))
        return np.sum(weights * (both_below(copula, *scores) - empirical) ** 2)

    return float(minimize_scalar(distance, bounds=(1e-6, 1), method="bounded").fun)
