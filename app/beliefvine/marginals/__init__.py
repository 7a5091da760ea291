"""Marginal distributions: parametric, through elicited quantiles, empirical and ordinal.

>>> Gamma(shape=2, scale=3).quantile([0.05, 0.95]).round(2).tolist()
[1.07, 14.23]

`as_marginal` makes one of a SciPy distribution.
"""

from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from beliefvine.marginals.atoms import MOST_STATES, WithAtoms
from beliefvine.marginals.base import Distribution
from beliefvine.marginals.composite import Mixture, Point, with_point_mass, without_point_mass
from beliefvine.marginals.counts import Binomial, NegativeBinomial, Poisson
from beliefvine.marginals.empirical import Empirical
from beliefvine.marginals.extremes import GeneralisedExtremeValue, GeneralisedPareto, Gumbel
from beliefvine.marginals.families import (
    Beta,
    Exponential,
    Gamma,
    Lognormal,
    LognormalByErrorFactor,
    LogUniform,
    Normal,
    Pert,
    StudentT,
    Triangular,
    Uniform,
    Weibull,
)
from beliefvine.marginals.from_scipy import from_scipy
from beliefvine.marginals.ordinal import Ordinal
from beliefvine.marginals.quantiles import Quantiles, Scale, bounds_on_scale
from beliefvine.marginals.registry import SIMPLE_FAMILIES, Simple
from beliefvine.marginals.spliced import Spliced
from beliefvine.marginals.truncated import Truncated
from beliefvine.values import explain

# These three can hold each other, and are complete only now.
for _nested in Truncated, Mixture, Spliced:
    _nested.model_rebuild()

# Whatever a network file can hold.
Marginal = Annotated[
    Simple | Truncated | Mixture | Spliced | Ordinal | Empirical, Field(discriminator="family")
]
_MARGINAL: TypeAdapter[Distribution] = TypeAdapter(Marginal, config={"defer_build": True})


def as_marginal(marginal: object) -> Distribution:
    """A marginal from one of ours, from its fields in a network file, or from SciPy.

    From SciPy it takes a frozen distribution such as `stats.gamma(2, scale=3)` or
    `stats.poisson(3)`, or a random variable such as `stats.Normal()`.
    """
    if isinstance(marginal, Distribution):
        return marginal
    if not isinstance(marginal, dict):
        return from_scipy(marginal)
    try:
        return _MARGINAL.validate_python(marginal)
    except ValidationError as error:
        raise explain(error.errors(), marginal) from None


__all__ = [
    "MOST_STATES",
    "SIMPLE_FAMILIES",
    "Beta",
    "Binomial",
    "Distribution",
    "Empirical",
    "Exponential",
    "Gamma",
    "GeneralisedExtremeValue",
    "GeneralisedPareto",
    "Gumbel",
    "LogUniform",
    "Lognormal",
    "LognormalByErrorFactor",
    "Marginal",
    "Mixture",
    "NegativeBinomial",
    "Normal",
    "Ordinal",
    "Pert",
    "Point",
    "Poisson",
    "Quantiles",
    "Scale",
    "Spliced",
    "StudentT",
    "Triangular",
    "Truncated",
    "Uniform",
    "Weibull",
    "WithAtoms",
    "as_marginal",
    "bounds_on_scale",
    "with_point_mass",
    "without_point_mass",
]
