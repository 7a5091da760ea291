"""Control variates, which take the noise of all other nodes out of the regression on one.

The gains are fitted by the first two Hermite polynomials of each input's normal score. Where the
scores are jointly normal, the mean of that fit given any one of them is known exactly, by Mehler's
formula. Only the residuals are then left to the regression.
"""

import numpy as np
from scipy.linalg import pinvh

from beliefvine.analysis.decision.cases import Cases
from beliefvine.analysis.decision.policy import Trend
from beliefvine.inference.gaussian.sampling import GaussianSampler
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array

_MOST_NODES, _MOST_VALUES = 256, 2**23
_FIXED = 1e-6  # a standard deviation that evidence has taken away
_WEAKEST = 1e-4  # the share of the variance along which a fit is still stable


def can_control(cases: Cases, gains: Array) -> bool:
    """Whether the scores are jointly normal given the evidence, and few enough."""
    sampler = cases.space.sampler
    is_normal = isinstance(sampler, GaussianSampler) and not sampler.observed.ends
    is_small = 1 < len(sampler.network.ids) <= _MOST_NODES and gains.size <= _MOST_VALUES
    return is_normal and is_small and not cases.given.has_likelihood


class Controls:
    """`residuals` are the gains less their fit, which is made to the ordinary cases."""

    def __init__(self, cases: Cases, gains: Array) -> None:
        ids, sampler = cases.space.network.ids, cases.space.sampler
        mapped = sampler.transform(np.eye(len(ids), len(ids) + 1))[0]
        factor = mapped[:, :-1] - mapped[:, -1:]
        self._rows = np.flatnonzero((sds := np.linalg.norm(factor, axis=1)) > _FIXED)
        self._places = {ids[row]: place for place, row in enumerate(self._rows)}
        self._means, self._sds = mapped[self._rows, -1:], sds[self._rows, None]
        correlations = (factor := factor[self._rows] / self._sds) @ factor.T

        own = cases.ordinary
        weights, scores = cases.weights[own], cases.scores[:, own]
        terms = weights * (gains[:, own] - np.einsum("ij,j", gains[:, own], weights)[:, None])
        # The covariances of the gains with each polynomial: (orders, options, nodes).
        covariances = np.zeros((2, len(gains), len(self._rows)))
        for run in chunks(len(weights), len(ids), 2**18):
            covariances += terms[:, run] @ self._polynomials(scores[:, run]).swapaxes(1, 2)
        powers = np.array([correlations, correlations**2])
        slopes = covariances @ [pinvh(each, atol=_WEAKEST) for each in powers]
        self._trends, self.residuals = slopes @ powers, gains.copy()
        for run in chunks(gains.shape[1], len(ids), 2**18):
            self.residuals[:, run] -= (slopes @ self._polynomials(cases.scores[:, run])).sum(axis=0)

    def trend(self, node: str) -> Trend | None:
        """None unless the node is one of the objective's uncertain inputs or their ancestors."""
        if (place := self._places.get(node)) is None:
            return None
        mean, sd, slopes = self._means[place], self._sds[place], self._trends[..., place]
        return lambda scores: slopes.T @ _hermite((scores - mean) / sd)

    def _polynomials(self, scores: Array) -> Array:
        return _hermite((scores[self._rows] - self._means) / self._sds)


def _hermite(standard: Array) -> Array:
    """The first two, each with variance 1."""
    return np.array([standard, (standard**2 - 1) / np.sqrt(2)])
