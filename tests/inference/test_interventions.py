"""Interventions, against reference answers and a simulation of the structural equations."""

import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr, ndtri

import beliefvine
from beliefvine import InvalidInputError, Node, build
from beliefvine.inference.infer import infer, sample_of
from beliefvine.inference.pair_copula.families import pair_copula
from beliefvine.marginals import Empirical, Lognormal, Normal, Ordinal, StudentT, Uniform
from beliefvine.network.actions import acted
from beliefvine.network.evidence import Intervention
from beliefvine.network.relevance import d_connected
from tests.networks import reference

STANDARD = Normal(mean=0, sd=1)
UPKEEP = Ordinal(states=("poor", "fair", "good"), probabilities=(0.2, 0.5, 0.3))
NODES = [
    Node("age", Uniform(low=0, high=20)),
    Node("upkeep", UPKEEP, parents={"age": -0.6}),
    Node("load", Normal(mean=10, sd=2), parents={"age": 0.7}),
    Node("faults", Empirical(values=[0, 0, 0, 1, 1, 2, 2, 3.5, 5, 5]), parents={"load": 0.5}),
    Node("wear", Lognormal(mu=0, sigma=0.5), parents={"load": 0.3, "age": -0.6, "upkeep": -0.4}),
    Node("noise", Uniform(low=40, high=90), parents={"wear": 0.6, "faults": 0.3}),
    Node("stress", formula="load * wear"),
    Node("fails", formula="stress > 15"),
    Node("cost", formula="noise + 100 * fails"),
]
NET = build(NODES)
FORMULAS = {
    "stress": lambda x: x["load"] * x["wear"],
    "fails": lambda x: 1.0 * (x["stress"] > 15),
    "cost": lambda x: x["noise"] + 100 * x["fails"],
}


def simulated(settings, size=400_000):
    """Each score from its regression on its parents', which their correlation matrix gives."""
    rng, variables = np.random.default_rng(5), [node for node in NODES if node.marginal]
    ids, matrix, scores, values = [node.id for node in variables], np.eye(len(variables)), {}, {}
    for place, node in enumerate(variables):
        parents = [ids.index(parent) for parent in node.parents]
        partials = 2 * np.sin(np.pi / 6 * np.array([*node.parents.values()]))
        left = np.cumprod([1, *np.sqrt(1 - partials**2)])
        among = matrix[np.ix_(parents, parents)]
        slopes = np.linalg.solve(among, np.linalg.cholesky(among) @ (partials * left[:-1]))
        matrix[place, :place] = matrix[:place, place] = slopes @ matrix[parents, :place]
        if node.id in settings:
            value = settings[node.id]
            value = UPKEEP.states.index(value) if isinstance(value, str) else value
            low, high = ndtr([node.marginal.score_below(value), node.marginal.score(value)])
            scores[node.id] = ndtri(rng.uniform(low, high, size))
        else:
            moved = sum(slope * scores[id] for slope, id in zip(slopes, node.parents, strict=True))
            scores[node.id] = moved + left[-1] * rng.standard_normal(size)
        values[node.id] = node.marginal.value(scores[node.id])
    for id, formula in FORMULAS.items():
        values[id] = np.full(size, float(settings[id])) if id in settings else formula(values)
    return values


def setting(**values):
    return {id: {"set": value} for id, value in values.items()}


@pytest.mark.parametrize("case", reference("decision")["interventions"])
def test_reference_interventions_hold_in_any_order_of_parents(case, tmp_path):
    (path := tmp_path / "net.json").write_text(json.dumps(case["network"]))
    network = (net := beliefvine.load(path)).network
    result = net.condition(case["evidence"])
    reordered = {}
    for node, parents in network.arcs.items():
        order = list(reversed(parents))
        values = network.vine.conditional_rank_correlations(node, order)
        reordered[node] = dict(zip(order, values, strict=True))
    other = infer(network.requantified(net.marginals, reordered), result.evidence)
    for node, expected in case["nodes"].items():
        wanted = pytest.approx([expected["mean"], expected["sd"]], abs=1e-8)
        assert [result[node].mean, result[node].sd] == wanted
        assert other.only(node).moments()[:, 0] == wanted
    assert result.evidence_probability is None


