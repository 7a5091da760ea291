"""The integrand of `F(node | given)`, in the few coordinates that its nonlinear factors take.

The joint density is a Gaussian one, which holds every node's leading regression, times the copula
densities of the other steps. Those depend on a few linear forms of the scores. All else is
integrated out analytically, and the conditions matter only through those forms' regressions on
them. So the width of an integral does not grow with a normal network around it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from beliefvine.inference.pair_copula.arguments import Evaluation, Linear, Step, beneath
from beliefvine.inference.pair_copula.families import Uniforms
from beliefvine.numerics.normal import Array

_ROUNDING = 1e-9  # a smaller weight is zero


class Factor(NamedTuple):
    """A node's density given its parents, by those steps that bear on an integral."""

    node: int
    steps: list[Step]


class CopulaTerm(NamedTuple):
    """The copula densities of a node's steps after its leading regression."""

    axes: tuple[int, ...]
    level: Linear
    steps: list[Step]
    inputs: dict[Linear, Array]  # each one's weights on the axes

    def log_density(self, mesh: Sequence[Array]) -> Array:
        values = Evaluation()
        for form, weights in self.inputs.items():
            values[form] = Uniforms.of_scores(_sum(weights, mesh))
        return values.log_density(self.steps, values[self.level])


class GaussianTerm(NamedTuple):
    """One coordinate's density given earlier ones, over the standard normal density."""

    axes: tuple[int, ...]
    own: int  # its place in `axes`
    residual: Array  # the weights of its standardised residual

    def log_density(self, mesh: Sequence[Array]) -> Array:
        return (mesh[self.own] ** 2 - _sum(self.residual, mesh) ** 2) / 2


class Integrand(NamedTuple):
    """A product of terms, relative to independent standard normal coordinates.

    The first axes are `kept`, and the last of those rises with the node. The others are hidden.
    """

    kept: list[Linear]
    terms: list[CopulaTerm | GaussianTerm]


def integrand(
    node: int, given: list[int], factors: list[Factor], ranks: Mapping[int, int], normal: Array
) -> Integrand:
    """`ranks` rise from parents to children. `normal` is the factor of the all-normal vine."""
    nonlinear = [_split(factor) for factor in factors if not all(s.is_linear for s in factor.steps)]
    inputs = [
        [level, *(each for each in beneath(steps) if isinstance(each, Linear))]
        for level, steps in nonlinear
    ]
    forms = sorted(dict.fromkeys(f for own in inputs for f in own), key=lambda f: len(f.nodes))
    gaussian = _Gaussian([node, *given], factors, forms, ranks)
    touched = gaussian.rows(forms)
    kept = _kept(gaussian, node, given, touched, normal[gaussian.nodes])
    coordinates = _independent(np.vstack([kept, touched]))
    weights = dict(zip(forms, _rounded(_expressed(touched, coordinates)), strict=True))

    terms: list[CopulaTerm | GaussianTerm] = list(gaussian.terms(coordinates))
    for (level, steps), own in zip(nonlinear, inputs, strict=True):
        axes = np.flatnonzero(np.any([weights[form] for form in own], axis=0))
        on_axes = {form: weights[form][axes] for form in own}
        terms.append(CopulaTerm(tuple(axes.tolist()), level, steps, on_axes))
    # What depends on the conditions alone cancels.
    return Integrand(
        [gaussian.form(row) for row in kept], [t for t in terms if t.axes[-1] >= len(kept) - 1]
    )


def _split(factor: Factor) -> tuple[Linear, list[Step]]:
    """The node's level after its leading regression, and the remaining steps."""
    if not (first := factor.steps[0].regression):
        return Linear((factor.node,)), factor.steps
    weights = np.append(-first.coefficients, 1) / first.sd
    return Linear.of([*first.parents.tolist(), factor.node], weights), factor.steps[1:]


