"""Marginals from SciPy's frozen distributions and random variables.

One that equals a family of ours becomes that family, which a network file can hold. Any other is
wrapped, and serves for everything but files.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import scipy

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import counts, extremes, families
from beliefvine.marginals.base import Distribution
from beliefvine.marginals.truncated import Truncated
from beliefvine.marginals.wrapped import ScipyContinuous, ScipyDiscrete, ScipyTail

# By SciPy's name, our family from its parameters, of which `loc` and `scale` come last.
_EQUAL_FAMILIES: dict[str, Callable[..., Distribution]] = {
    "norm": lambda loc, scale: families.Normal(mean=loc, sd=scale),
    "uniform": lambda loc, scale: families.Uniform(low=loc, high=loc + scale),
    "triang": lambda c, loc, scale: families.Triangular(
        low=loc, mode=loc + c * scale, high=loc + scale
    ),
    "beta": lambda a, b, loc, scale: families.Beta(alpha=a, beta=b, low=loc, high=loc + scale),
    "gumbel_r": lambda loc, scale: extremes.Gumbel(location=loc, scale=scale),
    "genextreme": lambda c, loc, scale: extremes.GeneralisedExtremeValue(
        location=loc, scale=scale, shape=-c
    ),
    "genpareto": lambda c, loc, scale: extremes.GeneralisedPareto(
        location=loc, scale=scale, shape=c
    ),
    "t": lambda df, loc, scale: families.StudentT(df=df, location=loc, scale=scale),
    "truncnorm": lambda a, b, loc, scale: Truncated(
        base=families.Normal(mean=loc, sd=scale),
        low=None if np.isinf(a) else loc + a * scale,
        high=None if np.isinf(b) else loc + b * scale,
    ),
}
# The same for those that are equal only if `loc` is 0.
_EQUAL_UNLESS_SHIFTED: dict[str, Callable[..., Distribution]] = {
    "lognorm": lambda s, scale: families.Lognormal(mu=np.log(scale), sigma=s),
    "loguniform": lambda a, b, scale: families.LogUniform(low=a * scale, high=b * scale),
    "gamma": lambda a, scale: families.Gamma(shape=a, scale=scale),
    "chi2": lambda df, scale: families.Gamma(shape=df / 2, scale=2 * scale),
    "weibull_min": lambda c, scale: families.Weibull(shape=c, scale=scale),
    "expon": lambda scale: families.Exponential(mean=scale),
    "poisson": lambda mu, _: counts.Poisson(mean=mu),
    "binom": lambda n, p, _: counts.Binomial(trials=n, probability=p),
    "nbinom": lambda n, p, _: counts.NegativeBinomial(mean=n * (1 - p) / p, shape=n),
}


def from_scipy(source: Any) -> Distribution:
    stats = scipy.stats  # which SciPy imports only now
    kinds = (stats.rv_continuous, stats.rv_discrete)
    is_listed = isinstance(source, kinds) and hasattr(source, "xk")  # from `rv_discrete(values=…)`
    if is_listed or isinstance(source, stats.rv_histogram):
        source = source()  # these are complete without parameters
    if isinstance(source, kinds) or (isinstance(source, type) and hasattr(source, "iccdf")):
        raise InvalidInputError(
            "This is a family of distributions. Give it its parameters, as in "
            "stats.gamma(2, scale=3)."
        )
    if isinstance(getattr(source, "dist", None), kinds):
        return _from_frozen(source)
    if hasattr(source, "iccdf"):
        return _from_random_variable(source)
    if type(source).__module__.startswith("scipy.stats") and hasattr(source, "rvs"):
        raise InvalidInputError(
            "This distribution is multivariate, and a marginal is that of one variable."
        )
    raise InvalidInputError(
        "An object of type {type} is not a marginal. Give one from beliefvine.marginals, or a "
        "frozen SciPy distribution.",
        type=type(source).__name__,
    )


def _from_frozen(frozen: Any) -> Distribution:
    family = frozen.dist
    shapes = (family.shapes or "").replace(",", " ").split()
    given = dict(zip([*shapes, "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    name = f"{family.name}({', '.join(f'{key}={value}' for key, value in given.items())})"
    _check_parameters(name, frozen)
    values, loc, scale = [given[key] for key in shapes], given.get("loc", 0), given.get("scale", 1)

    if type(frozen.dist) is type(getattr(scipy.stats, family.name, None)):
        with suppress(InvalidInputError):  # a parameter is beyond our family's range
            if equal := _EQUAL_FAMILIES.get(family.name):
                return equal(*map(float, [*values, loc, scale]))
            if loc == 0 and (equal := _EQUAL_UNLESS_SHIFTED.get(family.name)):
                return equal(*map(float, [*values, scale]))
    if isinstance(frozen.dist, scipy.stats.rv_discrete):
        return ScipyDiscrete.of(name, family(*values), shift=loc)
    lower = ScipyTail(frozen, -1, frozen.cdf, frozen.ppf)
    upper = ScipyTail(frozen, 1, frozen.sf, frozen.isf)
    return ScipyContinuous(name=name, lower=lower, upper=upper)


def _from_random_variable(variable: Any) -> Distribution:
    _check_parameters(name := str(variable), variable)
    if isinstance(variable, scipy.stats.Normal):
        return families.Normal(mean=float(variable.mean()), sd=float(variable.standard_deviation()))
    if isinstance(variable, scipy.stats.Binomial):
        return _from_frozen(scipy.stats.binom(variable.n, variable.p))
    # SciPy does not export this base class, and `pmf` fails for some continuous variables.
    if any(base.__name__ == "DiscreteDistribution" for base in type(variable).__mro__):
        return ScipyDiscrete.of(name, variable)
    lower = ScipyTail(variable, -1, variable.cdf, variable.icdf)
    upper = ScipyTail(variable, 1, variable.ccdf, variable.iccdf)
    return ScipyContinuous(name=name, lower=lower, upper=upper)


def _check_parameters(name: str, source: Any) -> None:
    try:
        with np.errstate(all="ignore"):
            median = source.median()
    except (TypeError, ValueError):  # such as text for a number
        median = np.nan
    if np.ndim(median):
        raise InvalidInputError(
            "The parameters of {name:.200} are arrays, which makes it several distributions. Give "
            "one number for each.",
            name=name,
        )
    if not np.isfinite(median):
        raise InvalidInputError("The parameters of {name:.200} are not valid.", name=name)
