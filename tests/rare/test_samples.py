"""The empirical distribution of a sample."""

from dataclasses import replace

import numpy as np
import pytest

from beliefvine.inference.monte_carlo.samples import SampleDistribution


@pytest.mark.parametrize("count", [1, 7, 1000, 4096])
def test_equal_weights_give_what_nearly_equal_ones_do(count):
    values = np.random.default_rng(count).normal(size=count).round(2)
    weights = np.full(count, 1 / count)
    nudged = weights * np.r_[1 + 1e-15, np.ones(count - 1)]
    even, uneven = (
        SampleDistribution.of("x", values, each, np.zeros(count, int)) for each in (weights, nudged)
    )
    uneven = replace(uneven, inflation=1.0)
    levels, limits = [0, 1e-9, 0.05, 0.5, 0.8123, 1 - 1e-9, 1], [-9, values[0], 0.3, 9]
    assert even.quantiles(levels).tolist() == uneven.quantiles(levels).tolist()
    assert even.quantile_errors([0.0511, 0.8123]) == pytest.approx(
        uneven.quantile_errors([0.0511, 0.8123])
    )
    assert np.array(even.tail(limits)) == pytest.approx(np.array(uneven.tail(limits)))
    assert even.tail(limits).chances == pytest.approx([np.mean(values <= x) for x in limits])
