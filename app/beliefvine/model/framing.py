"""Fitting a marginal to its node's frame, which is the node's bounds and scale.

A bound that a marginal shares with its node is the node's, and follows when that moves or goes.
A narrower one is the marginal's own, and stays.
"""

from typing import NamedTuple

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import (
    SIMPLE_FAMILIES,
    Distribution,
    Mixture,
    Ordinal,
    Point,
    Quantiles,
    Scale,
    Spliced,
    Truncated,
    bounds_on_scale,
    without_point_mass,
)
from beliefvine.messages import Message
from beliefvine.numerics.normal import log_mass

Frame = tuple[float | None, float | None, Scale]
NO_FRAME: Frame = None, None, "linear"

_LEAST_LOG_SHARE = np.log(1e-12)
_SLACK = 1e-10


class _Range(NamedTuple):
    """An interval whose ends are infinite where there is no bound."""

    low: float
    high: float

    @classmethod
    def of(cls, frame: Frame) -> "_Range":
        return cls(*bounds_on_scale(*frame))

    def holds(self, marginal: Distribution) -> bool:
        (low, high), room = marginal.support, self.widened_for(marginal)
        return room.low <= low and high <= room.high

    def widened_for(self, marginal: Distribution) -> "_Range":
        """The range, widened to a mixture's support if that passes it by a negligible amount.

        A mixture fitted to data does so, to give the extreme observations a positive density.
        """
        low, high = marginal.support
        if not isinstance(marginal, Mixture) or np.isinf(high - low):
            return self
        slack = _SLACK * (abs(low) + abs(high))
        return _Range(
            low if 0 < self.low - low <= slack else self.low,
            high if 0 < high - self.high <= slack else self.high,
        )

    def log_share(self, marginal: Distribution) -> float:
        """The log probability of the range."""
        return float(log_mass(marginal.score_below(self.low), marginal.score(self.high)))


def obeys(marginal: Distribution, frame: Frame) -> bool:
    return isinstance(marginal, Ordinal) or _Range.of(frame).holds(marginal)


def framed(marginal: Distribution, frame: Frame, former: Frame | None = None) -> Distribution:
    """The marginal within `frame`, and rid of what it took from a `former` one.

    A curve through quantiles takes the frame, and other families are truncated to it.
    """
    former = former or frame
    if isinstance(marginal, Ordinal) or (former == frame and obeys(marginal, frame)):
        return marginal
    if isinstance(marginal, Quantiles):
        return _curve(marginal, frame, former)
    new, old = _Range.of(frame), _Range.of(former)
    if isinstance(marginal, Mixture):
        if any(isinstance(part, Point) for part in marginal.components):
            return _around_points(marginal, frame, former)
        return _mixture(marginal, new, old)
    if isinstance(marginal, Spliced):
        first, last = marginal.values[0], marginal.values[-1]
        if not all(
            new.low < x < new.high or (x in new and x in marginal.atoms) for x in (first, last)
        ):
            raise _passing(first, last)
        return Spliced.parse(dict(marginal) | {"tails": _mixture(marginal.tails, new, old)})
    if isinstance(marginal, Truncated) or marginal.family in SIMPLE_FAMILIES:
        base, cut = _cut(marginal, new, old)
        if not cut.holds(base) and not _log_kept(marginal, base, cut) > _LEAST_LOG_SHARE:
            raise InvalidInputError("All of it lies outside.")
        return _truncated(base, cut)
    if not new.holds(marginal):
        raise _passing(*marginal.support)
    return marginal


def share_cut_off(marginal: Distribution) -> float:
    """The probability that truncation removed from a marginal, apart from its point mass."""
    if point := without_point_mass(marginal):
        marginal = point.rest
    if not isinstance(marginal, Truncated):
        return 0.0
    return float(-np.expm1(_Range(*marginal.support).log_share(marginal.base)))


