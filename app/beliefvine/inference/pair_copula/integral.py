"""A conditional distribution function without a closed form, by numerical integration.

The hidden coordinates are integrated out by variable elimination on a grid. That is done once, and
samples then read the function off a spline.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from beliefvine.inference.pair_copula.arguments import Arc, Argument, Evaluation, Linear, beneath
from beliefvine.inference.pair_copula.elimination import Axes, Table, eliminated, elimination_order
from beliefvine.inference.pair_copula.families import Uniforms
from beliefvine.inference.pair_copula.grid import ChebyshevGrid, Grid, ScoreGrid, Spline
from beliefvine.inference.pair_copula.integrand import CopulaTerm, Factor, integrand
from beliefvine.lazy import lazy
from beliefvine.numerics.normal import Array, Indices
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED
from beliefvine.progress import Task

MOST_AXES = 5
_MOST_CELLS = 2**23
_MOST_POINTS = 1200
_SLICED_SIZES = 300, 400  # for three axes, beyond `_MOST_CELLS`
_SLICE_CELLS = 2**21
# How far a grid of scores reaches, by its axes. Sharp terms shorten it, to make it finer.
_REACHES = {1: 12.0, 2: 12.0, 3: 8.0, 4: 7.0, 5: 6.25}
_SHORTEST_REACH = 6.25
_HIDDEN = 1.4, 1.19, 1.29  # the points of the hidden axes in turn, for each of a kept axis
_MOST_GROWTH = 1.7  # of the largest table by those, which is not counted in its cells

# The root mean square gaps between two grids: in probability at typical points, and in normal
# scores at points with a chance of about one in a million. The finer grid, which is kept, errs
# less, and its errors change sign from cell to cell, so that marginals hardly feel them.
_AIM = 5e-4, 0.03
_CHEAP_AIM = 2e-4, 0.03  # for scores on two axes
_WORST = 0.01, 0.07  # once a grid has `_MOST_CELLS`
_SHARPEST = 0.01, 0.2  # where a tail spans many cells: few axes at their finest, or no ridges
_TAIL_DISTANCE = 4.5
_PROBE_POINTS = 1024
_PROBE_NODES = 40


class Integral(Argument):
    """`F(node | given)`, which can be evaluated after `compute`.

    `factors` make up the joint density of the node and its conditions, and those `inside` depend
    on the node. See `integrand` for the rest.
    """

    _spline: Spline

    def __init__(
        self,
        node: int,
        given: list[int],
        inside: list[Factor],
        factors: list[Factor],
        ranks: Mapping[int, int],
        normal: Array,
    ) -> None:
        self._kept, self._terms = integrand(node, given, inside, ranks, normal)
        self._scope, self._probed, self._normal = [*given, node], factors[-_PROBE_NODES:], normal
        self._steps = [step for factor in inside for step in factor.steps]
        arguments = list(beneath(self._steps))
        self._arcs = {step.arc for step in self._steps if step.arc}
        self._arcs.update(arc for argument in arguments for arc in argument.arcs)
        self._is_bounded = all(step.copula.family == "frank" for step in self._steps) and all(
            argument.is_bounded for argument in arguments
        )
        scopes = [term.axes for term in self._terms]
        self._order, tables = elimination_order(scopes, len(self._kept))
        self.axes = max(map(len, tables))
        # The grid can be taken a slice at a time, along an axis that all large tables have.
        shared = set.intersection(*(set(axes) for axes in tables if len(axes) == self.axes))
        self._sliced = min(shared, default=None) if self.axes == 3 > len(self._kept) else None
        self._fineness = self._finenesses(tables)
        self._sizes = self._grid_sizes() if self.axes <= MOST_AXES else []
        # The cells of the first two grids, and after `compute` of all, with sliced ones cut short.
        self.cells = sum(map(self._cells, self._sizes[:2]))

    @property
    def parts(self) -> list[Linear]:
        return self._kept

    @property
    def arcs(self) -> set[Arc]:
        return self._arcs

    @property
    def is_bounded(self) -> bool:
        return self._is_bounded

    @property
    def is_feasible(self) -> bool:
        """Whether there are two grids to compare."""
        return len(self._sizes) > 1

    def at(self, parts: Sequence[Uniforms]) -> Uniforms:
        return self._spline(parts)

    def compute(self, task: Task) -> bool:
        """Refine the grid until two agree, and say whether they do. `task` counts cells."""
        probe, coarser = self._probe(), None
        for step, size in enumerate(self._sizes):
            if step >= 2:
                self.cells += self._cells(min(size, self._largest))
                task.total += self._cells(size)
            self._spline = self._on_grid(size)
            task.advance(self._cells(size))
            values = self._spline(probe)
            if coarser and all(_gaps(values, coarser) < self._tolerance(size)):
                return True
            coarser = values
        return False

    def _tolerance(self, size: int) -> tuple[float, float]:
        if size < self._largest:
            return _AIM if self.axes > 2 or self._is_bounded else _CHEAP_AIM
        is_finest = self.axes <= 3 and size == self._sizes[-1]
        return _SHARPEST if is_finest or self._is_bounded else _WORST

    def _probe(self) -> list[Uniforms]:
        """The parts at a sample of the nearest ancestors, half of it pushed into the tails."""
        rng, values = np.random.default_rng(SOBOL_RANDOM_SEED), Evaluation()
        steps = dict(self._probed)
        forms = [
            each for own in steps.values() for each in beneath(own) if isinstance(each, Linear)
        ]
        roots = {*self._scope, *(node for form in forms for node in form.nodes)} - steps.keys()
        nodes = [*sorted(roots), *steps]
        shifts = rng.normal(size=(_PROBE_POINTS, len(self._scope)))
        shifts = shifts @ self._normal[np.ix_(self._scope, nodes)]
        shifts *= _TAIL_DISTANCE / np.linalg.norm(shifts, axis=1, keepdims=True)
        levels = rng.normal(size=(len(nodes), 2 * _PROBE_POINTS))
        levels[:, _PROBE_POINTS:] = levels[:, _PROBE_POINTS:] / 2 + shifts.T
        for node, row in zip(nodes, levels, strict=True):
            values[Linear((node,))] = values.quantile(steps.get(node, []), Uniforms.of_scores(row))
        return [values[part] for part in self._kept]

    def _cells(self, size: int) -> int:
        return size**self.axes + sum(size ** len(term.axes) for term in self._terms)

    def _grid_sizes(self) -> list[int]:
        if self._is_bounded:
            theta = max(step.copula.parameter for step in self._steps)
            sizes = [max(math.ceil(theta), 22 if self.axes < 4 else 12)]
        else:
            fewest = min(int(4 * self._reach), int(self._largest / 1.2))
            sizes = [max(math.ceil(2 * self._reach / self._narrowest), fewest)]
        while 1.2 * sizes[-1] <= self._largest:
            finer = sizes[-1] * 3 // 2
            sizes.append(finer if 1.2 * finer <= self._largest else self._largest)
        if self._sliced is not None:
            sizes += [size for size in _SLICED_SIZES if size >= 1.2 * sizes[-1]]
        return sizes

    @property
    def _largest(self) -> int:
        return min(int(_MOST_CELLS ** (1 / self.axes)), _MOST_POINTS)

    @property
    def _reach(self) -> float:
        return min(max(self._largest * self._narrowest / 5, _SHORTEST_REACH), _REACHES[self.axes])

    @lazy
    def _narrowest(self) -> float:
        """The least standard deviation of a term along an axis, were its arcs normal."""
        widths = [1.0]
        for term in self._terms:
            if isinstance(term, CopulaTerm):
                ranks = np.array([step.copula.rank_correlation for step in term.steps])
                widths.append(np.sqrt(np.prod(1 - ranks**2)))
            else:
                widths.append(1 / np.abs(term.residual).max())
        return max(min(widths), 1e-6)

    def _finenesses(self, tables: list[Axes]) -> Array:
        """Each axis's points, as a multiple of the grid's size.

        Tail dependence puts narrow ridges along the diagonals. If all axes had the same points, a
        sum would meet each ridge at the same phase, and always err the same way. With steps that
        differ, its errors alternate along the ridge, and cancel from the marginals.
        """
        kept, hidden = len(self._kept), len(self._order)
        if self._is_bounded:
            return np.ones(kept + hidden)
        found = np.append(np.ones(kept), np.resize(_HIDDEN, hidden))
        largest = max(found[list(axes)].prod() for axes in tables if len(axes) == self.axes)
        return found * min(_MOST_GROWTH / largest, 1) ** (1 / self.axes)

    def _shape(self, size: int) -> list[int]:
        return [round(size * fineness) for fineness in self._fineness.tolist()]

    def _on_grid(self, size: int) -> Spline:
        grids: list[Grid] = [
            ChebyshevGrid(own) if self._is_bounded else ScoreGrid(own, self._reach)
            for own in self._shape(size)
        ]
        axis, kept = self._sliced or 0, len(self._kept)
        count = 1 if self._sliced is None else -(-(size**self.axes) // _SLICE_CELLS)
        parts = np.array_split(np.arange(len(grids[axis].scores)), count)
        slices = [self._on_slice(grids, part) for part in parts]
        whole = np.concatenate(slices, axis) if axis < kept else np.logaddexp.reduce(slices)
        return grids[kept - 1].spline(whole)

    def _on_slice(self, grids: list[Grid], part: Indices) -> Array:
        """The log density on the kept axes, from this part of the sliced axis."""

        def on(axis: int, values: Array) -> Array:
            return values[part] if axis == self._sliced else values

        def mesh(axes: Axes) -> tuple[Array, ...]:
            return np.ix_(*(on(axis, grids[axis].scores) for axis in axes))

        kept = tuple(range(len(self._kept)))
        tables = [Table(term.log_density(mesh(term.axes)), term.axes) for term in self._terms]
        tables.append(Table(np.zeros(np.broadcast(*mesh(kept)).shape), kept))
        weights = {axis: on(axis, grids[axis].weights) for axis in self._order}
        return eliminated(tables, weights).logs


def _gaps(first: Uniforms, second: Uniforms) -> Array:
    """Between two functions at the probe, as `_AIM` has them."""
    typical, far = first.below - second.below, first.scores - second.scores
    return np.sqrt(np.mean(np.square([typical[:_PROBE_POINTS], far[_PROBE_POINTS:]]), axis=1))
