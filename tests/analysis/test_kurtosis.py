from itertools import pairwise

import mpmath
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.special import gammaln, ndtr

from beliefvine.analysis.kurtosis import KurtosisSensitivity
from beliefvine.analysis.kurtosis.divergence import divergence, equal_variance_scale
from beliefvine.analysis.kurtosis.exponential_power import CoordinateMarginal
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import infer
from beliefvine.network.evidence import Interval
from tests.frank import reference_network
from tests.networks import network, reference

LEVELS = [0.05, 0.5, 0.95]
CHAIN = {"a": {}, "b": {"a": -0.99}, "c": {"b": 0.6}}


def test_the_reference():
    case = reference("kurtosis")
    expected = {key: [row[key] for row in case["results"]] for key in case["results"][0]}
    ours = KurtosisSensitivity(
        reference_network(case["network"]).under("normal"), case["evidence"], expected["beta"]
    )
    assert ours.divergences() == pytest.approx(expected["kl"], rel=1e-8, abs=1e-8)
    equal = ours.divergences(equal_variance=True)
    assert equal == pytest.approx(expected["kl_equal_variance"], rel=1e-8, abs=1e-8)
    quantiles = ours.quantiles(case["target"], LEVELS)
    np.testing.assert_allclose(quantiles, expected["quantiles"], rtol=1e-5)


@pytest.mark.parametrize("beta", [0.2, 0.9, 10])
@pytest.mark.parametrize("free", [1, 7, 2000])
def test_divergence_without_evidence_has_a_closed_form(beta, free):
    for scale in 1, equal_variance_scale(beta, free):
        half = free / 2
        normaliser = half / beta * np.log(2) + gammaln(half / beta) - np.log(beta)
        moment = np.exp(beta * np.log(2 * scale) + gammaln(half + beta) - gammaln(half))
        expected = normaliser - half * np.log(2 * scale) - gammaln(half) - half + moment / 2
        assert divergence(beta, free, 0, scale) == pytest.approx(expected, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize(("beta", "q"), [(0.2, 700), (0.2, 1e-3), (3, 50), (10, 2), (10, 1e5)])
def test_divergence_matches_its_definition(beta, q):
    with mpmath.workdps(80):
        power, far = mpmath.mpf(beta), mpmath.mpf(q)

        def fall(x):
            return ((x * x + far) ** power - far**power) / 2

        edges = [0] + [mpmath.mpf(10) ** k for k in range(-26, 9)]
        nodes, weights = np.polynomial.legendre.leggauss(40)

        def integral(f):
            return sum(
                (b - a) * w * f((a + b) / 2 + (b - a) / 2 * x)
                for a, b in pairwise(edges)
                for x, w in zip(nodes.tolist(), weights.tolist(), strict=True)
            )

        normaliser = integral(lambda x: mpmath.exp(-min(fall(x), 1e4)))
        expected = integral(lambda x: mpmath.npdf(x) * fall(x)) + mpmath.log(normaliser)
    entropy = stats.norm.entropy()
    assert divergence(beta, 1, q) == pytest.approx(float(expected) - entropy, rel=1e-8)


@pytest.mark.parametrize("beta", [0.2, 0.5, 3, 10])
def test_a_coordinate_in_three_dimensions(beta):
    """There a coordinate is the radius times a uniform number, so its tail has a closed form."""
    scores = np.array([0.01, 0.3, 1, 2, 5, 12, 28])
    coordinate = CoordinateMarginal(beta, 3)
    points = coordinate.value(scores)
    for score, y in zip(scores, points, strict=True):
        with mpmath.workdps(40):
            y, b = mpmath.mpf(y), mpmath.mpf(beta)
            first, second = (mpmath.gammainc(k / b, y ** (2 * b) / 2) for k in (1.5, 1))
            tail = (first - y * 2 ** (-0.5 / b) * second) / (2 * mpmath.gamma(1.5 / b))
        assert stats.norm.isf(float(tail)) == pytest.approx(score, rel=1e-5, abs=1e-6)
    np.testing.assert_allclose(coordinate.score(-points), -scores, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("beta", "dimensions"), [(0.2, 2), (10, 2), (0.2, 2000), (10, 2000)])
def test_a_coordinate_has_the_known_variance(beta, dimensions):
    coordinate = CoordinateMarginal(beta, dimensions)
    variance = 2 * quad(lambda z: coordinate.value(z) ** 2 * stats.norm.pdf(z), 0, 12, limit=200)[0]
    assert variance == pytest.approx(equal_variance_scale(beta, dimensions), rel=1e-5)


@pytest.mark.parametrize("evidence", [{"a": 0.0}, {"a": 1.0, "c": 2.0}, {"a": -20.0}])
def test_quantiles_and_cdf_agree_and_are_normal_at_one(evidence):
    net, levels, betas = network(CHAIN), [1e-6, *LEVELS], [1, 0.2, 10]
    ours = KurtosisSensitivity(net, evidence, betas)
    quantiles = ours.quantiles("b", levels)
    normal = infer(net, evidence, ["b"]).quantiles(levels)[0]
    np.testing.assert_allclose(quantiles[0], normal, rtol=1e-6, atol=1e-6)
    for row in range(len(betas)):
        np.testing.assert_allclose(ours.cdf("b", quantiles[row])[row], levels, rtol=2e-3)
    ends = ours.cdf("b", np.array([-np.inf, -1e9, 1e9, np.inf]))
    np.testing.assert_allclose(ends, [[0, 0, 1, 1]] * 3, atol=1e-12)


def test_without_evidence_the_marginal_stays():
    ours = KurtosisSensitivity(network(CHAIN), {}, [0.2, 10])
    np.testing.assert_allclose(ndtr(ours.quantiles("b", LEVELS)), [LEVELS] * 2)
    np.testing.assert_allclose(ours.cdf("b", np.ones(1)), ndtr(1))
    assert ours.divergences().tolist() == [divergence(0.2, 3, 0), divergence(10, 3, 0)]


def test_an_observed_target_keeps_its_value():
    ours = KurtosisSensitivity(network(CHAIN), {"b": 0.5}, [2])
    assert ours.quantiles("b", LEVELS).tolist() == [[0.5] * 3]
    assert ours.cdf("b", np.array([0.4, 0.5])).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("evidence", "betas", "message"),
    [
        ({}, [0.19], "between 0.2 and 10, not 0.19"),
        ({}, [1, np.nan], "between 0.2 and 10, not nan"),
        ({}, [], "between 1 and 100 values"),
        ({"b": Interval(low=0)}, [1], "'b' has an interval"),
        ({"a": 0.0, "b": 0.0, "c": 0.0}, [1], "every node has a value"),
        ({"z": 0.0}, [1], "no node 'z'"),
    ],
)
def test_refusals(evidence, betas, message):
    with pytest.raises(InvalidInputError, match=message):
        KurtosisSensitivity(network(CHAIN), evidence, betas)
