"""Density and distribution curves, before and given the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtr

from app.charts.axis import Axis, axis_of
from app.engine.conditioning import Posterior
from app.engine.evidence import Interval
from app.engine.marginals import Distribution, Scale
from app.engine.normal import Array

CARD_BINS, LARGE_BINS = 50, 200


@dataclass(frozen=True)
class Curves:
    """Distribution functions on an even grid. Densities are drawn from their differences."""

    axis: Axis
    values: Array
    before: Array
    after: Array | None = None
    observed: float | Interval | None = None

    @property
    def band(self) -> tuple[float, float] | None:
        """Where the observation starts and ends along the axis."""
        if self.observed is None:
            return None
        seen = self.observed
        low, high = seen.ends if isinstance(seen, Interval) else (seen, seen)
        return self.axis.place(low), self.axis.place(high)

    @cached_property
    def density_paths(self) -> list[str]:
        """Before and, if it has a density, after."""
        masses = [np.diff(self.before)]
        if self.after is not None and not isinstance(self.observed, float):
            masses.append(np.diff(self.after))
        peak = max(*(mass.max() for mass in masses), 1e-300)
        places = (np.arange(len(masses[0])) + 0.5) / len(masses[0])
        places[[0, -1]] = 0, 1
        return [f"M0 1000L{_points(places, 0.94 * mass / peak)} 1000 1000" for mass in masses]

    @property
    def cdf_paths(self) -> list[str]:
        places = np.linspace(0, 1, len(self.values))
        return [f"M{_points(places, cdf)}" for cdf in (self.before, self.after) if cdf is not None]


def _points(across: Array, up: Array) -> str:
    """In a box of 1000 by 1000."""
    pairs = np.rint(1000 * np.array([across, 1 - up])).astype(int)
    return " ".join(map(str, pairs.T.ravel().tolist()))


@lru_cache(maxsize=4096)
def _prior(marginal: Distribution, axis: Axis, bins: int) -> Curves:
    values = axis.grid(bins + 1)
    return Curves(axis, values, ndtr(marginal.score(values)))


def marginal_curves(marginal: Distribution, scale: Scale, bins: int) -> Curves:
    return _prior(marginal, axis_of(marginal, scale), bins)


def posterior_curves(posterior: Posterior, scales: Mapping[str, Scale], bins: int) -> list[Curves]:
    """For each target. An axis stays as it was, unless the evidence moves the node off it."""
    network = posterior.network
    marginals = [network.marginals[network.index(node)] for node in posterior.targets]
    axes = [axis_of(m, scales[node]) for node, m in zip(posterior.targets, marginals, strict=True)]
    if not posterior.evidence:
        return [
            _prior(marginal, axis, bins) for marginal, axis in zip(marginals, axes, strict=True)
        ]

    priors = []
    reaches = posterior.quantiles([0.005, 0.03, 0.97, 0.995]).tolist()
    for marginal, axis, (low, lower, upper, high) in zip(marginals, axes, reaches, strict=True):
        if lower < axis.low or upper > axis.high:
            wider = Axis.around(
                [low, high, axis.low, axis.high], "log" if axis.is_log else "linear"
            )
            axis = axis.including(
                max(wider.low, marginal.support[0]) if lower < axis.low else axis.low,
                min(wider.high, marginal.support[1]) if upper > axis.high else axis.high,
            )
        priors.append(_prior(marginal, axis, bins))
    afters = posterior.cdf(np.array([prior.values for prior in priors]))
    return [
        Curves(prior.axis, prior.values, prior.before, after, posterior.evidence.get(node))
        for node, prior, after in zip(posterior.targets, priors, afters, strict=True)
    ]
