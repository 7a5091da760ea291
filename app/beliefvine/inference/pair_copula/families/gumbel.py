"""Gumbel's copula, whose high extremes come together.

`C(u, v) = exp(-s)`, where `s^θ = x^θ + y^θ`. With the *growth* `d = ln(s / y)`, the hazard of the
h-function is `y (exp(d) - 1) + (θ - 1) d`.
"""

import numpy as np

from beliefvine.inference.pair_copula.families.one_tailed import OneTailed, softplus
from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.normal import Array

_LAST_STEP = 3e-4  # which leaves an error of a twelfth of its cube


class Gumbel(OneTailed):
    @property
    def parameter(self) -> float:
        return 1 + self.strength

    @property
    def tail_dependence(self) -> tuple[float, float]:
        return 0.0, 2 - 2 ** (1 / self.parameter)

    def h(self, u: Uniforms, v: Uniforms) -> Uniforms:
        growth = self._growth(u.hazards, v.hazards)
        return Uniforms.of_hazards(v.hazards * np.expm1(growth) + self.strength * growth)

    def h_inverse(self, level: Uniforms, v: Uniforms) -> Uniforms:
        hazards, y = np.broadcast_arrays(level.hazards, v.hazards)
        start = np.minimum(hazards / (y + self.strength), np.log1p(hazards / y)).ravel()
        growth = self._solve(start, hazards.ravel(), y.ravel(), steps=2).reshape(y.shape)
        shortfall = np.log(-np.expm1(-self.parameter * growth)) / self.parameter
        return Uniforms.of_hazards(y * np.exp(growth + shortfall))

    def log_density(self, u: Uniforms, v: Uniforms) -> Array:
        x, y = u.hazards, v.hazards
        growth = self._growth(x, y)
        s = y * np.exp(growth)
        powers = self.strength * (np.log(x) - np.log(y) - 2 * growth)
        return x + y - s + powers + np.log1p(self.strength / s)

    def _growth(self, x: Array, y: Array) -> Array:
        return softplus(self.parameter * np.log(x / y)) / self.parameter

    def _solve(self, growth: Array, hazards: Array, y: Array, steps: int) -> Array:
        """Halley's method from an upper bound, in place. Only unsettled points take more steps."""
        for _ in range(steps):
            rise = y * np.expm1(growth)
            gap, curvature = rise + self.strength * growth - hazards, rise + y
            slope = curvature + self.strength
            step = gap / (slope - 0.5 * gap * (curvature / slope))
            growth -= step
        if (left := np.flatnonzero(np.abs(step) > _LAST_STEP)).size:
            growth[left] = self._solve(growth[left], hazards[left], y[left], steps=1)
        return growth

    def _hazard_given_below(self, x: Array, y: Array) -> Array:
        return y * np.expm1(self._growth(x, y))

    def _log_lift(self, x: Array, y: Array) -> Array:
        ratio = np.minimum(x, y) / np.maximum(x, y)
        fall = np.log1p(ratio / (1 + ratio) * np.expm1(self.strength * np.log(ratio)))
        return (x + y) * -np.expm1((fall - self.strength * np.log1p(ratio)) / self.parameter)
