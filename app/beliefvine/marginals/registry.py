"""The families that are not made of others.

Files, the API, the editor's form, truncations and mixtures all follow from the list `Simple`.
"""

from typing import get_args

from beliefvine.marginals import counts, extremes, families
from beliefvine.marginals.base import Distribution
from beliefvine.marginals.quantiles import Quantiles

# In the order of the editor's menu.
Simple = (
    Quantiles
    | families.Normal
    | families.Lognormal
    | families.LognormalByErrorFactor
    | families.Uniform
    | families.LogUniform
    | families.Triangular
    | families.Pert
    | families.Beta
    | families.Gamma
    | families.Weibull
    | families.Exponential
    | extremes.Gumbel
    | extremes.GeneralisedExtremeValue
    | extremes.GeneralisedPareto
    | families.StudentT
    | counts.Poisson
    | counts.Binomial
    | counts.NegativeBinomial
)
SIMPLE_FAMILIES: dict[str, type[Distribution]] = {
    family.model_fields["family"].default: family for family in get_args(Simple)
}
