"""Marginals made of other marginals."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from app.engine.marginals.base import Distribution
from app.engine.marginals.bounded import Beta, LogUniform, Pert, Triangular, Uniform
from app.engine.marginals.quantiles import Quantiles, scorer_of
from app.engine.marginals.unbounded import (
    Exponential,
    Gamma,
    GeneralisedExtremeValue,
    Gumbel,
    Lognormal,
    Normal,
    StudentT,
    Weibull,
)
from app.engine.normal import Array, log_mass, score_from_log_tails, squeeze
from app.engine.roots import rising_root
from app.values import Number, Positive

Simple = (
    Quantiles
    | Normal
    | Lognormal
    | Uniform
    | LogUniform
    | Triangular
    | Pert
    | Beta
    | Gamma
    | Weibull
    | Exponential
    | Gumbel
    | GeneralisedExtremeValue
    | StudentT
)


class Truncated(Distribution):
    """The `base` distribution, given that it lies above `low` and below `high`."""

    family: Literal["truncated"] = "truncated"
    base: Annotated[Simple, Field(discriminator="family")]
    low: Number | None = None
    high: Number | None = None

    def _check(self) -> None:
        if self.low is None and self.high is None:
            raise ValueError("a truncation needs a low, a high or both")
        if not log_mass(*self._ends) > np.log(1e-12):
            raise ValueError("the truncation leaves nothing of the distribution")

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.base.support
        return (
            low if self.low is None else max(low, self.low),
            high if self.high is None else min(high, self.high),
        )

    @property
    def kinks(self) -> tuple[float, ...]:
        return self.base.kinks

    @property
    def tail_indices(self) -> tuple[float, float]:
        lower, upper = self.base.tail_indices
        return lower if self.low is None else np.inf, upper if self.high is None else np.inf

    @property
    def _ends(self) -> tuple[float, float]:
        low, high = self.base.score(self.support)
        return low, high

    def _value(self, z: Array) -> Array:
        return self.base.value(squeeze(z, *self._ends))

    def _score(self, x: Array) -> Array:
        (low, high), z = self._ends, self.base.score(x)
        kept = log_mass(low, high)
        return score_from_log_tails(log_mass(low, z) - kept, log_mass(z, high) - kept)


class Mixture(Distribution):
    """The weighted mean of the components' distribution functions. Weights are relative."""

    family: Literal["mixture"] = "mixture"
    components: Annotated[
        tuple[Annotated[Simple | Truncated, Field(discriminator="family")], ...],
        Field(min_length=1, max_length=1000),
    ]
    weights: tuple[Positive, ...]

    @classmethod
    def of(cls, components: Sequence[Any], weights: Sequence[float]) -> "Mixture":
        """From valid marginals, without the numerical checks, which are slow for a mixture."""
        return cls.model_construct(components=tuple(components), weights=tuple(weights))

    def _check(self) -> None:
        if len(self.weights) != len(self.components):
            raise ValueError("each component needs one weight")

    @property
    def support(self) -> tuple[float, float]:
        lows, highs = zip(*(part.support for part in self.components), strict=True)
        return min(lows), max(highs)

    @property
    def kinks(self) -> tuple[float, ...]:
        return tuple({x for part in self.components for x in (*part.kinks, *part.support)})

    @property
    def tail_indices(self) -> tuple[float, float]:
        lower, upper = zip(*(part.tail_indices for part in self.components), strict=True)
        return min(lower), min(upper)

    def _score(self, x: Array) -> Array:
        return self._mixed(scorer_of(self.components)(x))

    def _mixed(self, scores: Array) -> Array:
        shares = np.divide(self.weights, max(self.weights))
        shares /= shares.sum()
        tail = ndtr(-np.abs(scores))
        is_low, rest = scores < 0, 1 - tail
        below, above = np.where(is_low, tail, rest), np.where(is_low, rest, tail)
        return score_from_log_tails(np.log(below @ shares), np.log(above @ shares))

    def _value(self, z: Array) -> Array:
        # The mixture's quantile lies between its components' quantiles of the same level.
        candidates = np.array([part.value(z) for part in self.components])
        scores_at = scorer_of(self.components)

        def excess(x: Array, target: Array) -> Array:
            return np.clip(self._mixed(scores_at(x)) - target, -1e3, 1e3)

        return rising_root(excess, candidates.min(0), candidates.max(0), z, tolerance=1e-13)
