"""What every implementation of `Posterior` must hold to."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from beliefvine.inference.infer import infer
from beliefvine.network.evidence import Interval
from beliefvine.network.network import Network
from tests.mixed import PLAIN

NETWORK = Network(
    dict(zip(PLAIN.ids, PLAIN.marginals, strict=True)),
    PLAIN.arcs,
    {"total": "x + y"},
    {"weather": (50.0, 20.0, 10.0, 5.0)},
)
EVIDENCE = [{}, {"x": 0.5}, {"x": Interval(low=0.2), "rain": 0.0}, {"total": Interval(low=0)}]
LEVELS = np.array([0.1, 0.5, 0.9])

pytestmark = [
    pytest.mark.parametrize("copula", ["normal", "frank"]),
    pytest.mark.parametrize("evidence", EVIDENCE),
]


def test_quantiles_cdf_and_chances_describe_one_distribution(evidence, copula):
    result = infer(NETWORK.under(copula), evidence)
    quantiles = result.quantiles(LEVELS)
    assert (result.cdf(quantiles + 1e-9) >= LEVELS - 1e-6).all()
    assert (result.cdf(quantiles - 1e-9) <= LEVELS + 1e-6).all()
    for name, row, below in zip(result.targets, quantiles, result.cdf(quantiles), strict=True):
        chance = result.chance(name, row[1])
        # Given several intervals, a copula estimates a chance apart from the distribution.
        error = 0 if result.sampling(name) else chance.error
        assert chance.value == pytest.approx(1 - below[1], abs=1e-9 + error)


def test_moments_of_states_follow_from_their_probabilities(evidence, copula):
    result = infer(NETWORK.under(copula), evidence, ["weather"])
    chances, values = result.probabilities("weather"), np.array(NETWORK.state_values["weather"])
    mean = chances @ values
    assert_allclose(result.moments()[:, 0], [mean, np.sqrt(chances @ (values - mean) ** 2)])


def test_a_node_has_the_same_numbers_among_any_targets(evidence, copula):
    whole = infer(NETWORK.under(copula), evidence)
    expected = whole.summary(LEVELS)
    for rows in [4, 3, 0, 2], [1], []:
        part = infer(NETWORK.under(copula), evidence, [NETWORK.all_ids[row] for row in rows])
        found = part.summary(LEVELS)
        for field in ("mean", "sd", "quantiles"):
            assert_allclose(getattr(found, field), getattr(expected, field)[rows], 1e-9, 1e-12)
        assert_allclose(part.probabilities("weather"), whole.probabilities("weather"), atol=1e-12)
