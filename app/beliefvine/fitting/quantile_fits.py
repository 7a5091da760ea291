"""Parametric families fitted to judged quantiles, by least squares on cumulative probabilities.

Each family has two free parameters, and is searched by its centre and spread on the axis on which
it is nearest to normal. A family that passes a bound is fitted as truncated there.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.optimize import least_squares
from scipy.special import digamma, logit, ndtr, ndtri

from beliefvine.chances import level_percent
from beliefvine.errors import InvalidInputError
from beliefvine.marginals import SIMPLE_FAMILIES, Distribution, Marginal, Truncated, as_marginal
from beliefvine.marginals.base import check_bounds
from beliefvine.messages import Message
from beliefvine.numerals import show
from beliefvine.numerics.normal import Array
from beliefvine.values import Number, Value

MOST_QUANTILES = 100

_STUDENT_DF = 3
_SHAPES = 0.01, 1e6
_REACH = np.array([8.0, 4.0])  # of the search: in spreads, and in the logarithm of the spread
_LEAST_KEPT = 0.1  # of a family, by its truncation
_EXACT = 1e-16  # sums of squares below this are alike
# A fit is bad if it misses a level by this much, or the chance of a tail by this factor.
_BAD_DIFFERENCE, _BAD_FACTOR = 0.05, 2.0


class JudgedQuantiles(Value):
    """Points of a distribution function, and the bounds of the quantity."""

    levels: tuple[Number, ...] = Field(
        min_length=2, max_length=MOST_QUANTILES, description="Rising, and between 0 and 1"
    )
    values: tuple[Number, ...] = Field(
        max_length=MOST_QUANTILES, description="The quantile at each level"
    )
    low: Number | None = Field(default=None, description="A bound that no value can lie below")
    high: Number | None = Field(default=None, description="A bound that no value can lie above")

    @model_validator(mode="after")
    def _can_be_fitted(self) -> Self:
        check_bounds(*self.bounds)
        if any(a >= b for a, b in pairwise([0, *self.levels, 1])):
            raise ValueError("the levels must rise, and lie between 0 and 1, as 0.05 does for 5%")
        if len(self.values) != len(self.levels):
            raise ValueError("each level needs one value")
        if any(a > b for a, b in pairwise(self.values)):
            raise ValueError("the values must rise with the levels")
        if self.values[0] < self.bounds[0] or self.values[-1] > self.bounds[1]:
            raise ValueError("the values must lie within the bounds")
        if len(set(self.values) - set(self.bounds)) < 2:
            raise ValueError("a family needs two different values that are not on a bound")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        return (
            -np.inf if self.low is None else self.low,
            np.inf if self.high is None else self.high,
        )


class QuantileFit(Value):
    """One family's best fit, with what it makes of each judged quantile."""

    family: str = Field(description="Also where the marginal is that family truncated")
    marginal: Marginal
    fitted: tuple[float, ...] = Field(description="Its quantile at each of the levels")
    probabilities: tuple[float, ...] = Field(description="Its chance of being below each value")
    sum_of_squares: float = Field(description="Of those chances less the levels")
    misfit: Message | None = Field(description="Where it fits worst, if it fits badly")


class _Family(NamedTuple):
    name: str
    axis: Callable[[Array], Array]
    parameters: Callable[[float, float], dict[str, float]]  # given a centre and a spread


def fit_quantiles(
    levels: Sequence[float],
    values: Sequence[float],
    low: float | None = None,
    high: float | None = None,
) -> list[QuantileFit]:
    """The families that suit these quantiles and bounds, the best fit first.

    The normal, Student's t with 3 degrees of freedom and Gumbel's suit any values. The lognormal,
    gamma and Weibull need positive values and no negative `low`, and the beta needs both bounds.
    """
    judged = JudgedQuantiles.parse({"levels": levels, "values": values, "low": low, "high": high})
    fits = []
    for family in _families(judged):
        with suppress(InvalidInputError), np.errstate(all="ignore"):  # as its parameters overflow
            if marginal := _Search(family, judged).best():
                fits.append(_judge(family.name, marginal, judged))
    return sorted(fits, key=lambda fit: max(fit.sum_of_squares, _EXACT))


def _families(judged: JudgedQuantiles) -> Iterator[_Family]:
    """Of families that fit equally well, the earlier one is listed first."""
    low, high = judged.bounds
    if np.isfinite(high - low):
        beta = partial(_beta, low=low, high=high)
        yield _Family("beta", lambda x: logit((x - low) / (high - low)), beta)
    yield _Family("normal", np.asarray, lambda mean, sd: {"mean": mean, "sd": sd})
    if low >= 0 or (judged.low is None and judged.values[0] > 0):
        yield _Family("lognormal", np.log, lambda mu, sigma: {"mu": mu, "sigma": sigma})
        yield _Family("gamma", np.log, _gamma)
        yield _Family("weibull", np.log, _weibull)
    yield _Family("gumbel", np.asarray, _gumbel)
    yield _Family("student_t", np.asarray, _student)


