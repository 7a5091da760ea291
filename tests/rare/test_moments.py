"""Moments of formulas: absent where they do not exist, and right where rare cases decide them."""

import numpy as np
import pytest
from scipy import stats

from beliefvine.network.evidence import Interval, Measurement
from tests.networks import STANDARD, UNIT
from tests.rare.questions import asked, assert_close

sf, pdf = stats.norm.sf, stats.norm.pdf
EXPONENTIAL = {"family": "gamma", "shape": 1, "scale": 1}


def student(df):
    return {"family": "student_t", "df": df, "location": 0, "scale": 1}


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("1 / x", STANDARD),
        ("1 / x", UNIT),
        ("x + y", student(1)),
        ("exp(x)", EXPONENTIAL),
        ("exp(exp(exp(x)))", STANDARD),
    ],
)
def test_a_mean_that_does_not_exist_is_absent_but_the_median_is_not(formula, x):
    result = asked(formula, x=x)
    assert np.isnan(result.moments()).all()
    assert result.sampling("f").standard_error is None
    assert "The mean of 'f' does not exist" in str(result.why_absent("f"))
    assert np.isfinite(result.quantiles([0.5])).all()


@pytest.mark.parametrize(("formula", "x"), [("x + 2", student(2)), ("exp(x / 2)", EXPONENTIAL)])
def test_a_mean_may_exist_without_a_standard_deviation(formula, x):
    result = asked(formula, x=x)
    mean, sd = result.moments()[:, 0]
    assert_close(mean, result.sampling("f").standard_error, 2, within=0.01)
    assert np.isnan(sd)
    assert "The standard deviation of 'f' does not exist" in str(result.why_absent("f"))


@pytest.mark.parametrize(
    ("formula", "x", "mean", "sd"),
    [
        ("x + 1", student(3), 1, 3**0.5),
        ("exp(x / 3)", EXPONENTIAL, 1.5, 0.75**0.5),
        ("atan(x)^2", student(1), np.pi**2 / 12, np.pi**2 / 180**0.5),
        ("exp(3 * x)", STANDARD, np.exp(4.5), stats.lognorm(3).std()),
        ("1e9 * (x > 8)", STANDARD, 1e9 * sf(8), 1e9 * sf(8) ** 0.5),
        ("y + 1e9 * (x > 5)", STANDARD, 1e9 * sf(5), 1e9 * sf(5) ** 0.5),
        ("y + 1e9 * (x > 6.5)", STANDARD, 1e9 * sf(6.5), 1e9 * sf(6.5) ** 0.5),
        ("max(x - 6, 0)", STANDARD, pdf(6) - 6 * sf(6), (37 * sf(6) - 6 * pdf(6)) ** 0.5),
        ("1e300 * (x > 6)", STANDARD, 1e300 * sf(6), 1e300 * sf(6) ** 0.5),
        ("1e-300 * exp(x)", STANDARD, 1e-300 * np.exp(0.5), 1e-300 * stats.lognorm(1).std()),
        ("log(x)", STANDARD, -(np.euler_gamma + np.log(2)) / 2, np.pi / 8**0.5),
    ],
)
def test_moments_that_exist_are_found(formula, x, mean, sd):
    result = asked(formula, x=x)
    found = result.moments()[:, 0]
    assert_close(found[0], result.sampling("f").standard_error, mean)
    assert found[1] == pytest.approx(sd, rel=0.03, abs=0)
    assert result.why_absent("f") is None


@pytest.mark.parametrize(
    ("evidence", "likelihood"),
    [
        ({"x": Interval(low=-1, high=9)}, None),
        ({"f": Interval(low=-1, high=9)}, None),
        ({"f": Measurement(value=4, sd=2)}, stats.norm(4, 2).pdf),
    ],
)
def test_evidence_that_cuts_off_a_heavy_tail_gives_it_moments(evidence, likelihood):
    points = np.linspace(-20, 30, 100_001)
    weights = stats.cauchy.pdf(points) * (likelihood or stats.uniform(-1, 10).pdf)(points)
    mean = np.average(points, weights=weights)
    sd = np.average((points - mean) ** 2, weights=weights) ** 0.5
    assert asked("x", evidence, x=student(1)).moments()[:, 0] == pytest.approx([mean, sd], rel=0.02)


def test_a_rare_loss_counts_given_a_measurement():
    result = asked("y + 1e9 * (x > 3.9)", {"x": Measurement(value=0, sd=1)})
    exact = 1e9 * sf(3.9 * 2**0.5)
    assert_close(result.moments()[0, 0], result.sampling("f").standard_error, exact)


@pytest.mark.parametrize("start", [3.9, 5])
def test_a_formula_that_is_hardly_ever_defined_has_an_honest_mean_or_none(start):
    result = asked(f"sqrt(x - {start})")
    if not result.faults and not np.isnan(mean := result.moments()[0, 0]):
        exact = stats.truncnorm(start, np.inf).expect(lambda x: np.sqrt(x - start))
        assert abs(mean - exact) < 4 * result.sampling("f").standard_error
    else:
        assert result.faults or result.why_absent("f")
