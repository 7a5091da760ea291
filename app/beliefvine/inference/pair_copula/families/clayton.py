"""Clayton's copula, whose low extremes come together: `C^-θ = u^-θ + v^-θ - 1`."""

import math

import numpy as np

from beliefvine.inference.pair_copula.families.elementary import expm1, softplus
from beliefvine.inference.pair_copula.families.one_tailed import OneTailed
from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array

_WEAK = 0.01  # dividing by a smaller θ would magnify rounding


class Clayton(OneTailed):
    @property
    def parameter(self) -> float:
        return 2 * self.strength

    @property
    def tail_dependence(self) -> tuple[float, float]:
        return 2 ** (-1 / self.parameter), 0.0

    def h(self, u: Uniforms, v: Uniforms) -> Uniforms:
        hazards = self._hazard_given_below(u.hazards, v.hazards)
        return Uniforms.of_hazards((1 + self.parameter) * hazards)

    def h_inverse(self, level: Uniforms, v: Uniforms) -> Uniforms:
        hazards = level.hazards / (1 + self.parameter)
        return Uniforms.of_hazards(self._hazard_given_below(hazards, -v.hazards))

    def draw(self, v: Uniforms, noise: Noise) -> Uniforms:
        """Plain `log` and `exp` suffice, as their rounding is like that of the random numbers."""
        theta, y, hazards = self.parameter, v.hazards, noise.exponential()
        if theta < _WEAK:
            return self.h_inverse(Uniforms.of_hazards(hazards), v)
        gain = np.exp(hazards * (theta / (1 + theta))) - (1 - 2.0**-52)
        return Uniforms.of_hazards(y + np.log(gain + np.exp(-theta * y)) * (1 / theta))

    def log_density(self, u: Uniforms, v: Uniforms) -> Array:
        theta, x, y = self.parameter, u.hazards, v.hazards
        given_below = self._hazard_given_below(x, y)
        return math.log1p(theta) + x + theta * (x - y) - (1 + 2 * theta) * given_below

    def _hazard_given_below(self, x: Array, y: Array) -> Array:
        theta = self.parameter
        return softplus(theta * (x - y), -expm1(-theta * x)) * (1 / theta)

    def _log_lift(self, x: Array, y: Array) -> Array:
        theta = self.parameter
        product = np.expm1(-theta * x) * np.expm1(-theta * y)
        small = np.log1p(-np.minimum(product, 0.5)) / -theta
        low, high = np.minimum(x, y), np.maximum(x, y)
        return np.where(product < 0.5, small, low - self._hazard_given_below(low, high))
