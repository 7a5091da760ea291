import mpmath
import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from beliefvine.inference.infer import infer
from beliefvine.marginals.quadrature import Quadrature
from beliefvine.marginals.splines import Splines
from tests.networks import STANDARD, marginal, network

LEVELS = [0.05, 0.5, 0.95]


def family(name, **fields):
    return {"family": name, **fields}


FAMILIES = [
    (family("uniform", low=-2, high=5), stats.uniform(-2, 7)),
    (family("loguniform", low=1e-6, high=10), stats.loguniform(1e-6, 10)),
    (family("normal", mean=3, sd=2), stats.norm(3, 2)),
    (family("lognormal", mu=1, sigma=0.5), stats.lognorm(0.5, scale=np.e)),
    (family("lognormal", mu=-9, sigma=4), stats.lognorm(4, scale=np.exp(-9))),
    (family("gamma", shape=2.5, scale=3), stats.gamma(2.5, scale=3)),
    (family("gamma", shape=0.1, scale=1e-4), stats.gamma(0.1, scale=1e-4)),
    (family("weibull", shape=1.7, scale=4), stats.weibull_min(1.7, scale=4)),
    (family("weibull", shape=0.2, scale=1e9), stats.weibull_min(0.2, scale=1e9)),
    (family("beta", alpha=2, beta=5, low=1, high=3), stats.beta(2, 5, 1, 2)),
    (family("beta", alpha=0.5, beta=3000, low=0, high=1), stats.beta(0.5, 3000)),
    (family("beta", alpha=0.03, beta=0.02, low=0, high=1), stats.beta(0.03, 0.02)),
    (family("triangular", low=1, mode=2, high=6), stats.triang(0.2, 1, 5)),
    (family("triangular", low=0, mode=0, high=6), stats.triang(0, 0, 6)),
    (family("triangular", low=0, mode=6, high=6), stats.triang(1, 0, 6)),
    (family("pert", low=1, mode=2, high=6), stats.beta(1.8, 4.2, 1, 5)),
    (family("pert", low=1, mode=2, high=6, shape=10), stats.beta(3, 9, 1, 5)),
    (family("gpd", location=2, scale=3, shape=0.3), stats.genpareto(0.3, 2, 3)),
    (family("gpd", location=2, scale=3, shape=-0.4), stats.genpareto(-0.4, 2, 3)),
    (
        family("lognormal_ef", median=1e-4, error_factor=10),
        stats.lognorm(np.log(10) / stats.norm.ppf(0.95), scale=1e-4),
    ),
    (family("exponential", mean=4), stats.expon(scale=4)),
    (family("gumbel", location=2, scale=3), stats.gumbel_r(2, 3)),
    (family("gev", location=2, scale=3, shape=0.3), stats.genextreme(-0.3, 2, 3)),
    (family("gev", location=2, scale=3, shape=-0.4), stats.genextreme(0.4, 2, 3)),
    (family("student_t", df=2.5, location=1, scale=2), stats.t(2.5, 1, 2)),
    (family("student_t", df=400, location=1, scale=2), stats.t(400, 1, 2)),
    (family("truncated", base=STANDARD, low=-1, high=2), stats.truncnorm(-1, 2)),
    (family("truncated", base=STANDARD, low=5), stats.truncnorm(5, np.inf)),
    (
        family("quantiles", levels=LEVELS, values=list(stats.norm(7, 2).ppf(LEVELS))),
        stats.norm(7, 2),
    ),
    (
        family("quantiles", levels=LEVELS, values=list(stats.lognorm(1).ppf(LEVELS)), scale="log"),
        stats.lognorm(1),
    ),
]
each_family = pytest.mark.parametrize(
    ("fields", "peer"), FAMILIES, ids=[fields["family"] for fields, _ in FAMILIES]
)


