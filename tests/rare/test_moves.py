"""Markov chain moves keep a known target, and resampling keeps the weights."""

from operator import attrgetter

import numpy as np
import pytest
from scipy import stats

from beliefvine.inference.rare_events.moves import Mover, resampled
from beliefvine.inference.rare_events.target import Particles

COUNT = 4000
SIGNIFICANCE = 1e-4


def moved(points, rng, *, fits=lambda _: True, misfits=lambda _: 0, can_be_thin=False):
    def at(points):
        zeros = np.zeros(COUNT)
        return Particles(points, zeros, zeros + misfits(points), zeros + 1 - fits(points))

    mover = Mover(rng, can_be_thin=can_be_thin)
    new = mover.moved(at(points), at, attrgetter("log_likelihoods"), 40).points
    assert (new != points).all(axis=0).mean() > 0.95
    return new


@pytest.mark.parametrize("dimension", [1, 5, 60])
def test_moves_keep_a_truncated_normal(dimension):
    rng, tail = np.random.default_rng(dimension), stats.truncnorm(5, np.inf)
    points = rng.standard_normal((dimension, COUNT))
    points[0] = tail.rvs(COUNT, rng)
    new = moved(points, rng, fits=lambda points: points[0] > 5)
    assert stats.kstest(new[0], tail.cdf).pvalue > SIGNIFICANCE
    assert all(stats.kstest(row, "norm").pvalue > SIGNIFICANCE for row in new[1:5])


def test_moves_keep_the_posterior_of_a_precise_measurement():
    rng, along, across = np.random.default_rng(1), np.array([0.6, 0.8]), np.array([0.8, -0.6])
    precision = 1 + 1e-4**-2
    posterior = stats.norm(3 * (1 - 1 / precision), precision**-0.5)
    points = np.outer(along, posterior.rvs(COUNT, rng)) + np.outer(across, rng.normal(size=COUNT))
    new = moved(points, rng, misfits=lambda x: ((along @ x - 3) / 1e-4) ** 2 / 2, can_be_thin=True)
    assert stats.kstest(along @ new, posterior.cdf).pvalue > SIGNIFICANCE
    assert stats.kstest(across @ new, "norm").pvalue > SIGNIFICANCE
    assert abs(np.corrcoef(across @ new, across @ points)[0, 1]) < 0.1


def test_moves_spread_particles_from_one_mode_over_all_in_proportion():
    rng, limits = np.random.default_rng(2), np.array([5.0, 5.1, 5.3])
    points = rng.standard_normal((3, COUNT))
    points[0] = stats.truncnorm(5, np.inf).rvs(COUNT, rng)
    for _ in range(8):  # shuffled as by resampling, for a particle's place decides how it jumps
        points = moved(
            rng.permutation(points, axis=1),
            rng,
            fits=lambda points: (limits < points.T).any(axis=1),
        )
    chances = stats.norm.sf(limits)
    assert (limits < points.T).mean(axis=0) == pytest.approx(chances / chances.sum(), abs=0.03)


def test_resampling_takes_each_place_as_often_as_its_weight_says():
    rng = np.random.default_rng(3)
    weights = rng.exponential(size=50) * rng.integers(2, size=50)
    counts = np.bincount(resampled(weights, 1000, rng), minlength=50)
    assert (np.abs(counts - 1000 * weights / weights.sum()) < 1).all()
    assert not counts[weights == 0].any()
