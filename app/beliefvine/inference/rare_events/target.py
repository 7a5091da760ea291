"""A target distribution: the standard normal one, given conditions and measurements."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.inference.rare_events.margins import Guide, conjunction
from beliefvine.inference.rare_events.proposals import Stretch
from beliefvine.inference.rare_events.space import Cases, Key, Space
from beliefvine.inference.rare_events.terms import terms_of
from beliefvine.lazy import lazy
from beliefvine.network.evidence import Measurement
from beliefvine.numerics.normal import Array

_ORDINARY_CASES = 512
_SLIGHTEST_MOVE, _SLIGHT_MOVE = 1e-14, 1e-6
_SMALLEST_MARGIN, _FURTHEST_MARGIN = 1e-300, 10.0


class Condition(NamedTuple):
    """A closed interval for a node, or for a formula's intermediate result."""

    key: Key
    low: float = -np.inf
    high: float = np.inf
    tolerance: float = 0.0  # relative, by which a value may miss it

    @classmethod
    def beyond(cls, key: Key, threshold: float, *, upper: bool) -> "Condition":
        """`X > threshold`, or else `X < threshold`."""
        limit = float(np.nextafter(threshold, np.inf if upper else -np.inf))
        return cls(key, low=limit) if upper else cls(key, high=limit)

    @classmethod
    def side(cls, key: Key, threshold: float, *, upper: bool) -> "Condition":
        """`X > threshold`, or else `X <= threshold`."""
        return cls.beyond(key, threshold, upper=True) if upper else cls(key, high=threshold)

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.low, self.high
        if not self.tolerance:
            return low, high
        return low - self.tolerance * abs(low), high + self.tolerance * abs(high)

    def holds(self, values: Array) -> NDArray[np.bool_]:
        low, high = self.ends
        return np.isfinite(values) & (low <= values) & (values <= high)


class Particles(NamedTuple):
    """Points with the three parts of their likelihood."""

    points: Array  # (dimension, n)
    log_weights: Array  # of the evidence on probabilistic nodes
    misfits: Array  # minus the log likelihood of the measurements
    margins: Array  # 0 where all conditions hold, and otherwise positive

    @property
    def log_likelihoods(self) -> Array:
        return np.where(self.margins > 0, -np.inf, self.log_weights - self.misfits)

    def take(self, places: np.ndarray) -> "Particles":
        return Particles(*(each.take(places, axis=-1) for each in self))

    @classmethod
    def joined(cls, parts: Sequence["Particles"]) -> "Particles":
        return cls(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))


def residuals(cases: Cases, measurements: Mapping[str, Measurement]) -> Array:
    """How many of its standard deviations each measurement is off: (measurements, cases)."""
    with np.errstate(over="ignore"):
        return np.array([(cases.values[n] - x.value) / x.sd for n, x in measurements.items()])


def can_jump(space: Space, name: str) -> bool:
    """Whether a node is computed from a switch, or from a state that is not observed."""
    network, observed = space.network, space.sampler.observed
    states = network.with_inputs([name]) & network.states.keys()
    ranges = (observed.range(network.index(each)) for each in states)
    return any(low < high for low, high in ranges) or bool(terms_of(network).switches(name))


class Target:
    """Its density is the standard normal one times a likelihood, of which the mean is sought.

    With a `stretch`, which maps its points to those of the space, the likelihood allows for that.
    """

    def __init__(
        self,
        space: Space,
        conditions: Sequence[Condition],
        measurements: Mapping[str, Measurement],
        stretch: Stretch | None = None,
    ) -> None:
        self.space, self.conditions, self.measurements = space, conditions, measurements
        self.stretch = stretch
        self._keys = frozenset([*(each.key for each in conditions), *measurements])

    @property
    def can_be_thin(self) -> bool:
        """Whether it may be confined to a thin slab or shell."""
        has_band = any(-np.inf < each.low < each.high < np.inf for each in self.conditions)
        return has_band or bool(self.unfitted)

    @lazy
    def unfitted(self) -> dict[str, Measurement]:
        """The measurements that no `stretch` allows for."""
        own = self.measurements.items()
        return {name: x for name, x in own if not self.stretch or can_jump(self.space, name)}

    @property
    def seems_near(self) -> bool:
        """Whether the margin has a slope, and is short enough for a chance above about 10⁻²⁰."""
        margins = self.guided(self.ordinary_points).margins
        return bool(margins.min() < margins.max() and np.median(margins) < _FURTHEST_MARGIN)

    def evaluated(self, points: Array) -> tuple[Particles, Cases]:
        """The points as particles whose margins are only 0 or 1, and their cases."""
        cases = self.cases(points)
        return self._particles(points, cases, 1.0), cases

    def at(self, points: Array) -> Particles:
        return self.evaluated(points)[0]

    def guided(self, points: Array) -> Particles:
        """The points as particles whose margins tell how far they are from the conditions."""
        cases = self.cases(points, self.guide.keys)
        return self._particles(points, cases, self._margins(cases)[-1].clip(_SMALLEST_MARGIN))

    def rests_on_rounding(self, points: Array) -> bool:
        """Whether they meet the conditions only by rounding, as `x^2 <= 0` can be met.

        Such a set is so thin that the slightest move leaves it. So is one within a tolerance,
        unless the formula stays at that value.
        """
        values = self.cases(points := points[:, :_ORDINARY_CASES]).values
        sizes = np.full(points.shape[1], _SLIGHTEST_MOVE)
        for each in self.conditions:
            sizes[~each._replace(tolerance=0.0).holds(values[each.key])] = _SLIGHT_MOVE
        moved = points + sizes * stream(0).standard_normal(points.shape)
        return bool(np.mean(self.at(moved).margins > 0) > 0.5)

    def margins(self, points: Array) -> list[Array]:
        """The values of each part of the `guide`."""
        return self._margins(self.cases(points, self.guide.keys))

    @lazy
    def guide(self) -> Guide:
        terms = terms_of(self.space.network)
        return Guide(conjunction(terms.within(c.key, c.low, c.high) for c in self.conditions))

    def cases(self, points: Array, keys: frozenset[Key] = frozenset()) -> Cases:
        """With the values that the likelihood needs, and those of more `keys`."""
        points = self.stretch.forward(points) if self.stretch else points
        return self.space.cases(points, self._keys | keys)

    def _particles(self, points: Array, cases: Cases, margins: Array | float) -> Particles:
        count = points.shape[1]
        fits, misfits = np.ones(count, dtype=bool), np.zeros(count)
        for condition in self.conditions:
            fits &= condition.holds(cases.values[condition.key])
        if self.measurements:
            with np.errstate(over="ignore"):
                misfits = np.square(residuals(cases, self.measurements)).sum(axis=0) / 2
            misfits = np.fmin(misfits, 1e300)  # also where a formula is undefined
        if self.stretch:
            change = np.square(self.stretch.forward(points)) - np.square(points)
            misfits += change.sum(axis=0) / 2 - self.stretch.log_determinant
        log_weights = cases.log_weights
        if self.space.has_uneven_weights:
            misfits, log_weights = np.fmin(misfits - log_weights, 1e300), np.zeros(count)
        return Particles(points, log_weights, misfits, np.where(fits, 0.0, margins))

    @lazy
    def _margins(self) -> Callable[[Cases], list[Array]]:
        return self.guide.calibrated(self.cases(self.ordinary_points, self.guide.keys))

    @property
    def ordinary_points(self) -> Array:
        return stream(0).standard_normal((self.space.dimension, _ORDINARY_CASES))
