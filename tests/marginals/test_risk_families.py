"""Counts, peaks over a threshold, point masses and truncations, against SciPy and mpmath."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from scipy.special import ndtr, ndtri

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import (
    Binomial,
    Empirical,
    Exponential,
    Gamma,
    GeneralisedPareto,
    Mixture,
    NegativeBinomial,
    Normal,
    Pert,
    Point,
    Poisson,
    Truncated,
    as_marginal,
    with_point_mass,
)
from beliefvine.model.framing import NO_FRAME, framed
from beliefvine.network.evidence import Interval
from tests.marginals.test_from_scipy import RHO, SD, moments

COUNTS = [
    (Poisson(mean=3), stats.poisson(3)),
    (Poisson(mean=1e-9), stats.poisson(1e-9)),
    (Poisson(mean=1e6), stats.poisson(1e6)),
    (Binomial(trials=1, probability=0.3), stats.binom(1, 0.3)),
    (Binomial(trials=1000, probability=1e-7), stats.binom(1000, 1e-7)),
    (Binomial(trials=10**8, probability=0.999), stats.binom(10**8, 0.999)),
    (NegativeBinomial(mean=2, shape=6), stats.nbinom(6, 0.75)),
    (NegativeBinomial(mean=999_900, shape=100), stats.nbinom(100, 1e-4)),
    (NegativeBinomial(mean=49_999.95, shape=0.05), stats.nbinom(0.05, 1e-6)),
]
each_count = pytest.mark.parametrize(("count", "peer"), COUNTS, ids=[str(c) for c, _ in COUNTS])
PEAKS = Mixture(components=[Normal(mean=40, sd=10), Normal(mean=80, sd=15)], weights=[1, 1])


@each_count
def test_a_count_agrees_with_scipy(count, peer):
    levels = np.random.default_rng(1).uniform(size=300)
    assert_array_equal(values := count.quantile(levels), peer.ppf(levels))
    assert_allclose(count.cdf(values + 0.5), peer.cdf(values), rtol=1e-9)
    assert count.support == peer.support()
    mean, sd = moments(count)
    assert mean == pytest.approx(peer.mean(), abs=1e-7 * peer.std())
    assert sd == pytest.approx(peer.std(), rel=1e-6)
    assert as_marginal(peer).plain() == pytest.approx(count.plain())


@pytest.mark.parametrize(
    "count",
    [
        *(count for count, _ in COUNTS),
        Poisson(mean=1e9),
        with_point_mass(Poisson(mean=1e7), at=1e7 + 5, chance=1e-4),
        Mixture(components=[Poisson(mean=1e5), Poisson(mean=1e7)], weights=[1, 2]),
        Truncated(base=NegativeBinomial(mean=1e6, shape=2), low=1e5 + 0.5, high=3e6),
    ],
    ids=str,
)
def test_each_score_lies_in_the_interval_of_its_count(count):
    rng = np.random.default_rng(2)
    z = np.r_[rng.normal(size=5000), rng.uniform(-30, 30, 2000)]
    values = count.value(z)
    assert (values % 1 == 0).all()
    assert ((count.score_below(values) < z) & (z <= count.score(values) + 1e-11)).all()


@pytest.mark.parametrize("z", [-30, -8, 5, 8, 30])
def test_the_far_tails_of_a_large_count_keep_their_precision(z):
    mean = 1e8
    k = np.floor(mean + z * 1e4)
    first, steps = k + (z > 0), np.arange(1e5)
    ratios = mean / (first + 1 + steps) if z > 0 else (first - steps) / mean
    with mpmath.workdps(40):
        term = mpmath.exp(-mean + int(first) * mpmath.log(mean) - mpmath.loggamma(int(first) + 1))
    count = Poisson(mean=mean)
    tail = count.sf(k) if z > 0 else count.cdf(k)
    assert tail == pytest.approx(float(term) * (1 + ratios.cumprod().sum()), rel=1e-8, abs=0)


@pytest.mark.parametrize("shape", [-0.1, 0, 1e-12, 0.3, 2])
def test_the_far_tail_of_peaks_keeps_its_precision(shape):
    peaks = GeneralisedPareto(location=0, scale=2, shape=shape)
    for z in -20, 7, 12:
        with mpmath.workdps(200):
            above = mpmath.ncdf(-z)
            exact = 2 * (mpmath.powm1(above, -shape) / shape if shape else -mpmath.log(above))
        assert peaks.value(z) == pytest.approx(float(exact), rel=1e-11, abs=0)
        assert peaks.score(float(exact)) == pytest.approx(z, rel=1e-9)


@pytest.mark.parametrize(
    ("count", "chances"),
    [
        (
            with_point_mass(Poisson(mean=4), at=0, chance=0.3),
            lambda k: 0.3 * (k == 0) + 0.7 * stats.poisson.pmf(k, 4),
        ),
        (Truncated(base=Poisson(mean=0.5), low=0.2), lambda k: (k > 0) * stats.poisson.pmf(k, 0.5)),
        (Truncated(base=Poisson(mean=2), low=40), lambda k: (k >= 40) * stats.poisson.pmf(k, 2)),
        (Poisson(mean=1e5), lambda k: stats.poisson.pmf(k, 1e5)),
    ],
)
def test_a_count_is_conditioned_in_both_directions(count, chances):
    counts = np.arange(110_000)
    shares = chances(counts) / chances(counts).sum()
    edges = np.r_[-np.inf, ndtri(shares.cumsum().clip(max=1))]
    given = np.diff(ndtr((edges - RHO) / SD))
    mean = given @ counts
    sd = np.sqrt(given @ (counts - mean) ** 2)
    assert moments(count, {"z": 1.0}) == pytest.approx([mean, sd], abs=1e-5 * sd)
    seen = shares.argmax()
    expected = RHO * stats.truncnorm(*edges[seen : seen + 2]).mean()
    assert moments(count, {"x": float(seen)}, "z")[0] == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InvalidInputError, match="not among its values"):
        moments(count, {"x": seen + 0.5}, "z")


@pytest.mark.parametrize("copula", ["normal", "frank"])
@pytest.mark.parametrize("happens", [0.3, 1e-7])
def test_a_chance_times_an_impact(happens, copula):
    loss = with_point_mass(Gamma(shape=2, scale=5), at=0, chance=1 - happens)
    mean, square = happens * 10, happens * 150
    assert moments(loss, copula=copula) == pytest.approx([mean, (square - mean**2) ** 0.5], 1e-5)
    assert loss.quantile(0.6) == 0
    assert loss.sf(200) == pytest.approx(happens * stats.gamma.sf(40, 2), rel=1e-9, abs=0)


def test_evidence_on_a_point_mass_or_off_it():
    loss, cut = with_point_mass(Exponential(mean=5), at=0, chance=0.7), ndtri(0.7)
    for seen, ends in (0.0, (-np.inf, cut)), (Interval(low=1e-9), (cut, np.inf)):
        expected = RHO * stats.truncnorm(*ends).mean()
        assert moments(loss, {"x": seen}, "z")[0] == pytest.approx(expected, abs=1e-3)


def test_a_truncation_far_out_in_a_tail():
    far, peer = Truncated(base=Normal(mean=50, sd=1), low=3, high=4), stats.truncnorm(-47, -46, 50)
    assert moments(far)[0] == pytest.approx(3.9783, abs=5e-5)
    assert_allclose(far.quantile([1e-12, 0.5, 0.99]), peer.ppf([1e-12, 0.5, 0.99]), rtol=1e-11)
    assert moments(Truncated(base=Exponential(mean=2), low=1e4)) == pytest.approx([1e4 + 2, 2])
    assert framed(far, (3.9, None, "linear")) == far.replace(low=3.9)


def test_a_truncated_mixture():
    def integral(power):
        peers = stats.norm(40, 10), stats.norm(80, 15)
        return integrate.quad(lambda x: x**power * sum(p.pdf(x) for p in peers), 20, 100)[0]

    cut = as_marginal({"family": "truncated", "base": PEAKS.plain(), "low": 20, "high": 100})
    mean, square = integral(1) / integral(0), integral(2) / integral(0)
    assert moments(cut) == pytest.approx([mean, np.sqrt(square - mean**2)], rel=1e-7)


@pytest.mark.parametrize("ends", [{"low": 2}, {"high": 7}, {"low": 1.5, "high": 9.25}])
@pytest.mark.parametrize("values", [[1, 1, 2, 2, 2, 5, 5, 7, 7, 12, 12], [0, 1, 2, 2, 4, 6, 9, 11]])
def test_truncated_data(values, ends):
    data = Empirical(values=values)
    drawn = data.quantile((np.arange(400_000) + 0.5) / 400_000)
    kept = drawn[(drawn >= ends.get("low", 0)) & (drawn <= ends.get("high", 99))]
    cut = Truncated(base=data, **ends)
    assert moments(cut) == pytest.approx([kept.mean(), kept.std()], rel=1e-4)
    shares = [(kept < 2).mean(), (kept <= 2).mean()]
    expected = RHO * stats.truncnorm(*ndtri(shares)).mean()
    assert moments(cut, {"x": 2.0}, "z")[0] == pytest.approx(expected, abs=1e-3)


def test_a_point_mass_keeps_its_chance_in_a_range():
    impact, positive = Normal(mean=1, sd=2), (0, None, "linear")
    loss = with_point_mass(impact, at=0, chance=0.7)
    fitted = framed(loss, positive)
    assert fitted == with_point_mass(Truncated(base=impact, low=0), at=0, chance=0.7)
    assert framed(fitted, NO_FRAME, positive) == loss
    three = Mixture(components=[impact, Point(at=0), Normal(mean=9, sd=1)], weights=[1, 2, 1])
    assert framed(three, positive).cdf(0) == pytest.approx(0.5)
    with pytest.raises(InvalidInputError, match="point mass at 0 lies outside"):
        framed(loss, (1, None, "linear"))


def test_the_usual_pert_is_written_as_it_always_was():
    fields = {"family": "pert", "low": 1, "mode": 2, "high": 6}
    assert Pert(low=1, mode=2, high=6, shape=4).model_dump() == fields
    assert as_marginal(fields | {"shape": 2}).plain() == fields | {"shape": 2}


POISSON, GAMMA = Poisson(mean=2).plain(), Gamma(shape=2, scale=1).plain()
CUT_PEAKS = {"family": "truncated", "base": PEAKS.plain(), "low": 20}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"family": "point", "at": 1}, "must be one of"),
        ({"family": "poisson", "mean": 1e10}, "less than or equal"),
        ({"family": "binomial", "trials": 2.5, "probability": 0.5}, "whole number"),
        ({"family": "lognormal_ef", "median": 1, "error_factor": 1}, "greater than 1"),
        ({"family": "gpd", "location": 0, "scale": 1, "shape": 50}, "beyond"),
        ({"family": "truncated", "base": POISSON, "low": 1.2, "high": 1.8}, "leaves nothing"),
        ({"family": "truncated", "base": GAMMA, "low": 700, "high": 900}, "too little"),
        ({"family": "mixture", "components": [POISSON, GAMMA], "weights": [1, 1]}, "only with"),
        ({"family": "mixture", "components": [CUT_PEAKS], "weights": [1]}, "of one family"),
    ],
)
def test_what_cannot_be_computed_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        as_marginal(fields)
