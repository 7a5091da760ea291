"""Density and distribution curves, before and given the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from beliefvine.charts.axis import Axis
from beliefvine.network.evidence import Measurement, Observation, ends_of
from beliefvine.numerics.normal import Array

CARD_BINS, LARGE_BINS = 50, 200
_SPIKE = 0.9  # of the probability, in one bin
_HEADROOM = 1.3  # for a point mass to stand out above the highest density


class Line(NamedTuple):
    role: str  # "before", "after", "other" or an option's
    name: str
    path: str


class Reading(NamedTuple):
    """A measurement's places along the axis: one standard deviation to each side, and its value."""

    start: float
    end: float
    value: float | None  # None if that is off the axis


@dataclass(frozen=True)
class Curves:
    """Distribution functions on an even grid. Densities are drawn from their differences."""

    axis: Axis
    values: Array
    before: Array
    after: Array | None = None
    observed: Observation | None = None
    others: Mapping[str, Array] = field(default_factory=dict)  # to compare with, by name
    coarse: int = 0  # for data and samples: the fewer bins that make a legible density
    options: Mapping[str, Array] = field(default_factory=dict)  # by role, drawn in place of all
    has_needles: bool = False  # whether point masses are cut off, and so set no scale
    is_count: bool = False  # whether densities are drawn as bars around whole numbers

    def with_needles(self) -> "Curves":
        """For judged curves, in which a tie must neither flatten nor coarsen all the rest."""
        return replace(self, coarse=0, has_needles=True)

    @property
    def band(self) -> tuple[float, float] | None:
        """Where the observation starts and ends along the axis."""
        if self.observed is None or isinstance(self.observed, str | Measurement):
            return None
        low, high = ends_of(self.observed)
        return self.axis.place(low), self.axis.place(high)

    @property
    def reading(self) -> Reading | None:
        if not isinstance(self.observed, Measurement):
            return None
        axis, value, sd = self.axis, self.observed.value, self.observed.sd
        place = axis.place(value) if axis.low <= value <= axis.high else None
        return Reading(axis.place(value - sd), axis.place(value + sd), place)

    @property
    def is_one_value(self) -> bool:
        """Whether nearly all probability lies at one value, before and given the evidence."""
        cdfs = [self.before] if self.after is None else [self.before, self.after]
        cdfs = list(self.options.values()) or cdfs
        return bool(np.all(np.diff(cdfs).max(axis=1) >= _SPIKE))

    def lines(self, kind: Literal["density", "cdf"]) -> list[Line]:
        named = [("before", "", self.before), *(("other", *each) for each in self.others.items())]
        if self.after is not None:
            named.append(("after", "", self.after))
        named = [(role, "", cdf) for role, cdf in self.options.items()] or named
        if kind == "cdf":
            places = np.linspace(0, 1, len(self.values))
            return [Line(role, name, f"M{_points(places, cdf)}") for role, name, cdf in named]

        if isinstance(self.observed, float):  # which has no density
            named = named[:1]
        step = max(1, len(self.values) // self.coarse) if self.coarse else 1
        if self.is_count:
            paths = self._bars(step, np.array([cdf for _, _, cdf in named]))
            return [Line(*each[:2], path) for each, path in zip(named, paths, strict=True)]
        masses = np.diff([cdf[::step] for _, _, cdf in named])
        # A sample's spike, as of a loss that is nearly always 0, must not flatten the other curves.
        peaks = masses.max(axis=1)
        others = peaks[peaks < _SPIKE] if self.coarse else peaks
        top = max(others.max(initial=0) or peaks.max(), 1e-300)
        if self.has_needles:
            top = min(top, _HEADROOM * _highest_density(masses) or top)
        masses = 0.94 * np.minimum(masses / top, 1)
        places = (np.arange(masses.shape[1]) + 0.5) / masses.shape[1]
        places[[0, -1]] = 0, 1
        return [
            Line(role, name, f"M0 1000L{_points(places, mass)} 1000 1000")
            for (role, name, _), mass in zip(named, masses, strict=True)
        ]

    def _bars(self, step: int, cdfs: Array) -> list[str]:
        """Histograms whose bars each span whole numbers, as even bins would hold unequally many."""
        counts, places = np.unique(np.floor(self.values[::step]), return_index=True)
        edges = counts + 0.5
        heights = np.diff(cdfs[:, places * step]) / np.diff(
            np.log(edges) if self.axis.is_log else edges
        )
        heights *= 0.94 / heights.max(initial=1e-300)
        across = np.array([self.axis.place(edge) / 100 for edge in edges]).repeat(2)
        return [f"M{_points(across, np.r_[0, each.repeat(2), 0])}" for each in heights]


def _highest_density(masses: Array) -> float:
    """The most that two bins side by side both hold. A point mass is in just one."""
    return float(np.minimum(masses[:, 1:], masses[:, :-1]).max())


def _points(across: Array, up: Array) -> str:
    """Shares of the width and the height, as coordinates in a square of 1000 by 1000."""
    pairs = np.rint(1000 * np.array([across, 1 - up])).astype(int)
    return " ".join(map(str, pairs.T.ravel().tolist()))
