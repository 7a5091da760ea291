"""Frank's copula, whose extremes are all but independent.

It is written in forms that only add positive terms, and so stay accurate when it is strong.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import bernoulli, factorial

from beliefvine.inference.pair_copula.families.elementary import expm1, log1p
from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array

_ORDERS = np.arange(2, 22, 2)
_SERIES = bernoulli(20)[_ORDERS] / factorial(_ORDERS + 1)
_TERMS = np.arange(1, 41)


def _concordance(theta: float) -> tuple[float, float]:
    """Spearman's `1 - 12 (D1 - D2) / θ` and Kendall's `1 - 4 (1 - D1) / θ`.

    The Debye functions `D1(θ)` and `D2(θ)` are summed as series.
    """
    if theta < 1:
        terms = _SERIES * theta ** (_ORDERS - 1)
        return 12 * terms @ (_ORDERS / (_ORDERS + 2)), 4 * terms.sum()
    x = _TERMS * theta
    first = np.pi**2 / 6 - np.exp(-x) @ ((x + 1) / _TERMS**2)
    second = 2.4041138063191885 - np.exp(-x) @ ((x * x + 2 * x + 2) / _TERMS**3)  # 2 ζ(3)
    return 1 - 12 * (first - 2 * second / theta) / theta**2, 1 - 4 * (1 - first / theta) / theta


@dataclass(frozen=True)
class Frank:
    parameter: float  # θ

    tail_dependence = 0.0, 0.0

    @classmethod
    def with_rank_correlation(cls, size: float) -> Self:
        bracket = 5 * size, 7 * size / math.sqrt(1 - size)
        return cls(brentq(lambda theta: _concordance(theta)[0] - size, *bracket, xtol=1e-14 * size))

    @property
    def kendalls_tau(self) -> float:
        return float(_concordance(self.parameter)[1])

    @np.errstate(over="ignore")
    def h(self, u: Uniforms, v: Uniforms) -> Uniforms:
        theta = self.parameter
        odds = np.exp(theta * v.below) / expm1(theta * u.below)
        return Uniforms.of_odds(odds * -expm1(-theta * u.above))

    def h_inverse(self, level: Uniforms, v: Uniforms) -> Uniforms:
        theta = self.parameter
        decay = np.exp(-theta * v.below)
        odds = level.odds * decay
        # These are `exp(θu) - 1`, and the same of `1 - u`.
        below = -math.expm1(-theta) / (odds + math.exp(-theta))
        above = level.odds / (1 + odds) * (math.expm1(theta) * decay)
        return Uniforms.of_tails(log1p(np.minimum(below, above)) * (1 / theta), above < below)

    def draw(self, v: Uniforms, noise: Noise) -> Uniforms:
        level = noise.uniform()
        return self.h_inverse(Uniforms.of_odds(level / (1 - level)), v)

    def log_density(self, u: Uniforms, v: Uniforms) -> Array:
        theta = self.parameter
        scale = math.log(-theta * math.expm1(-theta))
        return scale - theta * (u.below + v.below) - 2 * np.log(self._denominator(u, v))

    def both_below(self, u: Uniforms, v: Uniforms) -> Array:
        theta = self.parameter
        product = np.expm1(-theta * u.below) / self._denominator(u, v) * np.expm1(-theta * v.below)
        return np.log1p(product) / theta

    def both_above(self, u: Uniforms, v: Uniforms) -> Array:
        return self.both_below(u.reflected(), v.reflected())

    def above_and_below(self, u: Uniforms, v: Uniforms) -> Array:
        theta = self.parameter
        product = np.expm1(theta * u.above) * np.expm1(theta * v.below)
        return np.log1p(product / math.expm1(theta)) / theta

    def _denominator(self, u: Uniforms, v: Uniforms) -> Array:
        """`(1 - exp(-θ)) - (1 - exp(-θu)) (1 - exp(-θv))`."""
        low, high = -self.parameter * u.below, -self.parameter * u.above
        return np.exp(-self.parameter * v.below) * -expm1(low) - np.exp(low) * expm1(high)
