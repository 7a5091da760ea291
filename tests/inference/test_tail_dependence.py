"""Conditioning under Gumbel's, Clayton's and mixed copulas, against sums over grids."""

import json

import numpy as np
import pytest
from scipy import stats

import beliefvine
from beliefvine.errors import InvalidInputError
from beliefvine.inference.gaussian.posterior import GaussianPosterior
from beliefvine.inference.infer import infer, sampler
from beliefvine.inference.pair_copula.annealing import annealed
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.network.evidence import Interval, Intervention
from tests.marginals.test_marginals import family
from tests.networks import random_arcs, reference
from tests.quadrature import mixed, on_a_grid, on_a_tree

LEVELS = [0.05, 0.5, 0.95]
FAR = 4.75  # the normal score of 10⁻⁶
G, C, F, N = "gumbel", "clayton", "frank", "normal"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def chain(*arcs):
    names = "abcdef"
    return {"a": {}} | {names[k + 1]: {names[k]: arc} for k, arc in enumerate(arcs)}


def fork(*arcs):
    return {"a": {}} | {name: {"a": arc} for name, arc in zip("bcd", arcs, strict=False)}


def collider(first, second):
    return {"a": {}, "b": {}, "c": {"a": first, "b": second}}


def diamond(*arcs):
    return fork(*arcs[:2]) | {"d": {"b": arcs[2], "c": arcs[3]}}


TREES = {
    "a grandchild far out": (chain((G, 0.477), (G, 0.8)), {"c": FAR}),
    "weak arcs, so two modes": (chain((G, 0.15), (G, 0.3)), {"c": Interval(low=FAR)}),
    "negative arcs": (chain((C, -0.6), (N, 0.7), (G, -0.5)), {"d": FAR}),
    "at odds along a chain": (chain((G, 0.95), (G, 0.95), (G, 0.95)), {"a": FAR, "d": -3.0}),
    "a rare second mode": (chain((G, 0.8), (C, 0.8)), {"a": Interval(low=FAR), "c": -3.0}),
    "at odds at a fork": (fork((C, 0.95), (G, -0.95), (F, 0.5)), {"b": -FAR, "c": -2.0}),
    "intervals at both ends": (
        chain((C, 0.8), (N, -0.5), (F, 0.7), (G, 0.6)),
        {"a": Interval(high=-3), "e": Interval(low=1, high=3)},
    ),
    "normal nodes between": (chain((N, 0.8), (G, 0.7), (N, 0.6), (N, 0.9)), {"a": 3.0, "e": 3.5}),
}


def check_bulk(result, expected):
    summary = result.only(*expected).summary(LEVELS)
    for row, exact in enumerate(expected.values()):
        assert summary.mean[row] == pytest.approx(exact.mean, abs=0.01 * exact.sd)
        assert summary.sd[row] == pytest.approx(exact.sd, rel=0.01)
        assert exact.tail(summary.quantiles[row], False) == pytest.approx(LEVELS, abs=4e-3)


@pytest.mark.parametrize("case", reference("tails")["cases"], ids=lambda c: c["network"]["name"])
def test_reference_chances(case, tmp_path):
    (path := tmp_path / "network.json").write_text(json.dumps(case["network"]))
    result = beliefvine.load(path).condition(case["evidence"])
    for name, chance in case["chance_above"].items():
        found = result[name].chance_above(case["thresholds"][name])
        assert found == pytest.approx(chance, abs=0.02 * min(chance, 1 - chance))


@pytest.mark.parametrize("name", TREES)
def test_trees(name):
    arcs, evidence = TREES[name]
    expected, likelihood = on_a_tree(arcs, evidence, step=0.025, limit=9)
    result = infer(mixed(arcs), evidence)
    check_bulk(result, expected)
    if all(isinstance(seen, Interval) for seen in evidence.values()):
        assert result.evidence_probability == pytest.approx(likelihood, rel=5e-3)


@pytest.mark.parametrize(
    ("arcs", "evidence"),
    [
        (collider((G, 0.6), (G, 0.5)), {"c": FAR}),
        (collider((C, -0.7), (N, 0.9)), {"c": -FAR}),
        (collider((G, 0.3), (C, 0.8)), {"c": Interval(low=3), "b": -1.0}),
        slow(diamond((G, 0.6), (G, 0.5), (G, 0.5), (G, 0.4)), {"d": 4.0}),
        slow(diamond((C, 0.6), (G, -0.7), (N, -0.5), (C, 0.6)), {"d": -3.0}),
        (diamond((N, 0.7), (N, 0.5), (N, 0.5), (C, 0.6)), {"d": -3.5, "a": 1.0}),
        (fork((G, 0.7)) | {"c": {"a": (G, 0.5), "b": (C, -0.6)}}, {"c": 4.0}),
        (fork((C, 0.7)) | {"c": {"b": (C, 0.5), "a": (G, 0.6)}}, {"c": -4.0}),
    ],
)
def test_colliders_and_cycles(arcs, evidence):
    net, free = mixed(arcs), len(arcs) - sum(isinstance(x, float) for x in evidence.values())
    check_bulk(infer(net, evidence), on_a_grid(net, evidence, 0.03 if free < 3 else 0.1, 6.6))


