"""Replicates of Sobol points are standard normal, well spread, and give an honest error."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from beliefvine.inference.monte_carlo.points import (
    LONGEST,
    REPLICATES,
    normal_points,
    standard_error,
)


@pytest.mark.parametrize("dimension", [1, 5, 64, 150])
@pytest.mark.parametrize("start", [0, 1024])
def test_each_coordinate_has_one_point_in_each_equally_likely_cell(dimension, start):
    points = normal_points(1, 0, dimension, range(start, start + 1024))
    cells = np.sort(np.floor(stats.norm.cdf(points) * 1024), axis=1)
    assert_array_equal(cells, np.tile(np.arange(1024), (dimension, 1)))


@pytest.mark.parametrize("start", [0, LONGEST])
def test_coordinates_are_uncorrelated_and_each_replicate_and_seed_has_its_own_points(start):
    columns = range(start, start + LONGEST)
    points = np.vstack([normal_points(*key, 150, columns) for key in [(1, 0), (1, 1), (2, 0)]])
    assert_array_equal(points[:150], normal_points(1, 0, 150, columns))
    assert stats.kstest(points[:10].ravel(), "norm").pvalue > 1e-3
    assert np.abs(np.triu(np.corrcoef(points[:150]), 1)).max() < 5 / LONGEST**0.5
    # On a grid of 2³⁰ values, one or two may coincide.
    assert np.isin(points[0], points[[150, 300]]).sum() <= 2


def test_two_errors_cover_the_truth_nineteen_times_in_twenty():
    totals = np.random.default_rng(1).normal(size=(40_000, REPLICATES))
    is_covered = np.abs(totals.sum(axis=1)) < 2 * standard_error(totals)
    assert is_covered.mean() == pytest.approx(0.95, abs=0.004)


def test_replicates_give_the_error_of_a_chance_which_is_below_that_of_independent_draws():
    def totals(seed):
        replicates = (normal_points(seed, each, 3, range(256)) for each in range(REPLICATES))
        return [np.mean(points.sum(axis=0) > 1) / REPLICATES for points in replicates]

    found, exact = np.array([totals(seed) for seed in range(40)]), stats.norm.sf(3**-0.5)
    misses, errors = found.sum(axis=1) - exact, standard_error(found)
    assert np.mean(np.abs(misses) < 2 * errors) >= 0.85
    assert abs(misses.mean()) < 4 * misses.std() / 40**0.5
    assert misses.std() < errors.mean() * 1.2 < np.sqrt(exact * (1 - exact) / 256 / REPLICATES)
