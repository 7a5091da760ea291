"""Today's results of a stored version, held against those that the first release gave.

That release described a formula by 65,536 seeded draws. Those draws are still what they were, which
proves that the network is. Today's estimates come from other points, and have smaller errors.
"""

import numpy as np
import pytest

from beliefvine.inference.infer import sample_of

LEVELS = np.array([0.05, 0.5, 0.95])
SIZE = 65_536
ERRORS = 4  # of the release's own standard errors


def released_sample(network, evidence):
    """The draws of each formula, from which the release took its results."""
    names = list(network.formulas)
    return dict(zip(names, sample_of(network, evidence, names, SIZE), strict=True))


def assert_as_released(now, then, sample):
    """`now` and `then` hold the mean, the sd and the quantiles of each node, and maybe more."""
    for id, told in then.items():
        if "sampling" in told:
            assert_summarises(told, sample[id])
            assert_estimates(now[id], sample[id])
        else:
            for part, number in told.items():
                assert now[id][part] == pytest.approx(number, rel=1e-12), (id, part)


def assert_summarises(summary, draws):
    expected = [draws.mean(), draws.std(), *quantiles(draws, LEVELS)]
    found = [summary["mean"], summary["sd"], *summary["quantiles"]]
    assert found == pytest.approx(expected, rel=1e-12)


def assert_estimates(summary, draws):
    """Within a few of the standard errors that these draws have."""
    reach, squares = ERRORS / SIZE**0.5, (draws - draws.mean()) ** 2
    assert summary["mean"] == pytest.approx(draws.mean(), abs=reach * draws.std())
    assert summary["sd"] ** 2 == pytest.approx(squares.mean(), abs=reach * squares.std())
    margins = reach * np.sqrt(LEVELS * (1 - LEVELS))
    assert (quantiles(draws, LEVELS - margins) <= summary["quantiles"]).all()
    assert (quantiles(draws, LEVELS + margins) >= summary["quantiles"]).all()


def quantiles(draws, levels):
    return np.quantile(draws, levels, method="inverted_cdf")
