import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import infer
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.network.evidence import Interval
from tests.frank import Dense, pair, reference_network, uniform_network
from tests.networks import network, reference

LEVELS = [0.05, 0.5, 0.95]
DIAMOND = {"a": {}, "b": {"a": 0.6}, "c": {"a": -0.7}, "d": {"c": 0.5, "b": -0.6, "a": 0.4}}
SCORES = np.linspace(-12, 12, 24_001)


def infer_frank(network, *arguments):
    return infer(network.under("frank"), *arguments)


@pytest.fixture(scope="module")
def dense():
    return Dense(DIAMOND, 50)


def child_weights(rank, parent_score):
    """The probabilities of a child's `SCORES`, or by symmetry of a parent's."""
    weights = pair(rank, ndtr(SCORES), ndtr(parent_score))[1] * stats.norm.pdf(SCORES)
    return weights / weights.sum()


@pytest.mark.parametrize("case", reference("frank")["cases"], ids=lambda c: c["network"]["name"])
def test_reference_conditionals(case):
    evidence = {node: Interval(**ends) for node, ends in case["evidence"].items()}
    summary = infer_frank(reference_network(case["network"]), evidence).summary(LEVELS)
    assert summary.mean[-1] == pytest.approx(case["last_node"]["mean"], abs=2e-3)
    np.testing.assert_allclose(summary.quantiles[-1], case["last_node"]["quantiles"], atol=2e-3)


@pytest.mark.parametrize(
    ("evidence", "approach"),
    [
        ({"a": 0.21}, "cumulative"),
        ({"a": 0.21, "c": Interval(high=0.4)}, "cumulative"),
        ({"d": 0.89}, "density"),
        ({"b": 0.11, "c": 0.15}, "density"),
        ({"d": Interval(low=0.8), "a": Interval(low=0.2, high=0.7)}, "density"),
        ({"d": 0.31, "b": Interval(low=0.9)}, "density"),
    ],
)
def test_posteriors_match_brute_force(dense, evidence, approach):
    posterior = infer_frank(uniform_network(DIAMOND), evidence)
    cells, probability = dense.given(evidence)
    edges = np.tile(np.arange(1, 51) / 50, (4, 1))
    np.testing.assert_allclose(posterior.cdf(edges), cells.cumsum(axis=1), atol=2.5e-3)
    np.testing.assert_allclose(posterior.summary([]).mean, cells @ dense.middles, atol=1e-3)
    assert posterior.approach == approach
    assert posterior.effective_samples > 2**14
    if any(isinstance(seen, Interval) for seen in evidence.values()):
        assert posterior.evidence_probability == pytest.approx(probability, rel=5e-3)
    else:
        assert posterior.evidence_probability is None


@pytest.mark.parametrize("rank", [0.5, -0.99, 0.99])
@pytest.mark.parametrize("score", [0.4, -25.0, 25.0])
@pytest.mark.parametrize(("seen", "asked"), ["ab", "ba"])
def test_a_pair_matches_its_closed_form(rank, score, seen, asked):
    lognormal = {"family": "lognormal", "mu": 0, "sigma": 0.5}
    net = network({"a": {}, "b": {"a": rank}}, **{asked: lognormal})
    summary = infer_frank(net, {seen: score}, [asked]).summary(LEVELS)
    weights, values = child_weights(rank, score), np.exp(SCORES / 2)
    mean = weights @ values
    sd = np.sqrt(weights @ (values - mean) ** 2)
    assert summary.mean[0] == pytest.approx(mean, abs=1e-3 * sd)
    assert summary.sd[0] == pytest.approx(sd, rel=5e-3)
    reached = pair(rank, ndtr(2 * np.log(summary.quantiles[0])), ndtr(score))[0]
    np.testing.assert_allclose(reached, LEVELS, atol=5e-4)


@pytest.mark.parametrize("threshold", [2.5, 6.0, 20.0])
@pytest.mark.parametrize(("seen", "asked"), ["ab", "ba"])
def test_rare_events_keep_their_relative_accuracy(threshold, seen, asked):
    posterior = infer_frank(network({"a": {}, "b": {"a": -0.99}}), {seen: 1.0})
    expected = pair(-0.99, ndtr(-threshold), ndtr(-1.0))[0]  # by the copula's symmetry
    if threshold > 8:
        expected = pair(-0.99, 0.0, ndtr(-1.0))[1] * ndtr(-threshold)
    assert posterior.chance_above(asked, threshold) == pytest.approx(expected, rel=2e-3, abs=0)
    assert (posterior.chance_above(seen, 0.9), posterior.chance_above(seen, 1.0)) == (1, 0)


@pytest.mark.parametrize("rank", [0.5, -0.95])
def test_tails_beyond_the_points(rank):
    levels = np.array([1e-9, 1e-6, 1e-4])
    (quantiles,) = infer_frank(network({"a": {}, "b": {"a": rank}}), {"a": 0.0}, ["b"]).quantiles(
        levels
    )
    np.testing.assert_allclose(pair(rank, ndtr(quantiles), 0.5)[0], levels, rtol=0.05)


