"""The marginal families. Each class is both the field list of the network file and the maths."""

from typing import Annotated, get_args

from pydantic import Field

from app.engine.marginals.base import Distribution
from app.engine.marginals.composite import Mixture, Simple, Truncated
from app.engine.marginals.empirical import MOST_VALUES, Empirical
from app.engine.marginals.ordinal import MOST_STATES, Ordinal
from app.engine.marginals.quantiles import Quantiles, Scale, bounds_on_scale
from app.engine.marginals.spliced import Spliced
from app.engine.marginals.stepped import Cells, Stepped
from app.engine.marginals.unbounded import Normal

Marginal = Annotated[
    Simple | Truncated | Mixture | Spliced | Ordinal | Empirical, Field(discriminator="family")
]

SIMPLE_FAMILIES: dict[str, type[Distribution]] = {
    family.model_fields["family"].default: family for family in get_args(Simple)
}

__all__ = [
    "MOST_STATES",
    "MOST_VALUES",
    "SIMPLE_FAMILIES",
    "Cells",
    "Distribution",
    "Empirical",
    "Marginal",
    "Mixture",
    "Normal",
    "Ordinal",
    "Quantiles",
    "Scale",
    "Spliced",
    "Stepped",
    "Truncated",
    "bounds_on_scale",
]
