"""Importance, against the enumeration of a fault tree's states with quadrature over their cause."""

import re
from dataclasses import astuple
from itertools import product

import numpy as np
import pytest
from scipy import stats

import beliefvine
from beliefvine import InvalidInputError, Node
from beliefvine.analysis import importance as budgeting
from beliefvine.analysis.cases import telling_cases
from beliefvine.inference.infer import infer
from beliefvine.marginals import Ordinal, StudentT
from beliefvine.progress import observing
from tests.networks import rho

CHANCES = {"power": 2e-3, "a": 3e-4, "b": 1e-3, "c": 1e-4, "d": 2e-5, "idle": 1e-4}
RANK = 0.3


def part(id, chance, states=("works", "fails"), **parents):
    return Node(id, Ordinal(states=states, probabilities=(1 - chance, chance)), parents=parents)


@pytest.fixture(scope="module")
def tree():
    return beliefvine.build(
        [
            Node("upkeep", stats.norm(5, 2)),
            *(part(id, chance, upkeep=RANK) for id, chance in CHANCES.items()),
            part("elsewhere", 0.01),
            Node("weather", stats.norm()),
            Node("pumps", formula="a and b"),
            Node("top", formula="power and (pumps or c and d)"),
        ]
    )


def enumerated(upkeep=None):
    """The chance of each combination of the parts' states, and each node's values in them."""
    scores, weights = np.polynomial.hermite_e.hermegauss(80)
    if upkeep is not None:
        scores, weights = np.array([(upkeep - 5) / 2]), np.ones(1)
    r, limits = rho(RANK), stats.norm.isf(list(CHANCES.values()))
    failing = stats.norm.sf((limits - r * scores[:, None]) / np.sqrt(1 - r * r))
    states = np.array(list(product([False, True], repeat=len(CHANCES))))
    joint = np.where(states[:, None], failing, 1 - failing).prod(axis=2) * weights / weights.sum()
    values = dict(zip(CHANCES, states.T, strict=True))
    values["pumps"] = values["a"] & values["b"]
    values["top"] = values["power"] & (values["pumps"] | values["c"] & values["d"])
    return joint, values, scores


def exact_measures(node, upkeep=None):
    joint, values, _ = enumerated(upkeep)
    top, present, absent = (
        np.average(values["top"][kept], weights=joint.sum(axis=1)[kept])
        for kept in (slice(None), values[node], ~values[node])
    )
    return present - absent, 1 - absent / top, present / top, top / absent if absent else None


def assert_measures(found, exact):
    for value, error, truth in zip(astuple(found)[:4], astuple(found.errors), exact, strict=True):
        if truth is None:
            assert value is None
        else:
            assert abs(value - truth) <= min(0.08 * abs(truth), 4 * error + 1e-6 * abs(truth))


@pytest.fixture(scope="module")
def found(tree):
    return tree.importance("top")


@pytest.mark.parametrize("node", [*CHANCES, "pumps"])
def test_the_measures_count_a_common_cause(found, node):
    assert_measures(found[node], exact_measures(node))


def test_a_node_in_every_cut_set_has_an_infinite_reduction_worth(found):
    assert [node for node, each in found.nodes.items() if each.is_necessary] == ["power"]
    assert next(iter(found)) == "power"
    assert "infinite" in str(found["power"].reason)


def test_the_common_cause_moves_given_the_event(found):
    joint, values, scores = enumerated()
    shift = np.average(scores, weights=joint[values["top"]].sum(axis=0))
    assert found["upkeep"].shift == pytest.approx(shift, abs=0.05)
    assert found["upkeep"].mean_given == pytest.approx(5 + 2 * shift, abs=0.1)
    assert found.chance == pytest.approx(joint[values["top"]].sum(), rel=0.05)


def test_what_the_event_cannot_depend_on_is_exactly_neutral(tree, found):
    assert astuple(found["elsewhere"])[:4] == (0, 0, 1, 1)
    assert found["weather"].shift == 0
    given = tree.importance("top", {"upkeep": 9, "b": "fails"}, nodes=["idle", "b", "upkeep"])
    assert astuple(given["idle"])[:4] == (0, 0, 1, 1)
    assert (given["b"].birnbaum, given["upkeep"].shift) == (None, None)
    assert "observed" in str(given["b"].reason)


