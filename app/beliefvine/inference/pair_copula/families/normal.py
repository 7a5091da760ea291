"""The normal copula."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import LARGEST_SCORE, Array, log_mass, pearson_from_spearman

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(96)
_NEGLIGIBLE = 36.0  # the fall in the log of an integrand at which it is cut off


@dataclass(frozen=True)
class Normal:
    parameter: float  # the correlation ρ of the scores
    sd: float  # √(1 - ρ²), which has more digits than ρ next to 1

    tail_dependence = 0.0, 0.0

    @classmethod
    def with_rank_correlation(cls, size: float) -> Self:
        rho = float(pearson_from_spearman(size))
        return cls(rho, math.sqrt((1 - rho) * (1 + rho)))

    @property
    def kendalls_tau(self) -> float:
        return 2 / math.pi * math.asin(self.parameter)

    def h(self, u: Uniforms, v: Uniforms) -> Uniforms:
        return Uniforms.of_scores((u.scores - self.parameter * v.scores) / self.sd)

    def h_inverse(self, level: Uniforms, v: Uniforms) -> Uniforms:
        return Uniforms.of_scores(self.sd * level.scores + self.parameter * v.scores)

    def draw(self, v: Uniforms, noise: Noise) -> Uniforms:
        return self.h_inverse(Uniforms.of_scores(noise.normal()), v)

    def log_density(self, u: Uniforms, v: Uniforms) -> Array:
        return (u.scores**2 - self.h(u, v).scores ** 2) / 2 - math.log(self.sd)

    def both_below(self, u: Uniforms, v: Uniforms) -> Array:
        return _lower_orthant(u.scores, v.scores, self.parameter)

    def both_above(self, u: Uniforms, v: Uniforms) -> Array:
        return _lower_orthant(-u.scores, -v.scores, self.parameter)

    def above_and_below(self, u: Uniforms, v: Uniforms) -> Array:
        return _lower_orthant(-u.scores, v.scores, -self.parameter)


def _lower_orthant(x: Array, y: Array, rho: float) -> Array:
    """The bivariate normal distribution function, as a sum of positive terms.

    Plackett's identity is integrated up from a correlation of -1. With the correlation as
    `tanh s` and `w = exp(2s)`, the integrand is in proportion to `exp(-a/w - bw) / cosh s`.
    """
    x, y = (each.clip(-LARGEST_SCORE - 3, LARGEST_SCORE + 3) for each in (x, y))
    a, b = (np.maximum(each**2 / 8, 1e-100)[..., None] for each in (x + y, x - y))
    last = (1 + rho) / (1 - rho)
    peak = np.minimum(np.sqrt(a / b), last)
    cut = a / peak + b * peak + _NEGLIGIBLE
    root = (cut + np.sqrt(cut**2 - 4 * a * b)) / 2
    high = np.log(np.minimum(root / b, last)) / 2
    low = np.maximum(np.log(a / root) / 2, np.minimum(high, 0) - _NEGLIGIBLE)
    w = np.exp(low + high + (high - low) * _POINTS)
    integrand = np.exp(-a - b - a / w - b * w) * np.sqrt(w) / (1 + w)
    return np.exp(log_mass(-y, x)) + (integrand * (high - low)) @ _WEIGHTS / (2 * np.pi)
