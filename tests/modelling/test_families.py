"""Counts, point masses and truncations, from the editor's form to the results."""

import numpy as np
import pytest
from scipy import stats

import beliefvine
from beliefvine import Node
from beliefvine.discrete.cuts import cut_points
from beliefvine.marginals import (
    Binomial,
    Gamma,
    Mixture,
    Normal,
    Point,
    Poisson,
    Spliced,
    Truncated,
    Uniform,
    with_point_mass,
)
from beliefvine.model.framing import NO_FRAME, framed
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
            [0.004, *stats.gamma.ppf([1 / 3, 2 / 3], 2, scale=5)],
        ),
        (with_point_mass(Uniform(low=4, high=10), at=0, chance=0.5), [2, 7]),
        (with_point_mass(Uniform(low=4, high=10), at=20, chance=0.5), [7, 10]),
    ],
)
def test_discrete_tables_never_cut_through_an_atom(atomic, cuts):
    found = cut_points(network({"x": {}}, x=atomic.plain()), 4, {})["x"]
    np.testing.assert_allclose(found.values, cuts)
    np.testing.assert_allclose(stats.norm.cdf(found.scores), atomic.cdf(cuts))


@pytest.mark.parametrize("chance", [0.05, 0.3, 0.5, 0.8, 0.9, 0.99, 0.9999])
def test_a_quantile_at_the_edge_of_a_point_mass_is_the_lower_value(chance):
    impact = Uniform(low=5, high=10)
    wider = Mixture(
        components=[Point(at=0), Uniform(low=5, high=15)], weights=[chance, 2 - 2 * chance]
    )
    for atomic, lower in [
        (with_point_mass(impact, at=0, chance=chance), 0),
        (with_point_mass(impact, at=20, chance=round(1 - chance, 4)), 10),
        (Truncated(base=wider, high=10), 0),
    ]:
        result = beliefvine.build([Node("loss", atomic)]).condition({})["loss"]
        assert atomic.quantile(chance) == pytest.approx(lower)
        assert result.quantile(chance) == pytest.approx(lower)


def test_a_truncated_pool_is_the_pool_given_its_range():
    tails = Mixture(components=[Normal(mean=0, sd=1), Normal(mean=3, sd=2)], weights=[1, 2])
    pool = Spliced(levels=(0.05, 0.3, 0.5, 0.5, 0.95), values=(-1, 1, 1, 2, 6), tails=tails)
    cut = Truncated(base=pool, low=0, high=4)
    # Uniform from 0 to 1, a point mass at 1, nothing up to 2, and uniform from there.
    shares = np.array([0.125, 0.2, 0.225]) / 0.55
    jump, mean = shares[:2].sum(), shares @ [0.5, 1, 3]
    result = beliefvine.build([Node("x", cut)]).condition({})["x"]
    np.testing.assert_allclose(
        cut.cdf([0.5, 1, 1.5, 3]), [shares[0] / 2, jump, jump, (1 + jump) / 2]
    )
    assert result.mean == pytest.approx(mean)
    assert result.quantile([jump - 0.01, (1 + jump) / 2]) == pytest.approx([1, 3])
    assert framed(cut, (2, None, "linear"), NO_FRAME).quantile(0.5) == pytest.approx(3)
