"""Correlation ratios and their errors, against closed forms."""

from math import exp, pi

import numpy as np
import pytest
from scipy import integrate, stats

import beliefvine
from beliefvine import Node
from beliefvine.analysis.cases import telling_cases
from beliefvine.inference.infer import infer
from beliefvine.marginals import Ordinal
from tests.networks import rho


def net_of(formula, **marginals):
    nodes = [Node(id, marginal) for id, marginal in marginals.items()]
    return beliefvine.build([*nodes, Node("y", formula=formula)])


def rare(chance):
    return Ordinal(states=("no", "yes"), probabilities=(1 - chance, chance))


def exceeding(index, share):
    """The ratio of a normal input with this share of a sum's sd, for the sum passing an index."""

    def squared(x):
        return stats.norm.pdf(x) * stats.norm.cdf((share * x - index) / (1 - share**2) ** 0.5) ** 2

    chance = stats.norm.sf(index)
    second = integrate.quad(squared, -6, 12, epsabs=0, points=[index])[0]
    return (second - chance**2) / (chance - chance**2)


NORMAL, ANGLE, FACTOR = stats.norm(), stats.uniform(-pi, 2 * pi), stats.lognorm(1.4)
ISHIGAMI = 49 / 8 + pi**4 / 50 + pi**8 / 1800 + 0.5
STEP = 4 * stats.norm.sf(1.3) * stats.norm.cdf(1.3)
CASES = {
    "three long-tailed factors": (
        net_of("a * b * c", a=FACTOR, b=FACTOR, c=FACTOR),
        dict.fromkeys("abc", (exp(1.96) - 1) / (exp(3 * 1.96) - 1)),
    ),
    "a step": (net_of("a > 0.37", a=NORMAL), {"a": 1}),
    "a step and noise": (
        net_of("2 * (a > 1.3) + b", a=NORMAL, b=NORMAL),
        {"a": STEP / (STEP + 1), "b": 1 / (STEP + 1)},
    ),
    "Ishigami's function": (
        net_of("sin(a) * (1 + 0.1 * c^4) + 7 * sin(b)^2", a=ANGLE, b=ANGLE, c=ANGLE),
        {"a": (1 + pi**4 / 50) ** 2 / 2 / ISHIGAMI, "b": 49 / 8 / ISHIGAMI, "c": 0},
    ),
    "a long-tailed node": (
        beliefvine.build([Node("a", NORMAL), Node("y", FACTOR, parents={"a": 0.7})]),
        {"a": (exp(1.96 * rho(0.7) ** 2) - 1) / (exp(1.96) - 1)},
    ),
    "a rare event": (
        net_of("0.96 * a + 0.28 * b > 5", a=NORMAL, b=NORMAL),
        {"a": exceeding(5, 0.96), "b": exceeding(5, 0.28)},
    ),
    "two rare failures at once": (
        net_of("a and b", a=rare(1e-6), b=rare(1e-2)),
        {"a": 1e-2, "b": 0.99e-6},
    ),
    "a rare loss beside a common cost": (
        net_of("1000 * a + b", a=rare(1e-6), b=NORMAL),
        {"a": 0.5, "b": 0.5},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_correlation_ratio_lies_within_its_own_error(case):
    net, ratios = CASES[case]
    found = net.sensitivity("y")
    for node, exact in ratios.items():
        ratio, error = found[node].correlation_ratio, found[node].standard_error
        assert ratio == pytest.approx(exact, abs=3 * error + 1e-9)
        assert error < min(0.015, 0.15 * exact or 0.005)


def test_formulas_are_listed_on_request_and_unrelated_nodes_are_exactly_zero():
    nodes = [Node(id, NORMAL) for id in "abc"]
    net = beliefvine.build([*nodes, Node("sum", formula="a + b"), Node("y", formula="2 * sum")])
    assert set(net.sensitivity("y")) == set("abc")
    found = net.sensitivity("y", formulas=True)
    assert [each.node for each in found.noticeable][::3] == ["sum"]
    assert (found["c"].rank_correlation, found["c"].correlation_ratio) == (0, 0)
    assert net.sensitivity("a", {"sum": (1, None)})["b"].rank_correlation < -0.3


def test_plots_of_a_rare_event_show_it_in_half_their_cases():
    drawn = telling_cases(infer(CASES["a rare event"][0].network, {}), ["a", "b"], "y", 400)
    a, b, happens = drawn.values
    assert not drawn.are_typical
    assert happens.mean() == pytest.approx(0.5, abs=0.1)
    assert np.array_equal(0.96 * a + 0.28 * b > 5, happens)
    assert a[happens == 0].mean() == pytest.approx(0, abs=0.3)