def _shape(spread: float) -> float:
    """Roughly the shape of a gamma variable whose logarithm has this standard deviation."""
    return float(np.clip((1 + np.hypot(1, 2 * spread)) / (2 * spread**2), *_SHAPES))


def _gamma(centre: float, spread: float) -> dict[str, float]:
    return {"shape": (shape := _shape(spread)), "scale": np.exp(centre - digamma(shape))}


def _beta(centre: float, spread: float, *, low: float, high: float) -> dict[str, float]:
    alpha, beta = (_shape(spread / np.sqrt(1 + np.exp(each))) for each in (centre, -centre))
    return {"alpha": alpha, "beta": beta, "low": low, "high": high}


def _gumbel(centre: float, spread: float) -> dict[str, float]:
    scale = spread * np.sqrt(6) / np.pi
    return {"location": centre - np.euler_gamma * scale, "scale": scale}


def _weibull(centre: float, spread: float) -> dict[str, float]:
    mirrored = _gumbel(-centre, spread)
    shape = float(np.clip(1 / mirrored["scale"], *_SHAPES))
    return {"shape": shape, "scale": np.exp(-mirrored["location"])}


def _student(centre: float, spread: float) -> dict[str, float]:
    return {"df": _STUDENT_DF, "location": centre, "scale": spread}


@dataclass(frozen=True)
class _Search:
    """The least-squares problem of one family, which can have several local minima."""

    family: _Family
    judged: JudgedQuantiles

    def best(self) -> Distribution | None:
        """None if only a far tail of the family fits, which says little of its shape."""
        found = [self._from(*start) for start in self._starts()]
        if not found:
            return None
        marginal = as_marginal(min(found, key=lambda each: each[0])[1].plain())
        if isinstance(marginal, Truncated):
            least, most = marginal.base.cdf(marginal.support)
            return marginal if most - least >= _LEAST_KEPT else None
        return marginal

    def _starts(self) -> Iterator[tuple[float, float]]:
        """Normal distributions on the family's axis, through two outer or middle points."""
        places, scores = self.family.axis(np.array(self.judged.values)), ndtri(self.judged.levels)
        usable = np.flatnonzero(np.isfinite(places))
        first, middle, last = usable[[0, len(usable) // 2, -1]]
        for a, b in dict.fromkeys([(first, last), (first, middle), (middle, last)]):
            if places[a] < places[b]:
                spread = (places[b] - places[a]) / (scores[b] - scores[a])
                yield places[a] - spread * scores[a], spread

    def _from(self, centre: float, spread: float) -> tuple[float, Distribution]:
        levels, values = np.array(self.judged.levels), np.array(self.judged.values)

        def member(step: Array) -> Distribution:
            return self._member(centre + spread * step[0], spread * np.exp(step[1]))

        def residuals(step: Array) -> Array:
            return np.nan_to_num(member(step).cdf(values) - levels, nan=1.0)

        result = least_squares(residuals, [0, 0], bounds=(-_REACH, _REACH), gtol=1e-13, ftol=1e-10)
        return result.cost, member(result.x)

    def _member(self, centre: float, spread: float) -> Distribution:
        """It is not validated, as the search may pass through parameters that are not allowed."""
        parameters = self.family.parameters(centre, spread)
        fields: dict[str, Any] = {name: float(value) for name, value in parameters.items()}
        base: Any = SIMPLE_FAMILIES[self.family.name].model_construct(**fields)
        (low, high), (least, most) = self.judged.bounds, base.support
        if low <= least and most <= high:
            return base
        return Truncated.model_construct(
            base=base, low=low if low > least else None, high=high if high < most else None
        )


def _judge(family: str, marginal: Distribution, judged: JudgedQuantiles) -> QuantileFit:
    levels, chances = np.array(judged.levels), marginal.cdf(judged.values)
    return QuantileFit.parse(
        {
            "family": family,
            "marginal": marginal,
            "fitted": marginal.quantile(levels).tolist(),
            "probabilities": chances.tolist(),
            "sum_of_squares": np.sum((chances - levels) ** 2),
            "misfit": misfit(marginal, judged.levels, judged.values),
        }
    )


def misfit(
    marginal: Distribution, levels: Sequence[float], values: Sequence[float]
) -> Message | None:
    """Where a marginal is furthest from some judged quantiles, if that is too far."""
    asked = np.array(levels)
    # At an atom, any level within the jump is met.
    chances = np.clip(asked, ndtr(marginal.score_below(values)), marginal.cdf(values))
    factors = np.where(asked > 0.5, (1 - chances) / (1 - asked), chances / asked)
    misses = np.maximum(
        np.abs(chances - asked) / _BAD_DIFFERENCE,
        np.abs(np.log(np.maximum(factors, 1e-300))) / np.log(_BAD_FACTOR),
    )
    if misses[worst := int(misses.argmax())] <= 1:
        return None
    fitted = float(marginal.quantile(levels[worst]))
    return Message(
        "This fits badly. Its {percent}% quantile is {fitted}, where you said {value}.",
        percent=level_percent(levels[worst]),
        fitted=show(fitted, spread=abs(fitted - values[worst])),
        value=show(values[worst], 12),
    )