@pytest.mark.parametrize(
    ("name", "node", "upper"),
    [
        ("a grandchild far out", "a", True),
        ("a grandchild far out", "b", False),
        ("normal nodes between", "d", False),
        slow("weak arcs, so two modes", "a", True),
        slow("negative arcs", "a", True),
        slow("at odds along a chain", "b", False),
        slow("at odds at a fork", "d", True),
    ],
)
def test_far_tails_are_within_their_errors(name, node, upper):
    arcs, evidence = TREES[name]
    exact, result = on_a_tree(arcs, evidence, limit=11)[0][node], infer(mixed(arcs), evidence)
    scores = exact.beyond(np.geomspace(0.3, 1e-12, 12), upper)
    expected, (chances, errors) = exact.tail(scores, upper), result.tail(node, scores, upper=upper)
    assert (np.abs(chances - expected) <= 3 * errors + 2e-3 * expected).all()
    assert (errors < 0.04 * expected).all()
    assert result.chance(node, scores[-1], upper=upper).value == pytest.approx(
        expected[-1], rel=0.02, abs=0
    )
    (quantiles,) = result.only(node).quantiles([1 - 1e-9 if upper else 1e-9])
    assert exact.tail(quantiles, upper) == pytest.approx(1e-9, rel=0.04, abs=0)


def test_the_evidence_has_a_probability_with_an_error(monkeypatch):
    monkeypatch.setattr(
        "beliefvine.inference.pair_copula.conditional._ENOUGH_EFFECTIVE_SAMPLES", 2**10
    )
    arcs, evidence = TREES["intervals at both ends"]
    result, (_, expected) = infer(mixed(arcs), evidence), on_a_tree(arcs, evidence, 0.03, 8)
    assert abs(result.evidence_probability - expected) < 3 * result.evidence_probability_error
    assert result.evidence_probability_error < 0.02 * expected


def test_annealing_gives_each_mode_its_share():
    arcs, evidence = TREES["weak arcs, so two modes"]
    (proposal,) = ConditionalVine(mixed(arcs), evidence).proposals
    scores = annealed(proposal.walk.part.walks()[1])
    exact, cuts = on_a_tree(arcs, evidence, 0.05, 8)[0]["a"], np.array([0, 2, 4])
    assert (scores[0] > cuts[:, None]).mean(axis=1) == pytest.approx(
        exact.tail(cuts, True), abs=0.07
    )


def test_rare_states_as_evidence_and_as_targets():
    arcs, cut = chain((G, 0.5), (C, 0.6)), stats.norm.isf(1e-6)
    states = family("ordinal", states=["holds", "fails"], probabilities=[1 - 1e-6, 1e-6])
    net = mixed(arcs, a=states, c=states)
    for evidence, seen in ({"c": "fails"}, {"c": Interval(low=cut)}), ({"b": 0.0}, {"b": 0.0}):
        expected = on_a_tree(arcs, seen, limit=9)[0]["a"].tail(cut, True)
        assert infer(net, evidence).probabilities("a")[1] == pytest.approx(
            expected, rel=0.02, abs=0
        )


def pareto(index):
    return family("gpd", location=0, scale=1, shape=1 / index)


