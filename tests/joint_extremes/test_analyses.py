"""Decisions, sensitivity and batches on arcs with tail dependence, and what must refuse them."""

import numpy as np
import pytest

from beliefvine.analysis.decision.cases import draw_cases
from beliefvine.analysis.decision.reweighting import Reweighting
from beliefvine.analysis.gaussian_network import GaussianNetwork, is_gaussian
from beliefvine.analysis.kurtosis import KurtosisSensitivity
from beliefvine.analysis.rank_correlations import attained_rank_correlation
from beliefvine.analysis.sensitivity import strongest_influences
from beliefvine.discrete.cuts import cut_points
from beliefvine.discrete.quadrature import exact_table
from beliefvine.errors import InvalidInputError
from beliefvine.inference import batch
from beliefvine.inference.infer import infer
from tests.fault_trees import basic_event
from tests.joint_extremes.textbook import MASSES, Pair, Z, net_of, node
from tests.networks import STANDARD

HIGH, LOW, NORMAL = Pair("gumbel", 0.477), Pair("clayton", 0.6), Pair("normal", 0.5)
PLAN = {"id": "plan", "options": ["keep", "raise"]}


@pytest.mark.parametrize(
    ("pair", "sign"), [(HIGH, 1), pytest.param(LOW, -1, marks=pytest.mark.slow)], ids=str
)
def test_a_rare_joint_loss_decides_and_its_cause_is_worth_knowing(pair, sign):
    """Raising the dike costs 1, and prevents the loss. `gauge` is no input of the cost."""
    net = net_of(
        PLAN,
        node("surge"),
        node("river", surge=pair),
        node("gauge", surge=pair),
        cost=f'if(plan == "raise", 1, 1.5e6 * ({sign} * surge > 4.5 and {sign} * river > 4.5))',
    )
    loss = 1.5e6 * (sign * Z > 4.5) * (pair.above if sign > 0 else pair.below)(sign * 4.5, Z)
    found = net.decide("cost", "min")
    keep = found.options[0]
    assert found.best == {"plan": "raise"}
    assert keep.mean == pytest.approx(MASSES @ loss, abs=4 * keep.mean_error)
    assert keep.mean_error < 0.02 * keep.mean
    assert found.evppi["surge"] == pytest.approx(1 - MASSES @ np.minimum(loss, 1), abs=0.02)
    by_gauge = np.minimum((MASSES * loss) @ pair.cells(), MASSES).sum()
    assert found.evppi["gauge"] == pytest.approx(1 - by_gauge, abs=0.02)
    assert net.decide("cost", "min", copula="normal").best == {"plan": "keep"}


def test_the_value_of_information_follows_a_bent_regression():
    net = net_of(PLAN, node("a"), node("b", a=LOW), cost="plan * (b + 1)")
    found = net.decide("cost", "min")
    expected = -MASSES @ np.minimum(LOW.cells() @ Z + 1, 0)
    assert found.evppi["a"] == pytest.approx(expected, rel=0.03)
    assert found.evpi == pytest.approx(-MASSES @ np.minimum(Z + 1, 0), rel=0.01)


def correlation_ratio(pair, values):
    centred = values - MASSES @ values
    return MASSES @ (pair.cells() @ centred) ** 2 / (MASSES @ centred**2)


def test_correlation_ratios_show_which_extremes_come_together():
    """At one rank correlation, a parent explains a long upper tail only if it shares that."""
    skewed = {"family": "lognormal", "mu": 0, "sigma": 0.6}
    others = [node(f"other{n}") for n in range(40)]
    for pair in Pair("gumbel", 0.6), LOW:
        net = net_of(node("a"), node("b", skewed, a=pair), *others)
        expected = correlation_ratio(pair, np.exp(0.6 * Z))
        for found in (
            net.sensitivity("b").influences,
            strongest_influences(infer(net.network, {}), "b"),
        ):
            assert found[0].node == "a"
            assert found[0].rank_correlation == pytest.approx(0.6, abs=0.015)
            assert found[0].correlation_ratio == pytest.approx(expected, abs=0.025)


