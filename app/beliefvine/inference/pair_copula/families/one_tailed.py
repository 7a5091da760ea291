"""What Gumbel's and Clayton's copulas share. Each has tail dependence at one end.

Both are written in the hazards `x = -ln u` and `y = -ln v`.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev

from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.normal import Array

# The tanh-sinh rule on the unit interval, with its points as hazards.
_STEPS = np.arange(-30, 31) / 10
_HAZARDS = np.logaddexp(0, np.pi * np.sinh(_STEPS))
_WEIGHTS = np.pi / 40 * np.cosh(_STEPS) / np.cosh(np.pi / 2 * np.sinh(_STEPS)) ** 2


@dataclass(frozen=True)
class OneTailed(ABC):
    strength: float  # τ / (1 - τ), for Kendall's τ

    @classmethod
    def with_rank_correlation(cls, size: float) -> Self:
        root = math.sqrt(1 - size)
        return cls(float(_scaled_strengths(cls)(root)) * size / root)

    @property
    def kendalls_tau(self) -> float:
        return self.strength / (1 + self.strength)

    @property
    def rank_correlation(self) -> float:
        """Spearman's `12 ∫∫ (C(u, v) - uv) du dv`, as twice the integral over `u < v`."""
        x, y = _HAZARDS[:, None] + _HAZARDS, _HAZARDS
        return float(24 * _WEIGHTS @ (self._surplus(x, y) * np.exp(-y)) @ _WEIGHTS)

    def both_below(self, u: Uniforms, v: Uniforms) -> Array:
        return v.below * np.exp(-self._hazard_given_below(u.hazards, v.hazards))

    def both_above(self, u: Uniforms, v: Uniforms) -> Array:
        return u.above * v.above + self._surplus(u.hazards, v.hazards)

    def above_and_below(self, u: Uniforms, v: Uniforms) -> Array:
        return v.below * -np.expm1(-self._hazard_given_below(u.hazards, v.hazards))

    def _surplus(self, x: Array, y: Array) -> Array:
        """`C(u, v) - uv`."""
        return np.exp(-y - self._hazard_given_below(x, y)) * -np.expm1(-self._log_lift(x, y))

    @abstractmethod
    def _hazard_given_below(self, x: Array, y: Array) -> Array:
        """`-ln(C(u, v) / v)`."""

    @abstractmethod
    def _log_lift(self, x: Array, y: Array) -> Array:
        """`ln(C(u, v) / uv)`."""


@cache
def _scaled_strengths(family: type[OneTailed]) -> Chebyshev:
    """`strength √(1 - r) / r` as a function of `√(1 - r)`, which is smooth at both ends."""
    taus = (chebyshev.chebpts1(36) + 1) / 2 * 0.985
    strengths = taus / (1 - taus)
    sizes = np.array([family(strength).rank_correlation for strength in strengths])
    roots = np.sqrt(1 - sizes)
    return Chebyshev.fit(roots, strengths * roots / sizes, 27)
