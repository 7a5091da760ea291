"""Estimation from censored values, of which only a limit is known, such as `<0.8`.

`sides` has -1 for a case that lies below its value, 1 for one above it, and 0 for a measurement.
Which limit applies to a case must not depend on its true value (non-informative censoring).
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.families import Family, Fields, estimates
from beliefvine.fitting.ranks import Ranks, bin_ends
from beliefvine.marginals import SIMPLE_FAMILIES, Distribution
from beliefvine.messages import Quoted
from beliefvine.numerics.normal import Array, log_mass
from beliefvine.progress import tracked

Sides = NDArray[np.int8]

FEWEST_MEASURED = 5  # distinct values
_BINS, _HALF_WIDTH = 500, 1e-4  # the latter as a share of the gap to the nearest measurement
_POSITIVE: tuple[Family, ...] = ("lognormal", "gamma", "weibull")
_SWEEPS, _MOST_PREDICTORS, _ROWS_A_PREDICTOR = 40, 8, 10
_TINY, _GOLDEN = 1e-12, (5**0.5 - 1) / 2


class CensoredFit(NamedTuple):
    distribution: Distribution
    log_likelihood: float


class Completion(NamedTuple):
    values: Array  # in which each limit has made way for a value beyond it
    family: str


def fit_censored(values: Array, sides: Sides, family: Family) -> CensoredFit | None:
    """The maximum likelihood estimate, or None if the family cannot hold the values."""
    is_present = ~np.isnan(values)
    values, sides = values[is_present], sides[is_present]
    intervals, counts = _intervals(values, sides)
    with np.errstate(all="ignore"):
        start = next((e for e in estimates(np.sort(values)) if e["family"] == family), {})
    names = [name for name in start if name != "family"]

    def at(steps: Array) -> Distribution:
        moved = {
            name: _moved(start, name, step, values) for name, step in zip(names, steps, strict=True)
        }
        return SIMPLE_FAMILIES[family].model_validate(start | moved)

    def cost(steps: Array) -> float:
        with suppress(ValidationError):
            mean = float(counts @ log_mass(*at(steps).score(intervals))) / len(values)
            return -mean if np.isfinite(mean) else np.inf
        return np.inf

    if not names:
        return None
    simplex = 0.3 * np.eye(len(names) + 1, len(names), -1)
    options = {"initial_simplex": simplex, "xatol": 1e-6, "fatol": 1e-9, "maxfev": 3000}
    with np.errstate(all="ignore"):
        found = minimize(cost, simplex[0], method="Nelder-Mead", options=options)
    is_found = found.success and np.isfinite(found.fun)
    return CensoredFit(at(found.x), -found.fun * len(values)) if is_found else None


def _moved(start: Fields, name: str, step: float, values: Array) -> float:
    """A parameter after a step that means about as much whatever the data's unit."""
    family = start["family"]
    if name == "mu" or (family, name) == ("gev", "shape"):
        return float(start[name] + step)
    if family not in ("exponential", "loguniform") and name in ("mean", "location", "low", "high"):
        return float(start[name] + step * values.std() * (-1 if name == "low" else 1))
    return float(start[name] * np.exp(-step if name == "low" else step))


def _intervals(values: Array, sides: Sides) -> tuple[Array, Array]:
    """The ends (2, groups) between which groups of cases lie, and the groups' sizes.

    A measurement is a very narrow interval. Only a long column has several values in a group.
    """
    lows, highs, sizes = [], [], []
    for side in np.unique(sides):
        distinct, counts = np.unique_counts(values[sides == side])
        last = bin_ends(counts, _BINS)
        first = np.r_[0, last[:-1] + 1]
        sizes.append(np.add.reduceat(counts, first))
        if side:
            limits = np.add.reduceat(distinct * counts, first) / sizes[-1]
            low, high = np.sort([limits, np.full(len(limits), side * np.inf)], axis=0)
        else:
            gaps = np.diff(distinct)
            half = _HALF_WIDTH * np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
            half = np.maximum(half, 1e-9 * np.abs(distinct))
            low, high = (distinct - half)[first], (distinct + half)[last]
        lows.append(low)
        highs.append(high)
    return np.array([np.concatenate(lows), np.concatenate(highs)]), np.concatenate(sizes)


