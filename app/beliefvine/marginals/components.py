"""The components of a mixture, evaluated together where they are curves through quantiles."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from beliefvine.marginals.base import Distribution
from beliefvine.marginals.quantiles import Quantiles
from beliefvine.numerics.normal import Array
from beliefvine.numerics.rising_spline import RisingSplines


class Components:
    """A mixture's components, evaluated side by side along a last axis."""

    def __init__(self, components: Sequence[Distribution]) -> None:
        self._components = components

    @staticmethod
    def of(components: Sequence[Distribution]) -> "Components":
        quantiles = [each for each in components if isinstance(each, Quantiles)]
        if len(quantiles) < len(components):
            return Components(components)
        alike: dict[object, list[int]] = {}
        for place, each in enumerate(quantiles):
            alike.setdefault(
                each.has_atoms or (each.smooth or each.levels, each.stretch), []
            ).append(place)
        if len(alike) == 1:
            return _together(quantiles)
        return _GroupedQuantiles(quantiles, list(alike.values()))

    def scores(self, x: Array) -> Array:
        return np.stack([each.score(x) for each in self._components], axis=-1)

    def values(self, z: Array) -> Array:
        return np.stack([each.value(z) for each in self._components], axis=-1)


def _together(alike: Sequence[Quantiles]) -> Components:
    if alike[0].has_atoms:  # each has to place its own exactly
        return Components(alike)
    return _SmoothQuantiles(alike) if alike[0].smooth else _StraightQuantiles(alike)


class _SmoothQuantiles(Components):
    """Smooth `Quantiles` without atoms and with the same `stretch`, evaluated as one array."""

    def __init__(self, components: Sequence[Quantiles]) -> None:
        self._stretch = components[0].stretch
        self._splines = RisingSplines([each.pieces for each in components])

    def scores(self, x: Array) -> Array:
        return self._splines.inverse(self._stretch.to_real_line(x))

    def values(self, z: Array) -> Array:
        return self._stretch.from_real_line(self._splines.forward(z))


class _StraightQuantiles(Components):
    """Other `Quantiles` with the same levels and `stretch`, which are evaluated as one array."""

    def __init__(self, components: Sequence[Quantiles]) -> None:
        self._stretch = components[0].stretch
        self._scores = ndtri(components[0].levels)[:, None]
        self._knots = self._stretch.to_real_line(np.array([each.values for each in components]).T)

    def scores(self, x: Array) -> Array:
        return _polylines(self._stretch.to_real_line(x), self._knots, self._scores)

    def values(self, z: Array) -> Array:
        return self._stretch.from_real_line(_polylines(z, self._scores, self._knots))


class _GroupedQuantiles(Components):
    """`Quantiles` that are not all alike, in groups that are."""

    def __init__(self, components: Sequence[Quantiles], groups: Sequence[list[int]]) -> None:
        self._groups = [_together([components[place] for place in group]) for group in groups]
        self._order = np.argsort(np.concatenate(groups))

    def scores(self, x: Array) -> Array:
        return np.concatenate([each.scores(x) for each in self._groups], -1)[..., self._order]

    def values(self, z: Array) -> Array:
        return np.concatenate([each.values(z) for each in self._groups], -1)[..., self._order]


def _polylines(at: Array, xs: Array, ys: Array) -> Array:
    """Linear interpolation for each column of knots, which carries on along the outer segments."""
    at, slopes = at[..., None], (ys[1:] - ys[:-1]) / (xs[1:] - xs[:-1])
    found = ys[0] + slopes[0] * (at - xs[0])
    for x, y, slope in zip(xs[1:], ys[1:], slopes[1:], strict=False):
        found = np.where(at >= x, y + slope * (at - x), found)
    return found
