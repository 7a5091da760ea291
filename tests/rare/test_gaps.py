"""A reading between the modes of a marginal, as where two experts disagree."""

import numpy as np
import pytest
from scipy import stats

from beliefvine import Node, build
from beliefvine.marginals import Mixture, Normal


@pytest.mark.parametrize("weight", [0.3, 1e-2, 1e-6])
@pytest.mark.parametrize("reading", [7, 11])
def test_a_reading_in_a_gap_moves_to_the_modes(weight, reading):
    modes = [Normal(mean=0, sd=1), Normal(mean=15, sd=1)]
    net = build([Node("x", Mixture(components=modes, weights=[1 - weight, weight]))])
    found = net.condition({"x": {"value": reading, "sd": 1}})["x"]

    x = np.linspace(-5, 25, 30_001)
    prior = (1 - weight) * stats.norm.pdf(x) + weight * stats.norm.pdf(x, 15)
    exact = np.average(x, weights=prior * stats.norm.pdf(reading, x))
    assert found.mean == pytest.approx(exact, abs=0.04)
