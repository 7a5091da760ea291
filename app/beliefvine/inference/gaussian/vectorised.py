"""Vectorised conditioning on many rows of evidence that give untied values of the same nodes.

A node's conditional normal score then has the same variance in every row, and a mean that is linear
in the observed scores.
"""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from beliefvine.inference.gaussian.conditional import ConditionalNormal
from beliefvine.inference.gaussian.posterior import normals, value_quantiles
from beliefvine.marginals import Ordinal
from beliefvine.marginals.atoms import cell_chances
from beliefvine.network.bounds import FURTHEST_SCORE
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.numerics.normal_mixtures import NormalMixtures

_POINTS = chebyshev.chebpts1(40)
_FROM_POINTS = np.linalg.inv(chebyshev.chebvander(_POINTS, len(_POINTS) - 1))
_TOLERANCE = 1e-9  # of interpolated moments, in standard deviations


def point_scores(network: Network, node: int, values: Array) -> Array:
    """The normal scores of observed values. NaN for one that is tied, impossible or too far out."""
    marginal = network.marginals[node]
    (low, high), scores = marginal.support, marginal.point_score(values)
    if marginal.has_atoms:
        is_point = (low <= values) & (values <= high) & ~marginal.is_tied(values)
    else:
        is_point = (low < values) & (values < high)
    is_point &= (np.abs(scores) <= FURTHEST_SCORE) & (not isinstance(marginal, Ordinal))
    return np.where(is_point, scores, np.nan)


class VectorisedConditional:
    """The distribution of one node at a time, given each of many rows.

    `conditional` is that of any one row. The `scores` (observed, rows) are in the network's order.
    """

    def __init__(self, conditional: ConditionalNormal, scores: Array) -> None:
        self._conditional, self._network = conditional, conditional.network
        self._fixed = conditional.whiten(scores)

    @property
    def is_computable(self) -> NDArray[np.bool_]:
        """For each row, whether it leaves every other node's mean within `FURTHEST_SCORE`."""
        # No mean is more standard deviations out than the length of the coordinates.
        widest = np.sqrt(self._network.vine.variances.max())
        fits = widest * np.linalg.norm(self._fixed, axis=0) <= FURTHEST_SCORE
        free = np.delete(self._conditional.loadings, self._conditional.observed, axis=0)
        for row in np.flatnonzero(~fits):
            fits[row] = np.abs(free @ self._fixed[:, row]).max(initial=0) <= FURTHEST_SCORE
        return fits

    def quantiles(self, node: int, levels: Sequence[float]) -> Array:
        """The node's quantiles in each row: (rows, levels)."""
        return value_quantiles(self._network, self._normals(node, self._centres(node)), levels)

    def probabilities(self, node: int, marginal: Ordinal) -> Array:
        """The probabilities of its states in each row: (rows, states)."""
        return cell_chances(self._normals(node, self._centres(node)).tail, marginal.cuts)

    def chances(self, node: int, threshold: float, *, upper: bool) -> Array:
        """`P(X > threshold)`, or else `P(X <= threshold)`, in each row."""
        score = self._network.marginals[node].score(np.array([threshold]))
        return self._normals(node, self._centres(node)).tail(score, upper=upper)[:, 0]

    def moments(self, node: int) -> Array:
        """Its mean and standard deviation in each row: (2, rows).

        They are smooth in the mean of the normal score. So for many rows they are interpolated
        from Chebyshev points, if the series converges.
        """
        centres = self._centres(node)
        moments = self._interpolated(node, centres) if len(centres) > 2 * len(_POINTS) else None
        if moments is None:
            distinct, places = np.unique(centres, return_inverse=True)
            moments = self._exact(node, distinct)[:, places]
        return moments

    def _exact(self, node: int, centres: Array) -> Array:
        infinite = self._conditional.infinite_moments(np.full(len(centres), node))
        return self._network.moments.of(self._normals(node, centres), infinite)

    def _interpolated(self, node: int, centres: Array) -> Array | None:
        middle, half = (centres.max() + centres.min()) / 2, np.ptp(centres) / 2
        if not half or isinstance(self._network.marginals[node], Ordinal):
            return None
        exact = self._exact(node, middle + half * _POINTS)
        series = _FROM_POINTS @ exact.T
        if not np.abs(series[-4:]).max() < _TOLERANCE * exact[1].min():
            return None
        return chebyshev.chebval((centres - middle) / half, series)

    def _centres(self, node: int) -> Array:
        return self._conditional.loadings[node] @ self._fixed

    def _normals(self, node: int, centres: Array) -> NormalMixtures:
        nodes = np.full(len(centres), node)
        return normals(nodes, centres, self._conditional.sd[nodes])
