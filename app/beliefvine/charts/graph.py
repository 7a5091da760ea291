"""A still picture of a model's graph, for reports and notebooks."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from beliefvine.charts.folds import (
    LARGE_GROUP,
    Fold,
    copula_mark,
    folds_of,
    large_groups,
    shared_mark,
    shared_number,
)
from beliefvine.charts.page_layout import fits, on_a_grid, squeezed_to_fit
from beliefvine.model.layout import with_positions
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import ArcCopulas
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
    is_fold: bool = False


class Arrow(NamedTuple):
    """A quadratic Bézier curve, whose control point is `bend`."""

    start: list[float]
    bend: list[float]
    end: list[float]
    middle: list[float]
    rank_correlation: float | None
    copula: str  # its `copula_mark`

    @property
    def label_y(self) -> float:
        """Above a level arrow, whose line would otherwise read as the number's minus sign."""
        return self.middle[1] - 16 if self._is_level else self.middle[1]

    @property
    def copula_y(self) -> float:
        """Below the number, and on the other side of a level arrow."""
        return self.label_y + (33 if self._is_level else 18)

    @property
    def _is_level(self) -> bool:
        run, rise = np.abs(np.subtract(self.end, self.start))
        return bool(rise < run / 3)


_Arc = tuple[float | None, str]  # its number and its `copula_mark`


def _border(centre: Array, towards: Array) -> Array:
    step = towards - centre
    return centre + step / np.abs(step / (_HALF + 4)).max()


def _arrow(source: Array, target: Array, boxes: Array, arcs: list[_Arc]) -> Arrow:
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
    numbers, marks = zip(*arcs, strict=True)
    return Arrow(first, control, last, centre, shared_number(numbers), shared_mark(marks))


class _Graph:
    """What is drawn of a model: its nodes, causes first, with one standing in for each fold."""

    def __init__(
        self, model: Model, arcs: Arcs, copulas: ArcCopulas, folds: Sequence[Fold] = ()
    ) -> None:
        placed = with_positions(model)
        self.folds = {fold.anchor.id: fold for fold in folds}
        shown_as = {node.id: fold.anchor.id for fold in folds for node in fold.hidden}
        self.nodes = [n for n in placed.parents_first if shown_as.get(n.id, n.id) == n.id]
        places = {node.id: place for place, node in enumerate(self.nodes)}
        places |= {id: places[anchor] for id, anchor in shown_as.items()}
        self.centres = np.array(
            [(n.position.x, n.position.y) for n in self.nodes if n.position] or [(0.0, 0.0)]
        )
        self.arcs = dict[tuple[int, int], list[_Arc]]()
        for node in model.nodes:
            for cause in model.causes(node):
                if (ends := (places[cause], places[node.id]))[0] != ends[1]:
                    mark = copula_mark(copulas.get(node.id, {}).get(cause, "normal"))
                    number = arcs.get(node.id, {}).get(cause)
                    self.arcs.setdefault(ends, []).append((number, mark))


def _alike(model: Model) -> list[Fold]:
    """Folds of the nodes that are in no group, and have the very same causes and effects."""
    effects = defaultdict[str, set[str]](set)
    for node in model.nodes:
        for cause in model.causes(node):
            effects[cause].add(node.id)
    alike = defaultdict[object, list[Node]](list)
    for node in with_positions(model).nodes:
        if not (node.group or node.outcome or node.options):
            alike[frozenset(model.causes(node)), frozenset(effects[node.id])].append(node)
    return [
        Fold.of(f"{nodes[0].title} and others", len(nodes), nodes)
        for nodes in alike.values()
        if len(nodes) >= LARGE_GROUP
    ]


@dataclass(frozen=True)
class Picture:
    view_box: str
    width: float
    boxes: list[Box]
    arrows: list[Arrow]
    folds: list[Fold]

    @classmethod
    def of(cls, model: Model, arcs: Arcs, copulas: ArcCopulas) -> "Picture":
        """Every node, in its own place."""
        graph = _Graph(model, arcs, copulas)
        return cls._drawn(graph, graph.centres, str)

    @classmethod
    def for_a_page(cls, model: Model, arcs: Arcs, code: Callable[[str], str] = str) -> "Picture":
        """A picture that can be read in print, and departs from the canvas no more than it must.

        Large groups are folded, and so are many nodes that are alike. If that is not enough, all
        groups are, and at last the boxes are arranged anew.
        `code` rewrites each label before it is wrapped, which could cut a name in two.
        """
        alike = _alike(model)
        for names in (large_groups(model), model.groups):
            graph = _Graph(model, arcs, model.copulas, [*folds_of(model, names), *alike])
            if not graph.folds and fits(graph.centres):
                return cls._drawn(graph, graph.centres, code)
            if fits(centres := squeezed_to_fit(graph.centres)):
                return cls._drawn(graph, centres, code)
        if len(centres) <= _MOST_AVOIDED:
            centres = on_a_grid(len(centres), np.array([*graph.arcs], np.intp).reshape(-1, 2))
        return cls._drawn(graph, centres, code)

    @classmethod
    def _drawn(cls, graph: _Graph, centres: Array, code: Callable[[str], str]) -> "Picture":
        arrows = [
            _arrow(centres[cause], centres[effect], centres, arcs)
            for (cause, effect), arcs in graph.arcs.items()
            if (centres[cause] != centres[effect]).any()
        ]
        shown = np.array([*(centres - _HALF), *(centres + _HALF), *(a.middle for a in arrows)])
        low, high = shown.min(axis=0) - 20, shown.max(axis=0) + 20

        def box(node: Node, x: float, y: float) -> Box:
            if fold := graph.folds.get(node.id):
                name = wrap(code(fold.name), 20, max_lines=2, placeholder="…")
                return Box(x, y, [*name, fold.caption], False, False, is_fold=True)
            lines = wrap(code(node.title), 20, max_lines=2, placeholder="…")
            return Box(x, y, lines, bool(node.formula), bool(node.options))

        boxes = [box(node, *at) for node, at in zip(graph.nodes, centres.tolist(), strict=False)]
        view_box = " ".join(f"{each:.0f}" for each in (*low, *(high - low)))
        return cls(view_box, float(high[0] - low[0]), boxes, arrows, list(graph.folds.values()))
