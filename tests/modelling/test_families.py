"""Counts, point masses and truncations, from the editor's form to the results."""

import numpy as np
import pytest
from scipy import stats

import beliefvine
from beliefvine import Node
from beliefvine.discrete.cuts import cut_points
from beliefvine.marginals import Binomial, Gamma, Mixture, Point, Poisson, with_point_mass
from beliefvine.results.curves import marginal_curves
from tests.modelling.test_ranges import edit, marginal, model_of
from tests.networks import network
from tests.servers import ok, refused

IMPACT = {"family": "normal", "mean": 10, "sd": 12}
TYPED = {"family": "normal", "mean": "10", "sd": "12", "point_at": "0", "point_chance": "70"}


def save(analyst, model, **typed):
    [node] = ok(analyst.api.get(model))["nodes"]
    path = f"{model}/draw/nodes/x/marginal?revision={node['revision']}"
    return analyst.pages.post(path, data=typed)


def loss(impact):
    parts = [{"family": "point", "at": 0}, impact]
    return {"family": "mixture", "components": parts, "weights": [0.7, 0.3]}


def test_a_typed_point_mass_keeps_its_chance_as_bounds_move(analyst):
    model = model_of(analyst, low=0)
    ok(save(analyst, model, **TYPED, cut_high="40"))
    cut = {"family": "truncated", "base": IMPACT, "high": 40}
    assert marginal(analyst, model) == loss(cut | {"low": 0})
    ok(edit(analyst, model, low=None))
    assert marginal(analyst, model) == loss(cut)
    assert "point mass at 0 lies outside" in edit(analyst, model, low=1).text
    ok(save(analyst, model, **TYPED, cut_high=""))
    assert marginal(analyst, model) == loss(IMPACT)
    [origin] = ok(analyst.api.get(f"{model}/provenance", params={"target": "x"}))
    words = "exactly 0 with probability 0.7; normal (mean 10, sd 12) with probability 0.3"
    assert origin["value"] == words
    assert words in ok(analyst.pages.get(f"{model}/history")).text
    assert refused(save(analyst, model, **TYPED | {"point_chance": "100"}), 422)
    ok(save(analyst, model, **TYPED | {"point_chance": ""}))
    assert marginal(analyst, model) == IMPACT


def test_a_count_is_truncated_to_its_range(analyst):
    model = model_of(analyst, low=1, high=6.5)
    ok(save(analyst, model, family="poisson", mean="3"))
    result = ok(analyst.api.post(f"{model}/condition", json={}))["nodes"]["x"]
    expected = stats.poisson(3).expect(lb=1, ub=6, conditional=True)
    assert result["mean"] == pytest.approx(expected, rel=1e-12)
    ok(edit(analyst, model, low=None, high=None))
    assert marginal(analyst, model) == {"family": "poisson", "mean": 3}


def test_formulas_of_counts_and_point_masses_however_rare(tmp_path):
    formulas = {"three": "n >= 3", "two": "n == 2", "many": "failures > 2", "costly": "loss > 150"}
    nodes = [
        Node("n", stats.poisson(3)),
        Node("failures", stats.binom(1000, 1e-7), parents={"n": 0.5}),
        Node("loss", with_point_mass(Gamma(shape=2, scale=5), at=0, chance=0.9)),
        *(Node(name, formula=text) for name, text in formulas.items()),
    ]
    beliefvine.save(beliefvine.build(nodes), tmp_path / "counts.json")
    result = beliefvine.load(tmp_path / "counts.json").condition()
    exact = [
        stats.poisson.sf(2, 3),
        stats.poisson.pmf(2, 3),
        stats.binom.sf(2, 1000, 1e-7),
        0.1 * stats.gamma.sf(30, 2),
    ]
    np.testing.assert_allclose([result[name].mean for name in formulas], exact, rtol=5e-3)


@pytest.mark.parametrize("mean", [0.5, 3, 30])
def test_the_bars_of_a_count_are_its_probabilities(mean):
    curves = marginal_curves(Poisson(mean=mean), "linear", 200)
    [line] = curves.lines("density")
    across, down = np.array(line.path[1:].split(), dtype=float).reshape(-1, 2)[1:-1].T / 1000
    middles = np.interp((across[::2] + across[1::2]) / 2, [0, 1], curves.values[[0, -1]])
    chances = stats.poisson.pmf(middles.round(), mean)
    np.testing.assert_allclose(1 - down[::2], 0.94 * chances / chances.max(), atol=1e-3)


@pytest.mark.parametrize(
    ("atomic", "cuts"),
    [
        (Poisson(mean=3), [2.5, 3.5, 4.5]),
        (Binomial(trials=1000, probability=1e-7), [0.5]),
        (Binomial(trials=2, probability=0.99), [1.5]),
        (Mixture(components=[Point(at=1), Point(at=4)], weights=[1, 3]), [2.5]),
        (
            with_point_mass(Gamma(shape=2, scale=5), at=0, chance=0.9),
            stats.gamma.ppf([0.25, 0.5, 0.75], 2, scale=5),
        ),
    ],
)
def test_discrete_tables_never_cut_through_an_atom(atomic, cuts):
    found = cut_points(network({"x": {}}, x=atomic.plain()), 4, {})["x"]
    np.testing.assert_allclose(found.values, cuts)
    np.testing.assert_allclose(stats.norm.cdf(found.scores), atomic.cdf(cuts))
