"""A strip along a node's axis, divided where the best option changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from beliefvine.charts.axis import Axis

_MARGIN = 0.12  # of the width, so that a stretch beyond the last switch shows


class Span(NamedTuple):
    start: float
    width: float


@dataclass(frozen=True)
class Strip:
    axis: Axis
    spans: list[Span]

    @classmethod
    def of(cls, bulk: Axis, switches: Sequence[float]) -> "Strip":
        """The axis of the node's `bulk` is widened to hold the rising `switches`."""
        first, last = switches[0], switches[-1]
        axis = Axis(bulk.low, bulk.high, bulk.is_log and first > 0).including(first, last)
        if axis.is_log:
            factor = (axis.high / axis.low) ** _MARGIN
            low, high = first / factor, last * factor
        else:
            room = _MARGIN * (axis.high - axis.low)
            low, high = first - room, last + room
        axis = axis.including(low, high)
        places = map(axis.place, [-math.inf, *switches, math.inf])
        return cls(axis, [Span(start, round(end - start, 2)) for start, end in pairwise(places)])
