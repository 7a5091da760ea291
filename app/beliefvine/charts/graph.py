"""A still picture of a model's graph, for reports and notebooks."""

from collections.abc import Callable
from dataclasses import dataclass
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from beliefvine.model.layout import with_positions
from beliefvine.model.model import Model
from beliefvine.network.network import Arcs
from beliefvine.numerics.normal import Array

_HALF = np.array([110.0, 36.0])
_BENDS = np.array([0.0, -65, 65, -130, 130, -220, 220, -330, 330])  # aside from an arrow's middle
_MOST_AVOIDED = 100  # beyond that, boxes are too small to tell what passes them


class Box(NamedTuple):
    x: float  # of its centre
    y: float
    lines: list[str]
    is_formula: bool
    is_choice: bool


class Arrow(NamedTuple):
    """A quadratic Bézier curve, whose control point is `bend`."""

    start: list[float]
    bend: list[float]
    end: list[float]
    middle: list[float]
    rank_correlation: float | None

    @property
    def label_y(self) -> float:
        """Above a level arrow, whose line would otherwise read as the number's minus sign."""
        run, rise = np.abs(np.subtract(self.end, self.start))
        return self.middle[1] - 16 if rise < run / 3 else self.middle[1]


def _border(centre: Array, towards: Array) -> Array:
    step = towards - centre
    return centre + step / np.abs(step / (_HALF + 4)).max()


def _arrow(source: Array, target: Array, boxes: Array, label: float | None) -> Arrow:
    """The arrow that bends least while it passes the other boxes, whose centres are given."""
    step, bend = target - source, (source + target) / 2
    if len(boxes) <= _MOST_AVOIDED:
        others = boxes[(boxes != source).any(axis=1) & (boxes != target).any(axis=1)]
        bends = bend + np.outer(_BENDS, step[::-1] * [-1, 1] / np.hypot(*step))
        t = np.linspace(0, 1, 40)[:, None, None]
        points = (1 - t) ** 2 * source + 2 * t * (1 - t) * bends + t**2 * target
        hits = (np.abs(points[:, :, None] - others) < _HALF + 8).all(axis=3).sum(axis=(0, 2))
        bend = bends[hits.argmin()]
    start, end = _border(source, bend), _border(target, bend)
    middle = (start + 2 * bend + end) / 4
    first, control, last, centre = np.round([start, bend, end, middle]).tolist()
    return Arrow(first, control, last, centre, label)


@dataclass(frozen=True)
class Picture:
    view_box: str
    width: float
    boxes: list[Box]
    arrows: list[Arrow]

    @classmethod
    def of(cls, model: Model, arcs: Arcs, code: Callable[[str], str] = str) -> "Picture":
        """`code` rewrites each label before it is wrapped, which could cut a name in two."""
        centres = {
            n.id: np.array([n.position.x, n.position.y])
            for n in with_positions(model).nodes
            if n.position
        }
        boxes_at = np.array([*centres.values()] or [np.zeros(2)])
        arrows = [
            _arrow(centres[cause], centres[node.id], boxes_at, arcs.get(node.id, {}).get(cause))
            for node in model.nodes
            for cause in model.causes(node)
            if (centres[cause] != centres[node.id]).any()
        ]
        shown = np.array([*(boxes_at - _HALF), *(boxes_at + _HALF), *(a.middle for a in arrows)])
        low, high = shown.min(axis=0) - 20, shown.max(axis=0) + 20
        boxes = [
            Box(
                float(centres[node.id][0]),
                float(centres[node.id][1]),
                wrap(code(node.title), 20, max_lines=2, placeholder="…"),
                bool(node.formula),
                bool(node.options),
            )
            for node in model.nodes
        ]
        view_box = " ".join(f"{each:.0f}" for each in (*low, *(high - low)))
        return cls(view_box, float(high[0] - low[0]), boxes, arrows)