@pytest.mark.parametrize(
    ("arcs", "evidence", "fields", "absent"),
    [
        (chain((G, 0.5)), {"b": FAR}, family("lognormal", mu=0, sigma=2), None),
        (chain((G, 0.5), (N, 0.6)), {"c": 1.0}, family("lognormal", mu=0, sigma=1.5), None),
        # Given a value, Gumbel's copula multiplies the tail index by θ, which is 2.58 here.
        (chain((G, 0.8)), {"b": 3.0}, pareto(1.3), None),
        (chain((G, 0.8)), {"b": 3.0}, pareto(0.6), "no standard deviation"),
        (chain((G, 0.8)), {"b": Interval(low=3)}, pareto(1.5), "no standard deviation"),
        (chain((C, 0.8)), {"b": -1.0}, pareto(0.9), "no mean"),
        (chain((C, 0.5)), {"b": 1.0}, pareto(3), None),
        (chain((N, 0.3), (G, 0.6)), {"c": 3.0}, pareto(1.5), "no standard deviation"),
        (chain((N, 0.7), (G, 0.6)), {"c": 3.0}, pareto(4), None),
    ],
)
def test_moments_of_long_tails(arcs, evidence, fields, absent):
    net = mixed(arcs, a=fields)
    exact, result = on_a_tree(arcs, evidence, 0.03, 16)[0]["a"], infer(net, evidence, ["a"])
    values, (mean, sd) = net.marginal("a").value(exact.scores), result.moments()[:, 0]
    expected = exact.expect(values)
    assert np.isnan(mean) if absent == "no mean" else mean == pytest.approx(expected, rel=0.01)
    if absent:
        assert np.isnan(sd)
        assert f"'a' has {absent}" in str(result.why_absent("a"))
    else:
        assert sd == pytest.approx(np.sqrt(exact.expect((values - expected) ** 2)), rel=0.02)


@pytest.mark.parametrize(
    ("arcs", "evidence", "fields"),
    [
        (chain((C, 0.85)), {"b": Interval(high=-3.1)}, family("lognormal", mu=0, sigma=2.5)),
        (chain((C, 0.85)), {"b": Interval(high=-3.1)}, pareto(2.5)),
        (fork((C, 0.7), (C, 0.7)), {"b": -3.0, "c": -3.0}, family("loguniform", low=1, high=1e9)),
        (fork((C, 0.85), (G, 0.93)), {"b": -3.5, "c": 4.0}, family("normal", mean=0, sd=1)),
    ],
)
def test_moments_count_the_faint_base_of_a_narrow_bulk(arcs, evidence, fields):
    net, exact = mixed(arcs, a=fields), on_a_tree(arcs, evidence, 0.03, 11)[0]["a"]
    values = net.marginal("a").value(exact.scores)
    mean = exact.expect(values)
    expected = mean, np.sqrt(exact.expect((values - mean) ** 2))
    assert infer(net, evidence, ["a"]).moments()[:, 0] == pytest.approx(expected, rel=0.01)


def test_a_linear_node_keeps_the_faint_base_of_its_parent():
    arcs, evidence = chain((C, 0.5), (N, 0.9)), {"a": -4.0}
    parts = [family("normal", mean=mean, sd=1) for mean in (0, 1e5)]
    net = mixed(arcs, c=family("mixture", components=parts, weights=[99_999, 1]))
    exact = on_a_tree(arcs, evidence, 0.03, 9)[0]["c"]
    expected = np.sqrt(exact.sd**2 + 1e10 * exact.tail(stats.norm.isf(1e-5), True))
    assert infer(net, evidence, ["c"]).moments()[1, 0] == pytest.approx(expected, rel=0.02)


def bridged(blocks, size):
    """Normal networks, with an arc of another family from the last node of each to the next."""
    rng, arcs = np.random.default_rng(5), {}
    for block in range(blocks):
        for node, own in random_arcs(rng, size, strength=0.6).items():
            arcs[f"{node}_{block}"] = {f"{name}_{block}": (N, rank) for name, rank in own.items()}
        if block:
            arcs[f"n0_{block}"] = {f"n{size - 1}_{block - 1}": ([G, C][block % 2], 0.7)}
    return mixed(arcs)


@pytest.mark.parametrize(
    ("evidence", "exact"),
    [
        ({"n5_1": 2.0, "n3_1": Interval(low=1)}, "_1"),
        ({"n0_1": 3.0, "n0_2": -3.0, "n7_1": 1.0}, ("_1", "_2")),
        ({"n2_0": Intervention(set=2.0)}, "_0"),
    ],
)
def test_where_only_normal_arcs_bear_the_answer_is_the_gaussian_one(evidence, exact):
    net = bridged(3, 8)
    ours, normal = (infer(each, evidence).summary(LEVELS) for each in (net, net.under(N)))
    is_same = np.abs(ours.quantiles - normal.quantiles).max(axis=1) < 1e-9
    expected = [name.endswith(exact) or name in evidence for name in net.ids]
    assert is_same.tolist() == expected


def test_evidence_that_normal_arcs_would_refuse():
    arcs = chain((F, 0.99)) | {"other": {}}
    evidence = {"a": Interval(low=6), "b": Interval(high=-6), "other": Interval(low=0)}
    with pytest.raises(InvalidInputError, match="impossible"):
        GaussianPosterior(mixed(arcs).under(N), evidence)
    assert infer(mixed(arcs), evidence).moments()[0, 2] == pytest.approx(np.sqrt(2 / np.pi))
    with pytest.raises(InvalidInputError, match="impossible"):
        infer(mixed(chain((G, 0.99))), {"a": Interval(low=12), "b": Interval(high=-12)})


