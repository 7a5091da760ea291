"""A ladder into one tail of a node: a series of rare events, each beyond a further threshold.

Each *rung* has an importance sample of its own event, and ends where that runs thin. The next rung
searches afresh, so it also finds a mode that the last one did not lead to. It then starts earlier,
where that mode does not matter yet. Values are multiplied by the ladder's sign, which makes either
tail the upper one.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.samples import SampleDistribution, WeightedSample
from beliefvine.inference.posterior import RESOLVED, Chance, Tail
from beliefvine.inference.rare_events.integration import Effort
from beliefvine.inference.rare_events.target import Condition
from beliefvine.numerics.normal import Array

DEPTH = 1e-13  # the chance down to which a tail is explored

_END_ERROR = 0.07
_SAFE = 0.01  # the share of a rung beside which a mode that it has lost does not matter
_FINEST = 1e-11  # the share of a rung that its quantiles can tell from none
MOST_RUNGS = 16
_ROUGH = Effort(0.025, points=2**13, log_floor=float(np.log(1e-20)), reaches=True)
_PRECISE = _ROUGH._replace(tolerance=0.007, points=2**15)


class Rung(NamedTuple):
    start: float  # which all its values exceed
    end: float  # where the next rung starts, at the latest
    chance: Chance  # of exceeding `start`
    distribution: SampleDistribution  # given that
    sample: WeightedSample | None = None  # the same in the order of its cases, without the sign
    scores: Array | None = None

    def tail(self, values: Array) -> Tail:
        (chance, error), own = (self.chance.value, self.chance.error), self.distribution
        shares, errors = own.tail(values, upper=True)
        errors = np.hypot(chance * errors, error * shares)
        return Tail(
            *np.where(errors < RESOLVED * chance * shares, [chance * shares, errors], np.nan)
        )

    @property
    def chance_at_end(self) -> float:
        """NaN if few or none of its own cases go further."""
        return float(self.tail(np.array([self.end])).chances[0])

    @property
    def safe_end(self) -> float:
        """The value up to which it needs no check by the next rung."""
        return self.end if self.start == -np.inf else min(self.end, self.value_at(_SAFE))

    @property
    def safe_chance(self) -> float:
        """The chance down to which it needs no check. NaN as for `chance_at_end`."""
        return self._replace(end=self.safe_end).chance_at_end

    def value_at(self, share: float) -> float:
        """The value that this share of it exceeds."""
        return float(self.distribution.quantiles(1 - share))

    def has_lost(self, later: "Rung") -> bool:
        """Whether a later rung is clearly likelier than this one's cases make it."""
        shares = self.distribution.tail([later.start], upper=True)
        own, error = self.chance.value * np.ravel(shares)
        return bool(later.chance.value - own > 3 * np.hypot(error, later.chance.error))


class Ladder:
    """Its first rung is an ordinary sample's distribution. The others are made when needed."""

    def __init__(
        self,
        given: Given,
        ordinary: SampleDistribution,
        hints: Sequence[Array],
        *,
        upper: bool,
        keeps_scores: bool = False,
    ) -> None:
        self._given, self._hints, self._keeps_scores = given, hints, keeps_scores
        self.name, self.sign, self._ordinary = ordinary.name, 1 if upper else -1, ordinary
        own = ordinary if upper else ordinary.mirrored()
        first = Rung(-np.inf, own.furthest(_END_ERROR), Chance(1.0), own)
        self._rungs: dict[int, Rung | None] = {0: first}

    def __iter__(self) -> Iterator[Rung]:
        """The rungs, until nothing is found beyond one."""
        rung = self._rungs[0]
        for place in count(1):
            if rung is None:
                return
            yield rung
            if place not in self._rungs:
                self._rungs[place] = self._next(rung) if place < MOST_RUNGS else None
            rung = self._rungs[place]

    @property
    def is_bounded(self) -> bool:
        extent = self._given.extents[self.name]
        return bool(np.isfinite(extent.high if self.sign > 0 else extent.low))

    def tail(self, values: Array) -> Tail:
        """The chances above some values, which have the sign. They never rise with the value."""
        found = np.full((2, len(values)), np.nan)
        for rung in self:
            own = values >= rung.start
            found[:, own] = rung.tail(values[own])
            if values.max() < rung.safe_end or rung.safe_chance < DEPTH:
                break
        order = np.argsort(values)
        order = order[~np.isnan(found[0, order])]
        found[0, order] = np.minimum.accumulate(found[0, order])
        return Tail(*found)

    def quantile(self, chance: float) -> tuple[float, float]:
        """The value, with the sign, that is exceeded with this chance, and its standard error."""
        highest = np.inf
        for each in self:
            if each.chance.value <= chance:
                highest = each.start
                break
            if (rung := each).safe_chance <= chance:
                break
        own, level = rung.distribution, 1 - chance / rung.chance.value
        value = min(float(own.quantiles(level)), highest)
        relative = rung.chance.error / rung.chance.value
        is_known = value <= rung.end or not np.isnan(rung.tail(np.array([value])).chances[0])
        is_too_fine = 1 - level < _FINEST and value < own.values[-1]
        if not is_known or is_too_fine or relative > RESOLVED:
            return np.nan, np.nan
        return value, float(own.quantile_errors([level], relative, highest)[0])

    def _next(self, last: Rung) -> Rung | None:
        rung = self._after(last, last.end)
        while rung and rung.start > last.safe_end and last.has_lost(rung):
            start = last.value_at(min(rung.chance.value / last.chance.value / _SAFE, _SAFE))
            if not (start < rung.start and (earlier := self._after(last, start))):
                break
            rung = earlier
        return rung

    def _after(self, last: Rung, start: float) -> Rung | None:
        """A rung that holds much of the node's mean, as a rare loss does, gets more draws."""
        condition = Condition.beyond(self.name, self.sign * start, upper=self.sign > 0)
        if self._given.rules_out(condition):
            return None
        # Only a rare loss leaves nothing beyond the ordinary sample's end.
        is_loss = last.start == -np.inf and np.isnan(last.chance_at_end)
        rung = self._rung(start, condition, _PRECISE if is_loss else _ROUGH)
        if is_loss or rung is None:
            return rung
        earlier = sum(self._weight(each) for each in self._rungs.values() if each)
        chance, weight = rung.chance.value, self._weight(rung)
        error = np.hypot(
            weight * rung.chance.error / chance, chance * rung.distribution.moments.error
        )
        if error > _PRECISE.tolerance * (earlier + weight):
            return self._rung(start, condition, _PRECISE)
        return rung

    def _weight(self, rung: Rung) -> float:
        """About its part in the node's mean absolute deviation."""
        mean, sd, _ = rung.distribution.moments
        return rung.chance.value * max(abs(mean - self.sign * self._ordinary.moments.mean), sd / 2)

    def _rung(self, start: float, condition: Condition, effort: Effort) -> Rung | None:
        given = self._given
        if not (found := given.restricted(condition, effort, self._hints)) or not found[0].value:
            return None
        chance, integral = found
        space = given.space([self.name])
        values = space.values(integral.scores, frozenset([self.name]))[self.name]
        sample = WeightedSample(values[None], integral.weights, integral.replicates)
        own = SampleDistribution.of(self.name, self.sign * values, *sample[1:])
        # The next rung must lie where a search still looks.
        latest = float(own.quantiles(1 - min(DEPTH / 10 / chance.value, _SAFE**2)))
        return Rung(
            start,
            min(own.furthest(_END_ERROR), latest),
            self._ordinary.among_finite(chance),
            own,
            sample,
            integral.scores if self._keeps_scores else None,
        )