@pytest.mark.parametrize(
    ("settings", "observed", "likelihood"),
    [
        ({"load": 13}, {}, None),
        ({"upkeep": "poor"}, {}, None),
        ({"upkeep": "good", "load": 8, "faults": 2}, {}, None),
        ({"stress": 20, "wear": 0.5}, {}, None),
        ({"fails": True}, {"noise": (70, None)}, lambda x: x["noise"] >= 70),
        ({"upkeep": "fair"}, {"wear": (1.5, None)}, lambda x: x["wear"] >= 1.5),
        ({"load": 12}, {"upkeep": "poor"}, lambda x: x["upkeep"] == 0),
        ({"upkeep": "poor", "load": 9}, {"fails": True}, lambda x: x["fails"] == 1),
    ],
)
def test_results_and_samples_follow_the_structural_equations(settings, observed, likelihood):
    evidence, values = setting(**settings) | observed, simulated(settings)
    fits = likelihood(values) if likelihood else np.ones(len(values["age"]), dtype=bool)
    result, sample = NET.condition(evidence), NET.sample(20_000, evidence, seed=1)
    expected = pytest.approx(fits.mean(), rel=0.02) if observed else None
    assert result.evidence_probability == expected
    for id, own in values.items():
        mean, sd = own[fits].mean(), own[fits].std()
        assert result[id].mean == pytest.approx(mean, abs=0.015 * sd + 1e-9), id
        assert result[id].sd == pytest.approx(sd, rel=0.02, abs=1e-9), id
        drawn = [*map(UPKEEP.states.index, sample[id])] if id == "upkeep" else sample[id]
        assert np.mean(drawn) == pytest.approx(mean, abs=0.035 * sd + 1e-9), id


def test_a_measurement_and_an_interval_are_weighed_given_what_is_set():
    values = simulated({"upkeep": "poor"})
    weights = stats.norm.pdf(2, values["wear"], 0.3)
    is_loud = values["noise"] >= 80
    evidence = setting(upkeep="poor") | {"wear": {"value": 2, "sd": 0.3}, "noise": (80, None)}
    result = NET.condition(evidence)
    assert result.evidence_probability == pytest.approx(np.average(is_loud, None, weights), 0.02)
    assert result["age"].mean == pytest.approx(
        np.average(values["age"], None, weights * is_loud), 0.01
    )


@pytest.mark.parametrize("copula", ["normal", "frank"])
def test_causes_keep_their_marginals_exactly(copula):
    result = NET.condition(setting(wear=2), copula=copula)
    assert result["age"].quantile([0.1, 0.5]) == pytest.approx([2, 10], abs=1e-8)
    assert result["load"].chance_above(20) == pytest.approx(ndtr(-5), rel=1e-8)
    network, observed = acted(NET.network, {"wear": Intervention(set=2)})
    assert d_connected(network, "noise", observed) >= {"faults", "load", "age"}
    network, observed = acted(
        NET.network, {"faults": Intervention(set=2), "wear": Intervention(set=2)}
    )
    assert d_connected(network, "noise", observed) == {"noise", "faults", "cost"}


@pytest.mark.parametrize("copula", ["normal", "frank"])
def test_to_set_a_node_without_parents_is_to_observe_it(copula):
    seen, made = (NET.sample(50, {"age": x}, seed=3, copula=copula) for x in (4, {"set": 4}))
    assert all(list(seen[id]) == list(made[id]) for id in NET.nodes)


def confounded(effect, direct=-0.8):
    """The cause offsets the lever, so that setting the lever widens the effect's score."""
    return [
        Node("cause", STANDARD),
        Node("lever", STANDARD, parents={"cause": 0.9}),
        Node("effect", effect, parents={"lever": 0.1, "cause": direct}),
    ]


def effect_score(net, lever):
    """The mean and standard deviation of the effect's normal score, once the lever is set."""
    matrix = net.network.vine.correlations(["lever", "cause", "effect"])
    slopes = np.linalg.solve(matrix[:2, :2], matrix[2, :2])
    return slopes[0] * lever, math.sqrt(slopes[1] ** 2 + 1 - slopes @ matrix[2, :2])


def test_a_wider_score_has_its_rare_chances_also_in_a_large_network():
    chain = [Node(f"x{k}", STANDARD, parents={f"x{k - 1}": 0.5} if k else {}) for k in range(30)]
    cause, *rest = confounded(Lognormal(mu=0, sigma=1))
    cause = Node("cause", STANDARD, parents={"x29": 0.5})
    net = build([*chain, cause, *rest, Node("fails", formula="effect > exp(14)")])
    mean, sd = effect_score(net, 1)
    assert sd > 1.5
    result, chance = net.condition(setting(lever=1)), ndtr((mean - 14) / sd)
    assert chance < 1e-9
    assert result["effect"].mean == pytest.approx(math.exp(mean + sd**2 / 2), rel=1e-6)
    assert result["effect"].chance_above(math.exp(14)) == pytest.approx(chance, rel=1e-6)
    assert result["fails"].mean == pytest.approx(chance, rel=0.05)
    (drawn,) = np.log(sample_of(net.network, result.evidence, ["effect"]))
    assert [drawn.mean(), drawn.std()] == pytest.approx([mean, sd], abs=0.02)


def test_a_wider_score_can_take_the_moments_of_a_heavy_tail_away():
    net = build(confounded(StudentT(location=0, scale=1, df=5)))
    assert 1 < 5 / effect_score(net, 0)[1] ** 2 < 2
    assert net.condition({"lever": 0})["effect"].sd > 0
    assert net.condition(setting(lever=0)).summaries()["effect"].sd is None


