"""Far tails given intervals on a hub's children, against one integral over the hub's score."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from beliefvine.inference.infer import infer
from beliefvine.network.evidence import Interval
from tests.marginals.test_marginals import family
from tests.networks import STANDARD, network, rho

Z = np.linspace(-15, 20, 70_001)
SKEWED = family("lognormal", mu=0, sigma=3)


def hub(fields, rank, count, low):
    """The network, the evidence, and the share of the hub's score at each of `Z`."""
    children = {f"c{i}": {"hub": rank} for i in range(count)}
    fits = stats.norm.cdf(rho(rank) * Z, low, np.sqrt(1 - rho(rank) ** 2))
    shares = stats.norm.pdf(Z) * fits**count
    evidence = dict.fromkeys(children, Interval(low=low))
    return network({"hub": {}} | children, hub=fields), evidence, shares / shares.sum()


def moments(values, shares):
    mean = shares @ values
    return mean, np.sqrt(shares @ (values - mean) ** 2)


@pytest.mark.parametrize(("rank", "count", "low"), [(0.9, 2, -1.0), (0.6, 5, 0.0), (0.6, 10, 0.0)])
@pytest.mark.parametrize(
    ("fields", "values"),
    [
        (SKEWED, np.exp(3 * Z)),
        (
            family("student_t", df=2.5, location=0, scale=1),
            np.sign(Z) * stats.t.isf(stats.norm.sf(np.abs(Z)), 2.5),
        ),
    ],
)
def test_moments_of_long_tails(fields, values, rank, count, low):
    net, evidence, shares = hub(fields, rank, count, low)
    summary = infer(net, evidence, ["hub"]).summary([])
    assert [*summary.mean, *summary.sd] == pytest.approx(moments(values, shares), rel=1e-3)


def test_a_long_tail_with_an_interval_of_its_own():
    net, evidence, shares = hub(SKEWED, 0.8, 3, 0.0)
    summary = infer(net, evidence | {"hub": Interval(low=1.0)}, ["hub"]).summary([])
    shares *= np.heaviside(Z.round(9), 0.5)
    expected = moments(np.exp(3 * Z), shares / shares.sum())
    assert [*summary.mean, *summary.sd] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("chance", [1e-4, 1e-8])
def test_far_quantiles(chance):
    net, evidence, shares = hub(STANDARD, 0.5, 8, -1.0)
    above = shares[::-1].cumsum() - shares[::-1] / 2
    found = infer(net, evidence, ["hub"]).quantiles([1 - chance])
    assert found[0, 0] == pytest.approx(np.interp(chance, above, Z[::-1]), abs=1e-3)


@pytest.mark.parametrize("chance", [1e-4, 1e-8])
def test_rare_states(chance):
    fields = family("ordinal", states=["works", "fails"], probabilities=[1 - chance, chance])
    net, evidence, shares = hub(fields, 0.5, 8, -1.0)
    above = shares[::-1].cumsum()[::-1] - shares / 2
    expected = np.interp(stats.norm.isf(chance), Z, above)
    assert infer(net, evidence).probabilities("hub")[1] == pytest.approx(expected, rel=5e-3)


def between(rank, lows, highs):
    """As `hub`, for a standard hub that strongly related children hem in from both sides."""
    children = {f"c{i}": {"hub": rank} for i in range(len(lows))}
    ends = (np.array([lows, highs])[..., None] - rho(rank) * Z) / np.sqrt(1 - rho(rank) ** 2)
    fits = np.where(ends[0] > 0, -np.diff(stats.norm.sf(ends), axis=0), np.diff(ndtr(ends), axis=0))
    shares = stats.norm.pdf(Z) * fits[0].prod(axis=0)
    evidence = {f"c{i}": Interval(low=low, high=highs[i]) for i, low in enumerate(lows)}
    return {"hub": {}} | children, evidence, shares / shares.sum()


HEMMED = [-0.2, 0.1, -1.0, 0.3, -0.5], [1.1, 2.0, 0.9, 3.0, 1.4]


@pytest.mark.parametrize("rank", [0.95, 0.99, 0.999])
@pytest.mark.parametrize("chance", [1e-3, 1e-8])
def test_states_and_levels_that_only_the_evidence_makes_rare(rank, chance):
    arcs, evidence, shares = between(rank, *HEMMED)
    below = shares.cumsum() - shares / 2
    cut = np.interp(np.log(chance), np.log(below + 1e-300), Z)
    fields = family("ordinal", states=["low", "high"], probabilities=ndtr([cut, -cut]).tolist())
    found = infer(network(arcs, hub=fields), evidence, ["hub"]).probabilities("hub")
    assert found[0] == pytest.approx(chance, rel=5e-3, abs=0)
    found = infer(network(arcs), evidence, ["hub"]).quantiles([chance])
    assert found[0, 0] == pytest.approx(cut, abs=1e-3 * moments(Z, shares)[1])


def test_quantiles_of_a_node_that_the_other_intervals_all_but_determine():
    arcs, evidence, shares = between(0.99, [-0.2, -0.5, -1.0], [2.5, 2.0, 3.0])
    shares *= np.heaviside((Z + 1).round(9), 0.5)
    levels, shares = [0.01, 0.05, 0.5, 0.95, 0.99], shares / shares.sum()
    found = infer(network(arcs), evidence | {"hub": Interval(low=-1)}).quantiles(levels)
    expected = np.interp(levels, shares.cumsum() - shares / 2, Z)
    assert found[0] == pytest.approx(expected, abs=1e-3 * moments(Z, shares)[1])


def test_a_marginal_that_is_steep_only_where_the_evidence_puts_it():
    arcs, evidence, shares = between(0.95, *HEMMED)
    net = network(arcs, hub=family("gamma", shape=0.01, scale=1))
    summary = infer(net, evidence, ["hub"]).summary([])
    near = np.abs(Z) < 4
    expected = moments(stats.gamma.ppf(ndtr(Z[near]), 0.01), shares[near])
    assert [*summary.mean, *summary.sd] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("rank", "count", "most_intervals"), [(0.9999, 3, 50), (0.8, 5, 5)], ids=["unmet", "no room"]
)
def test_a_threshold_far_beyond_all_points(rank, count, most_intervals, monkeypatch):
    monkeypatch.setattr("beliefvine.inference.gaussian.conditional.MOST_TRUNCATED", most_intervals)
    net, evidence, shares = hub(STANDARD, rank, count, -1.0)
    expected = shares @ np.heaviside((Z - 7).round(9), 0.5)
    found = infer(net, evidence).chance_above("hub", 7.0)
    assert found == pytest.approx(expected, rel=2e-3, abs=0)


def many_effects(count):
    effects = {f"e{i}": {"a": 0.6, "b": 0.6} for i in range(count)}
    return network({"a": {}, "b": {}} | effects, **dict.fromkeys(effects, SKEWED))


@pytest.mark.parametrize("copula", ["normal", "frank"])
def test_thresholds_together_give_what_each_gives_alone(copula):
    inference = infer(many_effects(20).under(copula), {"a": Interval(low=0.0)})
    for thresholds in (dict.fromkeys(inference.targets[2:], 1.0), {"e0": 1e4}):
        expected = {name: inference.chance_above(name, x) for name, x in thresholds.items()}
        assert inference.chances_above(thresholds) == expected
