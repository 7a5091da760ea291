import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from beliefvine.discrete.comparison import continuous_beliefs
from beliefvine.discrete.counting import count_cases, counted_table
from beliefvine.discrete.cuts import Cuts, cut_points
from beliefvine.discrete.quadrature import check_tractable, exact_table
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import sampler
from beliefvine.network.network import Network
from tests.discrete import discretise
from tests.mixed import MIXED, PLAIN, WEATHER, with_formulas
from tests.networks import network


def test_states_are_kept_and_atoms_stay_whole():
    cuts = cut_points(MIXED, 5)
    assert cuts["weather"].names == tuple(WEATHER["states"])
    assert_allclose(cuts["weather"].probabilities, WEATHER["probabilities"])
    assert_allclose(cuts["rain"].probabilities, [0.6, 0.2, 0.2])
    assert cuts["fails"].values == (0.5,)
    assert all(Cuts.model_validate_json(c.model_dump_json()) == c for c in cuts.values())


def test_exact_tables_match_counted_ones():
    cuts = cut_points(MIXED, 3, {"rain": [1.5, 4]})
    check_tractable(MIXED, cuts)
    counts = count_cases(sampler(MIXED, {}, 1), MIXED.parents, cuts, 0, 400_000)
    for node in MIXED.ids:
        seen = counts[node].sum(axis=-1) > 0
        exact = exact_table(MIXED, cuts, node)
        assert_allclose(exact.sum(axis=-1), 1)
        assert_allclose(counted_table(counts[node])[seen], exact[seen], atol=0.012)
    assert_allclose(counted_table(counts["fails"])[:2], [[1, 0], [1, 0]])


@pytest.mark.parametrize("probabilities", [[0, 0.4, 0.6, 0], [0, 0, 1, 0]])
def test_impossible_states_at_the_ends(probabilities):
    arcs = {"a": {}, "w": {"a": 0.5}, "b": {"w": 0.5, "a": 0.3}, "c": {"w": 0.4}}
    tables = discretise(network(arcs, w=WEATHER | {"probabilities": probabilities}), 2).tables
    assert_allclose(tables["w"].mean(axis=0), probabilities, atol=1e-9)
    assert_allclose(probabilities @ tables["c"], 0.5)


@pytest.mark.parametrize("evidence", [{"weather": [0, 2], "rain": [1]}, {"cost": [0, 2]}])
def test_the_continuous_answer_matches_brute_force(evidence):
    cuts = cut_points(MIXED, 3, {"rain": [1.5, 4], "cost": [2, 10]})
    rows = zip(MIXED.all_ids, sampler(MIXED, {}, 1).rows(0, 400_000), strict=True)
    states = {node: np.searchsorted(cuts[node].values, row, side="right") for node, row in rows}
    kept = np.all([np.isin(states[node], some) for node, some in evidence.items()], axis=0)
    for node, beliefs in continuous_beliefs(MIXED, cuts, evidence).items():
        shares = np.bincount(states[node][kept], minlength=cuts[node].states) / kept.sum()
        assert_allclose(beliefs, shares, atol=0.012)


def test_refusals():
    with pytest.raises(InvalidInputError, match="keeps its own states"):
        cut_points(PLAIN, 3, {"weather": 2})
    with pytest.raises(InvalidInputError, match="not finite"):
        cut_points(with_formulas(PLAIN, f="log(x)"))
    with pytest.raises(InvalidInputError, match="by counting"):
        exact_table(MIXED, cut_points(MIXED), "total")


def counts_of_two():
    """`k` counts how many of two independent nodes are above their medians."""
    plain = network({"a": {}, "b": {}})
    formulas = {"k": "(a > 0) + (b > 0)", "twice": "2 * a"}
    whole = Network(dict(zip(plain.ids, plain.marginals, strict=True)), plain.arcs, formulas)
    return whole, cut_points(whole, 4, {"k": [1, 1.5], "twice": [-3]})


@pytest.mark.parametrize(("state", "upper_half"), [(0, 0), (1, 0.5), (2, 1)])
def test_a_formulas_result_on_a_cut_belongs_to_the_state_above(state, upper_half):
    found = continuous_beliefs(*counts_of_two(), {"k": [state]})
    assert_allclose(found["k"], np.eye(3)[state])
    assert found["a"][2:].sum() == pytest.approx(upper_half, abs=0.008)


def test_a_combination_that_a_formula_rules_out_is_left_out_of_the_continuous_answer():
    found = continuous_beliefs(*counts_of_two(), {"a": [0, 3], "k": [0]})
    assert_allclose(found["a"], [1, 0, 0, 0])
    assert_allclose(found["b"], [0.5, 0.5, 0, 0], atol=0.008)
    with pytest.raises(InvalidInputError, match="impossible"):
        continuous_beliefs(*counts_of_two(), {"a": [1, 3], "twice": [0]})


def test_the_continuous_answer_takes_rare_states_of_formulas():
    whole, _ = counts_of_two()
    cuts = cut_points(whole, 4, {"k": [1, 1.5], "twice": [-7, 7.4]})
    found = continuous_beliefs(whole, cuts, {"twice": [0, 2], "k": [0, 2]})
    tails = stats.norm.sf([3.5, 3.7])
    assert_allclose(found["a"][[0, 3]], tails / tails.sum(), atol=0.015)
