"""Mixtures of multivariate normals as importance sampling proposals, fitted to weighted points.

The target is a standard normal distribution times a likelihood, so an estimate departs from the
standard one only where it does so by more than chance. That keeps many dimensions harmless.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefvine.lazy import lazy
from beliefvine.numerics.normal import Array

_EM_STEPS = 3
_FEWEST_IN_COMPONENT = 8
_STANDARD_SHARE, _WIDE_SHARE = 0.03, 0.12


@dataclass(frozen=True)
class Mixture:
    """Each component comes in several `scales`, which multiply its standard deviations."""

    shares: Array  # (components,)
    means: Array  # (components, dimension)
    roots: Array  # (components, dimension, dimension): Cholesky factors
    scales: Sequence[float] = (1.0,)
    scale_shares: Sequence[float] = (1.0,)

    @classmethod
    def exploring(cls, dimension: int) -> Self:
        """The standard normal distribution, with far wider ones."""
        standard = np.ones(1), np.zeros((1, dimension)), np.eye(dimension)[None]
        return cls(*standard, (1, 1 + 2 / dimension**0.75, 3, 7), (0.6, 0.2, 0.14, 0.06))

    @lazy
    def defensive(self) -> "Mixture":
        """With the standard normal distribution, and wider copies that bound the weights."""
        standard = self.exploring(dimension := self.means.shape[1])
        return Mixture(
            np.append((1 - _STANDARD_SHARE) * self.shares, _STANDARD_SHARE),
            np.vstack([self.means, standard.means]),
            np.vstack([self.roots, standard.roots]),
            (1, 1 + 2 / np.sqrt(dimension)),
            (1 - _WIDE_SHARE, _WIDE_SHARE),
        )

    def draw(self, picks: Array, normals: Array) -> tuple[Array, Array]:
        """Points, from a uniform and standard normals each, and their log weights.

        The weights are those of the standard normal distribution.
        """
        sums = np.outer(self.shares, self.scale_shares).cumsum()
        component, scale = np.divmod(sums[:-1].searchsorted(picks), len(self.scales))
        points = normals * np.take(self.scales, scale)
        for each, (mean, root) in enumerate(zip(self.means, self.roots, strict=True)):
            (own,) = np.nonzero(component == each)
            points[:, own] = root @ points[:, own] + mean[:, None]
        logs = self._log_components(points).reshape(-1, points.shape[1])
        peak = logs.max(axis=0)
        density = np.exp(np.maximum(logs - peak, -700)).sum(axis=0)
        return points, -_squares(points) / 2 - peak - np.log(density)

    def flow(self, normals: Array) -> tuple[Array, Array]:
        """As `draw`, by a smooth map that is near the mixture.

        Each coordinate is normal, with the mixture's mean and variance given the earlier ones.
        """
        dimension, count = normals.shape
        points, log_weights = np.empty_like(normals), _squares(normals) / 2
        whitened = np.empty((len(self.shares), dimension, count))
        logs = np.log(self.shares)[:, None] + np.zeros(count)
        for row in range(dimension):
            shares, sd = _softmax(logs), self.roots[:, row, row, None]
            means = (self.roots[:, row, None, :row] @ whitened[:, :row])[:, 0]
            means += self.means[:, row, None]
            mean = (shares * means).sum(axis=0)
            spread = np.sqrt((shares * (sd**2 + (means - mean) ** 2)).sum(axis=0))
            spread *= 1 + 0.2 / np.sqrt(dimension)
            points[row] = mean + spread * normals[row]
            whitened[:, row] = (points[row] - means) / sd
            logs -= whitened[:, row] ** 2 / 2 + np.log(sd)
            log_weights += np.log(spread)
        return points, log_weights - _squares(points) / 2

    def _log_components(self, points: Array) -> Array:
        """Each one's share times its density, but for a constant: (scales, components, n)."""
        squares = np.array(
            [
                _squares(inverse @ (points - mean[:, None]))
                for mean, inverse in zip(self.means, self._inverses, strict=True)
            ]
        )
        scales = np.array(self.scales)[:, None]
        heights = np.log(self.shares) - np.log(self.roots.diagonal(0, 1, 2)).sum(axis=1)
        heights = heights + np.log(self.scale_shares)[:, None] - len(points) * np.log(scales)
        return heights[..., None] - squares * (0.5 / scales**2)[..., None]

    @lazy
    def _inverses(self) -> Array:
        return np.asarray(np.linalg.inv(self.roots), dtype=float)


