"""Interval arithmetic, and which formulas are yes/no."""

import random
from math import inf

import numpy as np
import pytest

from beliefvine.formula import FUNCTIONS
from beliefvine.marginals import Lognormal, Normal, Ordinal, Uniform
from beliefvine.network.extents import extents, yes_no
from beliefvine.network.network import Network

MARGINALS = {
    "a": Normal(mean=0, sd=1),
    "b": Normal(mean=1, sd=3),
    "u": Uniform(low=0, high=1),
    "v": Uniform(low=-0.3, high=2.5),
    "size": Lognormal(mu=0, sigma=1),
    "on": Ordinal(states=("no", "yes"), probabilities=(0.6, 0.4)),
    "pair": Ordinal(states=("10", "20"), probabilities=(0.5, 0.5)),
    "sky": Ordinal(states=("sun", "fog", "rain"), probabilities=(0.5, 0, 0.5)),
    "depth": Ordinal(states=("0.7", "0.2", "0.1"), probabilities=(0.3, 0.3, 0.4)),
}
STATE_VALUES = {"depth": (0.7, 0.2, 0.1), "pair": (10.0, 20.0)}


def network_of(binary=False, **formulas):
    arcs = {node: {} for node in MARGINALS}
    return Network(MARGINALS, arcs, formulas, STATE_VALUES, formulas if binary else ())


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("u > 1", 0, 0),
        ("u <= 1", 1, 1),
        ("u + 0.7 > 1.7", 0, 0),
        ("0.1 * u + 0.7", 0.7, 0.8),
        ("0.1 * (a > 0) + 0.2 * (b > 0) > 0.3", 0, 0),
        ("0.1 * (a > 0) + 0.2 * (b > 0) == 0.15", 0, 0),
        ("0.2 < u < 0.3", 0, 1),
        ("0.3 < u < 0.2", 0, 0),
        ('sky == "fog"', 0, 0),
        ('depth == "0.2"', 0, 1),
        ("position(depth) + depth", 0.1, 2.7),
        ("a > 0 and u > 2", 0, 0),
        ("a > 0 or u < 2", 1, 1),
        ("if(u > 1, a, 3)", 3, 3),
        ("max(0, min(a, 5))", 0, 5),
        ("a * a", 0, inf),
        ("(a - b) ^ 2", 0, inf),
        ("abs(v - 2)", 0, 2.3),
        ("sqrt(a)", 0, inf),
        ("exp(a) / size", 0, inf),
        ("1 / v", -inf, inf),
        ("1 / (1 + size)", 0, 1),
        ("logistic(a)", 0, 1),
        ("(u > 1) * a", 0, 0),
        ("(1 - on) * (a > 0)", 0, 1),
        ("sum(" + ", ".join(["u"] * 30) + ")", 0, 30),
        (" or ".join(["u > 1", "v > 3"] * 15), 0, 0),
    ],
)
def test_an_extent_is_tight(text, low, high):
    assert extents(network_of(f=text))["f"][:2] == (low, high)


def test_binary_arithmetic_has_its_own_extents():
    text = "0.1 * (a > 0) + 0.2 * (b > 0) > 0.3"
    assert extents(network_of(binary=True, f=text))["f"].values == (0, 1)


def test_ranges_narrow_nodes_and_the_formulas_that_use_them():
    network = network_of(load="a + depth", fails="load > 2", loss="fails * size")
    found = extents(network, {"a": (-inf, 1.5), "depth": (1, 2)})
    assert found["depth"].values == (0.1, 0.2)
    assert (found["load"].high, found["fails"].high, found["loss"].high) == (1.7, 0, 0)
    assert extents(network, {"load": (3, inf)})["fails"].values == (1,)
    assert extents(network)["fails"].is_yes_no
    assert extents(network)["fails"].within(0.2, 0.8) is None
    assert extents(network) is extents(network)


def test_yes_no_formulas_are_known_by_their_form():
    are = ["a > 0", "not a", "on", "1 - on", "on * (a > 0)", "max(on, f0)", "if(a, 1, f1)"]
    are_not = ["1", "pair", "sky", "sign(a)", "-on", "on + f0", "on - f0", "2 - on", "on * u"]
    network = network_of(**{f"f{place}": text for place, text in enumerate(are + are_not)})
    assert yes_no(network) == {f"f{place}" for place in range(len(are))}


def random_formula(rng, names, depth):
    def parts(count):
        return [random_formula(rng, names, depth - rng.choice([1, 1, 2])) for _ in range(count)]

    if depth <= 0:
        return rng.choice([*names, "0", "1", "2", "-1", "3", "0.1", "0.2", "0.3", "0.5"])
    if (kind := rng.random()) < 0.45:
        return (
            "(" + rng.choice(["+", "-", "*", "*", "/", "^", " and ", " or "]).join(parts(2)) + ")"
        )
    if kind < 0.65:
        first, *others = parts(rng.choice([2, 2, 3]))
        tests = rng.choices(["<", "<=", ">", ">=", "==", "!="], k=len(others))
        return "(" + first + "".join(map(" {} {}".format, tests, others)) + ")"
    name = rng.choice(sorted(FUNCTIONS.keys() - {"position"}))
    count = rng.randint(FUNCTIONS[name].fewest, FUNCTIONS[name].most or 8)
    return f"{name}({', '.join(parts(count))})"


@pytest.mark.parametrize("seed", range(4))
def test_no_result_lies_outside_its_extent(seed):
    rng, formulas = random.Random(seed), {}
    for place in range(250):
        formulas[f"f{place}"] = random_formula(rng, [*MARGINALS, *list(formulas)[-3:]], 3)
    network = network_of(binary=seed % 4 == 3, **formulas)
    ranges = {"a": (-1.0, 0.5), "size": (2.0, 2.0), "depth": (0, 1)} if seed % 2 else {}
    scores = np.random.default_rng(seed).normal(scale=2, size=(network.score_rows, 500))
    sample = np.empty((len(network.all_ids), 500))
    for place, (node, marginal) in enumerate(MARGINALS.items()):
        sample[place] = marginal.value(scores[place]).clip(*ranges.get(node, (-inf, inf)))
    network.fill_formulas(sample, scores)

    found = extents(network, ranges)
    for node, text in formulas.items():
        row, extent = sample[network.place(node)], found[node]
        row = row[np.isfinite(row)]
        assert ((extent.low <= row) & (row <= extent.high)).all(), text
        assert extent.values is None or np.isin(row, extent.values).all(), text
        assert not extent.is_whole or (row == row.round()).all(), text
        assert node not in yes_no(network) or np.isin(row, (0, 1)).all(), text
