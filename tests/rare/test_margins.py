"""A margin is positive where its statement is false, and about the distance to where it is true."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from beliefvine.inference.gaussian.sampling import GaussianSampler
from beliefvine.inference.rare_events.margins import Guide
from beliefvine.inference.rare_events.space import Space
from beliefvine.inference.rare_events.terms import terms_of
from tests.mixed import PLAIN, with_formulas
from tests.networks import network

# What each kind of expression can be. {n} stands for a number, and {b} for a yes/no.
LEAVES = {
    "n": ["x", "y", "rain", "weather", "0", "1.5", "-0.3"],
    "b": ["x > 0.4", "rain == 0", "rain >= 2", 'weather == "storm"', "weather < 1", "occurs(0.3)"],
}
BRANCHES = {
    "n": ["N + N", "N - N", "N * N", "B * N", "B + B", "min(N, N)", "max(N, N, N)", "if(B, N, N)"],
    "b": [
        *("N > N", "N >= N", "N < N", "N <= N <= N", "N == N", "N != N", "B + B + B >= 2"),
        *("B and B", "B or B", "not B", "1 - B", "B * B", "max(B, B)", "if(B, B, B)"),
        "occurs(normcdf(N))",
    ],
}


def random_formula(rng, kind, depth):
    if not depth:
        return str(rng.choice(LEAVES[kind]))
    return "".join(
        f"({random_formula(rng, letter.lower(), rng.integers(depth))})"
        if letter in "NB"
        else letter
        for letter in rng.choice(BRANCHES[kind])
    )


def margins_at(net, low, high, points=None):
    """The margins of `f` lying in an interval, and its values, by default at ordinary points."""
    space, guide = Space(GaussianSampler(net, {}, 0)), Guide(terms_of(net).within("f", low, high))
    keys, ordinary = (
        guide.keys | {"f"},
        np.random.default_rng(0).normal(size=(space.dimension, 512)),
    )
    cases = space.cases(ordinary if points is None else points, keys)
    return guide.calibrated(space.cases(ordinary, keys))(cases)[-1], cases.values["f"]


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("b", 1, 1), ("b", 0, 0), ("n", 0.7, np.inf), ("n", -1.1, 0.7)]
)
def test_the_margins_of_random_formulas_have_the_right_sign(kind, low, high):
    rng, decided = np.random.default_rng(7), 0
    for _ in range(50):
        text = random_formula(rng, kind, 3)
        margins, values = margins_at(with_formulas(PLAIN, f=text), low, high)
        is_decided = margins != 0  # as it is not on a boundary with a chance of its own
        holds = (low <= values) & (values <= high)
        assert_array_equal(margins[is_decided] < 0, holds[is_decided], text)
        decided += is_decided.mean() / 50
    assert decided > 0.95


@pytest.mark.parametrize(
    ("formula", "distance"),
    [
        ("x > 6", 6),
        ("x > 3 and y < -4", 5),
        ("x > 6 or y > 4", 4),
        ("min(x, 7) > 3 and not max(y, -9) > -4", 5),
        ("if(x > 3, y > 4, x < -6)", 5),
        ("occurs(normcdf(-6))", 6),
    ],
)
def test_a_margin_of_independent_normals_is_the_reliability_index(formula, distance):
    net = with_formulas(network({"x": {}, "y": {}}), f=formula)
    assert_allclose(margins_at(net, 1, 1, np.zeros((net.score_rows, 1)))[0], distance, rtol=0.1)


def test_a_count_of_failures_has_a_slope_between_its_steps():
    net = with_formulas(network({"x": {}, "y": {}}), f="(x > 5) + (y > 5)")
    path = np.array([[0, 2, 4, 6, 6, 6, 6], [0, 0, 0, 0, 2, 4, 6.0]])
    margins = margins_at(net, 2, np.inf, path)[0]
    assert (np.diff(margins) < 0).all()
    assert margins[-2] > 0 >= margins[-1]