def fit_mixture(points: Array, weights: Array, components: int) -> Mixture:
    """By expectation-maximisation. A component departs from the whole only by more than chance."""
    counts = weights > 1e-4 * weights.max()
    points, weights = points[:, counts], weights[counts] / weights[counts].sum()
    mean, root = _shrunk(points, weights)
    whole = Mixture(np.ones(1), mean[None], root[None])
    if components == 1:
        return whole
    whitened = whole._inverses[0] @ (points - mean[:, None])
    found, memberships = whole, _split(points, weights, components)
    for step in range(_EM_STEPS):
        if step:
            memberships = _softmax(found._log_components(points)[0]) * weights
        if not (kept := [each for each in memberships if _count(each) >= _FEWEST_IN_COMPONENT]):
            break
        means, roots = map(np.array, zip(*(_shrunk(whitened, each) for each in kept), strict=True))
        shares = np.sum(kept, axis=1)
        found = Mixture(shares / shares.sum(), mean + means @ root.T, root @ roots)
    # The whole covers the points of any component that had too few to be kept.
    shares = np.append(0.9 * found.shares**0.8 / np.sum(found.shares**0.8), 0.1)
    means, roots = np.vstack([found.means, whole.means]), np.vstack([found.roots, whole.roots])
    return replace(found, shares=shares, means=means, roots=roots)


def _shrunk(points: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and a Cholesky factor of the covariance, where they differ from the standard ones.

    By chance alone, eigenvalues would fill the interval of Marchenko and Pastur.
    """
    count, (mean, covariance) = _count(weights), _moments(points, weights)
    variances, axes = np.linalg.eigh(covariance)
    ratio = np.sqrt(len(points) / count)
    differs = np.abs(np.sqrt(variances.clip(0)) - 1) > ratio + 0.5 / np.sqrt(count)
    # A small eigenvalue is too small, and too narrow a proposal is dangerous.
    widened = np.minimum(variances.clip(1e-12) / max(1 - ratio, 0.2), np.maximum(variances, 1))
    root = np.linalg.cholesky((axes * np.where(differs, widened, 1)) @ axes.T)
    chance = min(len(points) / 4, 3) * covariance.diagonal() / count
    return mean * (1 - chance / np.maximum(mean**2, chance + 1e-300)), root


def _split(points: Array, weights: Array, components: int) -> Array:
    """The weights (components, n) of clusters, from halving the widest along its longest axis."""
    clusters = [_halved(points, weights)]
    while len(clusters) < components:
        _, own, is_upper = clusters.pop(int(np.argmax([spread for spread, *_ in clusters])))
        clusters += [_halved(points, own * is_upper), _halved(points, own * ~is_upper)]
    return np.array([own for _, own, _ in clusters])


def _halved(points: Array, weights: Array) -> tuple[float, Array, NDArray[np.bool_]]:
    if _count(weights) < 2 * _FEWEST_IN_COMPONENT:
        return 0.0, weights, weights > 0
    mean, covariance = _moments(points, weights)
    variances, axes = np.linalg.eigh(covariance)
    return variances[-1] * weights.sum(), weights, axes[:, -1] @ points > axes[:, -1] @ mean


def _moments(points: Array, weights: Array) -> tuple[Array, Array]:
    mean = points @ (weights := weights / weights.sum())
    centred = points - mean[:, None]
    return mean, (centred * weights) @ centred.T


def _count(weights: Array) -> float:
    """The effective number of points."""
    return float(weights.sum() ** 2 / max(weights @ weights, 1e-300))


def _squares(points: Array) -> Array:
    return np.einsum("ij,ij->j", points, points)


def _softmax(logs: Array) -> Array:
    shares = np.exp(np.maximum(logs - logs.max(axis=0), -700))
    return shares / shares.sum(axis=0)