def test_what_the_budget_leaves_out_is_resolved_by_name(tree, monkeypatch):
    monkeypatch.setattr(budgeting, "_BUDGET", 0)
    given = {"upkeep": -30}  # which leaves a sample hardly any case without `a`
    unnamed = tree.importance("top", given)
    assert unnamed["a"].reduction_worth is None
    assert not unnamed["a"].is_necessary
    assert "a" in unnamed.left_out
    assert_measures(tree.importance("top", given, nodes="a")["a"], exact_measures("a", -30))


def test_nodes_beyond_the_budget_do_not_count_as_work_to_come(monkeypatch):
    """Or else the time that the first few take would be projected onto them all."""
    monkeypatch.setattr(budgeting, "_BUDGET", 40)
    parts = [part(f"e{n}", 1e-8 if n else 1e-3) for n in range(8)]
    top = Node("top", formula=f"({' or '.join(each.id for each in parts)}) and occurs(0.5)")
    shares = []
    monkeypatch.setattr(budgeting, "Task", kind := type("Refining", (budgeting.Task,), {}))
    with observing(lambda task: isinstance(task, kind) and shares.append(task.done / task.total)):
        beliefvine.build([*parts, top]).importance("top")
    assert shares[0] > 1 / 8
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("states", "chance"),
    [(("works", "fails"), 0.1), (("shut", "stuck open"), 0.7), (("20", "10"), 0.1)],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_states_does_not_matter(states, chance, order):
    valve = Ordinal(states=states[::order], probabilities=(1 - chance, chance)[::order])
    nodes = [Node("valve", valve), part("pump", 0.2)]
    net = beliefvine.build([*nodes, Node("top", formula=f"valve == '{states[1]}' or pump")])
    found, top = net.importance("top")["valve"], chance + 0.2 * (1 - chance)
    assert found.state == states[1]
    assert_measures(found, (0.8, 1 - 0.2 / top, 1 / top, top / 0.2))


def test_a_state_can_be_the_event_and_a_node_can_protect():
    net = beliefvine.build([part("guard", 0.5, ("no", "yes")), part("hurt", 0.5, guard=-0.6)])
    both = 0.25 + np.arcsin(rho(-0.6)) / (2 * np.pi)
    for state, sign in [(None, 1), ("works", -1)]:
        found = net.importance("hurt", state=state)
        assert (found.state, found["guard"].state) == (state or "fails", "yes")
        assert found["guard"].birnbaum == pytest.approx(sign * (4 * both - 1), abs=0.005)


def test_an_input_without_a_variance_has_medians_and_no_shift():
    net = beliefvine.build(
        [Node("x", StudentT(df=1, location=0, scale=1)), Node("top", formula="x > 1")]
    )
    found = net.importance("top")["x"]
    assert (found.shift, found.median_before) == (None, pytest.approx(0, abs=1e-6))
    assert found.median_given == pytest.approx(stats.cauchy.isf(0.125), rel=0.03)


@pytest.mark.parametrize(
    ("event", "options", "words"),
    [
        ("x", {}, "not an event"),
        ("twice", {}, "not an event"),
        ("never", {}, "cannot happen"),
        ("always", {}, "is certain"),
        ("high", {"evidence": {"x": 0.9}}, "is certain"),
        ("high", {"evidence": {"high": 1}}, "is observed"),
        ("high", {"state": "yes"}, "no state"),
        ("high", {"nodes": ["twice"]}, "no importance"),
        ("high", {"nodes": ["gone"]}, "no node"),
    ],
)
def test_refusals(event, options, words):
    formulas = {"twice": "2 * x", "never": "x > 2", "always": "x < 2", "high": "x > 0.5"}
    nodes = [Node("x", stats.uniform()), *(Node(id, formula=f) for id, f in formulas.items())]
    with pytest.raises(InvalidInputError, match=words):
        beliefvine.build(nodes).importance(event, **options)


