"""The families of extreme value theory: of maxima, and of peaks over a threshold."""

from typing import Literal

import numpy as np
from scipy import special

from beliefvine.marginals.base import Distribution
from beliefvine.numerics.normal import Array
from beliefvine.values import Number, Positive


class _ExtremeValue(Distribution):
    """`F(x) = exp(-(1 + ξ y) ** (-1 / ξ))` with `y = (x - location) / scale`."""

    location: Number
    scale: Positive

    @property
    def _xi(self) -> float:
        return 0.0

    @property
    def support(self) -> tuple[float, float]:
        if self._xi == 0:
            return -np.inf, np.inf
        end = self.location - self.scale / self._xi
        return (end, np.inf) if self._xi > 0 else (-np.inf, end)

    @property
    def tail_indices(self) -> tuple[float, float]:
        return np.inf, 1 / self._xi if self._xi > 0 else np.inf

    def _value(self, z: Array) -> Array:
        return self.location - self.scale * special.boxcox(-special.log_ndtr(z), -self._xi)

    def _score(self, x: Array) -> Array:
        low, high = self.support
        log_below = -special.inv_boxcox((self.location - x) / self.scale, -self._xi)
        return np.select([x <= low, x >= high], [-np.inf, np.inf], special.ndtri_exp(log_below))


class Gumbel(_ExtremeValue):
    """The Gumbel distribution of maxima, with `F(x) = exp(-exp(-(x - location) / scale))`."""

    family: Literal["gumbel"] = "gumbel"


class GeneralisedExtremeValue(_ExtremeValue):
    """The generalised extreme value distribution with this `location`, `scale` and `shape` ξ.

    A positive `shape` gives a heavy upper tail. SciPy's `c` has the opposite sign.
    """

    family: Literal["gev"] = "gev"
    shape: Number

    @property
    def _xi(self) -> float:
        return self.shape


class GeneralisedPareto(Distribution):
    """The generalised Pareto distribution of peaks over the threshold `location`.

    `P(X > x) = (1 + ξ y) ** (-1 / ξ)`, with `y = (x - location) / scale` and the `shape` ξ, which
    is SciPy's `c`. From 1/2 on it has no variance, and from 1 on no mean. Below 0 it is bounded.
    """

    family: Literal["gpd"] = "gpd"
    location: Number
    scale: Positive
    shape: Number

    @property
    def support(self) -> tuple[float, float]:
        return self.location, self.location - self.scale / self.shape if self.shape < 0 else np.inf

    @property
    def tail_indices(self) -> tuple[float, float]:
        return np.inf, 1 / self.shape if self.shape > 0 else np.inf

    def _value(self, z: Array) -> Array:
        hazard = -special.log_ndtr(-z)
        excess = np.expm1(self.shape * hazard) / self.shape if self.shape else hazard
        return self.location + self.scale * excess

    def _score(self, x: Array) -> Array:
        excess = (x - self.location) / self.scale
        hazard = np.log1p(self.shape * excess) / self.shape if self.shape else excess
        return np.where(x >= self.support[1], np.inf, -special.ndtri_exp(-hazard))
