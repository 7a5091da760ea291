"""An event as a fault tree of half-spaces, read from the structure of its margin.

Each leaf of the margin is linearised, as in the first-order reliability method (FORM).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from beliefvine.inference.rare_events.margins import Above, Conjunction, Negation
from beliefvine.inference.rare_events.proposals import unit_rows
from beliefvine.inference.rare_events.target import Target
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array

ROUNDING = 1e-6  # by which an exact leaf may miss its limit

_STEP = 0.25  # of the differences that give a leaf's slope
_RADII = np.array([-20, -12, -8, -6, -4.5, -3, -1.5, 0, 1.5, 3, 4.5, 6, 8, 12, 20])
_REFINEMENTS, _MOST_REFINED = 3, 2**13  # the latter as leaves times dimensions


class Gate(NamedTuple):
    needs_all: bool
    operands: list[int]  # earlier events


class FaultTree(NamedTuple):
    """Its events are numbered: first the half-spaces `normal @ point > distance`, then the gates.

    Each leaf has two half-spaces in a row, where it is true and where it is false.
    """

    normals: Array  # (half-spaces, dimension), of unit length
    distances: Array  # infinite where the leaf's limit was not found
    gates: list[Gate]
    top: int
    is_exact: bool  # whether all leaves are limits on nodes' own normal scores

    @classmethod
    def of(cls, target: Target) -> "FaultTree":
        parts, operands = target.guide.parts, target.guide.operands
        leaves = [n for n, part in enumerate(parts) if not isinstance(part, Conjunction | Negation)]
        events = {
            (leaf, truth): 2 * n + (not truth)
            for n, leaf in enumerate(leaves)
            for truth in (True, False)
        }

        # Which parts must be true, and which false, from the top down.
        needed, gates = [set[bool]() for _ in parts], list[Gate]()
        needed[-1].add(True)
        inner = [place for place in range(len(parts)) if (place, True) not in events]
        for place in reversed(inner):
            for operand in operands[place]:
                needed[operand] |= {
                    each != isinstance(parts[place], Negation) for each in needed[place]
                }
        for place in inner:
            for truth in needed[place]:
                if isinstance(parts[place], Negation):
                    events[place, truth] = events[operands[place][0], not truth]
                else:
                    events[place, truth] = 2 * len(leaves) + len(gates)
                    gates.append(Gate(truth, [events[each, truth] for each in operands[place]]))
        normals, distances = _linearised(target, leaves)
        is_exact = not target.measurements and all(isinstance(parts[n], Above) for n in leaves)
        is_exact &= target.space.network.is_normal  # other copulas bend limits, if only far away
        if is_exact:  # unless an interval bends the scores
            found = np.flatnonzero(np.isfinite(distances[::2]))
            margins = target.margins((normals[2 * found] * distances[2 * found, None]).T)
            is_exact = all(abs(margins[leaves[n]][row]) < ROUNDING for row, n in enumerate(found))
        return cls(normals, distances, gates, events[len(parts) - 1, True], is_exact)


def _linearised(target: Target, leaves: list[int]) -> tuple[Array, Array]:
    """Each leaf's tangent where it is nearest to the origin, by a few Hasofer-Lind steps."""
    dimension = target.space.dimension
    steps = np.hstack([np.zeros((dimension, 1)), _STEP * np.eye(dimension)])

    def own_margins(count: int, points: Callable[[slice], Array]) -> Array:
        """Each leaf's margins (leaves, count) at its own points (dimension, some leaves, count)."""
        found = np.empty((len(leaves), count))
        for some in chunks(len(leaves), count, 2**12):
            parts = target.margins(points(some).reshape(dimension, -1))
            for row, leaf in enumerate(leaves[some]):
                found[some.start + row] = parts[leaf][row * count : (row + 1) * count]
        return found

    def crossings(normals: Array, near: Array) -> Array:
        """Where along its normal each margin changes sign."""
        radii, rows = np.tile(_RADII, (len(leaves), 1)), np.arange(len(leaves))
        for _ in range(2):
            values = own_margins(radii.shape[1], partial(_along, normals, radii))
            crosses = (values[:, :-1] > 0) & (values[:, 1:] <= 0)
            place = np.where(crosses, np.abs(radii[:, 1:] + radii[:, :-1]), np.inf).argmin(axis=1)
            low, high = radii[rows, place], radii[rows, place + 1]
            radii = np.linspace(low, high, 6, axis=1)
        before, after = values[rows, place], values[rows, place + 1]
        found = low + (high - low) * before / np.where(crosses[rows, place], before - after, np.inf)
        return np.where(crosses.any(axis=1), found, np.where(near > 0, np.inf, -np.inf))

    at_origin = np.array(list(map(target.margins(steps).__getitem__, leaves)))
    normals = _descents(at_origin)
    distances = crossings(normals, at_origin[:, 0])
    for _ in range(_REFINEMENTS if len(leaves) * dimension <= _MOST_REFINED else 0):
        points = (normals * np.nan_to_num(distances, posinf=0, neginf=0)[:, None]).T[..., None]
        turned = _descents(own_margins(dimension + 1, partial(_around, points, steps)))
        if np.allclose(turned, normals, atol=0.02):
            break
        is_nearer = np.abs(new := crossings(turned, at_origin[:, 0])) < np.abs(distances)
        normals[is_nearer], distances[is_nearer] = turned[is_nearer], new[is_nearer]
    sides = np.tile([1.0, -1.0], len(normals))
    return normals.repeat(2, axis=0) * sides[:, None], distances.repeat(2) * sides


def _along(normals: Array, radii: Array, some: slice) -> Array:
    return normals[some].T[:, :, None] * radii[some]


def _around(points: Array, steps: Array, some: slice) -> Array:
    return points[:, some] + steps[:, None]


def _descents(margins: Array) -> Array:
    """Unit vectors of steepest descent, from margins at a point and one step along each axis."""
    return unit_rows(margins[:, :1] - margins[:, 1:])