class _Gaussian:
    """The distribution of the leading regressions. A form is a row of weights on `nodes`."""

    def __init__(
        self, scope: list[int], factors: list[Factor], forms: list[Linear], ranks: Mapping[int, int]
    ) -> None:
        leading = {
            node: first for node, steps in factors if steps and (first := steps[0].regression)
        }
        nodes = {*scope, *leading, *(node for form in forms for node in form.nodes)}
        nodes.update(parent for each in leading.values() for parent in each.parents.tolist())
        self.nodes = sorted(nodes, key=ranks.__getitem__)
        self._places = {node: place for place, node in enumerate(self.nodes)}
        self._residuals = np.eye(len(nodes))
        for node, (parents, coefficients, sd) in leading.items():
            row = self._residuals[self._places[node]]
            row[[self._places[parent] for parent in parents.tolist()]] = -coefficients
            row /= sd

    def rows(self, forms: Sequence[Linear]) -> Array:
        rows = np.zeros((len(forms), len(self.nodes)))
        for row, form in zip(rows, forms, strict=True):
            row[[self._places[node] for node in form.nodes]] = form.weights
        return rows

    def form(self, row: Array) -> Linear:
        places = np.flatnonzero(row)
        return Linear.of([self.nodes[place] for place in places], row[places])

    def means(self, rows: Array, given: Array) -> Array:
        """The forms' regressions on the `given` ones."""
        return _expressed(self._loadings(rows), self._loadings(given)) @ given

    def terms(self, coordinates: Array) -> list[GaussianTerm]:
        """Their joint density as a chain of regressions, parents first."""
        order = np.argsort([np.flatnonzero(row)[-1] for row in coordinates], kind="stable")
        triangle = np.linalg.qr(self._loadings(coordinates[order]).T, mode="r")
        residuals = _rounded(np.linalg.inv(triangle).T)[:, np.argsort(order)]
        found = []
        for own, row in zip(order.tolist(), residuals, strict=True):
            axes = np.flatnonzero(row).tolist()
            if len(axes) > 1 or abs(abs(row[own]) - 1) > _ROUNDING:
                found.append(GaussianTerm(tuple(axes), axes.index(own), row[axes]))
        return found

    def _loadings(self, rows: Array) -> Array:
        """The forms' weights on independent standard normal variables."""
        return solve_triangular(self._residuals, rows.T, lower=True, trans="T").T


def _kept(gaussian: _Gaussian, node: int, given: list[int], touched: Array, normal: Array) -> Array:
    """The fewest forms of the conditions that suffice, and then the node or its residual.

    Forms that a factor takes and single nodes come first, as they keep the terms narrow. The others
    are made uncorrelated with those under the normal copula, so that they fill a grid.
    """
    scope = gaussian.rows([Linear((each,)) for each in (*given, node)])
    conditions, own = scope[:-1], scope[-1:]
    means = gaussian.means(np.vstack([touched, own]), conditions)
    span = _independent(means[:-1])
    candidates = np.vstack([touched, conditions])
    plain = _independent(candidates[_within(candidates, span)])
    kept = _independent(np.vstack([plain, span]))
    triangle = np.linalg.qr((kept @ normal).T).R
    kept[len(plain) :] = np.linalg.solve(triangle.T, kept)[len(plain) :]
    if not _within(means[-1:], span).all():
        own = own - means[-1:]
        own /= np.linalg.norm(own @ normal)
    return _rounded(np.vstack([kept, own]))


def _independent(rows: Array) -> Array:
    """The rows that are not combinations of earlier ones."""
    basis, chosen = rows[:0], []
    for place, row in enumerate(rows):
        rest = row - basis @ row @ basis
        rest -= basis @ rest @ basis
        if (length := np.linalg.norm(rest)) > 100 * _ROUNDING:
            basis = np.vstack([basis, rest / length])
            chosen.append(place)
    return rows[chosen]


def _expressed(rows: Array, basis: Array) -> Array:
    """The least-squares weights of each row on those of `basis`."""
    return np.asarray(np.linalg.lstsq(basis.T, rows.T)[0].T, dtype=float)


def _within(rows: Array, basis: Array) -> NDArray[np.bool_]:
    return np.abs(rows - _expressed(rows, basis) @ basis).max(axis=1) < _ROUNDING


def _rounded(weights: Array) -> Array:
    return np.where(np.abs(weights) < _ROUNDING, 0, weights)


def _sum(weights: Array, mesh: Sequence[Array]) -> Array:
    """A weighted sum that spans only the axes of the mesh on which it has weight."""
    terms = (weight * axis for weight, axis in zip(weights, mesh, strict=True) if weight)
    return sum(terms, np.zeros(()))
