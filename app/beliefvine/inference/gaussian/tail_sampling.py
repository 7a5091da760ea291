"""Umbrella sampling (Torrie and Valleau 1977) for far tails under interval evidence.

Far quantiles, rare states and the moments of long tails depend on corners of the truncated normal
distribution that few of its points reach. So it is integrated again in a series of *windows*, each
exponentially tilted further towards a node's tail. The points of all windows are then weighted as
draws from their mixture (multiple importance sampling).

A *depth* says how rare a part of a tail is, as the standard normal quantile that is as rare.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from beliefvine.inference.copula_posterior import BLOCKS
from beliefvine.inference.gaussian.conditional import ConditionalNormal
from beliefvine.marginals import Ordinal
from beliefvine.network.network import Network
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array, Indices
from beliefvine.progress import Task

_SPACING = 3.0  # between two windows, in their standard deviations
_MOST_WINDOWS, _MOST_POINTS = 8, 2**14  # on one side, and in one window
_UNTILTED_DEPTH = 1.8  # as far as the points resolve without any tilt
_USUAL_DEPTH = 2.4  # just beyond that of the levels 0.01 and 0.99
_DEEPEST_STATE, _DEEPEST = 8.0, 15.0
_SIDES = np.array([-1.0, 1.0])
_NODES_AT_ONCE = 16
_UNTILTED_WORK = 0.05  # of a node's untilted points, compared with one window


class _Window(NamedTuple):
    """Weighted points of a statistic, under the truncated density times `exp(tilt * value)`."""

    tilt: float
    values: Array
    weights: Array
    log_constant: float  # which normalises that product

    @property
    def mean(self) -> float:
        return np.einsum("i,i", self.values, self.weights)

    @property
    def sd(self) -> float:
        return np.sqrt(np.einsum("i,i", (self.values - self.mean) ** 2, self.weights))


def has_far_levels(levels: Sequence[float]) -> bool:
    return bool(_beyond_usual(_outermost(ndtri(levels))).any())


def _outermost(offsets: Array) -> Array:
    """How far the offsets go below and above zero."""
    return np.array([-offsets.min(initial=0), offsets.max(initial=0)])


def _beyond_usual(depths: Array) -> Array:
    return np.where(depths > _USUAL_DEPTH, depths, 0)


def _interleaved(windows: Sequence[Array]) -> Array:
    """The first block of every window, then the second, and so on."""
    return np.hstack([each.reshape(BLOCKS, -1) for each in windows]).ravel()


def variance_depths(network: Network, nodes: Indices, means: Array, sd: Array) -> Array:
    """The depth in each tail that gives most to the variance, if scores are normal: (nodes, 2)."""
    values = network.quadrature.values(nodes, means[:, None] + np.outer(sd, [0, -3, 3, -6, 6]))
    with np.errstate(all="ignore"):
        near, far = np.hsplit(np.abs(values[:, 1:] - values[:, :1]), 2)
        return np.nan_to_num(np.log(far / near.max(axis=1, keepdims=True))).clip(0, _DEEPEST)


class UmbrellaSampler:
    """For nodes whose normal scores are `centre + slopes @ x + sd * noise`, with `x` truncated.

    It plans as many windows as each node's moments, its states and the quantile `levels` need,
    which is often none.
    """

    def __init__(
        self,
        conditional: ConditionalNormal,
        nodes: Indices,
        slopes: Array,
        sd: Array,
        levels: Sequence[float],
    ) -> None:
        assert conditional.truncated
        self._conditional, self._truncated = conditional, conditional.truncated
        self._nodes, self._slopes, self._sd = nodes, slopes, sd
        self._points = min(len(conditional.cubature.weights), _MOST_POINTS)
        # For both tails: the depth to get to, the furthest state's offset from the centre, and
        # about how many windows that takes.
        self._depths, self._ends = np.zeros((len(nodes), 2)), np.full((len(nodes), 2), -np.inf)
        self._windows = np.zeros((len(nodes), 2))
        if len(conditional.ends) > 1:  # the points of a single coordinate go far enough
            self._plan(levels)

    def components(self) -> Iterator[tuple[Array, Array]]:
        """For each node in turn, the centres and weights of its mixture's components.

        Each of `BLOCKS` equal parts of them is an estimate of the whole.
        """
        conditional, work = self._conditional, self._windows.sum(axis=1) + _UNTILTED_WORK
        task = Task(work.sum())
        for rows in chunks(len(self._nodes), 1, _NODES_AT_ONCE):
            for row, own in enumerate(self._slopes[rows] @ conditional.cubature.points, rows.start):
                values, weights = self._with_windows(row, own)
                yield np.add(values, conditional.centres[self._nodes[row]], out=values), weights
                task.advance(work[row])

    def _plan(self, levels: Sequence[float]) -> None:
        conditional, network, nodes = self._conditional, self._conditional.network, self._nodes
        means, spread = conditional.score_moments(nodes)
        explained = np.linalg.norm(self._slopes, axis=1)
        widest = np.hypot(explained, self._sd)  # as truncation only ever narrows a distribution
        share = (explained / widest)[:, None]
        is_ordinal = np.array([isinstance(network.marginals[n], Ordinal) for n in nodes], bool)
        matters = share[:, 0] * _DEEPEST > _UNTILTED_DEPTH

        depths, to_states = self._depths, np.zeros_like(self._depths)
        if len(rows := np.flatnonzero(matters & ~is_ordinal)):
            twice, widths = np.tile(rows, 2), np.append(spread[rows], widest[rows])
            found = variance_depths(network, nodes[twice], means[twice], widths)
            depths[rows] = np.maximum(*np.vsplit(found, 2))
        np.maximum(depths, _beyond_usual(_outermost(ndtri(levels))), out=depths)
        for row in np.flatnonzero(matters & is_ordinal):
            offsets = network.ordinal(network.ids[nodes[row]]).cuts - means[row]
            furthest = _outermost(offsets[np.abs(offsets) < _DEEPEST_STATE * widest[row]])
            # The rectangle can end a deviation from the mean, and then only the noise goes further.
            rarest = np.maximum(furthest / spread[row], (furthest - spread[row]) / self._sd[row])
            to_states[row] = _beyond_usual(rarest).clip(max=_DEEPEST_STATE)
            ends = furthest + _SIDES * (means[row] - conditional.centres[nodes[row]])
            self._ends[row] = np.where(to_states[row], ends, -np.inf)
        needed = share * np.maximum(depths, to_states)
        self._windows = np.where(needed > _UNTILTED_DEPTH, np.ceil(needed / _SPACING), 0)

    def _with_windows(self, row: int, values: Array) -> tuple[Array, Array]:
        """A node's untilted `values` of `slopes @ x` and those of its windows, with weights."""
        _, weights, log_constant = self._conditional.cubature
        if not self._windows[row].any():
            return values, weights
        windows = [untilted := _Window(0.0, values, weights, log_constant)]
        for side in np.flatnonzero(self._windows[row]).tolist():
            windows += self._towards_tail(row, side, untilted)
        values = _interleaved([each.values for each in windows])
        mixture = np.zeros(len(values))
        for each in windows:
            logs = each.tilt * values + log_constant - each.log_constant
            mixture += len(each.weights) * np.exp(logs.clip(-600, 600))
        weights = _interleaved([len(each.weights) * each.weights for each in windows]) / mixture
        return values, weights / weights.sum()

    def _towards_tail(self, row: int, side: int, untilted: _Window) -> Iterator[_Window]:
        """Overlapping windows, until one is as deep in the tail as was planned."""
        last, slopes, sd, sign = untilted, self._slopes[row], self._sd[row], _SIDES[side]

        def window(tilt: float) -> _Window:
            points, weights, log_constant = self._truncated.tilted(tilt * slopes, self._points)
            return _Window(tilt, slopes @ points, weights, log_constant)

        # Steps for less than this would pass every depth, or round a narrow interval away.
        narrowest = max(sd * _SPACING / _DEEPEST, 1e-4 * np.linalg.norm(slopes))
        for _ in range(_MOST_WINDOWS):
            step = sign * _SPACING / max(last.sd, narrowest)
            further = window(last.tilt + step)
            # Where the tail widens, such a step leaves a gap.
            if (stride := np.sqrt(abs(step * (further.mean - last.mean)))) > 1.5 * _SPACING:
                further = window(last.tilt + step * _SPACING / stride)
            yield (last := further)
            divergence = last.tilt * last.mean - last.log_constant + untilted.log_constant
            depth = np.sqrt(abs(2 * divergence) + (last.tilt * sd) ** 2)
            is_past = sign * (last.mean + last.tilt * sd**2) > self._ends[row, side]
            if depth + 0.5 > self._depths[row, side] and (is_past or depth > _DEEPEST_STATE):
                break
