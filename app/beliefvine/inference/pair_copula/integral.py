"""A conditional distribution function without a closed form, by numerical integration.

The hidden coordinates are integrated out by variable elimination on a grid. That is done once, and
samples then read the function off a spline.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from beliefvine.inference.pair_copula.arguments import Arc, Argument, Evaluation, Linear, beneath
from beliefvine.inference.pair_copula.elimination import Table, eliminated, elimination_order
from beliefvine.inference.pair_copula.families import Uniforms
from beliefvine.inference.pair_copula.grid import ChebyshevGrid, Grid, ScoreGrid, Spline
from beliefvine.inference.pair_copula.integrand import CopulaTerm, Factor, integrand
from beliefvine.numerics.normal import Array
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED
from beliefvine.progress import Task

MOST_AXES = 5
MOST_CELLS = 2**23
_MOST_POINTS = 1200
_REACHES = {1: 12.0, 2: 12.0, 3: 8.0, 4: 7.0, 5: 6.0}  # of a grid of scores with so many axes

# For the root mean square gap between two grids. The finer one, which is kept, errs far less.
_TOLERANCE = 5e-4  # in probability, at typical points
_TAIL_TOLERANCE = 0.03  # in normal scores, at points with a chance of about one in a million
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
        self._order, self.axes = elimination_order(scopes, len(self._kept))
        self._sizes = self._grid_sizes() if self.axes <= MOST_AXES else []
        # The cells of the first two grids, and after `compute` of all that it took.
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
                self.cells += self._cells(size)
                task.total += self._cells(size)
            self._spline = self._on_grid(size)
            task.advance(self._cells(size))
            values = self._spline(probe)
            if coarser and self._agree(values, coarser):
                return True
            coarser = values
        return False

    def _agree(self, first: Uniforms, second: Uniforms) -> bool:
        typical = np.split(first.below - second.below, 2)[0]
        far = np.split(first.scores - second.scores, 2)[1]
        if np.sqrt(np.mean(typical**2)) >= _TOLERANCE:
            return False
        return self._is_bounded or np.sqrt(np.mean(far**2)) < _TAIL_TOLERANCE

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
        largest = min(int(MOST_CELLS ** (1 / self.axes)), _MOST_POINTS)
        if self._is_bounded:
            theta = max(step.copula.parameter for step in self._steps)
            sizes = [max(math.ceil(theta), 22 if self.axes < 4 else 12)]
        else:
            needed = math.ceil(2 * _REACHES[self.axes] / self._narrowest())
            sizes = [max(needed, min(int(4 * _REACHES[self.axes]), int(largest / 1.2)))]
        while (finer := min(sizes[-1] * 3 // 2, largest)) >= 1.2 * sizes[-1]:
            sizes.append(finer)
        return sizes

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

    def _on_grid(self, size: int) -> Spline:
        grid: Grid = (
            ChebyshevGrid(size) if self._is_bounded else ScoreGrid(size, _REACHES[self.axes])
        )
        tables = [
            Table(term.log_density(np.ix_(*[grid.scores] * len(term.axes))), term.axes)
            for term in self._terms
        ]
        return grid.spline(eliminated(tables, self._order, len(self._kept), grid.weights))
