"""OpenTURNS' three methods for rare events, each in several settings, on a challenge problem."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import openturns as ot

ot.Log.Show(ot.Log.NONE)

_BLOCK = 1000  # points for each call of the function
_PATIENCE = 2.0  # seconds, as cross-entropy need not converge
_MARGINALS = {
    "normal": lambda mean, sd: ot.Normal(mean, sd),
    "lognormal": lambda mu, sigma: ot.LogNormal(mu, sigma),
    "uniform": lambda low, high: ot.Uniform(low, high),
    "gumbel": lambda location, scale: ot.Gumbel(scale, location),
    "exponential": lambda mean: ot.Exponential(1 / mean),
}


def event_of(document: dict[str, Any]) -> Any:
    """The event that the formula `margin` of independent inputs is below 0."""
    inputs = {
        node["id"]: dict(node["marginal"]) for node in document["nodes"] if "marginal" in node
    }
    marginals = [_MARGINALS[fields.pop("family")](**fields) for fields in inputs.values()]
    formula = next(node["formula"] for node in document["nodes"] if node["id"] == "margin")
    margin = ot.SymbolicFunction(list(inputs), [re.sub(r"\bpi\b", "pi_", formula)])
    if all(each.getClassName() == "Normal" for each in marginals):  # which it maps faster
        joint = ot.Normal(*np.array([each.getParameter() for each in marginals]).T)
    else:
        joint = ot.JointDistribution(marginals)
    return ot.ThresholdEvent(ot.CompositeRandomVector(margin, ot.RandomVector(joint)), ot.Less(), 0)


def standard_margin(event: Any) -> Callable[[Any], Any]:
    """The event's margin as a function of rows of independent standard normal variables."""
    function = ot.StandardEvent(event).getFunction()
    return lambda points: np.asarray(function(points)).ravel()


def _simulated(algorithm: Any, size: int) -> float:
    algorithm.setBlockSize(_BLOCK)
    algorithm.setMaximumOuterSampling(max(1, size // _BLOCK))
    algorithm.setMaximumCoefficientOfVariation(0)
    algorithm.setMaximumTimeDuration(_PATIENCE)
    algorithm.run()
    return algorithm.getResult().getProbabilityEstimate()


def _subset(level: float, event: Any, size: int) -> float:
    return _simulated(ot.SubsetSampling(event, 2.0, level), size)


def _cross_entropy(level: float, event: Any, size: int) -> float:
    return _simulated(ot.StandardSpaceCrossEntropyImportanceSampling(event, level), size)


def _form(solver: Callable[[], Any], event: Any, size: int) -> float:
    search = solver()
    search.setStartingPoint(event.getAntecedent().getDistribution().getMean())
    search.setMaximumCallsNumber(20_000)
    search.setMaximumIterationNumber(1000)
    search.setMaximumConstraintError(1e-3)
    search.setCheckStatus(False)  # a rough design point still serves as a centre
    form = ot.FORM(search, event)
    form.run()
    return _simulated(ot.PostAnalyticalImportanceSampling(form.getResult()), size)


METHODS = {
    "subset sampling at 0.1": partial(_subset, 0.1),
    "subset sampling at 0.25": partial(_subset, 0.25),
    "cross-entropy at 0.03": partial(_cross_entropy, 0.03),
    "cross-entropy at 0.1": partial(_cross_entropy, 0.1),
    "cross-entropy at 0.25": partial(_cross_entropy, 0.25),
    "FORM importance sampling, Abdo-Rackwitz": partial(_form, ot.AbdoRackwitz),
    "FORM importance sampling, Cobyla": partial(_form, ot.Cobyla),
}


def estimate(method: str, event: Any, size: int, random_seed: int) -> float:
    """The chance from `size` points a stage, or NaN if the method fails."""
    ot.RandomGenerator.SetSeed(random_seed)
    try:
        return METHODS[method](event, size)
    except (RuntimeError, TypeError, ValueError):  # as which its C++ exceptions arrive
        return np.nan
