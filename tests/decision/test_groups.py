"""The policy of a group of nodes, on plain arrays, against conditional means that are known."""

import numpy as np
import pytest
from scipy import special, stats

from beliefvine.analysis.decision.group_policy import group_policy
from beliefvine.analysis.decision.perceptron import Perceptrons
from beliefvine.inference.monte_carlo.points import (
    LONGEST,
    REPLICATES,
    normal_points,
    standard_error,
)

TABLE = np.random.default_rng(3).standard_normal((6, 6))


def sobol(dimension):
    points = [normal_points(1, each, dimension, range(LONGEST)) for each in range(REPLICATES)]
    return np.hstack(points), np.arange(REPLICATES).repeat(LONGEST)


def valued(features, results, weights, replicates):
    gains = results - results[(results @ weights).argmax()]
    learnt = group_policy(features, gains, weights, replicates)
    spread = standard_error(np.bincount(replicates, weights * learnt.gains))
    return weights @ learnt.gains, np.hypot(spread, learnt.error)


def with_noise(size, mean, seen=np.asarray):
    """Of choosing between nothing and a noisy function of what is seen."""
    points, replicates = sobol(size + 1)
    results = np.outer([0, 1], mean(points[:size]) + points[size])
    weights = np.full(len(replicates), 1 / len(replicates))
    return valued(seen(points[:size]), results, weights, replicates)


def sixths(scores):
    return (6 * special.ndtr(scores)).astype(int)


@pytest.mark.parametrize(
    ("size", "mean", "seen"),
    [
        (2, lambda z: z[0] * z[1] - 0.2, np.asarray),
        (3, lambda z: 5 * ((z[0] > 0.5) & (z[1] < 0) | (z[2] > 1.5)) - 1, np.asarray),
        (5, lambda z: z.max(axis=0) - 1.2, np.asarray),
        (2, lambda z: np.sin(3 * z[0]) + np.cos(2 * z[1]), np.asarray),
        (3, lambda z: np.sign(z).prod(axis=0), np.sign),
        (2, lambda z: TABLE[*sixths(z)], sixths),
    ],
    ids=["product", "thresholds", "maximum", "waves", "parity", "states"],
)
def test_a_group_is_worth_what_its_conditional_mean_gives(size, mean, seen):
    means = mean(np.random.default_rng(0).standard_normal((size, 10**6)))
    exact = means.clip(0).mean() - max(means.mean(), 0)
    value, error = with_noise(size, mean, seen)
    assert value == pytest.approx(exact, rel=0.02)
    assert abs(value - exact) < 2.5 * error < 0.04 * exact


@pytest.mark.slow
def test_an_independent_group_is_worthless_though_sobol_points_give_each_other_away():
    value, error = with_noise(30, lambda z: 0 * z[0])
    assert abs(value) < 2 * error < 0.05 * stats.norm.pdf(0)


@pytest.mark.parametrize("share", [0.3, 1 - 1e-12])
def test_a_rare_loss_counts_in_full(share):
    """The group explains this share of the margin's variance."""
    (points, replicates), chance, size = sobol(4), 1e-10, 2**14
    direction, limit = np.sqrt([share / 3] * 3 + [1 - share]), -special.ndtri(chance)
    margins = -special.ndtri(chance * (np.arange(size) + 0.5) / size)
    failures = np.random.default_rng(0).standard_normal((4, size))
    failures += np.outer(direction, margins - direction @ failures)
    counts = len(replicates), size
    results = np.array([np.repeat([0, -1 / chance], counts), np.full(sum(counts), -1.2)])
    weights = np.repeat(np.divide([1 - chance, chance], counts), counts)
    replicates = np.append(replicates, np.arange(size) % REPLICATES)
    value, error = valued(np.hstack([points, failures])[:3], results, weights, replicates)

    seen, step = np.linspace(-10, 10, 200_001, retstep=True)
    risks = special.ndtr((np.sqrt(share) * seen - limit) / np.sqrt(1 - share)) / chance
    exact = step * stats.norm.pdf(seen) @ (risks - 1.2).clip(0)
    assert value == pytest.approx(exact, rel=0.01)
    assert error < 0.015 * exact


def test_the_same_cases_give_the_same_value_in_any_unit():
    points, replicates = sobol(3)
    results = np.outer([0, 1], points[0] * points[1] + points[2])
    weights = np.full(len(replicates), 1 / len(replicates))
    first, again, small = (
        valued(points[:2], unit * results, weights, replicates) for unit in (1, 1, 2.0**-200)
    )
    assert first == again == pytest.approx(np.multiply(small, 2.0**200))


def test_nothing_is_gained_if_one_option_is_always_best():
    points, replicates = sobol(2)
    weights = np.full(len(replicates), 1 / len(replicates))
    assert valued(points, np.outer([0, 1], np.exp(points[0])), weights, replicates) == (0, 0)


def test_perceptrons_learn_a_function_each():
    rng = np.random.default_rng(0)
    perceptrons = Perceptrons(2, np.ones(2), (8, 8), 1, rng)
    x = np.linspace(-2, 2, 101)
    inputs, wanted = np.float32([[np.ones_like(x), x]]), np.float32([[abs(x)], [x.clip(-1, 1)]])
    for step in range(1000):
        units = perceptrons.units(inputs)
        perceptrons.descend(units, perceptrons.outputs(units) - wanted, 0.03 * (1 - step / 1000), 0)
    assert perceptrons.outputs(perceptrons.units(inputs)) == pytest.approx(wanted, abs=0.05)