def test_a_batch_is_vectorised_for_the_nodes_that_no_such_arc_bears_on(monkeypatch):
    net = net_of(node("a"), node("b", a=NORMAL), node("c", a=HIGH), node("d", c=NORMAL))
    asked = []
    monkeypatch.setattr(batch, "infer", lambda *each: asked.append(each[2]) or infer(*each))
    values = np.linspace(-2, 3, 8)
    found = batch.condition_batch(net.network, [{"a": x} for x in values.tolist()])
    assert all("b" not in targets for targets in asked)
    for column, pair in (1, NORMAL), (2, HIGH):
        np.testing.assert_allclose(found.mean[:, column], pair.cells(values) @ Z, atol=2e-3)
    np.testing.assert_allclose(found.mean[:, 3], HIGH.cells(values) @ NORMAL.cells() @ Z, atol=3e-3)

    rows = [{"c": x} for x in values.tolist()]
    of_a = MASSES[:, None] * np.transpose(
        [HIGH.above(x - 1e-3, Z) - HIGH.above(x + 1e-3, Z) for x in values]
    )
    expected = (NORMAL.cells() @ Z) @ of_a / of_a.sum(axis=0)
    found = batch.condition_batch(net.network, rows, ["b"])
    np.testing.assert_allclose(found.mean[:, 0], expected, atol=3e-3)


@pytest.mark.parametrize(
    "method",
    [
        GaussianNetwork,
        lambda network: KurtosisSensitivity(network, {"a": 1.0}, [0.5]),
        lambda network: exact_table(network, cut_points(network, 3, None), "b"),
    ],
)
def test_methods_of_the_normal_copula_name_an_arc_of_another(method):
    mixed, unlinked = (net_of(node("a"), node("b", a=Pair("gumbel", r))).network for r in (0.5, 0))
    with pytest.raises(InvalidInputError, match="normal copula, but the arc from 'a' to 'b'"):
        method(mixed)
    method(unlinked)
    assert (is_gaussian(mixed), is_gaussian(unlinked)) == (False, True)


@pytest.mark.parametrize("pair", [HIGH, Pair("clayton", -0.6), NORMAL], ids=str)
def test_the_rank_correlation_that_two_rare_events_attain(pair):
    """For two events it is the correlation of their indicators."""
    event = basic_event(chance := MASSES @ (Z > 2))
    nodes = node("cause"), node("a", event, cause=LOW), node("b", event, a=pair, cause=NORMAL)
    network, both = net_of(*nodes).network, MASSES @ ((Z > 2) * pair.above(2, Z))
    expected = (both - chance**2) / (chance * (1 - chance))
    assert attained_rank_correlation(network, "a", "b") == pytest.approx(expected, abs=1e-4)
    assert attained_rank_correlation(network, "cause", "b") is None


def dikes(pair=HIGH, shift=0.0, wind=0.5):
    return net_of(
        PLAN,
        node("surge"),
        node("river", STANDARD | {"mean": shift}, surge=pair),
        node("wind", surge=Pair("normal", wind)),
        loss="plan * (surge > 4 and river > 4.3 and wind > 2)",
    )


@pytest.fixture(scope="module")
def reweighting():
    return Reweighting(draw_cases(dikes().network, {}, "loss"))


@pytest.mark.parametrize(("shift", "wind"), [(-0.2, 0.5), (0.15, 0.5), (0, 0.4), (0.1, 0.55)])
def test_a_rare_loss_is_reweighted_to_other_marginals_and_normal_arcs(reweighting, shift, wind):
    found = reweighting.under(dikes(HIGH, shift, wind).network)
    mean, error = found.mean(found.results[1])
    given_surge = (Z > 4) * HIGH.above(4.3 - shift, Z) * Pair("normal", wind).above(2, Z)
    assert abs(mean - MASSES @ given_surge) < min(2 * error, 0.03 * mean)
    assert error < 0.1 * mean or wind != 0.5  # which may favour regions that no case reaches


@pytest.mark.parametrize(
    "pair", [Pair("gumbel", 0.5), Pair("gumbel", 0), Pair("clayton", 0.477)], ids=str
)
def test_no_case_is_reweighted_to_another_tail_dependence(reweighting, pair):
    assert reweighting.under(dikes(pair).network) is None
