"""A proposal's density is that of its draws, so the weights of any other density average 1."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp

from beliefvine.inference.rare_events.fitting import candidates
from beliefvine.inference.rare_events.proposals import (
    Blend,
    NormalMixture,
    Separable,
    Stretch,
    Stretched,
    Unchanged,
)

DRAWS = 2**16
CENTRES, SHARES = np.array([[4.0, -1, 0], [-3, 2, 1], [0, 0, 0]]), np.array([0.6, 0.3, 0.1])
MIXTURE = NormalMixture(CENTRES, SHARES)
STRETCH = Stretch(np.array([[1.0], [2], [-1]]), np.array([[0.6, 0, 0.8]]), np.array([0.6]), 1.3)
SEPARABLE = Separable(
    np.array([0, 2]), np.array([np.arcsinh(Separable.EDGES), Separable.EDGES - 3])
)
PROPOSALS = {
    "unchanged": Unchanged(),
    "mixture": MIXTURE,
    "with variances": NormalMixture(CENTRES, SHARES, np.array([[0.6, 1, 2]]).repeat(3, axis=0)),
    "stretched": Stretched(MIXTURE, STRETCH),
    "separable": SEPARABLE,
    "blend": Blend([MIXTURE, SEPARABLE, Stretched(Unchanged(), STRETCH)], SHARES),
}


def assert_weights_average_one(proposal, centres, sds, rng):
    """Those of an even mixture of normals, with centres (modes, dimension)."""
    points = proposal.points(rng.standard_normal((centres.shape[1], DRAWS)), rng)
    terms = stats.norm.logpdf(points.T[:, None], centres, sds).sum(axis=2)
    logs = logsumexp(terms, axis=1, b=1 / len(centres)) - stats.norm.logpdf(points).sum(axis=0)
    weights = np.exp(logs - proposal.log_ratios(points))
    assert (error := weights.std() / DRAWS**0.5) < 0.04
    assert weights.mean() == pytest.approx(1, abs=4 * error)


@pytest.mark.parametrize("proposal", PROPOSALS.values(), ids=PROPOSALS)
def test_a_proposal_has_the_density_of_its_draws(proposal):
    rng = np.random.default_rng(1)
    for centre in proposal.points(0.5 * rng.standard_normal((3, 5)), rng).T:
        assert_weights_average_one(proposal, centre[None], 0.5, rng)


def test_fitted_proposals_reach_every_mode():
    rng, centres = np.random.default_rng(2), np.array([[5.0, 0, 0, 0], [0, -5, 0, 0]])
    points = (centres.repeat(512, axis=0) + 0.7 * rng.standard_normal((1024, 4))).T
    proposals = candidates(points, [], rng, can_be_thin=True)
    assert len(proposals) > 2
    for proposal in proposals:
        assert_weights_average_one(proposal, centres, 0.7, rng)


def test_a_component_gets_its_share_on_average_even_of_a_few_points():
    rng, far = np.random.default_rng(3), NormalMixture(np.array([[0.0], [9], [18]]), SHARES)
    points = np.hstack([far.points(np.zeros((1, 3)), rng) for _ in range(1000)])
    assert_allclose(np.unique(points, return_counts=True)[1] / 3000, SHARES, atol=0.02)