def test_far_intervals():
    evidence = {"a": Interval(low=15), "b": Interval(high=-10)}
    posterior = infer_frank(network({"a": {}, "b": {"a": 0.8}}), evidence)
    expected = ndtr(-15) * ndtr(-10) * pair(0.8, 0.0, 1.0)[1]
    assert posterior.evidence_probability == pytest.approx(expected, rel=1e-6, abs=0)
    means = [stats.truncnorm.mean(15, np.inf), stats.truncnorm.mean(-np.inf, -10)]
    np.testing.assert_allclose(posterior.summary([]).mean, means, atol=1e-4)
    assert posterior.chance_above("a", 16) == pytest.approx(ndtr(-16) / ndtr(-15), rel=1e-4, abs=0)


def test_evidence_at_odds_along_a_strong_chain():
    arcs = {"a": {}, "b": {"a": 0.99}, "c": {"b": -0.99}, "d": {"c": 0.99}}
    posterior = infer_frank(uniform_network(arcs), {"a": 0.2, "d": 0.1}, ["b"])
    u = (np.arange(1000) + 0.5) / 1000
    density = pair(0.99, u, 0.2)[1] * (pair(0.99, u[:, None], 1 - u)[1] @ pair(0.99, 0.1, u)[1])
    expected = density.cumsum() / density.sum()
    np.testing.assert_allclose(posterior.cdf(u[None] + 0.0005)[0], expected, atol=5e-3)


def test_the_cdf_draws_a_smooth_density():
    posterior = infer_frank(network(DIAMOND), {"b": 1.0, "d": -0.5}, ["a", "c"])
    low, high = posterior.quantiles([0.001, 0.999]).T
    for density in np.diff(posterior.cdf(np.linspace(low, high, 201).T)):
        assert density.min() > 0
        assert np.abs(np.diff(density)).sum() < 2.05 * density.max()  # up once, and down once


def test_nodes_that_the_evidence_misses_keep_their_marginals():
    gamma = {"family": "gamma", "shape": 2.5, "scale": 3}
    net = network({"a": {}, "b": {"a": 0.0}, "c": {"a": 0.5}}, b=gamma)
    levels = [1e-9, 0.3, 0.999]
    for evidence in {}, {"c": 2.0}:
        summary = infer_frank(net, evidence, ["b"]).summary(levels)
        np.testing.assert_allclose([summary.mean, summary.sd], [[7.5], [22.5**0.5]], rtol=1e-8)
        np.testing.assert_allclose(summary.quantiles[0], stats.gamma(2.5, 0, 3).ppf(levels))
    assert infer_frank(net, {}).effective_samples is None


def test_moments_that_do_not_exist():
    heavy = {"family": "student_t", "df": 1.5, "location": 0, "scale": 1}
    net = network({"a": {}, "b": {"a": 0.9}}, b=heavy)
    summary = infer_frank(net, {"a": 0.0}, ["b"]).summary([])
    assert summary.mean[0] == pytest.approx(0, abs=2e-3)
    assert np.isnan(summary.sd[0])
    assert 0 < infer_frank(net, {"b": Interval(low=-1, high=1)}).summary([]).sd[1] < 0.6


def test_one_query_gives_one_answer():
    evidence = {"d": Interval(low=0.5), "b": -0.3}
    whole = infer_frank(network(DIAMOND), evidence)
    other = infer_frank(network(DIAMOND), dict(reversed(evidence.items())), ["c"])
    np.testing.assert_array_equal(whole.quantiles(LEVELS)[[2]], other.quantiles(LEVELS))
    np.testing.assert_array_equal(whole.only("c").quantiles(LEVELS), other.quantiles(LEVELS))
    assert whole.quantiles(LEVELS)[1].tolist() == [-0.3] * 3


def sampled_frank(network, evidence):
    return PairCopulaSampler(network.under("frank"), evidence, random_seed=1)


@pytest.mark.parametrize("method", [infer_frank, sampled_frank])
def test_refusals(method, monkeypatch):
    for evidence in {"a": 1.5}, {"d": Interval(low=2)}:
        with pytest.raises(InvalidInputError, match="impossible"):
            method(uniform_network(DIAMOND), evidence)
    with pytest.raises(InvalidInputError, match="no node 'z'"):
        method(uniform_network(DIAMOND), {"z": 0.5})
    monkeypatch.setattr(
        "beliefvine.inference.pair_copula.conditional.FEWEST_EFFECTIVE_SAMPLES", 1e9
    )
    with pytest.raises(InvalidInputError, match=r"arcs that are not normal.* effective samples"):
        method(uniform_network(DIAMOND), {"d": 0.5})
