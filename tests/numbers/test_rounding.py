"""Rounding decides nothing: formulas are checked against exact rational arithmetic."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from beliefvine.formula import Formula
from beliefvine.inference.infer import infer, sample_of
from beliefvine.marginals import Normal
from beliefvine.network.network import Network
from tests.servers import ok

NORMAL = {"family": "normal", "mean": 0, "sd": 1}


def computed(text, **values):
    return Formula(text).evaluate({k: np.array(v, dtype=float) for k, v in values.items()}, {})


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("0.1 + 0.2", 0.3),
        ("0.1 + 0.2 > 0.3", 0),
        ("0.7 + 0.1 >= 0.8", 1),
        ("0.3 <= 0.1 * 3 <= 0.3", 1),
        ("0.1 + 0.2 - 0.3", 0),
        ("if(0.1 + 0.2 - 0.3, 1, 2)", 2),
        ("sign(0.3 - 0.1 - 0.2)", 0),
        ("sqrt(0.3 - 0.1 - 0.2)", 0),
        ("1000000.1 - 1000000", 0.1),
        ("floor((1000.3 - 1000) * 10)", 3),
        ("floor(log(1000, 10))", 3),
        ("ceil(1.1 * 100)", 110),
        ("round(1.005, 2)", 1.01),
        ("round(-1.005, 2)", -1.01),
        ("mod(0.3, 0.1)", 0),
        ("mod(0.7, 0.2)", 0.1),
        ("sqrt(2) ^ 2 == 2", 1),
        ("1.1 ^ 10 == 2.5937424601", 1),
        ("mean(0.1, 0.2, 0.3)", 0.2),
        ("1e-21 * 0.1 + 2e-22", 3e-22),
        ("0.1 * 3e40", 3e39),
        (" + ".join(["0.1"] * 300), 30),
        # What differs by more than rounding stays apart.
        ("0.30000000000001 > 0.1 + 0.2", 1),
        ("floor(2.99999999999999)", 2),
        ("1e15 + 1 > 1e15", 1),
        ("1e-300 * 0.1 > 0", 1),
        ("1 / 0 > 5", 1),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_formula_gives_what_decimals_give(text, result):
    assert computed(text) == result


@pytest.mark.parametrize(
    ("text", "exactly"),
    [
        ("a + b - c", lambda a, b, c: a + b - c),
        ("a * b - c", lambda a, b, c: a * b - c),
        ("a + b > c", lambda a, b, c: a + b > c),
        ("(a - b) * 3 == c", lambda a, b, c: (a - b) * 3 == c),
        ("floor((a + b) / c)", lambda a, b, c: math.floor((a + b) / c)),
        ("ceil(a * b / c)", lambda a, b, c: math.ceil(a * b / c)),
        ("mod(a + b, c)", lambda a, b, c: (a + b) % c),
        (
            "round(a * b * c, 2)",
            lambda a, b, c: Fraction(math.floor(a * b * c * 200 + 1) // 2, 100),
        ),
    ],
)
def test_formulas_of_decimals_agree_with_fractions(text, exactly):
    cases = list(product([Fraction(k, 10) for k in (*range(1, 16), 27, 333, 1001)], repeat=3))
    a, b, c = np.array(cases, dtype=float).T
    assert_array_equal(computed(text, a=a, b=b, c=c), [float(exactly(*each)) for each in cases])


def test_a_small_chance_is_not_rounded_away():
    p = np.geomspace(1e-14, 1e-6, 500)
    assert_allclose(computed("1 - (1 - p) * (1 - p)", p=p), 2 * p - p * p, rtol=0, atol=1e-15)
    assert_allclose(computed("p * p * 0.1", p=p), p * p / 10, rtol=2e-15)


def test_equal_sums_of_an_uncertain_value_are_equal():
    formulas = {"f": "x + 0.1 + 0.2 > x + 0.3", "end": "x + 0.1 + 0.2", "g": "end - x > 0.3"}
    network = Network({"x": Normal(mean=50, sd=10)}, {"x": {}}, formulas)
    assert not sample_of(network, {}, ["f", "g"]).any()
    for name in "fg":  # nor does a search for rare cases find one
        assert "no such case" in str(infer(network, {}).chance(name, 0.5).reason)


def test_rounding_decides_no_threshold_evidence_or_table(analyst):
    formulas = {"f": "0.1*(a>0) + 0.2*(b>0)", "rest": "f - 0.1 - 0.2", "g": "0.7 + 0.1*(a>0)"}
    nodes = [{"id": id, "marginal": NORMAL} for id in "ab"]
    model = analyst.model({"nodes": nodes + [{"id": k, "formula": v} for k, v in formulas.items()]})

    def condition(**request):
        return ok(analyst.api.post(f"{model}/condition", json=request))

    assert condition(thresholds={"f": 0.3, "rest": 0})["chance_above"] == {"f": 0, "rest": 0}
    assert condition(evidence={"rest": 0})["evidence_probability"] == pytest.approx(0.25, abs=0.005)

    ok(analyst.edit("PATCH", model, "/nodes/g", formula="0.7 + 0.1*(a>0) + 0.1*(b>1)"))
    request = {"kind": "tables", "states": {"g": [0.8]}, "size": 20_000}
    job = analyst.finish(ok(analyst.api.post(f"{model}/jobs", json=request))["id"])["id"]
    beliefs = ok(analyst.api.post(f"/jobs/{job}/update", json={"evidence": {"a": [9]}}))
    assert beliefs["nodes"]["g"]["probabilities"] == [0, 1]