@each_family
def test_values_and_scores_agree_with_scipy(fields, peer):
    z = np.linspace(-5, 5, 41)
    expected = np.where(z < 0, peer.ppf(stats.norm.cdf(z)), peer.isf(stats.norm.sf(z)))
    np.testing.assert_allclose(marginal(fields).value(z), expected, rtol=1e-7, atol=1e-13)
    below = stats.norm.cdf(marginal(fields).score(expected))
    np.testing.assert_allclose(below, peer.cdf(expected), rtol=1e-6)


@each_family
def test_the_ends_of_the_support_have_infinite_scores(fields, peer):
    assert marginal(fields).support == pytest.approx(peer.support())
    assert list(marginal(fields).score([-np.inf, np.inf])) == [-np.inf, np.inf]


@each_family
def test_moments_agree_with_scipy(fields, peer):
    summary = infer(network({"x": {}}, x=fields), {}).summary(LEVELS)
    assert summary.mean[0] == pytest.approx(peer.mean(), abs=1e-7 * peer.std())
    assert summary.sd[0] == pytest.approx(peer.std(), rel=1e-7)


@each_family
def test_splines_are_within_a_ten_millionth_of_a_score_of_the_exact_function(fields, peer):
    exact, z = marginal(fields), np.random.default_rng(1).uniform(-8, 8, (1, 20_000))
    values = Splines(Quadrature([exact])).values(np.array([0]), z)
    rounding = 1e-15 * np.abs(values)
    assert (exact.value(z - 1e-7) <= values + rounding).all()
    assert (exact.value(z + 1e-7) >= values - rounding).all()


@pytest.mark.parametrize("z", [-25, -12, 12, 25])
def test_far_tails_keep_their_precision(z):
    with mpmath.workdps(250):
        tail = mpmath.ncdf(-abs(z))
        x = mpmath.mpf(float(marginal(family("gamma", shape=2.5, scale=1)).value(z)))
        gamma = mpmath.gammainc(2.5, *((0, x) if z < 0 else (x,)), regularized=True)
        x = mpmath.mpf(float(marginal(family("student_t", df=3, location=0, scale=1)).value(z)))
        student = mpmath.betainc(1.5, 0.5, 0, 3 / (3 + x**2), regularized=True) / 2
        assert [float(gamma / tail), float(student / tail)] == pytest.approx([1, 1], rel=1e-9)


@pytest.mark.parametrize("bounds", [{}, {"low": 0}, {"high": 50}, {"low": -1, "high": 41}])
def test_quantiles_pass_through_their_points_and_stay_within_bounds(bounds):
    levels, values = [0.05, 0.25, 0.5, 0.75, 0.95], [1, 1.5, 7, 8, 40]
    curve = marginal(family("quantiles", levels=levels, values=values, **bounds))
    np.testing.assert_allclose(curve.value(stats.norm.ppf(levels)), values, rtol=1e-12)
    wide = curve.value(np.linspace(-5, 5, 101))
    assert bounds.get("low", -np.inf) < wide[0]
    assert wide[-1] < bounds.get("high", np.inf)
    assert (np.diff(wide) > 0).all()


def test_quantiles_between_two_bounds_give_back_a_logit_normal():
    peer, z = stats.johnsonsb(1, 2, 0, 10), np.linspace(-4, 4, 9)
    fields = family("quantiles", levels=LEVELS, values=list(peer.ppf(LEVELS)), low=0, high=10)
    np.testing.assert_allclose(marginal(fields).value(z), peer.ppf(stats.norm.cdf(z)), rtol=1e-10)


