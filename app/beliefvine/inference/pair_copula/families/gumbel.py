"""Gumbel's copula, whose high extremes come together.

`C(u, v) = exp(-s)`, where `s^θ = x^θ + y^θ`. With the *growth* `d = ln(s / y)`, the hazard of the
h-function is `y (exp(d) - 1) + (θ - 1) d`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefvine.inference.pair_copula.families.elementary import expm1, softplus
from beliefvine.inference.pair_copula.families.one_tailed import OneTailed
from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array

Floats = NDArray[np.floating[Any]]

_LAST_STEP = 1e-4  # which leaves an error of a twelfth of its cube


class Gumbel(OneTailed):
    @property
    def parameter(self) -> float:
        return 1 + self.strength

    @property
    def tail_dependence(self) -> tuple[float, float]:
        return 0.0, 2 - 2 ** (1 / self.parameter)

    def h(self, u: Uniforms, v: Uniforms) -> Uniforms:
        growth = self._growth(u.hazards, v.hazards)
        return Uniforms.of_hazards(v.hazards * expm1(growth) + self.strength * growth)

    @np.errstate(divide="ignore")
    def h_inverse(self, level: Uniforms, v: Uniforms) -> Uniforms:
        hazards, y = np.broadcast_arrays(level.hazards, v.hazards)
        growth = self._solve(hazards.ravel(), y.ravel()).reshape(y.shape)
        shortfall = np.log(-expm1(-self.parameter * growth)) * (1 / self.parameter)
        return Uniforms.of_hazards(y * np.exp(growth + shortfall))

    def draw(self, v: Uniforms, noise: Noise) -> Uniforms:
        """The hazard is a sum, so the growth is the first of two competing risks.

        Plain `log` and `exp` suffice, as their rounding is like that of the random numbers.
        """
        theta, y = self.parameter, v.hazards
        first, second = noise.exponential(), noise.exponential()
        growth = np.minimum(np.log(1 + first / y), second * (1 / self.strength))
        shortfall = np.log((1 + 2.0**-52) - np.exp(-theta * growth)) * (1 / theta)
        return Uniforms.of_hazards(y * np.exp(growth + shortfall))

    def log_density(self, u: Uniforms, v: Uniforms) -> Array:
        x, y = u.hazards, v.hazards
        growth = self._growth(x, y)
        s = y * np.exp(growth)
        powers = self.strength * (np.log(x) - np.log(y) - 2 * growth)
        return x + y - s + powers + np.log1p(self.strength / s)

    def _growth(self, x: Array, y: Array) -> Array:
        return softplus(self.parameter * np.log(x / y)) * (1 / self.parameter)

    @np.errstate(all="ignore")
    def _solve(self, hazards: Array, y: Array) -> Array:
        """The growth at which the h-function has these hazards, by Halley's method.

        All steps but the last are in single precision, which is several times as fast. Points that
        this leaves unsettled, far in the tails, start again from an upper bound.
        """
        bound = hazards / (y + self.strength)
        short_hazards, short_y = hazards.astype(np.float32), y.astype(np.float32)
        start = np.minimum(bound.astype(np.float32), np.log(1 + short_hazards / short_y))
        for _ in range(2):
            start -= self._step(start, np.exp(start) - 1, short_hazards, short_y)
        growth = np.minimum(np.abs(start), bound)
        growth -= (step := self._step(growth, expm1(growth), hazards, y))
        left = np.flatnonzero(~(np.abs(step) < _LAST_STEP))
        growth[left] = np.minimum(bound[left], np.log1p(hazards[left] / y[left]))
        while left.size:
            step = self._step(growth[left], np.expm1(growth[left]), hazards[left], y[left])
            growth[left] -= step
            left = left[np.abs(step) > _LAST_STEP]
        return growth

    def _step(self, growth: Floats, gain: Floats, hazards: Floats, y: Floats) -> Floats:
        """Halley's step, where `gain` is `exp(growth) - 1`."""
        rise = y * gain
        gap, curvature = rise + self.strength * growth - hazards, rise + y
        slope = curvature + self.strength
        return gap / (slope - 0.5 * gap * (curvature / slope))

    def _hazard_given_below(self, x: Array, y: Array) -> Array:
        return y * np.expm1(self._growth(x, y))

    def _log_lift(self, x: Array, y: Array) -> Array:
        ratio = np.minimum(x, y) / np.maximum(x, y)
        fall = np.log1p(ratio / (1 + ratio) * np.expm1(self.strength * np.log(ratio)))
        return (x + y) * -np.expm1((fall - self.strength * np.log1p(ratio)) / self.parameter)
