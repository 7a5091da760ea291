"""Networks for the stress test, and copulas' distribution functions as an independent method."""

from functools import cache

import numpy as np
from scipy import optimize, stats

from tests.networks import rho

UNIFORM = {"family": "uniform", "low": 0, "high": 1}
STANDARD = {"family": "normal", "mean": 0, "sd": 1}
FAMILIES = ("normal", "frank", "gumbel", "clayton")

_CDFS = {
    "frank": lambda u, v, t: -np.log1p(np.expm1(-t * u) * np.expm1(-t * v) / np.expm1(-t)) / t,
    "gumbel": lambda u, v, t: np.exp(-(((-np.log(u)) ** t + (-np.log(v)) ** t) ** (1 / t))),
    "clayton": lambda u, v, t: (u**-t + v**-t - 1) ** (-1 / t),
}


@cache
def _parameter(family, r):
    points, weights = np.polynomial.legendre.leggauss(200)
    u, w = (points + 1) / 2, weights / 2

    def gap(t):
        return 12 * w @ _CDFS[family](u[:, None], u, t) @ w - 3 - r

    return optimize.brentq(gap, 1 if family == "gumbel" else 0.01, 12)


def both_above(family, r, level):
    """The chance that two uniform nodes with a positive rank correlation both pass a level."""
    if family == "normal":
        z, matrix = stats.norm.isf(level), [[1, rho(r)], [rho(r), 1]]
        return stats.multivariate_normal(cov=matrix).cdf([z, z])
    return 1 - 2 * level + _CDFS[family](level, level, _parameter(family, r))


def node(id, marginal=UNIFORM, outcome=None, **parents):
    """A parent has a rank correlation, or that and a family."""
    arcs = [(name, *(x if isinstance(x, tuple) else (x, "normal"))) for name, x in parents.items()]
    found = {
        "id": id,
        "marginal": marginal,
        "parents": [{"id": name, "rank_correlation": r, "copula": c} for name, r, c in arcs],
    }
    return found if outcome is None else found | {"outcome": outcome}


def pair(r=0.477, copula="normal"):
    return [node("surge"), node("discharge", surge=(r, copula))]


def both(level=0.99):
    return {"id": "both", "formula": f"surge > {level} and discharge > {level}", "outcome": {}}


def layers(width=7):
    """Three layers, each node with all of the last layer as its parents: too wide for a vine."""
    names = [[f"{layer}{place}" for place in range(width)] for layer in "abc"]
    return [
        node(id, STANDARD, **dict.fromkeys(above, 0.2))
        for above, layer in zip([[], *names], names, strict=False)
        for id in layer
    ]


def barrier():
    """Building pays if both pass their levels in over 0.3% of cases, as under Gumbel's alone."""
    cost = {"id": "cost", "formula": "if(plan == 'build', 3, 1000 * both)"}
    choice = {"id": "plan", "options": ["wait", "build"]}
    return [
        *pair(),
        both(),
        choice,
        cost | {"outcome": {"goal": "min", "statistics": [{"kind": "mean"}]}},
    ]
