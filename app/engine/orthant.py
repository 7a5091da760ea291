"""Orthant probabilities of up to five correlated standard normal variables."""

import numpy as np

from app.engine.normal import Array

LARGEST_DIMENSION = 5

# Gauss-Legendre points crowded towards t = 1, where a singular matrix makes the integrand steep.
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_T = 1 - ((_POINTS + 1) / 2) ** 4
_DT = _WEIGHTS * 2 * ((_POINTS + 1) / 2) ** 3


def orthant(correlations: Array) -> float:
    """The probability that all variables are positive."""
    if len(correlations) <= 3:
        return float(_closed_form(correlations))
    others, last = correlations[:-1, :-1], correlations[-1, :-1]
    return orthant(others) / 2 + _plackett(others, last)


def _closed_form(correlations: Array) -> Array:
    """Sheppard's formula for up to three variables, over the last two axes."""
    size = correlations.shape[-1]
    angles = np.arcsin(correlations.clip(-1, 1)).sum(axis=(-1, -2)) - size * np.pi / 2
    return (1 + angles / np.pi) / 2**size


def _plackett(others: Array, last: Array) -> float:
    """What the orthant gains as the last variable's correlations grow from zero to `last`.

    By Plackett's identity, the derivative in each correlation is that pair's density at the origin
    times the orthant of the remaining variables given that the pair is there.
    """
    size = len(last)
    rest = np.array([[j for j in range(size) if j != i] for i in range(size)])
    with_pivot = np.take_along_axis(others, rest, axis=1)  # (size, size - 1)
    given_pivot = others[rest[:, :, None], rest[:, None, :]] - _outer(with_pivot)
    with_last = last[rest] - with_pivot * last[:, None]

    left = np.maximum(1 - (_T[:, None] * last) ** 2, 1e-30)  # (points, size)
    given_pair = given_pivot - (_T[:, None] ** 2 / left)[..., None, None] * _outer(with_last)
    diagonal = np.arange(size - 1)
    sd = np.sqrt(np.maximum(given_pair[..., diagonal, diagonal], 1e-30))
    partial = given_pair / _outer(sd)
    partial[..., diagonal, diagonal] = 1
    return float(_DT @ (last / np.sqrt(left) * _closed_form(partial)).sum(axis=1)) / (2 * np.pi)


def _outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]
