"""A decision's cases under other marginals and arcs, against closed forms and plain sampling."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

import beliefvine
from beliefvine import Node
from beliefvine.analysis.decision.cases import draw_cases
from beliefvine.analysis.decision.reweighting import Reweighting
from beliefvine.marginals import Mixture, Normal, Ordinal
from beliefvine.network.actions import acted
from beliefvine.results.arguments import as_evidence
from tests.networks import rho

UNIT, WIDE = Normal(mean=0, sd=1), Normal(mean=0.5, sd=1.2)
PLAN = Node("plan", options=["act", "wait"])


def reweighted_mean(pool, other, evidence=None):
    evidence = as_evidence(pool.model, evidence)
    cases = Reweighting(draw_cases(pool.network, evidence, "loss"))
    found = cases.under(acted(other.network, evidence)[0])
    return found and found.mean(found.results[1])


def net(a, shares, r):
    return beliefvine.build(
        [
            PLAN,
            Node("a", a),
            Node("b", Ordinal(states=("x", "y", "z"), probabilities=shares), parents={"a": r}),
            Node("c", UNIT, parents={"b": 0.5}),
            Node("sum", formula="a + c"),
            Node("loss", formula="plan * (a + b + c)"),
        ]
    )


@pytest.mark.parametrize(
    "evidence", [{}, {"c": 1}, {"b": "y"}, {"b": {"set": "z"}}, {"sum": {"low": 1}}]
)
def test_other_marginals_states_and_arcs_give_the_mean_of_a_plain_sample(evidence):
    pool = net(Mixture.of([UNIT, WIDE], [0.5, 0.5]), (0.3, 0.4, 0.3), 0.3)
    other = net(WIDE, (0, 0.6, 0.4), 0.45)
    mean, error = reweighted_mean(pool, other, evidence)
    sample = other.sample(100_000, {**evidence, "plan": "wait"}, seed=1)["loss"]
    assert mean == pytest.approx(sample.mean(), abs=0.04)
    assert abs(mean - sample.mean()) < error + 3 * sample.std() / np.sqrt(len(sample))


def test_no_case_stands_for_values_that_its_own_marginal_rules_out():
    def apart(*means):
        return Mixture.of([Normal(mean=x, sd=1) for x in means], [1 / len(means)] * len(means))

    shares = 0.3, 0.4, 0.3
    assert reweighted_mean(net(UNIT, (0.5, 0, 0.5), 0), net(UNIT, shares, 0)) is None
    for own, other in (UNIT, apart(0, 50)), (apart(0, 100), apart(0, 50, 100)):
        assert reweighted_mean(net(own, shares, 0), net(other, shares, 0)) is None
    mean, _ = reweighted_mean(net(apart(0, 50), shares, 0), net(UNIT, shares, 0))
    assert mean == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("r", [0.1, 0.4, 0.7, 0.9])
def test_the_error_covers_a_way_to_fail_that_the_cases_never_meet(r):
    """Two coincide once in 10¹¹ times for the pool, beside a chance of 10⁻⁶ that a third fails."""

    def failing(r):
        nodes = [Node("a", UNIT), Node("b", UNIT, parents={"a": r}), Node("c", UNIT)]
        loss = Node("loss", formula="plan * ((a > 4.5 and b > 4.5) or c > 4.75)")
        return beliefvine.build([PLAN, *nodes, loss])

    both = multivariate_normal(cov=[[1, rho(r)], [rho(r), 1]], abseps=1e-12).cdf([-4.5, -4.5])
    mean, error = reweighted_mean(failing(0), failing(r)) or (0, np.inf)
    assert abs(mean - norm.sf(4.75) - both) < 2 * error
    assert r > 0.1 or error < 0.05 * mean