@pytest.mark.parametrize("gap", [1, 30, 1000])
def test_a_mixture_averages_distribution_functions(gap):
    parts = [STANDARD, family("uniform", low=gap, high=gap + 2)]
    fields = family("mixture", components=parts, weights=[3, 1])
    z = np.linspace(-7, 5, 50)
    x = marginal(fields).value(z)
    below = 0.75 * stats.norm.cdf(x) + 0.25 * stats.uniform(gap, 2).cdf(x)
    np.testing.assert_allclose(below, stats.norm.cdf(z), rtol=1e-10)

    summary = infer(network({"x": {}}, x=fields), {}).summary(LEVELS)
    mean = 0.25 * (gap + 1)
    sd = np.sqrt(0.75 + 0.25 * (1 / 3 + (gap + 1) ** 2) - mean**2)
    assert [summary.mean[0], summary.sd[0]] == pytest.approx([mean, sd], abs=1e-7 * sd)


@pytest.mark.parametrize(
    ("fields", "has_mean", "has_sd"),
    [
        (family("student_t", df=1, location=0, scale=1), False, False),
        (family("student_t", df=2, location=0, scale=1), True, False),
        (family("student_t", df=1.3, location=0, scale=1), True, False),
        (family("gev", location=0, scale=1, shape=0.5), True, False),
        (family("gev", location=0, scale=1, shape=1.2), False, False),
        (family("gpd", location=0, scale=1, shape=0.5), True, False),
        (family("gpd", location=0, scale=1, shape=1), False, False),
        (family("truncated", base=family("gev", location=0, scale=1, shape=2), high=9), True, True),
    ],
)
def test_a_moment_that_does_not_exist_is_not_given(fields, has_mean, has_sd):
    summary = infer(network({"x": {}}, x=fields), {}).summary(LEVELS)
    assert (np.isfinite(summary.mean[0]), np.isfinite(summary.sd[0])) == (has_mean, has_sd)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (family("quantiles", levels=LEVELS, values=[1, 1, 2]), "1 is given twice"),
        (family("quantiles", levels=LEVELS, values=[1, 3, 2]), "3 is followed by 2"),
        (family("quantiles", levels=LEVELS, values=[1, 2]), "3 values are needed"),
        (family("quantiles", levels=LEVELS, values=[0, 1, 2], scale="log"), "log scale"),
        (family("quantiles", levels=LEVELS, values=[0, 1, 2], high=2), "upper bound"),
        (family("uniform", low=1, high=1), "must be below high"),
        (family("uniform", low=-1e308, high=1e308), "beyond"),
        (family("triangular", low=0, mode=3, high=2), "mode"),
        (family("normal", mean=float("nan"), sd=1), "finite"),
        (family("normal", mean=True, sd=1), "valid number"),
        (family("normal", mean=1, sd=1e-20), "constant"),
        (family("lognormal", mu=1000, sigma=1), "beyond"),
        (family("truncated", base=STANDARD, low=2, high=1), "leaves nothing"),
        (family("truncated", base=STANDARD), "needs a low"),
    ],
)
def test_a_bad_marginal_is_refused_with_its_cause(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        marginal(fields)


@pytest.mark.parametrize("frame", [{}, {"scale": "log"}, {"low": 0, "high": 10}, {"high": 10}])
def test_a_mixture_of_answers_to_one_question_averages_them(frame):
    levels, answers = [0.05, 0.25, 0.5, 0.95], [[1, 2, 3, 4], [2, 2.5, 7, 9], [0.1, 5, 6, 6.5]]
    parts = [{"family": "quantiles", "levels": levels, "values": each, **frame} for each in answers]
    mixture = marginal({"family": "mixture", "components": parts, "weights": [1, 2, 5]})
    values = np.array([-np.inf, -1, 0, 0.05, 1, 2, 2.5, 4.2, 6, 9.9, 10, 11, np.inf])
    mean = np.array([1, 2, 5]) @ [stats.norm.cdf(marginal(part).score(values)) for part in parts]
    assert stats.norm.cdf(mixture.score(values)) == pytest.approx(mean / 8, abs=1e-14)
    scores = np.linspace(-4, 4, 17)
    assert mixture.score(mixture.value(scores)) == pytest.approx(scores, abs=1e-9)