def range_in_words(frame: Frame) -> Message:
    low, high = _Range.of(frame)
    if np.isfinite(low) and np.isfinite(high):
        return Message("at least {low:.12g} and at most {high:.12g}", low=low, high=high)
    if np.isfinite(low):
        return Message("at least {low:.12g}", low=low)
    return Message("at most {high:.12g}", high=high) if np.isfinite(high) else Message("any value")


def _passing(low: float, high: float) -> InvalidInputError:
    return InvalidInputError("Its values run from {low:.12g} to {high:.12g}.", low=low, high=high)


def _curve(curve: Quantiles, frame: Frame, former: Frame) -> Quantiles:
    low, high, scale = frame
    own_low = low if curve.low == former[0] else curve.low
    own_high = high if curve.high == former[1] else curve.high
    own_scale = scale if curve.scale == former[2] else curve.scale
    if own_scale == "log" and (own_low or 0) < 0:
        own_low = None
    least = own_low if own_low is not None else 0 if own_scale == "log" else -np.inf
    if least < _Range.of(frame).low:
        own_low, own_scale = low, scale
    if high is not None and (own_high is None or own_high > high):
        own_high = high
    return Quantiles.parse(curve.plain() | {"low": own_low, "high": own_high, "scale": own_scale})


def _cut(marginal: Distribution, new: _Range, old: _Range) -> tuple[Distribution, _Range]:
    """The marginal without its truncation, and the range to truncate it to now."""
    if not isinstance(marginal, Truncated):
        return marginal, new
    low = new.low if marginal.low in (None, old.low) else max(marginal.support[0], new.low)
    high = new.high if marginal.high in (None, old.high) else min(marginal.support[1], new.high)
    return marginal.base, _Range(low, high)


def _log_kept(marginal: Distribution, base: Distribution, cut: _Range) -> float:
    """The log probability of `cut`, over that of the part of its `base` that the marginal is."""
    return cut.log_share(base) - _Range(*marginal.support).log_share(base)


def _truncated(base: Distribution, cut: _Range) -> Distribution:
    if cut.holds(base):
        return base
    low, high = base.support
    ends = {
        "low": cut.low if cut.low > low else None,
        "high": cut.high if cut.high < high else None,
    }
    return Truncated.parse({"base": base, **ends})


def _around_points(mixture: Mixture, frame: Frame, former: Frame) -> Mixture:
    """Point masses keep their chances, as quantiles do, and the rest is framed by itself."""
    parts = list(zip(mixture.components, mixture.weights, strict=True))
    points = [(part, weight) for part, weight in parts if isinstance(part, Point)]
    others = [(part, weight) for part, weight in parts if not isinstance(part, Point)]
    for point, _ in points:
        if not obeys(point, frame):
            raise InvalidInputError("Its point mass at {value:.12g} lies outside.", value=point.at)
    if len(others) <= 1:
        fitted = [
            part if isinstance(part, Point) else framed(part, frame, former) for part, _ in parts
        ]
        return Mixture.of(fitted, mixture.weights)
    rest = _mixture(Mixture.of(*zip(*others, strict=True)), _Range.of(frame), _Range.of(former))
    factor = sum(weight for _, weight in others) / sum(rest.weights)
    weights = [weight for _, weight in points] + [factor * weight for weight in rest.weights]
    return Mixture.of([*(point for point, _ in points), *rest.components], weights)


def _mixture(mixture: Mixture, new: _Range, old: _Range) -> Mixture:
    """A truncated mixture, in which each weight is scaled by the share kept of its component."""
    low, high = mixture.support
    new = new.widened_for(mixture)
    old = _Range(low if low == old.low else -np.inf, high if high == old.high else np.inf)
    components, weights = [], []
    for part, weight in zip(mixture.components, mixture.weights, strict=True):
        base, cut = _cut(part, new, old)
        if (kept := _log_kept(part, base, cut)) > _LEAST_LOG_SHARE:
            components.append(_truncated(base, cut))
            weights.append(weight * float(np.exp(kept)))
    if not components:
        raise InvalidInputError("All of it lies outside.")
    return Mixture.of(components, weights)
