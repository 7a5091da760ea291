"""The likeliest ways for an event to happen, read from the structure of its margin.

A search by particles loses modes that are weak, though together they may matter. So each leaf of
the margin is taken as a half-space, as in the first-order reliability method. Their cut sets are
listed as in a fault tree, and each cut set's design point becomes the centre of a normal.
"""

import heapq
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from beliefvine.inference.rare_events.margins import Above, Conjunction, Guide, Negation
from beliefvine.inference.rare_events.moves import normalised
from beliefvine.inference.rare_events.proposals import NormalMixture, narrowest_sds, unit_rows
from beliefvine.inference.rare_events.target import Target
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array

_MOST_CUT_SETS, _LONGEST = 256, 40
_NEGLIGIBLE = 1e-6  # of the likeliest cut set's chance
_STEP = 0.25  # of the differences that give a leaf's slope
_RADII = np.array([-20, -12, -8, -6, -4.5, -3, -1.5, 0, 1.5, 3, 4.5, 6, 8, 12, 20])
_REFINEMENTS, _MOST_REFINED = 3, 2**13  # the latter as leaves times dimensions
_SURE = -2.0  # the distance of a half-space that need not be mentioned
_SWEEPS = 24
_STRETCHES = 1.0, 1.1, 1.25, 1.5
_FLATTENING = 0.75  # the power of a cut set's rough chance that is its share

# Half-spaces by their numbers. Each leaf has two in a row: where it is true, and where it is false.
_CutSet = frozenset[int]


class _HalfSpaces(NamedTuple):
    """Each is `normal @ point > distance`."""

    normals: Array  # (half-spaces, dimension), of unit length
    distances: Array  # infinite if it was not found


class KnownModes(NamedTuple):
    """Normals at the design points: with unit variances, and then narrower in corners."""

    proposals: list[NormalMixture]
    has_all: bool = False  # whether every leaf had a slope, and no cut set that counts was left out
    is_exact: bool = False  # whether they are those of a fault tree on nodes' own limits


def known_modes(target: Target) -> KnownModes:
    guide = target.guide
    leaves = [
        n for n, part in enumerate(guide.parts) if not isinstance(part, Conjunction | Negation)
    ]
    spaces = _linearised(target, leaves)
    if not (cut_sets := [each for each in _cut_sets(guide, leaves, spaces.distances) if each]):
        return KnownModes([])
    centres, log_chances = _design_points(cut_sets, spaces)

    # A leaf that is curved can put the event further out, or nowhere near.
    tried = np.hstack([stretch * centres.T for stretch in _STRETCHES])
    is_inside = (target.at(tried).margins == 0).reshape(len(_STRETCHES), -1)
    stretches = np.take(_STRETCHES, is_inside.argmax(axis=0))
    log_chances -= (stretches**2 - 1) * np.vecdot(centres, centres) / 2
    if not (kept := is_inside.any(axis=0)).any():
        return KnownModes([])
    kept &= log_chances > log_chances[kept].max() + np.log(_NEGLIGIBLE)
    centres, shares = (
        (stretches[:, None] * centres)[kept],
        normalised(_FLATTENING * log_chances[kept]),
    )
    proposals = [NormalMixture(centres, shares)]
    if max(map(len, cut_sets)) > 1:
        sds = np.where(np.abs(centres) > 1.2, narrowest_sds(centres), 1.0)
        proposals.append(NormalMixture(centres, shares, sds))
    is_exact = not target.measurements and all(isinstance(guide.parts[n], Above) for n in leaves)
    has_all = len(centres) < 0.8 * _MOST_CUT_SETS and bool(np.isfinite(spaces.distances).all())
    return KnownModes(proposals, has_all, is_exact and bool(is_inside.any(axis=0).all()))


def _linearised(target: Target, leaves: list[int]) -> _HalfSpaces:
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
    return _HalfSpaces(normals.repeat(2, axis=0) * sides[:, None], distances.repeat(2) * sides)


def _along(normals: Array, radii: Array, some: slice) -> Array:
    return normals[some].T[:, :, None] * radii[some]


def _around(points: Array, steps: Array, some: slice) -> Array:
    return points[:, some] + steps[:, None]


def _descents(margins: Array) -> Array:
    """Unit vectors of steepest descent, from margins at a point and one step along each axis."""
    return unit_rows(margins[:, :1] - margins[:, 1:])


def _cut_sets(guide: Guide, leaves: list[int], distances: Array) -> list[_CutSet]:
    """The likeliest, were the half-spaces independent."""
    costs = (-log_ndtr(-distances)).tolist()

    def best(cut_sets: Iterable[_CutSet]) -> list[_CutSet]:
        short = (each for each in dict.fromkeys(cut_sets) if len(each) <= _LONGEST)
        return heapq.nsmallest(
            _MOST_CUT_SETS, short, lambda each: sum(map(costs.__getitem__, each))
        )

    def both(first: list[_CutSet], second: list[_CutSet]) -> list[_CutSet]:
        return best(
            a | b for rank, a in enumerate(first, 1) for b in second[: _MOST_CUT_SETS // rank]
        )

    # Which parts must be true, and which false, from the top down.
    needed, numbers = (
        [set[bool]() for _ in guide.parts],
        {leaf: 2 * n for n, leaf in enumerate(leaves)},
    )
    needed[-1].add(True)
    for place in reversed(range(len(needed))):
        for operand in guide.operands[place] if place not in numbers else ():
            is_negated = isinstance(guide.parts[place], Negation)
            needed[operand].update(truth != is_negated for truth in needed[place])

    found = dict[tuple[int, bool], list[_CutSet]]()
    for place, (part, operands) in enumerate(zip(guide.parts, guide.operands, strict=True)):
        for truth in needed[place]:
            if isinstance(part, Negation):
                own = found[operands[0], not truth]
            elif isinstance(part, Conjunction):
                lists = [found[operand, truth] for operand in operands]
                own = reduce(both, lists) if truth else best(chain(*lists))
            else:
                distance = distances[number := numbers[place] + (not truth)]
                own = [] if distance == np.inf else [frozenset([number] * int(distance > _SURE))]
            found[place, truth] = own
    return found[len(needed) - 1, True]


def _design_points(cut_sets: list[_CutSet], spaces: _HalfSpaces) -> tuple[Array, Array]:
    """About the mean of the standard normal in each cut set, and the log of its rough chance.

    Hildreth's method finds each one's nearest point to the origin, which then moves inwards.
    """
    width = max(map(len, cut_sets))
    numbers = np.array([[*sorted(each), *[-1] * (width - len(each))] for each in cut_sets])
    normals = spaces.normals[numbers]
    distances = np.where(numbers < 0, -np.inf, spaces.distances[numbers])
    gram, multipliers = normals @ normals.transpose(0, 2, 1), np.zeros(numbers.shape)

    def nearest(distances: Array) -> Array:
        for _ in range(_SWEEPS if width > 1 else 1):
            for column in range(width):
                lacking = distances[:, column] - np.vecdot(gram[:, column], multipliers)
                multipliers[:, column] = np.maximum(multipliers[:, column] + lacking, 0)
        return np.einsum("ij,ijk->ik", multipliers, normals)

    points = nearest(distances)
    log_chances = -np.vecdot(points, points) / 2 - np.log1p(2.5 * multipliers).sum(axis=1)
    return nearest(distances + 1 / (multipliers + 1.25)), log_chances
