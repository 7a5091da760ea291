import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import TypeAdapter, ValidationError
from scipy import stats
from scipy.special import ndtr, ndtri

from beliefvine.analysis.rank_correlations import attained_rank_correlation
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import infer, sampler
from beliefvine.marginals import Empirical, Marginal
from beliefvine.network.evidence import Interval
from tests.networks import marginal, network, rho

ARCS = {"a": {}, "b": {"a": 0.7}}
RNG = np.random.default_rng(5)
A = RNG.standard_normal(50_000)
B = rho(0.7) * A + np.sqrt(1 - rho(0.7) ** 2) * RNG.standard_normal(50_000)
COLUMNS = {
    "binary": (A > 0.5) * 1.0,
    "mostly zero": np.where(ndtri(0.8) < A, 10 + np.exp(A), 0),
    "rounded": A.round(2),
    "distinct": np.exp(A),
    "few": np.array([3.0, 1, 1, 7, 20, 4, 4, 4, 9]),
}


def empirical(values):
    return {"family": "empirical", "values": np.asarray(values).tolist()}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([2, 2, 2], "two different"),
        ([1], "at least 2"),
        ([0, 1e200], "beyond"),
        ([1, np.nan], "finite"),
    ],
)
def test_bad_data_are_named(values, message):
    with pytest.raises(ValidationError, match=message):
        marginal(empirical(values))


def test_it_is_a_value_like_any_other():
    fields = empirical([3.0, 1, 2])
    first, second = marginal(fields), marginal(fields)
    assert len({first, second, marginal(empirical([1, 2, 4]))}) == 2
    assert TypeAdapter(Marginal).dump_python(first, mode="json", warnings="error") == fields
    assert first.replace(values=[5, 6]).support == (5, 6)


@pytest.mark.parametrize("copula", ["normal", "frank"])
@pytest.mark.parametrize("name", COLUMNS)
def test_the_mean_is_the_datas_and_ties_keep_their_shares(name, copula):
    data = COLUMNS[name]
    result = infer(network(ARCS, a=empirical(data)).under(copula), {}, ["a"])
    assert result.summary([]).mean[0] == pytest.approx(data.mean(), abs=1e-9)
    values, counts = np.unique(data, return_counts=True)
    tied = values[None, counts > 1]
    shares = result.cdf(tied) - result.cdf(np.nextafter(tied, -np.inf))
    assert_allclose(shares[0], counts[counts > 1] / len(data), atol=1e-12)


@pytest.mark.parametrize("rank", [0.7, 0.995])
@pytest.mark.parametrize("name", COLUMNS)
def test_conditional_moments_match_a_fine_sum(name, rank):
    net = network({"a": {}, "b": {"a": rank}}, b=empirical(COLUMNS[name]))
    summary = infer(net, {"a": 0.8}, ["b"]).summary([])
    noise = np.linspace(-8, 8, 1_000_001)
    values = net.marginals[1].value(0.8 * rho(rank) + np.sqrt(1 - rho(rank) ** 2) * noise)
    weights = stats.norm.pdf(noise)
    mean = np.average(values, weights=weights)
    sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    assert_allclose([summary.mean[0], summary.sd[0]], [mean, sd], atol=2e-4 * sd)


@pytest.mark.parametrize("factor", [1e-4, 1e9])
@pytest.mark.parametrize("name", COLUMNS)
def test_rescaled_data_give_rescaled_answers_within_their_range(name, factor):
    data, answers = COLUMNS[name][:300], []
    for scale in (1, factor):
        net = network(ARCS, a=empirical(scale * data), b=empirical(scale * B[:300]))
        results = [
            infer(net, {node: float(scale * value)}).summary([1e-9, 0.4, 1 - 1e-9])
            for node, value in [("a", data.min()), ("a", data.max()), ("b", B[:300].max())]
        ]
        answers.append([np.column_stack([r.mean, r.sd, r.quantiles]) / scale for r in results])
        for values in [*(r.quantiles[0] for r in results), sampler(net, {}, 1).rows(0, 9000)[0]]:
            assert scale * data.min() <= values.min() <= values.max() <= scale * data.max()
    assert_allclose(*answers, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", ["binary", "mostly zero"])
def test_conditional_means_match_those_of_tied_data(name):
    data = COLUMNS[name]
    net = network(ARCS, a=empirical(data), b=empirical(B))
    result = infer(net, {"a": 0.0})
    assert result.evidence_probability == pytest.approx(np.mean(data == 0))
    assert_allclose(result.summary([]).mean, [0, B[data == 0].mean()], atol=0.015)
    mean = infer(net, {"b": Interval(low=1)}).summary([]).mean[0]
    assert mean == pytest.approx(data[B > 1].mean(), rel=0.03)
    spearman = stats.spearmanr(data, B).statistic
    assert attained_rank_correlation(net, "a", "b") == pytest.approx(spearman, abs=0.01)


def test_single_values_gaps_and_the_ends_of_intervals():
    net = network(ARCS, a=empirical(COLUMNS["few"]))
    for value, level in [(20.0, 8.5 / 9), (3.0, 2.5 / 9), (2.0, 2 / 9), (8.0, 7 / 9)]:
        assert ndtr(infer(net, {"a": value}).summary([]).mean[1] / rho(0.7)) == pytest.approx(level)
    evidence = {"a": Interval(low=2, high=4)}
    assert infer(net, evidence).evidence_probability == pytest.approx(4 / 9)
    assert_array_equal(np.unique(sampler(net, evidence, 1).rows(0, 999)[0]), [3, 4])
    for seen in (21.0, Interval(low=1.5, high=2.5)):
        with pytest.raises(InvalidInputError, match="impossible"):
            infer(net, {"a": seen})


def test_the_largest_column():
    assert Empirical(values=np.arange(200_000.0).tolist()).quantile(0.5) == pytest.approx(99_999.5)


@pytest.mark.parametrize("rank", [0.8, 0.96, 0.999])
def test_a_distant_value_stays_out_of_a_narrow_distribution(rank):
    data = np.append(np.sort(A[:500]), 1e6)
    net = network({"a": {}, "b": {"a": rank}}, a=empirical(data))
    grid = np.linspace(-12, 12, 48_001)
    scores = -0.5 * rho(rank) + np.sqrt(1 - rho(rank) ** 2) * grid
    values = np.interp(ndtr(scores), (np.arange(501) + 0.5) / 501, data)
    sd = np.sqrt(np.cov(values, aweights=stats.norm.pdf(grid), ddof=0))
    assert infer(net, {"b": -0.5}, ["a"]).summary([]).sd[0] == pytest.approx(sd, rel=1e-3)