def complete(
    values: Array, sides: Sides, name: str, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> Completion:
    """The measurements as they are, and for the others evenly spaced quantiles beyond their limit.

    This is the robust maximum likelihood method (Kroll and Stedinger, 1996). The quantiles are
    those of the likeliest family, within the `bounds`. Among positive values, zeros play no part.
    """
    is_positive = np.nanmin(values) >= 0 and values[sides != 0].min() > 0
    fitted = np.where(values == 0, np.nan, values) if is_positive else values
    families = _POSITIVE if is_positive else ("normal",)
    if not (fits := [fit for each in families if (fit := fit_censored(fitted, sides, each))]):
        raise InvalidInputError(
            "No family can be fitted to {column}, so its values beyond a limit cannot be "
            "estimated.",
            column=Quoted(name),
        )
    best = max(fits, key=lambda fit: fit.log_likelihood).distribution
    completed = values.copy()
    for side, bound in zip((-1, 1), bounds, strict=True):
        rows = np.flatnonzero(sides == side)
        rows = rows[np.argsort(values[rows], kind="stable")]
        _, first, group, sizes = np.unique_all(values[rows])
        # Each limit's grid has its own offset, or single cases would all lie at their median.
        offsets = np.clip((0.5 + group * _GOLDEN) % 1, 0.01, 0.99)
        shares = (np.arange(len(rows)) - first[group] + offsets) / sizes[group]
        near, far = ndtr(-side * best.score(values[rows])), ndtr(-side * best.score(bound))
        beyond = best.value(-side * ndtri(np.maximum(far + shares * (near - far), _TINY)))
        completed[rows] = side * np.maximum(side * beyond, side * values[rows])
    return Completion(completed, best.model_dump()["family"])


def as_ties(values: Array, sides: Sides) -> Array | None:
    """The values with those beyond a limit tied at that end. None if a measurement lies there too.

    Their ranks then hold all that is known, so the latent correlation of ties applies.
    """
    measured, tied = values[(sides == 0) & ~np.isnan(values)], values.copy()
    for side, end in ((-1, measured.min()), (1, measured.max())):
        if len(limits := side * values[sides == side]):
            if limits.min() < side * end:
                return None
            tied[sides == side] = np.nextafter(side * limits.min(), side * np.inf)
    return tied


def drawn_beyond_limits(columns: Sequence[tuple[str, Array, Sides | None]]) -> dict[str, Array]:
    """Each censored column, with draws for its limits that follow the other columns.

    This is stochastic EM under the normal copula: each sweep regresses a column's normal scores on
    those of the columns nearest to it, and draws the censored ones from the truncated result.
    """
    scores, censored = [], {}
    for place, (name, values, sides) in enumerate(columns):
        full = values if sides is None else complete(values, sides, name).values
        ranks = Ranks.of(full, name)
        scores.append(np.nan_to_num(ranks.by_row(ranks.normal_scores)))
        if sides is not None:
            scale = np.unique(full[ranks.present]), ranks.normal_scores
            censored[place] = ranks.present, sides, scale, np.interp(values[sides != 0], *scale)
    latent, random = np.array(scores), np.random.default_rng(0)
    nearness = np.abs(np.atleast_2d(np.corrcoef(latent))) - 2 * np.eye(len(latent))
    for _ in tracked(range(_SWEEPS)):
        for place, (present, sides, _, limits) in censored.items():
            count = min(_MOST_PREDICTORS, len(latent) - 1, present.sum() // _ROWS_A_PREDICTOR)
            given = np.vstack([np.ones(len(sides)), latent[np.argsort(-nearness[place])[:count]]])
            known = given * present
            mean = np.linalg.lstsq(known @ known.T, known @ latent[place])[0] @ given
            sd = max((latent[place] - mean)[present].std(ddof=count + 1), 1e-3)
            side, centre = sides[sides != 0], mean[sides != 0]
            tail = ndtr(side * (centre - limits) / sd) * random.uniform(_TINY, 1, len(side))
            drawn = centre - side * sd * ndtri(np.maximum(tail, 1e-300))
            latent[place, sides != 0] = side * np.maximum(side * drawn, side * limits)
    return {
        columns[place][0]: np.where(
            sides, np.interp(latent[place], *scale[::-1]), columns[place][1]
        )
        for place, (_, sides, scale, _) in censored.items()
    }
