"""The common continuous families. A class is its entry in a network file, and its mathematics."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy import special

from beliefvine.marginals.base import ByTailProbabilities, Distribution
from beliefvine.messages import Message
from beliefvine.numerics.normal import Array
from beliefvine.values import Number, Positive

# SciPy's inverse beta and gamma functions are accurate and quick in this range.
Shape = Annotated[Number, Field(ge=0.01, le=1e6)]
_SCORE_OF_ERROR_FACTOR = float(special.ndtri(0.95))
_USUAL_PERT_SHAPE = 4.0


class _Positive(Distribution):
    @property
    def support(self) -> tuple[float, float]:
        return 0.0, np.inf


class _Bounded(ByTailProbabilities):
    low: Number
    high: Number

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def _width(self) -> float:
        return self.high - self.low


class _Peaked(_Bounded):
    mode: Number

    def _check(self) -> None:
        super()._check()
        if not self.low <= self.mode <= self.high:
            raise ValueError(
                Message("the mode ({mode:.12g}) must lie between low and high", mode=self.mode)
            )


class _BetaShaped(_Bounded):
    @property
    @abstractmethod
    def _shapes(self) -> tuple[float, float]: ...

    def _cdf_and_sf(self, x: Array) -> tuple[Array, Array]:
        a, b = self._shapes
        return (
            special.betainc(a, b, (x - self.low) / self._width),
            special.betainc(b, a, (self.high - x) / self._width),
        )

    def _inverse_cdf(self, probability: Array) -> Array:
        a, b = self._shapes
        return self.low + self._width * special.betaincinv(a, b, probability)

    def _inverse_sf(self, probability: Array) -> Array:
        a, b = self._shapes
        return self.low + self._width * special.betainccinv(a, b, probability)


class Normal(Distribution):
    """The normal distribution with this `mean` and standard deviation `sd`."""

    family: Literal["normal"] = "normal"
    mean: Number
    sd: Positive

    def _value(self, z: Array) -> Array:
        return self.mean + self.sd * z

    def _score(self, x: Array) -> Array:
        return (x - self.mean) / self.sd


class Lognormal(_Positive):
    """The lognormal distribution: `ln X` has mean `mu` and standard deviation `sigma`."""

    family: Literal["lognormal"] = "lognormal"
    mu: Number
    sigma: Positive

    def _value(self, z: Array) -> Array:
        return np.exp(self.mu + self.sigma * z)

    def _score(self, x: Array) -> Array:
        return (np.log(x) - self.mu) / self.sigma


class LognormalByErrorFactor(_Positive):
    """The lognormal distribution with this `median`, whose 95% quantile is `error_factor` times it.

    Its 5% quantile is the median divided by that factor.
    """

    family: Literal["lognormal_ef"] = "lognormal_ef"
    median: Positive
    error_factor: Annotated[Number, Field(gt=1)]

    @property
    def _sigma(self) -> float:
        return np.log(self.error_factor) / _SCORE_OF_ERROR_FACTOR

    def _value(self, z: Array) -> Array:
        return self.median * np.exp(self._sigma * z)

    def _score(self, x: Array) -> Array:
        return np.log(x / self.median) / self._sigma


class Uniform(_Bounded):
    """The uniform distribution between `low` and `high`."""

    family: Literal["uniform"] = "uniform"

    def _cdf_and_sf(self, x: Array) -> tuple[Array, Array]:
        return (x - self.low) / self._width, (self.high - x) / self._width

    def _inverse_cdf(self, probability: Array) -> Array:
        return self.low + self._width * probability

    def _inverse_sf(self, probability: Array) -> Array:
        return self.high - self._width * probability


class LogUniform(_Bounded):
    """The distribution between `low` and `high`, both positive, whose logarithm is uniform."""

    family: Literal["loguniform"] = "loguniform"
    low: Positive

    @property
    def _log_ratio(self) -> float:
        return np.log(self.high / self.low)

    def _cdf_and_sf(self, x: Array) -> tuple[Array, Array]:
        return np.log(x / self.low) / self._log_ratio, np.log(self.high / x) / self._log_ratio

    def _inverse_cdf(self, probability: Array) -> Array:
        return self.low * np.exp(self._log_ratio * probability)

    def _inverse_sf(self, probability: Array) -> Array:
        return self.high * np.exp(-self._log_ratio * probability)


class Triangular(_Peaked):
    """The triangular distribution between `low` and `high`, with its peak at `mode`."""

    family: Literal["triangular"] = "triangular"

    @property
    def kinks(self) -> tuple[float, ...]:
        return (self.mode,)

    @property
    def _sides(self) -> tuple[float, float]:
        return (self.mode - self.low) / self._width, (self.high - self.mode) / self._width

    def _cdf_and_sf(self, x: Array) -> tuple[Array, Array]:
        rise, fall = self._sides
        return (
            _triangle_cdf((x - self.low) / self._width, rise, fall),
            _triangle_cdf((self.high - x) / self._width, fall, rise),
        )

    def _inverse_cdf(self, probability: Array) -> Array:
        rise, fall = self._sides
        return self.low + self._width * _triangle_quantile(probability, rise, fall)

    def _inverse_sf(self, probability: Array) -> Array:
        rise, fall = self._sides
        return self.high - self._width * _triangle_quantile(probability, fall, rise)


def _triangle_cdf(distance: Array, near: float, far: float) -> Array:
    """The mass within `distance` of one end. The peak is `near` from it, `far` from the other."""
    past = distance - near
    beyond_peak = near + past * (2 - past / far) if far else 1.0
    return np.where(past < 0, distance**2 / near, beyond_peak)


def _triangle_quantile(mass: Array, near: float, far: float) -> Array:
    """The inverse of `_triangle_cdf`, in a form that does not cancel for a small mass."""
    beyond_peak = (near + far * mass) / (1 + np.sqrt(far * (1 - mass)))
    return np.where(mass < near, np.sqrt(mass * near), beyond_peak)


class Pert(_Peaked, _BetaShaped):
    """The PERT distribution: a beta distribution between `low` and `high` with this `mode`.

    Its mean is `(low + shape mode + high) / (shape + 2)`. A greater `shape` gathers it at the mode.
    """

    family: Literal["pert"] = "pert"
    shape: Annotated[Number, Field(ge=0, le=1e5)] = Field(
        default=_USUAL_PERT_SHAPE, exclude_if=lambda shape: shape == _USUAL_PERT_SHAPE
    )

    @property
    def _shapes(self) -> tuple[float, float]:
        peak = (self.mode - self.low) / self._width
        return 1 + self.shape * peak, 1 + self.shape - self.shape * peak


class Beta(_BetaShaped):
    """The beta distribution with shapes `alpha` and `beta`, scaled to lie from `low` to `high`."""

    family: Literal["beta"] = "beta"
    alpha: Shape
    beta: Shape

    @property
    def _shapes(self) -> tuple[float, float]:
        return self.alpha, self.beta


class Gamma(_Positive, ByTailProbabilities):
    """The gamma distribution with this `shape` and `scale`. Its mean is their product."""

    family: Literal["gamma"] = "gamma"
    shape: Shape
    scale: Positive

    def _cdf_and_sf(self, x: Array) -> tuple[Array, Array]:
        reduced = x / self.scale
        return special.gammainc(self.shape, reduced), special.gammaincc(self.shape, reduced)

    def _inverse_cdf(self, probability: Array) -> Array:
        return self.scale * special.gammaincinv(self.shape, probability)

    def _inverse_sf(self, probability: Array) -> Array:
        return self.scale * special.gammainccinv(self.shape, probability)


class Weibull(_Positive):
    """The Weibull distribution, with `P(X > x) = exp(-(x / scale) ** shape)`."""

    family: Literal["weibull"] = "weibull"
    shape: Shape
    scale: Positive

    def _value(self, z: Array) -> Array:
        return self.scale * (-special.log_ndtr(-z)) ** (1 / self.shape)

    def _score(self, x: Array) -> Array:
        return -special.ndtri_exp(-((x / self.scale) ** self.shape))


class Exponential(_Positive):
    """The exponential distribution with this `mean`, which is the inverse of its rate."""

    family: Literal["exponential"] = "exponential"
    mean: Positive

    def _value(self, z: Array) -> Array:
        return -self.mean * special.log_ndtr(-z)

    def _score(self, x: Array) -> Array:
        return -special.ndtri_exp(-x / self.mean)


class StudentT(Distribution):
    """Student's t with `df` degrees of freedom, multiplied by `scale` and moved to `location`."""

    family: Literal["student_t"] = "student_t"
    df: Annotated[Number, Field(ge=0.5, le=1e6)]
    location: Number
    scale: Positive

    @property
    def tail_indices(self) -> tuple[float, float]:
        return self.df, self.df

    def _score(self, x: Array) -> Array:
        t = (x - self.location) / self.scale
        return np.copysign(special.ndtri(special.stdtr(self.df, -np.abs(t))), t)

    def _distance(self, tail: Array) -> Array:
        # From the beta function, as `stdtrit` overflows to the wrong side in the far tail.
        outer = special.betaincinv(self.df / 2, 0.5, 2 * tail)
        inner, cancels = 1 - outer, outer > 0.9
        inner[cancels] = special.betainccinv(0.5, self.df / 2, 2 * tail[cancels])
        return self.scale * np.where(outer > 1e-300, np.sqrt(self.df * inner / outer), np.inf)

    def _value(self, z: Array) -> Array:
        sizes, places = np.unique(np.abs(z), return_inverse=True)  # quadrature points come in pairs
        return self.location + np.copysign(self._distance(special.ndtr(-sizes))[places], z)