def test_it_is_a_table_and_shows_in_a_notebook(found):
    table = found.to_pandas().set_index("node")
    assert table.loc["a", "fussell vesely"] == found["a"].fussell_vesely
    assert table.loc["upkeep", "shift"] == found["upkeep"].shift
    assert found.to_polars().shape == (len(found), len(table.columns) + 1)
    assert "infinite" in found._repr_html_()
    assert "elsewhere" not in found._repr_html_()


def test_a_formula_without_a_result_in_some_cases_has_no_measures():
    """Its chance is a share of half the cases, which would halve its achievement worth."""
    net = beliefvine.build(
        [
            Node("x", stats.norm()),
            part("valve", 0.1),
            Node("high", formula="sqrt(x) > 1"),
            Node("spill", formula="valve and x > 0.5"),
        ]
    )
    found = net.importance("spill")
    assert found["high"].achievement_worth is None
    assert "no result in some cases" in str(found["high"].reason)
    assert found["valve"].achievement_worth == pytest.approx(10, rel=0.02)
    assert "no result in some cases" in found._repr_html_()


def test_a_node_that_implies_the_event_has_exactly_the_greatest_achievement_worth():
    """`far` implies it too, but not so that interval arithmetic would prove it."""
    formulas = {"high": "x > 4", "deep": "y > 4.2", "top": "high or deep"}
    formulas |= {f"far{n}": f"x > 4.{n}" for n in range(1, 5)}
    nodes = [Node(id, stats.norm()) for id in "xy"]
    net = beliefvine.build([*nodes, *(Node(id, formula=f) for id, f in formulas.items())])
    found = net.importance("top")
    for node, other in ("high", 4.2), ("deep", 4):
        assert found[node].achievement_worth == 1 / found.chance
        assert 1 - found[node].birnbaum == pytest.approx(stats.norm.sf(other), rel=0.05)
    for each in found.nodes.values():
        assert 0.9 < each.birnbaum <= 1
        assert each.achievement_worth <= 1 / found.chance
        assert each.errors.achievement_worth > 0


def test_a_node_that_implies_the_event_needs_no_budget(monkeypatch):
    monkeypatch.setattr(budgeting, "_BUDGET", 0)
    net = beliefvine.build([part("a", 1e-3), part("b", 1e-9), Node("top", formula="a or b")])
    assert net.importance("top")["b"].fussell_vesely == pytest.approx(1e-6, rel=0.05)


def test_gates_do_not_crowd_out_the_basic_events():
    parts = [Node(f"e{n}", formula=f"occurs(0.0{n + 1})") for n in range(6)]
    gates = [Node(f"g{n}", formula=f"{f'g{n - 1}' if n else 'e5'} or e{n}") for n in range(5)]
    found = beliefvine.build([*parts, *gates]).importance("g4")
    assert [node for node, _ in found.leading_nodes(2)] == ["g3", "e5", "e4"]


def test_what_is_no_ancestor_is_marked(tree, found):
    marked = {node for node, each in found.items() if not each.is_ancestor}
    assert marked == {"idle", "elsewhere", "weather"}
    moving = tree.sensitivity("a")
    assert [node for node, each in moving.items() if each.is_ancestor] == ["upkeep"]


def test_medians_have_the_digits_of_the_spread_however_little_they_move():
    nodes = [Node("load", stats.norm(3, 2)), Node("crest", stats.norm(6.7, 0.15))]
    found = beliefvine.build([*nodes, Node("top", formula="load > crest")]).importance("top")
    assert found["crest"].spread == pytest.approx(0.15)
    assert re.search(r">6\.6\d{1,2}<", found._repr_html_())


def test_the_plotted_rare_cases_are_draws_given_the_event():
    nodes = [Node("x", stats.norm()), Node("y", stats.norm(), parents={"x": 0.5})]
    net = beliefvine.build([*nodes, Node("top", formula="x > 4")])
    x, y, top = telling_cases(infer(net.network, {}), ["x", "y"], "top", 2000).values
    x, y, r = x[top == 1], y[top == 1], rho(0.5)
    assert stats.kstest(x, stats.truncnorm(4, np.inf).cdf).pvalue > 0.001
    assert stats.kstest((y - r * x) / np.sqrt(1 - r * r), "norm").pvalue > 0.001
