"""The geometry of an exceedance chart: chances on a logarithmic axis, against a node's value."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from beliefvine.charts.axis import Axis, Tick
from beliefvine.numerals import in_full, in_words
from beliefvine.numerics.grouping import runs
from beliefvine.numerics.normal import Array

DECADES = 12
OFF_THE_CHART = 10.0 ** -(DECADES + 1)
BAND = 2  # standard errors on either side
_FEWEST_DECADES = 3
_ON_THE_FLOOR = 0.01  # in decades
_LABEL_HEIGHT = 24  # pixels


@dataclass(frozen=True)
class MirroredAxis(Axis):
    """A logarithmic axis of negative values, from `-high` to `-low`."""

    def place(self, value: float) -> float:
        return round(100 - super().place(-value), 2)

    def grid(self, count: int) -> Array:
        return -super().grid(count)[::-1]

    def ticks(self, characters: int) -> list[Tick]:
        sizes = Axis(self.low, self.high, self.is_log, self.is_terse).ticks(characters * 6 // 7)
        return [Tick(round(100 - place, 2), f"−{label}") for place, label in reversed(sizes)]


class Rule(NamedTuple):
    """The level line of the chance `10^-decade`."""

    decade: int
    share: float  # of the height, from the top
    period: str  # empty if there is no room for labels


class Trace(NamedTuple):
    """A curve and its band, as paths in a square of 1000 by 1000."""

    role: str  # "before", "after" or an option's
    line: str
    band: str  # empty if it is too thin to see


class Mark(NamedTuple):
    place: float
    value: float
    is_limit: bool  # of the outcome. Otherwise it is a threshold that was asked about

    @property
    def label(self) -> str:
        return in_full(self.value)


@dataclass(frozen=True)
class ExceedanceChart:
    across: Axis
    decades: int
    traces: list[Trace]
    marks: list[Mark]

    @classmethod
    def of(
        cls,
        across: Axis,
        tails: Mapping[str, Array],
        limits: Sequence[float] = (),
        thresholds: Sequence[float] = (),
    ) -> "ExceedanceChart":
        """`tails` has rising values, their chances and errors (3, n) by role. NaN is left out."""
        low, high = across.grid(2)
        margin = 1e-9 * np.abs([low, high])  # for the rounding of logarithms
        shown = {
            role: tail[:, (tail[0] >= low - margin[0]) & (tail[0] <= high + margin[1])]
            for role, tail in tails.items()
        }
        every = np.concatenate([chances for _, chances, _ in shown.values()])
        # There is room for a curve that ends in a step to fall.
        needed = math.ceil(0.3 - math.log10(every[every > 0].min(initial=1)))
        decades = min(max(needed, _FEWEST_DECADES), DECADES)
        traces = [
            _trace(role, 10 * np.array([*map(across.place, values)]), chances, errors, decades)
            for role, (values, chances, errors) in shown.items()
        ]
        kinds = dict.fromkeys(thresholds, False) | dict.fromkeys(limits, True)
        marks = [Mark(across.place(x), x, kind) for x, kind in kinds.items() if low <= x <= high]
        return cls(replace(across, is_terse=True), decades, traces, sorted(marks))

    @property
    def has_band(self) -> bool:
        return any(trace.band for trace in self.traces)

    @property
    def is_mirrored(self) -> bool:
        return isinstance(self.across, MirroredAxis)

    def rules(self, height: int) -> list[Rule]:
        """One for each decade. As many have labels as fit in so many pixels."""
        step = next((n for n in (1, 2, 3) if n * height / self.decades >= _LABEL_HEIGHT), 6)
        return [
            Rule(n, n / self.decades, "" if n % step else in_words(10.0**n))
            for n in range(self.decades + 1)
        ]


def _trace(role: str, places: Array, chances: Array, errors: Array, decades: int) -> Trace:
    with np.errstate(divide="ignore", invalid="ignore"):
        depths = -np.log10(chances)
        widths = np.where(chances > 0, BAND * errors / chances / math.log(10), 0)
    lines, bands = [], []
    for part in _stretches(depths, decades):
        x, middle, width = places[part], depths[part], widths[part]
        y, top, bottom = (1000 / decades * (middle + side * width) for side in (0, -1, 1))
        lines.append(f"M{_points(x, y)}")
        if 1000 / decades * width.max() >= 1:
            bands.append(f"M{_points(x, top)} {_points(x[::-1], bottom[::-1])}Z")
    return Trace(role, "".join(lines), "".join(bands))


def _stretches(depths: Array, decades: int) -> Iterator[slice]:
    """The runs of resolved points above the floor, each with the point where it meets the floor."""
    is_down = np.append(depths >= decades - _ON_THE_FLOOR, False)
    for start, stop in runs(depths < decades - _ON_THE_FLOOR):
        yield slice(start - int(is_down[start - 1]), stop + int(is_down[stop]))


def _points(across: Array, down: Array) -> str:
    return " ".join(f"{x:.1f} {y:.1f}" for x, y in zip(across, down.clip(0, 1000), strict=True))
