"""The far tail of a node under pair copulas, where no point of the evidence's sample lies.

A tail's *share* is its probability under the node's marginal. Frank's density is smooth and
bounded, so the log ratio of the tail's chance given the evidence to its share is a smooth function
of the share, right down to 0. It is computed at a few Chebyshev points, and interpolated.
"""

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.special import ndtri_exp

from beliefvine.inference.copula_posterior import ConditionalCopula
from beliefvine.inference.posterior import Tail
from beliefvine.numerics.normal import Array, log_mass, truncated_quantile
from beliefvine.numerics.roots import rising_root
from beliefvine.progress import tracked

_DEGREES = 2, 4, 8, 16  # each has the points of the one before
_TOLERANCE = 5e-3
_WORST_ERROR = 0.1
_NEAR_ZERO = 1e-6  # the smallest share that is computed, over the largest


class FarTail:
    """One tail of a node's normal score, beyond `start`. All is NaN if it is not resolved."""

    def __init__(self, given: ConditionalCopula, node: int, start: float, *, upper: bool) -> None:
        # An upper tail is mirrored into a lower one.
        self._sign = -1 if upper else 1
        self._low, self._high = sorted(self._sign * end for end in given.score_range(node))
        self._widest = float(self._log_shares(np.array(start)))
        self._fit, self._error = Chebyshev([np.nan]), np.nan
        found: dict[float, tuple[float, float]] = {}
        for degree in tracked(_DEGREES):
            places = np.maximum(
                np.sin(np.pi / 2 * (np.arange(degree + 1) / degree)) ** 2, _NEAR_ZERO
            )
            log_shares = np.log(places) + self._widest
            for place, score in zip(places, self._scores(log_shares), strict=True):
                if place not in found:
                    found[place] = given.chance_beyond(node, score, upper=upper)
            chances, errors = np.transpose([found[place] for place in places])
            if not (chances > 0).all():
                return
            fit = Chebyshev.fit(places, np.log(chances) - log_shares, degree)
            noise, left = (errors / chances).max(), np.abs(fit.coef[degree // 2 + 1 :][-2:]).sum()
            if left < max(_TOLERANCE, noise):
                break
        if (error := np.hypot(noise, left)) < _WORST_ERROR:
            self._fit, self._error = fit, error

    def at(self, scores: Array) -> Tail:
        """The chances beyond these normal scores."""
        chances = np.exp(self._log_chances(self._log_shares(scores)))
        return Tail(chances, chances * self._error)

    def scores(self, chances: Array) -> Array:
        """The normal scores beyond which these chances lie."""
        if np.isnan(self._error):
            return np.full(len(chances), np.nan)
        wanted, bound = np.log(chances), np.abs(self._fit.coef).sum()
        low, high = np.minimum([wanted - bound, wanted + bound], self._widest)
        roots = rising_root(
            lambda x, y: self._log_chances(x) - y, low, high, wanted, tolerance=1e-9
        )
        return self._scores(roots)

    def _log_chances(self, log_shares: Array) -> Array:
        return log_shares + self._fit(np.exp(log_shares - self._widest))

    def _log_shares(self, scores: Array) -> Array:
        return log_mass(self._low, self._sign * scores) - log_mass(self._low, self._high)

    def _scores(self, log_shares: Array) -> Array:
        return self._sign * truncated_quantile(ndtri_exp(log_shares), self._low, self._high)
