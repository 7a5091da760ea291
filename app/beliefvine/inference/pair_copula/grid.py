"""Grids on which a conditional distribution function is integrated, and read off as a spline."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import numpy as np
from numpy.polynomial import chebyshev
from scipy import ndimage
from scipy.special import exprel, ndtri

from beliefvine.inference.pair_copula.families import Uniforms
from beliefvine.numerics.normal import Array

Spline = Callable[[Sequence[Uniforms]], Uniforms]

_TRUSTED = 0.92  # the share of a grid of scores that its edges do not disturb
_SECANT = 0.8  # where on a ray to that edge the slope is taken from
_SLOPING = 0.4  # and by what share of the ray it is followed beyond
_MARGIN = 6  # the points by which a spline's values are continued


class Grid(Protocol):
    """The points of an axis, with weights for the standard normal distribution."""

    scores: Array
    weights: Array

    def spline(self, log_density: Array) -> Spline:
        """The distribution function along the last axis, for this density over the normal one."""


class ChebyshevGrid:
    """Chebyshev points of the unit interval, for densities of uniforms that are smooth on it.

    The points are evenly spaced in angle, and any function is even in that angle at both ends. So a
    cubic spline with mirrored edges interpolates it, right into the corners.
    """

    def __init__(self, size: int) -> None:
        x = chebyshev.chebpts1(size)
        self._points, self.scores = (x + 1) / 2, ndtri((x + 1) / 2)
        # Fejér's first rule
        orders = np.arange(2, size, 2)
        self.weights = (1 - np.cos(np.outer(np.arccos(x), orders)) @ (2 / (orders**2 - 1))) / size

    def spline(self, log_density: Array) -> Spline:
        """It holds the log of the ratio of the odds to the uniform's own, which is bounded."""
        u = self._points
        odds = _odds(log_density, u, lambda slope: u[0] * exprel(-slope * u[0]))
        coefficients = ndimage.spline_filter(np.log(odds * (u / (1 - u))), mode="reflect")
        return partial(self._at, coefficients)

    def _at(self, coefficients: Array, point: Sequence[Uniforms]) -> Uniforms:
        size = len(self._points)
        places = [size - 0.5 - 2 * size / np.pi * np.arctan(np.sqrt(u.odds)) for u in point]
        with np.errstate(over="ignore"):
            return Uniforms.of_odds(point[-1].odds * np.exp(_interpolate(coefficients, places)))


class ScoreGrid:
    """Evenly spaced scores out to `±reach`, for densities that are unbounded in the corners."""

    def __init__(self, size: int, reach: float) -> None:
        self.scores, self._reach = np.linspace(-reach, reach, size), reach
        step = self.scores[1] - self.scores[0]
        self.weights = np.exp(-(self.scores**2) / 2) * (step / np.sqrt(2 * np.pi))

    def spline(self, log_density: Array) -> Spline:
        """It holds normal scores, which are linear as far as the arcs are normal.

        The other axes have the same reach, and any size.
        """
        z = self.scores
        odds = _odds(log_density - z**2 / 2, z, lambda slope: 1 / np.maximum(slope, 1))
        values = Uniforms.of_odds(odds).scores
        for _ in range(values.ndim):
            margins = [(_MARGIN, _MARGIN)] + [(0, 0)] * (values.ndim - 1)
            values = ndimage.spline_filter1d(
                np.pad(values, margins, mode="reflect", reflect_type="odd"), axis=0
            )
            values = np.moveaxis(values[_MARGIN - 1 : 1 - _MARGIN], 0, -1)
        return partial(self._at, np.ascontiguousarray(values))

    def _at(self, coefficients: Array, point: Sequence[Uniforms]) -> Uniforms:
        """Beyond the grid, it goes on along rays from the origin, with the slope that it has.

        A Gaussian one grows in proportion along a ray, but under tail dependence it levels off on
        the diagonal. Far out, where a slope says little, the proportion takes over.
        """
        scores = np.array(np.broadcast_arrays(*(u.scores for u in point))).clip(-1e100, 1e100)
        scale = np.maximum(np.abs(scores).max(axis=0) / (_TRUSTED * self._reach), 1)

        def inside(scores: Array) -> Array:
            shares = zip((scores / self._reach + 1) / 2, coefficients.shape, strict=True)
            return _interpolate(coefficients, [share * (size - 3) + 1 for share, size in shares])

        values = inside(scores := scores / scale)
        if (is_out := scale > 1).any():
            edge, scale = values[is_out], scale[is_out]
            slope = (edge - inside(_SECANT * scores[:, is_out])) / (1 - _SECANT)
            values[is_out] = scale * edge + np.minimum(scale - 1, _SLOPING) * (slope - edge)
        return Uniforms.of_scores(values)


def _odds(log_density: Array, x: Array, beyond: Callable[[Array], Array]) -> Array:
    """The mass above each point of the last axis over that below, each to relative accuracy.

    Between two points, the log density is taken as a parabola. `beyond` gives the mass past an end
    over the density there, from the slope with which the log density rises inwards.
    """
    logs, widths = log_density - log_density.max(axis=-1, keepdims=True), np.diff(x)
    rises = np.diff(logs)
    slopes = rises / widths
    bends = np.diff(slopes) / (widths[1:] + widths[:-1])
    bends = np.concatenate([bends[..., :1], bends, bends[..., -1:]], axis=-1)
    # The parabola's mean height over its chord, under the chord's exponential density.
    bulges = (bends[..., 1:] + bends[..., :-1]) * (widths**2 / -2) / np.sqrt(36 + 1.2 * rises**2)
    peaks = np.maximum(logs[..., 1:], logs[..., :-1]) + bulges.clip(-3, 3)
    falls = -np.maximum(np.abs(rises), 1e-100)
    first = np.exp(logs[..., :1]) * beyond(slopes[..., :1].clip(-1e3, 1e3))
    last = np.exp(logs[..., -1:]) * beyond(-slopes[..., -1:].clip(-1e3, 1e3))
    cells = np.concatenate([first, np.exp(peaks) * (np.expm1(falls) / falls) * widths, last], -1)
    cells += 1e-290
    return cells[..., :0:-1].cumsum(axis=-1)[..., ::-1] / cells[..., :-1].cumsum(axis=-1)


def _interpolate(coefficients: Array, places: Sequence[Array]) -> Array:
    points = np.array(np.broadcast_arrays(*places))
    flat = points.reshape(len(points), -1)
    values = ndimage.map_coordinates(coefficients, flat, mode="reflect", prefilter=False)
    return values.reshape(points.shape[1:])
