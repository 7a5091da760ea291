"""Results of a net with choices, against closed forms. No result may average over options."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import beliefvine
from beliefvine import InvalidInputError, Node
from beliefvine.analysis.gaussian_network import GaussianNetwork
from beliefvine.analysis.kurtosis import KurtosisSensitivity
from beliefvine.inference.methods import Methods
from beliefvine.marginals import Normal
from beliefvine.network.evidence import Intervention

HEIGHTS, PUMPS = {"keep": 12, "raise": 14}, {"0": 0, "2": 2}
RHO = 2 * np.sin(np.pi * 0.6 / 6)


@pytest.fixture(scope="module")
def dike():
    return beliefvine.build(
        [
            Node("load", Normal(mean=10, sd=2), label="Load"),
            Node("wear", Normal(mean=0, sd=1), parents={"load": 0.6}),
            Node("plan", options=list(HEIGHTS), label="Plan"),
            Node("pumps", options=list(PUMPS), label="Pumps"),
            Node("cost", formula='100 * fails + 5 * (plan == "raise") + pumps', outcome=["mean"]),
            Node("fails", formula='load > if(plan == "raise", 14, 12)'),
            Node("trips", formula="occurs(0.1 * pumps)"),
            Node("high", formula="load > 9"),
            Node("loss", formula="100 * fails"),
        ],
        name="Dike",
    )


def failure(plan, wear=None):
    if wear is None:
        return stats.norm.sf(HEIGHTS[plan], 10, 2)
    return stats.norm.sf(HEIGHTS[plan], 10 + 2 * RHO * wear, 2 * np.sqrt(1 - RHO**2))


def test_a_choice_is_no_target(dike):
    assert dike.choices == {"plan": ("keep", "raise"), "pumps": ("0", "2")}
    assert dike.choices.keys().isdisjoint(dike.nodes)
    assert "7 nodes, 2 choices, 1 arc" in repr(dike)
    for ask in [
        lambda: dike.condition({"plan": "keep"}, "plan"),
        lambda: dike.condition().only("plan"),
        lambda: dike.condition_batch([{}], "plan"),
        lambda: dike.sensitivity("plan"),
        lambda: dike.importance("plan"),
        lambda: dike.rank_correlations(["load", "plan"]),
    ]:
        with pytest.raises(InvalidInputError, match=r"^'plan' is a choice"):
            ask()


def test_before_keeps_the_options_that_are_taken(dike):
    result = dike.condition({"plan": "raise", "wear": 1}, "fails")
    assert (result.evidence, result.by_option) == ({"plan": "raise", "wear": 1}, [])
    assert result["fails"].mean == pytest.approx(failure("raise", 1), rel=0.02)
    assert result.before["fails"].mean == pytest.approx(failure("raise"), rel=0.02)
    assert result.before.caption == "Dike. Given Plan = raise."


def test_what_depends_on_an_open_choice_is_given_for_each_option(dike):
    result = dike.condition({"wear": 1})
    assert list(result) == ["load", "wear", "high"]
    assert "cost" not in result
    with pytest.raises(InvalidInputError, match=r"choices 'plan' and 'pumps'.*`by_option`"):
        result["cost"]
    with pytest.raises(InvalidInputError, match="choice 'plan'"):
        result.chances({"fails": 0.5})
    assert result.by_option[1].label == "Plan: keep; Pumps: 2"
    pairs = [(plan, pumps) for plan in HEIGHTS for pumps in PUMPS]
    for each, (plan, pumps) in zip(result.by_option, pairs, strict=True):
        assert each.choices == {"plan": plan, "pumps": pumps}
        expected = 100 * failure(plan, 1) + 5 * (plan == "raise") + PUMPS[pumps]
        assert each.result["cost"].mean == pytest.approx(expected, abs=0.1)
    assert [each.choices for each in result.only("fails").by_option] == [
        {"plan": plan} for plan in HEIGHTS
    ]


def test_tables_and_notebooks_show_a_node_under_the_options_of_its_own_choices(dike):
    result = dike.condition({"wear": 1}, ["load", "fails", "cost"])
    frame = result.to_pandas()
    assert list(frame["node"]) == ["cost"] * 4 + ["fails"] * 2 + ["load"]
    assert list(frame["option"][4:]) == ["Plan: keep", "Plan: raise", ""]
    assert_allclose(frame["chance"][4:6], [failure(plan, 1) for plan in HEIGHTS], rtol=0.02)
    assert re.findall("<bdi>(Plan.*?)</bdi>", result._repr_html_()) == list(frame["option"][:6])


def test_an_observed_formula_of_a_choice_makes_every_node_undecided(dike):
    result = dike.condition({"fails": True}, "load")
    assert (list(result), result.evidence_probability) == ([], None)
    for each, (plan, height) in zip(result.by_option, HEIGHTS.items(), strict=True):
        above = stats.truncnorm((height - 10) / 2, np.inf, 10, 2)
        assert each.result["load"].mean == pytest.approx(above.mean(), abs=0.01)
        assert each.result.evidence_probability == pytest.approx(failure(plan), rel=0.02)


def test_evidence_that_one_option_rules_out_leaves_the_others(dike):
    result = dike.condition({"trips": True}, "load")
    none, two = result.by_option
    assert "impossible" in str(none.problem)
    assert (two.problem, two.result.evidence_probability) == (None, pytest.approx(0.2, rel=0.01))
    assert list(result.to_dict()["problem"]) == [str(none.problem), ""]
    assert "impossible" in result._repr_html_()
    with pytest.raises(InvalidInputError, match="impossible"):
        dike.condition({"trips": 7})
    with pytest.raises(InvalidInputError, match="Evidence on 'load'"):
        dike.condition({"trips": True, "load": "high"})


def test_setting_a_formula_can_cut_a_choice_off(dike):
    result = dike.condition({"fails": {"set": True}}, ["loss", "cost"])
    assert (result["loss"].mean, result.undecided) == (100, ("cost",))
    assert [each.result["cost"].mean for each in result.by_option] == [100, 102, 105, 107]
    assert "Differs by option" in result._repr_html_()


def test_curves_keep_the_intervention_that_cuts_a_choice_off():
    nodes = [Node("plan", options=["a", "b"]), Node("cost", formula='plan == "a"')]
    nodes += [Node("x", Normal(mean=0, sd=1)), Node("total", formula="cost + 2 * x")]
    net, evidence = beliefvine.build(nodes), {"cost": {"set": 1}, "x": (0, None)}
    total = net.condition(evidence)["total"]
    found, curves = total.exceedance([3]), total.curves()
    assert [found.before.chances, found.chances] == pytest.approx([0.1587, 0.3173], abs=0.002)
    assert_allclose(curves.before, stats.norm.cdf(curves.values, 1, 2), atol=0.005)
    taken = net.condition({**evidence, "plan": "b"})["total"].exceedance([3])
    assert taken.before.chances == pytest.approx(stats.norm.sf(1.5), abs=0.002)


def test_no_option_is_worked_out_until_it_is_read(monkeypatch):
    choices = [Node(id, options=list("01234567"[: 8 if id == "c" else 5])) for id in "abc"]
    net = beliefvine.build(
        [*choices, Node("x", Normal(mean=0, sd=1)), Node("y", formula="a+b+c+x")]
    )
    made, make = [], Methods.__init__
    monkeypatch.setattr(Methods, "__init__", lambda *given: made.append(make(*given)))
    result = net.condition({"x": (0, None)})
    assert (len(result.by_option), len(made)) == (200, 1)
    assert result.by_option[-1].result["y"].mean == pytest.approx(15 + np.sqrt(2 / np.pi), abs=1e-3)
    assert result.only("y").by_option[-1].problem is None
    assert len(made) == 2


def test_each_row_of_a_batch_may_take_its_own_option(dike):
    wears = np.linspace(-1, 2, 10)
    plans = ["keep", "raise"] * 5
    found = dike.condition_batch({"wear": wears, "plan": plans}, ["fails", "load"])
    assert found.by_option == []
    assert_allclose(found["fails"].mean, list(map(failure, plans, wears)), rtol=0.05)
    assert_allclose(found["load"].mean, 10 + 2 * RHO * wears)
    with pytest.raises(InvalidInputError, match="Row 2: 'plan' is a choice, so name"):
        dike.condition_batch([{}, {"plan": "flee"}], "load")


def test_a_row_has_numbers_only_under_the_options_that_it_allows(dike):
    found = dike.condition_batch([{"wear": 1}, {"plan": "raise"}], ["load", "fails"])
    with pytest.raises(InvalidInputError, match="`by_option`"):
        found["fails"]
    columns = found.to_dict()
    assert_allclose(columns["fails [plan=keep] chance"], [failure("keep", 1), np.nan], rtol=0.02)
    raised = [failure("raise", 1), failure("raise")]
    assert_allclose(found.by_option[1].result["fails"].mean, raised, rtol=0.02)
    left_open, taken = found.records()
    assert [list(each["nodes"]) for each in left_open["by_option"]] == [["fails"], ["fails"]]
    assert (list(left_open["nodes"]), "by_option" in taken) == (["load"], False)
    assert taken["nodes"]["fails"]["mean"] == pytest.approx(raised[1], rel=0.02)


def test_a_batch_says_which_option_a_row_rules_out(dike):
    found = dike.condition_batch([{"high": True}, {"trips": True}], "load")
    columns = found.to_dict()
    assert_allclose(columns["evidence probability [pumps=2]"], [stats.norm.cdf(0.5), 0.2], 0.01)
    assert [bool(each) for each in columns["problem [pumps=0]"]] == [False, True]
    plain, doubtful = found.records()
    assert (list(plain["nodes"]), "by_option" in plain) == (["load"], False)
    assert ["problem" in each for each in doubtful["by_option"]] == [True, False]
    for bad in ({"trips": 7}, {"trips": True, "pumps": 0}):
        with pytest.raises(InvalidInputError, match=r"Row 2: .*impossible"):
            dike.condition_batch([{"trips": True}, bad], "load")


def test_a_batch_names_the_option_under_which_a_formula_has_no_result():
    net = beliefvine.build([Node("n", options=["1", "0"]), Node("share", formula="1 / n")])
    with pytest.raises(InvalidInputError, match=r"Row 2: Under the option '0': .*no finite"):
        net.condition_batch([{"n": 1}, {}])


@pytest.mark.parametrize("copula", ["normal", "frank"])
@pytest.mark.parametrize("evidence", [{}, {"high": True}, {"load": {"set": 13}}])
def test_a_sample_has_the_same_cases_under_each_option(dike, evidence, copula):
    sample = dike.sample(2000, evidence, seed=1, copula=copula)
    for plan, height in HEIGHTS.items():
        assert_array_equal(sample[f"fails [plan={plan}]"], sample["load"] > height)
    taken = dike.sample(2000, {**evidence, "plan": "raise", "pumps": 2}, seed=1, copula=copula)
    assert (set(taken["plan"]), set(taken["pumps"])) == ({"raise"}, {2.0})
    assert_array_equal(taken["cost"], 100 * (sample["load"] > 14) + 7)
    assert_array_equal(taken["cost"], sample["cost [plan=raise; pumps=2]"])
    assert_array_equal(taken["trips"], sample["trips [pumps=2]"])
    assert taken["trips"].mean() == pytest.approx(0.2, abs=0.03)


def test_what_has_no_form_for_each_option_says_how_to_take_one(dike):
    for ask in [
        lambda: dike.sensitivity("fails"),
        lambda: dike.sensitivity("load", {"fails": True}),
        lambda: dike.importance("fails"),
        lambda: dike.rank_correlations(["load", "fails"]),
    ]:
        with pytest.raises(InvalidInputError, match=r"""choice 'plan'.*{"plan": "keep"}"""):
            ask()
    with pytest.raises(InvalidInputError, match=r"choice 'plan'.*same cases"):
        dike.sample(5, {"fails": True})
    with pytest.raises(InvalidInputError, match="'load' is not a choice"):
        dike.rank_correlations("load", {"load": 1})


def test_rankings_under_an_option_name_what_they_leave_out(dike):
    chance = failure("keep")
    matrix = dike.rank_correlations(["load", "fails"], {"plan": "keep"})
    assert matrix["load", "fails"] == pytest.approx(np.sqrt(3 * chance * (1 - chance)), abs=0.01)
    assert "Given Plan = keep." in matrix.caption
    moved = dike.sensitivity("fails", {"plan": "keep"})
    assert moved["load"].correlation_ratio == pytest.approx(1, abs=0.05)
    assert "trips is left out" in moved.caption
    found = dike.importance("fails", {"plan": "keep"})
    assert found.chance == pytest.approx(chance, rel=0.02)
    assert found["high"].birnbaum == pytest.approx(chance / stats.norm.cdf(0.5), rel=0.03)
    assert "trips" in found.undecided


def test_the_analyses_of_marginals_alone_take_options_too(dike):
    found = KurtosisSensitivity(dike.network, {"plan": "keep", "wear": 1}, [1])
    assert found.quantiles("load", [0.5]).item() == pytest.approx(10 + 2 * RHO)
    with pytest.raises(InvalidInputError, match="'wear' is set"):
        KurtosisSensitivity(dike.network, {"wear": {"set": 1}}, [1])
    with pytest.raises(InvalidInputError, match="not on a formula"):
        KurtosisSensitivity(dike.network, {"fails": 1}, [1])
    nodes = [Node(id, dike.marginals[id], parents=dike.arcs[id]) for id in ("load", "wear")]
    nodes.append(Node("plan", options=["a", "b"]))
    gaussian = GaussianNetwork(beliefvine.build(nodes).network)
    assert gaussian.given({"plan": "a", "wear": 1}).mean == pytest.approx([10 + 2 * RHO])
    joint = gaussian.given({"wear": Intervention(set=1)})
    assert (joint.mean, joint.covariance) == (pytest.approx([10]), pytest.approx(np.array([[4]])))
    with pytest.raises(InvalidInputError, match="cannot hold a formula"):
        GaussianNetwork(beliefvine.build([*nodes, Node("f", formula="plan")]).network)