@pytest.mark.parametrize("lever", [Uniform(low=0, high=1), UPKEEP])
def test_under_frank_each_other_node_keeps_its_distribution_given_its_parents(lever):
    def h(u, v, correlation):
        theta = np.copysign(pair_copula("frank", correlation).parameter, correlation)
        a, b = np.expm1(-theta * u), np.expm1(-theta * v)
        return a * (b + 1) / (np.expm1(-theta) + a * b)

    unit = Uniform(low=0, high=1)
    net = build(
        [
            Node("cause", unit),
            Node("lever", lever, parents={"cause": 0.7}),
            Node("effect", unit, parents={"lever": 0.5, "cause": -0.6}),
            Node("high", formula="effect > 0.8"),
        ]
    )
    cause = (np.arange(400) + 0.5) / 400
    value, u = ("good", 0.7 + 0.3 * cause[:, None]) if lever is UPKEEP else (0.9, np.array([[0.9]]))
    above = (1 - h(h(0.8, u, 0.5), h(cause, u, 0.7), -0.6)).mean(axis=0)  # for each cause
    result = net.condition(setting(lever=value), copula="frank")
    assert result.evidence_probability is None
    assert result["effect"].chance_above(0.8) == pytest.approx(above.mean(), abs=2e-3)
    assert result["high"].mean == pytest.approx(above.mean(), abs=2e-3)
    drawn = net.sample(40_000, setting(lever=value), seed=1, copula="frank")
    assert drawn["high"].mean() == pytest.approx(above.mean(), abs=0.01)
    for observed in {"effect": (0.8, None)}, {"high": True}:
        result = net.condition(setting(lever=value) | observed, copula="frank")
        assert result.evidence_probability == pytest.approx(above.mean(), abs=3e-3)
        assert result["cause"].mean == pytest.approx(np.average(cause, None, above), abs=3e-3)


@pytest.mark.parametrize("copula", ["normal", "frank"])
def test_a_node_that_only_formulas_use_can_be_set_beyond_its_range(copula):
    result = NET.condition(setting(noise=0, fails=False), copula=copula)
    assert (result["noise"].mean, result["cost"].mean, result["cost"].sd) == (0, 0, 0)
    assert result["noise"].chance_above(20) == result["cost"].chance_above(20) == 0
    assert set(NET.sample(9, setting(noise=120.5), copula=copula)["noise"]) == {120.5}
    gate = Ordinal(states=("1", "5", "9"), probabilities=(0.5, 0.5, 0))
    net = build([Node("gates", gate), Node("flow", formula="10 * gates")])
    assert net.condition(setting(gates=9), copula=copula)["flow"].mean == 90


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        (setting(age=25), "between 0 and 20. Its effect on 'upkeep', 'load' and 'wear' is known"),
        (setting(age=0), "very end of its range"),
        (setting(upkeep="grand"), "there is no state 'grand'. It has poor, fair, good.$"),
        (setting(noise="loud"), "no named states"),
        (setting(cost="dear"), "no named states"),
        (setting(noise=1e200), "too large"),
        (setting(fails=2), "yes or no, and cannot be set to 2"),
        (setting(load=None), "one number or one state"),
        (setting(load=(1, 2)), "one number or one state"),
        (setting(load=math.nan), "finite number"),
        (setting(upkeep=True), "a state's name"),
        ({"load": {"set": 1, "sd": 2}}, "either set or observed"),
        (setting(stress=3) | {"fails": True}, "impossible"),
    ],
)
def test_bad_interventions_get_a_plain_message(evidence, words):
    with pytest.raises(InvalidInputError, match=words):
        NET.condition(evidence)


def test_options_meet_the_same_cases_and_a_set_formula_needs_none():
    net = build(
        [
            *confounded(STANDARD),
            Node("plan", options=["keep", "raise"]),
            Node("crest", formula='if(plan == "keep", occurs(0.5), 2)'),
            Node("storm", formula="occurs(0.3)"),
            Node("margin", formula="crest - effect - storm"),
        ]
    )
    actions = [
        {"lever": Intervention(set=1), "plan": Intervention(set=x)} for x in net.choices["plan"]
    ]
    kept, raised = (sample_of(net.network, x, ["storm", "effect", "margin"], 99) for x in actions)
    assert (kept == raised).all(axis=1).tolist() == [True, True, False]
    assert net.condition(setting(lever=1)).undecided == ("crest", "margin")
    result = net.condition(setting(lever=1, crest=-3))
    assert result["margin"].mean == pytest.approx(-3.3 - effect_score(net, 1)[0], abs=2e-3)


def test_a_cut_network_stays_cut_when_it_is_pickled():
    network, observed = acted(NET.network, {"load": Intervention(set=13)})
    twin = pickle.loads(pickle.dumps(network))
    assert infer(twin, observed, ["age"]).moments()[0] == pytest.approx(10)
