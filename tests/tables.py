"""Tables of data drawn from a known normal copula."""

import numpy as np


def draw(matrix, rows, seed=1):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(len(matrix)), matrix, rows)


def pair(rho, rows, seed=1):
    return draw([[1, rho], [rho, 1]], rows, seed)


def names_of(data):
    return [f"n{place}" for place in range(data.shape[1])]