def test_many_values_in_a_large_network_agree_with_its_samples():
    net = bridged(6, 33)
    case = sampler(net, {}, 1).rows(0, 1)[:, 0].tolist()
    result = infer(net, evidence := dict(list(zip(net.ids, case, strict=True))[4::10]))
    assert result.effective_samples > 5000
    drawn, (mean, sd) = sampler(net, evidence, 2).rows(0, 2**14), result.moments()
    assert drawn.mean(axis=1) == pytest.approx(mean, abs=0.035)
    assert drawn.std(axis=1) == pytest.approx(sd, abs=0.03)


@pytest.mark.parametrize("copula", [slow(G), C])
def test_a_network_of_one_family_against_rejection(copula):
    band = {f"n{k}": {f"n{k - j}": (copula, 0.7 / j) for j in (1, 2) if k >= j} for k in range(14)}
    net = mixed(band | {"side": {"n3": (copula, -0.6)}, "leaf": {"n13": (copula, 0.5)}})
    evidence = {"leaf": Interval(low=1), "side": Interval(high=0), "n7": Interval(low=0.5)}
    drawn = sampler(net, {}, 3).rows(0, 2**18)
    fits = (drawn[-1] > 1) & (drawn[-2] < 0) & (drawn[7] > 0.5)
    result, noise = infer(net, evidence), 4 / np.sqrt(fits.sum())
    assert result.evidence_probability == pytest.approx(fits.mean(), rel=noise)
    assert result.moments()[0] == pytest.approx(drawn[:, fits].mean(axis=1), abs=noise)


@pytest.mark.parametrize("name", TREES)
def test_samples_and_the_transform(name):
    arcs, evidence = TREES[name]
    drawing, count = PairCopulaSampler(net := mixed(arcs), evidence, 4), 2**14
    rows = drawing.rows(0, count)
    points = np.random.default_rng(4).standard_normal((len(arcs), 2 * count))
    scores, log_weights = drawing.transform(points)
    weights = np.exp(log_weights)
    assert weights.mean() == pytest.approx(1, abs=0.03)
    for node, exact in on_a_tree(arcs, evidence, step=0.025, limit=8)[0].items():
        row, cuts = net.index(node), exact.beyond(np.array(LEVELS), False)[:, None]
        assert (rows[row] < cuts).mean(axis=1) == pytest.approx(LEVELS, abs=0.015)
        assert (scores[row] < cuts) @ weights / weights.sum() == pytest.approx(LEVELS, abs=0.025)


@pytest.mark.parametrize("evidence", [{}, {"a": 1.0}, {"d": 1.0, "a": Interval(low=0)}])
def test_the_transform_is_smooth_and_reaches_far(evidence):
    drawing = PairCopulaSampler(mixed(chain((C, 0.5), (N, 0.3), (C, 0.4))), evidence, 1)
    points = np.zeros((4, 601))
    points[1] = np.linspace(-2, 16, 601)
    scores, log_weights = drawing.transform(points)
    assert scores[1, -1] > 10
    assert np.abs(np.diff(scores, 2)).max() < 0.01
    assert np.isfinite(log_weights).all()
    assert log_weights.any() == ("d" in evidence)


@pytest.mark.parametrize("score", [0.5, FAR])
def test_a_narrow_interval_is_as_good_as_a_value(score):
    net, narrow = mixed(chain((G, 0.8), (C, 0.6))), Interval(low=score, high=score + 1e-8)
    within, at = (infer(net, {"b": seen, "c": 1.0}).summary(LEVELS) for seen in (narrow, score))
    assert within.quantiles == pytest.approx(at.quantiles, abs=5e-3)
    assert within.mean == pytest.approx(at.mean, abs=2e-3)


def test_an_intervention_leaves_the_causes_alone():
    arcs = chain((G, 0.8), (G, 0.6), (C, 0.5))
    result = infer(mixed(arcs), {"b": Intervention(set=3.0), "d": Interval(low=1)})
    assert result.moments()[:, 0] == pytest.approx([0, 1], abs=1e-9)
    below = {"b": {}, "c": arcs["c"], "d": arcs["d"]}
    expected, likelihood = on_a_tree(below, {"b": 3.0, "d": Interval(low=1)}, limit=8)
    check_bulk(result, expected)
    assert result.evidence_probability == pytest.approx(likelihood, rel=2e-3)
