"""A piecewise uniform body, spliced to the tails of a mixture."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from beliefvine.lazy import lazy
from beliefvine.marginals.base import Distribution
from beliefvine.marginals.composite import Mixture
from beliefvine.marginals.quantiles import Scale, check_quantiles, repeated
from beliefvine.numerics.normal import Array
from beliefvine.values import Level, NeverFalling, Number

_MOST_KNOTS = 200_000
_LOG_OF_ZERO = -1e4  # finite, so that it can be interpolated


class _SplicedFunctions:
    """The maps between values and normal scores. Side 1 is the lower tail, and -1 the upper."""

    def __init__(self, spliced: "Spliced") -> None:
        self._tails, self._is_log = spliced.tails, spliced.scale == "log"
        self._levels, values = np.array(spliced.levels), np.array(spliced.values)
        self._values, self._knots = values, self._on_scale(values)
        rises, steps = np.diff([values, self._levels]) > 0
        self._repeats, self._tied = not (rises & steps).all(), values[1:][steps & ~rises].tolist()
        self._joints = {1: values[0], -1: values[-1]}
        self.joint_scores = {1: float(ndtri(self._levels[0])), -1: float(ndtri(self._levels[-1]))}
        self.hash = hash((spliced.levels, spliced.values, spliced.scale, spliced.tails))

    def _on_scale(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(x), _LOG_OF_ZERO) if self._is_log else x

    @lazy
    def atoms(self) -> tuple[float, ...]:
        """A joint at the end of the support also holds the probability of the tail beyond it."""
        first, last = self._joints.values()
        ends = {first, last}.intersection(self._tails.support)
        outer = [x for x in self._tails.atoms if not first <= x <= last]
        return tuple(sorted({*self._tied, *ends, *outer}))

    @lazy
    def log_factors(self) -> dict[int, float]:
        """By side, the logarithm of the mixture's tail probability over the spliced one's."""
        theirs = self._tails.score_below(self._joints[1]), self._tails.score(self._joints[-1])
        return {
            side: float(log_ndtr(side * score) - log_ndtr(side * self.joint_scores[side]))
            for side, score in zip((1, -1), theirs, strict=True)
        }

    def value(self, z: Array) -> Array:
        levels, low, high = ndtr(z), self._joints[1], self._joints[-1]
        if self._repeats:  # a level that ends an atom but for rounding belongs to it
            levels -= 1e-15
            after = self._levels.searchsorted(levels).clip(1, len(self._levels) - 1)
            low, high = self._values[after - 1], self._values[after]
        body = np.interp(levels, self._levels, self._knots)
        x = np.clip(np.exp(body) if self._is_log else body, low, high)
        lower, upper = z < self.joint_scores[1], z > self.joint_scores[-1]
        if (beyond := lower | upper).any():
            side = np.where(lower[beyond], 1, -1)
            factor = np.where(lower[beyond], self.log_factors[1], self.log_factors[-1])
            tail = self._tails.value(side * ndtri_exp(log_ndtr(side * z[beyond]) + factor))
            x[beyond] = side * np.minimum(side * tail, side * x[beyond])
        return x

    def score(self, x: Array) -> Array:
        z = ndtri(np.interp(self._on_scale(x), self._knots, self._levels))
        return self._with_tails(z, x, self._tails.score)

    def score_below(self, atoms: Array) -> Array:
        z = ndtri(self._levels.take(self._values.searchsorted(atoms), mode="clip"))
        return self._with_tails(z, atoms, self._tails.score_below)

    def _with_tails(self, z: Array, x: Array, score: Callable[[Array], Array]) -> Array:
        for side, joint in self._joints.items():
            if (beyond := side * x < side * joint).any():
                log_tail = log_ndtr(side * score(x[beyond])) - self.log_factors[side]
                z[beyond] = side * np.minimum(ndtri_exp(log_tail), side * self.joint_scores[side])
        return z


class Spliced(Distribution):
    """A piecewise uniform distribution with these `values` as its quantiles at these `levels`.

    On a log `scale` the pieces are log-uniform. Beyond the first and the last quantile it has the
    shape of the mixture `tails`, rescaled to the probability that is left there. The body of a
    pooled marginal is Cooke's decision maker, and its `tails` mix the experts' own distributions.
    Equal values are a point mass, and between the values of equal levels there is no probability.
    """

    family: Literal["spliced"] = "spliced"
    levels: Annotated[tuple[Level, ...], Field(min_length=2, max_length=_MOST_KNOTS), NeverFalling]
    values: Annotated[tuple[Number, ...], Field(max_length=_MOST_KNOTS), NeverFalling]
    scale: Scale = "linear"
    tails: Mixture

    @classmethod
    def of(
        cls, levels: Sequence[float], values: Sequence[float], scale: Scale, tails: Mixture
    ) -> "Spliced":
        """A marginal of valid parts, without the numerical checks, which are slow."""
        return cls.model_construct(
            levels=tuple(levels), values=tuple(values), scale=scale, tails=tails
        )

    def __hash__(self) -> int:
        return self._functions.hash

    def _check(self) -> None:
        check_quantiles(self.levels, self.values, self.scale, takes_zero=0 in self.tails.atoms)
        ends = self.values[0], self.values[-1]
        sides = zip(self._functions.log_factors.values(), ends, self.support, strict=True)
        if not all(
            np.isfinite(factor) or (joint == end and joint in self.tails.atoms)
            for factor, joint, end in sides
        ):
            raise ValueError("the tails must reach below the first value and above the last")

    @property
    def support(self) -> tuple[float, float]:
        return self.tails.support

    @property
    def gap_levels(self) -> tuple[float, ...]:
        return repeated(self.levels)

    @property
    def kinks(self) -> tuple[float, ...]:
        first, last = self.values[0], self.values[-1]
        return *self.values, *(x for x in self.tails.kinks if not first <= x <= last)

    @property
    def atoms(self) -> tuple[float, ...]:
        return self._functions.atoms

    @property
    def tail_indices(self) -> tuple[float, float]:
        return self.tails.tail_indices

    @property
    def closed_form_range(self) -> tuple[float, float]:
        return self._functions.joint_scores[1], self._functions.joint_scores[-1]

    @property
    def cost(self) -> float:
        """The mean over its pieces, of which those of the body cost next to nothing."""
        return 1 + self.tails.cost * min(1, len(self.tails.kinks) / len(self.values))

    @lazy
    def _functions(self) -> _SplicedFunctions:
        return _SplicedFunctions(self)

    def _score(self, x: Array) -> Array:
        return self._functions.score(x.ravel()).reshape(x.shape)

    def _score_below(self, atoms: Array) -> Array:
        return self._functions.score_below(atoms)

    def _value(self, z: Array) -> Array:
        return self._functions.value(z.ravel()).reshape(z.shape)
