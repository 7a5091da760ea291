"""Marginals from SciPy, against closed forms, mpmath and direct sums."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import ndtr, ndtri

from beliefvine.analysis.rank_correlations import attained_rank_correlation
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.infer import infer, sampler
from beliefvine.marginals import Normal, as_marginal
from beliefvine.network.evidence import Interval
from beliefvine.network.network import Network
from beliefvine.results.curves import marginal_curves
from tests.networks import rho

LEVELS = np.array([1e-9, 0.05, 0.5, 0.95])
RHO = rho(0.6)
SD = np.sqrt(1 - RHO**2)


def pair(source):
    """`x` has this marginal, and `z` is standard normal."""
    marginals = {"x": as_marginal(source), "z": Normal(mean=0, sd=1)}
    return Network(marginals, {"x": {}, "z": {"x": 0.6}})


def moments(source, evidence=None, target="x", copula="normal"):
    summary = infer(pair(source).under(copula), evidence or {}, [target]).summary([])
    return [summary.mean[0], summary.sd[0]]


@pytest.mark.parametrize(
    ("source", "family"),
    [
        (stats.norm(3, 2), "normal"),
        (stats.uniform(1, scale=4), "uniform"),
        (stats.triang(0.2, 1, 5), "triangular"),
        (stats.beta(b=5, a=2, loc=1, scale=3), "beta"),
        (stats.gumbel_r(2, 3), "gumbel"),
        (stats.genextreme(-0.3, 2, 3), "gev"),
        (stats.genpareto(0.2, 2, 3), "gpd"),
        (stats.t(np.int64(4), 1, 2), "student_t"),
        (stats.truncnorm(-1, np.inf, 5, 2), "truncated"),
        (stats.lognorm(0.5, scale=3), "lognormal"),
        (stats.loguniform(0.1, 7, scale=2), "loguniform"),
        (stats.gamma(2, scale=3), "gamma"),
        (stats.chi2(5, scale=3), "gamma"),
        (stats.weibull_min(1.7, 0, 4), "weibull"),
        (stats.expon(scale=4), "exponential"),
    ],
)
def test_a_family_that_we_have_becomes_ours_and_can_be_written(source, family):
    written = as_marginal(source).plain()
    assert written["family"] == family
    assert_allclose(as_marginal(written).quantile(LEVELS), source.ppf(LEVELS), rtol=1e-7)


@pytest.mark.parametrize("source", [stats.gamma(2, loc=1), stats.gamma(2e6), stats.geom(0.3)])
def test_any_other_is_not_written(source):
    marginal = as_marginal(source)
    assert_allclose(marginal.quantile(LEVELS[1:]), source.ppf(LEVELS[1:]))
    with pytest.raises(InvalidInputError) as refusal:
        marginal.plain()
    assert refusal.value.arguments["name"] in repr(marginal)


class DensityOnly(stats.rv_continuous):
    """The logistic distribution, of which SciPy must take the upper tail as `1 - cdf`."""

    def _pdf(self, x):
        return stats.logistic.pdf(x)

    def _cdf(self, x):
        return (1 + np.tanh(x / 2)) / 2


@pytest.mark.parametrize(
    ("source", "cdf"),
    [
        (stats.logistic(), lambda x: 1 / (1 + mpmath.exp(-x))),
        (stats.Logistic(), lambda x: 1 / (1 + mpmath.exp(-x))),
        (DensityOnly()(), lambda x: 1 / (1 + mpmath.exp(-x))),
        (stats.fisk(3), lambda x: x**3 / (1 + x**3)),
        (stats.foldcauchy(2), lambda x: (mpmath.atan(x - 2) + mpmath.atan(x + 2)) / mpmath.pi),
    ],
)
def test_both_far_tails_keep_their_precision(source, cdf):
    marginal, z = as_marginal(source), np.array([-15, -8, -5, 0.5, 5, 8, 15])
    values = marginal.value(z)
    with mpmath.workdps(150):
        tails = [float(min(p := cdf(mpmath.mpf(x)), 1 - p)) for x in values]
    assert_allclose(tails, ndtr(-np.abs(z)), rtol=1e-8)
    assert_allclose(marginal.score(values), z, atol=1e-8)


@pytest.mark.parametrize(
    "source",
    [
        stats.skewnorm(4, 10, 3),
        stats.pareto(2.5),
        stats.johnsonsu(1, 0.5),
        stats.laplace(),
        stats.pearson3(-2),
        stats.semicircular(),
        stats.rv_histogram(([1, 0, 3, 2], [0, 1, 2, 4, 8]), density=False),
        stats.poisson(3),
        stats.poisson(3, loc=0.1),
        stats.poisson(1e6),
        stats.geom(0.002),
        stats.skellam(2, 5),
        stats.bernoulli(1e-9),
        stats.rv_discrete(values=([-1.5, 0, 2, 40], [0.2, 0, 0.7, 0.1])),
    ],
)
def test_moments_agree_with_scipy(source):
    assert moments(source) == pytest.approx([source.mean(), source.std()], rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("copula", ["normal", "frank"])
@pytest.mark.parametrize(
    ("source", "indices"),
    [
        (stats.cauchy(5, 1e-3), (1, 1)),
        (stats.pareto(2), (np.inf, 2)),
        (stats.levy_l(), (0.5, np.inf)),
        (stats.invweibull(1.5), (np.inf, 1.5)),
        (stats.lognorm(2, loc=1), (np.inf, np.inf)),
    ],
)
def test_moments_from_the_tail_index_on_are_absent(source, indices, copula):
    assert as_marginal(source).tail_indices == indices
    assert np.isnan(moments(source, copula=copula)).tolist() == [k >= min(indices) for k in (1, 2)]


def test_a_tail_goes_on_where_its_density_underflows():
    source = stats.fisk(4)
    assert as_marginal(source).value(36) == pytest.approx(ndtr(-36) ** -0.25)
    assert moments(source, copula="frank") == pytest.approx([source.mean(), source.std()])


def test_evidence_can_give_a_heavy_tail_its_moments():
    def term(u):
        return (
            stats.norm.pdf(u) / np.tan(np.pi * ndtr(-RHO - SD * u))
            if u > -RHO / SD
            else (-stats.norm.pdf(u) / np.tan(np.pi * ndtr(RHO + SD * u)))
        )

    mean, sd = moments(stats.cauchy(), {"z": 1.0})
    assert mean == pytest.approx(integrate.quad(term, -20, 20)[0], rel=1e-6)
    assert np.isnan(sd)


def test_an_interval_of_a_continuous_one_is_an_interval_of_its_normal_score():
    source = stats.skewnorm(4)
    mean, _ = moments(source, {"x": Interval(low=2)}, "z")
    assert mean == pytest.approx(RHO * stats.truncnorm(-ndtri(source.sf(2)), np.inf).mean(), 1e-3)


@pytest.mark.parametrize("source", [stats.binom(20, 0.15), stats.Binomial(n=20, p=0.15)])
def test_a_discrete_one_is_conditioned_in_both_directions(source):
    counts = np.arange(21)
    edges = np.r_[-np.inf, -ndtri(stats.binom.sf(counts, 20, 0.15))]
    chances = np.diff(ndtr((edges - RHO * 2) / SD))
    mean = chances @ counts
    expected = [mean, np.sqrt(chances @ (counts - mean) ** 2)]
    assert moments(source, {"z": 2.0}) == pytest.approx(expected, rel=1e-9)
    for seen, low, high in [(4.0, 4, 5), (Interval(low=1.5, high=6), 2, 7), (19.0, 19, 20)]:
        expected = RHO * stats.truncnorm(edges[low], edges[high]).mean()
        assert moments(source, {"x": seen}, "z")[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seen", [2.5, -1.0, Interval(low=2.2, high=2.8)])
def test_evidence_that_is_no_value_of_a_discrete_one_is_refused(seen):
    with pytest.raises(InvalidInputError) as refusal:
        moments(stats.poisson(3), {"x": seen}, "z")
    assert refusal.value.arguments["node"] == "x"


@pytest.mark.parametrize("source", [stats.poisson(3), stats.skewnorm(4)])
def test_samples_and_charts_have_the_distribution(source):
    network = pair(source)
    x, z = sampler(network, {}, 1).rows(0, 50_000)
    points = source.ppf([0.1, 0.5, 0.9])
    assert_allclose((x[:, None] <= points).mean(axis=0), source.cdf(points), atol=0.01)
    attained = attained_rank_correlation(network, "x", "z")
    assert stats.spearmanr(x, z).statistic == pytest.approx(attained, abs=0.01)
    curves = marginal_curves(network.marginal("x"), "linear", 40)
    assert_allclose(curves.before, source.cdf(curves.values), atol=1e-12)


def test_random_variables_are_taken_too():
    assert as_marginal(stats.Normal(mu=1, sigma=2)) == Normal(mean=1, sd=2)
    assert moments(3 * stats.Uniform(a=0, b=1) + 1) == pytest.approx([2.5, np.sqrt(0.75)])
    half = stats.truncate(stats.Normal(), lb=0)
    assert moments(half) == pytest.approx([stats.halfnorm.mean(), stats.halfnorm.std()])
    assert moments(stats.exp(stats.Normal()))[0] == pytest.approx(np.exp(0.5))
    mixture = stats.Mixture([stats.Normal(), stats.Normal(mu=4)], weights=[0.75, 0.25])
    assert moments(mixture) == pytest.approx([1, 2])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (stats.gamma, "family of distributions"),
        (stats.poisson, "family of distributions"),
        (stats.Normal, "family of distributions"),
        (stats.multivariate_normal([0, 0]), "multivariate"),
        (stats.dirichlet([1, 2]), "multivariate"),
        (stats.norm([0, 1]), "several distributions"),
        (stats.Normal(mu=[0, 1]), "several distributions"),
        (stats.gamma(-1), "not valid"),
        (stats.norm(0, 0), "not valid"),
        (stats.norm("a"), "not valid"),
        (stats.poisson(np.nan), "not valid"),
        (stats.Normal(sigma=-1), "not valid"),
        (stats.poisson(0), "constant"),
        (stats.norm(1, 1e-20), "constant"),
        (3.0, "not a marginal"),
        ({"family": "gauss"}, "must be one of"),
    ],
)
def test_what_is_not_one_distribution_of_one_variable_is_refused(source, cause):
    with pytest.raises(InvalidInputError, match=cause):
        as_marginal(source)


def test_a_discrete_tail_that_cannot_be_listed_is_refused():
    with pytest.raises(TooLargeError):
        as_marginal(stats.zipf(2.5))
