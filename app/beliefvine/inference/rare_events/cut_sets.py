"""The likeliest ways for an event to happen: the cut sets of its fault tree.

A search by particles loses modes that are weak, though together they may matter. So each cut set's
design point becomes the centre of a normal.
"""

import heapq
from collections.abc import Iterable
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from beliefvine.inference.rare_events.fault_tree import FaultTree
from beliefvine.inference.rare_events.moves import normalised
from beliefvine.inference.rare_events.proposals import NormalMixture, narrowest_sds
from beliefvine.inference.rare_events.target import Target
from beliefvine.numerics.normal import Array

_MOST_CUT_SETS, _LONGEST = 256, 40
_NEGLIGIBLE = 1e-6  # of the likeliest cut set's chance
_SURE = -2.0  # the distance of a half-space that need not be mentioned
_SWEEPS = 24
_STRETCHES = 1.0, 1.1, 1.25, 1.5
_FLATTENING = 0.75  # the power of a cut set's rough chance that is its share

_CutSet = frozenset[int]  # of half-spaces


class KnownModes(NamedTuple):
    """Normals at the design points: with unit variances, and then narrower in corners."""

    proposals: list[NormalMixture]
    has_all: bool = False  # whether every leaf had a slope, and no cut set that counts was left out
    is_exact: bool = False  # whether they are those of a fault tree on nodes' own limits
    larger_tree: FaultTree | None = None  # if it has more cut sets than are listed


def known_modes(target: Target, tree: FaultTree) -> KnownModes:
    if not (cut_sets := [each for each in _cut_sets(tree) if each]):
        return KnownModes([])
    centres, log_chances = _design_points(cut_sets, tree)

    # A leaf that is curved can put the event further out, or nowhere near.
    tried = np.hstack([stretch * centres.T for stretch in _STRETCHES])
    is_inside = (target.at(tried).margins == 0).reshape(len(_STRETCHES), -1)
    stretches = np.take(_STRETCHES, is_inside.argmax(axis=0))
    log_chances -= (stretches**2 - 1) * np.vecdot(centres, centres) / 2
    if not (kept := is_inside.any(axis=0)).any():
        return KnownModes([])
    kept &= log_chances > log_chances[kept].max() + np.log(_NEGLIGIBLE)
    centres = (stretches[:, None] * centres)[kept]
    shares = normalised(_FLATTENING * log_chances[kept])
    is_cut_short = len(centres) > 0.8 * _MOST_CUT_SETS
    proposals = [NormalMixture(centres, shares)]
    if max(map(len, cut_sets)) > 1:
        sds = np.where(np.abs(centres) > 1.2, narrowest_sds(centres), 1.0)
        proposals.append(NormalMixture(centres, shares, sds))
    has_all = not is_cut_short and bool(np.isfinite(tree.distances).all())
    is_exact = tree.is_exact and bool(is_inside.any(axis=0).all())
    return KnownModes(proposals, has_all, is_exact, tree if is_cut_short else None)


def _cut_sets(tree: FaultTree) -> list[_CutSet]:
    """The likeliest, were the half-spaces independent."""
    costs = (-log_ndtr(-tree.distances)).tolist()

    def best(cut_sets: Iterable[_CutSet]) -> list[_CutSet]:
        short = (each for each in dict.fromkeys(cut_sets) if len(each) <= _LONGEST)
        return heapq.nsmallest(
            _MOST_CUT_SETS, short, lambda each: sum(map(costs.__getitem__, each))
        )

    def both(first: list[_CutSet], second: list[_CutSet]) -> list[_CutSet]:
        return best(
            a | b for rank, a in enumerate(first, 1) for b in second[: _MOST_CUT_SETS // rank]
        )

    found = [
        [] if distance == np.inf else [frozenset([number] * int(distance > _SURE))]
        for number, distance in enumerate(tree.distances)
    ]
    for needs_all, operands in tree.gates:
        lists = [found[operand] for operand in operands]
        found.append(reduce(both, lists) if needs_all else best(chain(*lists)))
    return found[tree.top]


def _design_points(cut_sets: list[_CutSet], tree: FaultTree) -> tuple[Array, Array]:
    """About the mean of the standard normal in each cut set, and the log of its rough chance.

    Hildreth's method finds each one's nearest point to the origin, which then moves inwards.
    """
    width = max(map(len, cut_sets))
    numbers = np.array([[*sorted(each), *[-1] * (width - len(each))] for each in cut_sets])
    normals = tree.normals[numbers]
    distances = np.where(numbers < 0, -np.inf, tree.distances[numbers])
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
