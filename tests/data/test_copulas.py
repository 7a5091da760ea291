import json

import numpy as np
import pytest
from scipy import stats

import beliefvine
from beliefvine.data import proposals
from beliefvine.errors import InvalidInputError
from tests.copula_data import copula_pair, mixed_sample
from tests.networks import UNIT
from tests.servers import ok, refused
from tests.tables import as_csv, draw, graph

LINK = {"parent": "surge", "child": "flow"}


def storms(family="gumbel", tau=0.45, rows=1500):
    surge, flow = copula_pair(family, tau, rows).T
    return {"surge": surge, "flow": flow}


@pytest.fixture
def estuary(bench):
    def make(columns=None, **arc):
        nodes = [{"id": "surge"}, {"id": "flow", "parents": [{"id": "surge", **arc}]}]
        return bench(as_csv(**(columns or storms())), [n | {"marginal": UNIT} for n in nodes])

    return make


def family_of(model):
    return model.nodes()["flow"]["parents"][0].get("copula", "normal")


def test_a_fit_only_proposes_unless_it_is_told_to_take(estuary):
    model = estuary()
    (before,) = ok(model.api.get(f"{model.path}/arcs/proposals"))
    assert (before["verdict"], before["proposed"], before["rows"]) == ("proposed", "gumbel", 1500)
    assert "a very high “flow” comes with a very high “surge”" in before["in_words"]
    assert ok(model.post("arcs"))["copula_evidence"] == []
    kept = ok(model.post("arcs", copulas="propose"))
    assert (family_of(model), kept["copula_evidence"]) == ("normal", [before])
    assert "keeps the normal copula, though the data calls for Gumbel's" in kept["notes"][-1]
    scores = stats.norm.ppf(stats.rankdata(list(storms().values()), axis=1) / 1501)
    assert model.ranks("flow") == pytest.approx(
        [6 / np.pi * np.arcsin(np.corrcoef(scores)[0, 1] / 2)]
    )

    taken = ok(model.post("arcs", copulas="take"))
    assert taken["summary"].endswith("Took Gumbel's copula for “surge” → “flow” from the data")
    assert (family_of(model), taken["copula_evidence"][0]["is_taken"]) == ("gumbel", True)
    spearman = stats.spearmanr(*storms().values()).statistic
    assert model.ranks("flow") == pytest.approx([spearman], abs=1e-6)
    assert ok(model.api.get(f"{model.path}/arcs/proposals"))[0]["verdict"] == "consistent"
    ok(model.api.post(f"{model.model}/changes/{taken['revision']}/undo"))
    assert family_of(model) == "normal"


def test_only_a_proposal_can_be_taken(estuary):
    model = estuary(storms("normal"))
    assert "proposes no other copula" in refused(model.post("arcs", copulas=[LINK]))
    assert model.ranks("flow") == [None]
    assert ok(model.post("arcs", copulas="take"))["copula_evidence"][0]["verdict"] == "consistent"


def test_a_family_is_kept_by_a_fit_and_by_a_matrix(estuary):
    model = estuary(copula="clayton")
    (arc,) = ok(model.post("arcs"))["arcs"]
    assert arc["copula"] == family_of(model) == "clayton"
    assert arc["rank_correlation"] == pytest.approx(stats.spearmanr(*storms().values()).statistic)
    ok(model.analyst.edit("POST", model.model, "/data/matrix", text="1\n0.4 1"))
    assert (family_of(model), model.ranks("flow")) == ("clayton", pytest.approx([0.4]))


def test_the_family_and_the_number_are_credited_apart(estuary):
    model = estuary()

    def origin():
        found = ok(model.api.get(f"{model.model}/provenance?target=flow&observed=surge"))
        return next(each for each in found if each["kind"] == "arc")

    ok(model.post("arcs", copulas=[LINK]))
    arc = "/nodes/flow/parents/surge"
    ok(model.analyst.edit("PUT", model.model, arc, value=0.5))
    assert "cases.csv" in origin()["copula_set_by"]["edit"]
    assert "cases.csv" not in origin()["edit"]
    ok(model.post("arcs"))
    ok(model.analyst.edit("PUT", model.model, arc, copula="clayton"))
    assert "cases.csv" not in origin()["copula_set_by"]["edit"]
    assert "cases.csv" in origin()["edit"]


def test_gaps_that_depend_on_a_column_prevent_a_proposal_but_not_a_fit(estuary):
    columns = storms("normal", rows=3000)
    spearman = stats.spearmanr(*columns.values()).statistic
    is_missing = np.random.default_rng(0).random(3000) < 0.9 * columns["surge"]
    columns["flow"] = np.where(is_missing, "", columns["flow"].astype(str))
    model = estuary(columns, copula="frank")
    found = ok(model.post("arcs", copulas="take"))
    assert (found["copula_evidence"][0]["verdict"], family_of(model)) == ("untested", "frank")
    assert model.ranks("flow") == pytest.approx([spearman], abs=0.03)
    assert "are approximate" in found["notes"][-2]
    assert "keeps Frank's copula, which was not tested" in found["notes"][-1]


def test_cells_that_are_missing_by_chance_or_censored_do_not_hide_a_family(estuary):
    columns = {name: values.round(6).astype(str) for name, values in storms(rows=2500).items()}
    columns["surge"][::5] = ""
    columns["flow"][columns["flow"].astype(float) < 0.3] = "<0.3"
    model = estuary(columns)
    (arc,) = ok(model.post("arcs", copulas="take"))["copula_evidence"]
    assert (arc["proposed"], arc["rows"]) == ("gumbel", 2000)
    assert model.ranks("flow") == pytest.approx([0.624], abs=0.03)


def test_what_cannot_be_tested_says_why():
    def evidence(data):
        (arc,) = beliefvine.fit(data, {"flow": ["surge"]}).copula_evidence.arcs
        return arc.verdict, str(arc.in_words)[:16]

    assert evidence(storms(rows=20)) == ("untested", "Too few rows hav")
    assert evidence({n: x > 0.7 for n, x in storms().items()}) == ("untested", "Both have two va")
    columns = dict(zip("abcdefg", draw(np.eye(7), 200).T, strict=True))
    net = beliefvine.fit(columns, {"g": list("abcdef")}, copulas="take")
    assert [arc.verdict for arc in net.copula_evidence.arcs] == ["consistent"] * 5 + ["untested"]
    assert net.notes[-1].endswith("not tested. Only the first 5 arcs into a node are tested.")


def test_a_fit_weighs_only_the_copulas_that_it_is_asked_about(monkeypatch):
    weighed, select = [], proposals.select_copulas

    def noting(rows, node, *others):
        weighed.append(node)
        return select(rows, node, *others)

    monkeypatch.setattr(proposals, "select_copulas", noting)
    data = storms() | {"tide": storms()["flow"][::-1]}
    parents = {"flow": ["surge"], "tide": ["surge"]}
    net = beliefvine.fit(data, parents)
    assert weighed == []
    assert [arc.proposed for arc in net.copula_evidence.arcs] == ["gumbel", None]
    beliefvine.fit(data, parents, copulas=[("surge", "flow")])
    assert weighed == ["flow", "tide", "flow"]


@pytest.mark.parametrize(
    ("family", "present", "words"),
    [
        ("frank", "normal", "It makes joint extremes rarer, also far beyond"),
        ("clayton", "normal", "At the other end, it makes joint extremes rarer"),
        ("normal", "gumbel", "It makes joint extremes rarer at the end that Gumbel"),
    ],
)
def test_no_proposal_comes_ticked_and_each_says_what_gets_rarer(estuary, family, present, words):
    model = estuary(storms(family), copula=present)
    part = model.analyst.pages.get(f"{model.path}/arcs/proposals").text
    assert words in part
    assert ('type="checkbox"' in part, "checked" in part) == (True, False)


def test_repeated_rows_add_no_evidence():
    def evidence(copies):
        data = {
            name: np.tile(values, copies) for name, values in storms("clayton", rows=500).items()
        }
        return beliefvine.fit(data, {"flow": ["surge"]}).copula_evidence.arcs[0]

    once, repeated = evidence(1), evidence(3)
    assert repeated.log_likelihood_ratio == pytest.approx(once.log_likelihood_ratio, rel=0.1)
    assert str(repeated.in_words).endswith("so they count as about 500.")


def test_both_tails_are_reported_and_nothing_is_taken():
    net = beliefvine.fit(storms("student"), {"flow": ["surge"]}, copulas="take")
    assert net.network.is_normal
    assert "come together at both ends. No family has that" in net.notes[0]


def fan(bench, drawn, chosen):
    """A root with seven children, all parents of one node. Its first arcs are Clayton's."""
    middle = [f"m{place}" for place in range(7)]
    arcs = {"root": {}} | {id: {"root": 0.6} for id in middle}
    columns = mixed_sample(arcs, {id: {"root": "clayton"} for id in middle[:drawn]}, 800)
    nodes = graph(**arcs, sink=middle)
    for node in nodes[1 : 1 + chosen]:
        node["parents"][0]["copula"] = "clayton"
    return bench(as_csv(**columns), nodes)


def test_a_proposal_that_makes_the_model_too_wide_says_so_and_is_not_taken(bench):
    model = fan(bench, drawn=4, chosen=3)
    (arc,) = ok(model.api.get(f"{model.path}/arcs/proposals", params={"node": "m3"}))
    assert arc["proposed"] == "clayton"
    assert "too wide to compute" in arc["obstacle"]
    assert "too wide to compute" in model.analyst.pages.get(f"{model.path}/arcs/proposals").text
    refusal = refused(model.post("arcs", copulas=[{"parent": "root", "child": "m3"}]), 413)
    assert "'root' to 'm3'" in refusal
    assert "too wide to compute" in " ".join(ok(model.post("arcs", copulas="take"))["notes"])
    assert "copula" not in model.nodes()["m3"]["parents"][0]


def test_of_proposals_that_are_too_wide_together_the_clearest_are_left(bench):
    model = fan(bench, drawn=7, chosen=0)
    found = ok(model.api.get(f"{model.path}/arcs/proposals"))
    found.sort(key=lambda arc: -arc["log_likelihood_ratio"])
    assert [arc["proposed"] for arc in found] == ["clayton"] * 7
    assert found[0]["obstacle"] is None
    assert any("that have more evidence" in (arc["obstacle"] or "") for arc in found)


def test_the_library_gives_a_mixed_network_back_and_agrees_with_the_api(bench):
    arcs = {"a": {}, "b": {"a": -0.6}, "c": {"a": 0.5, "b": 0.6}}
    copulas = {"b": {"a": "gumbel"}, "c": {"b": "clayton"}}
    data, parents = mixed_sample(arcs, copulas, 3000), {"b": ["a"], "c": ["a", "b"]}
    assert beliefvine.fit(data, parents).network.is_normal
    assert beliefvine.fit(data, parents, copulas=[("a", "b")]).network.copulas == {
        "b": copulas["b"]
    }
    with pytest.raises(InvalidInputError, match="proposes no other copula"):
        beliefvine.fit(data, parents, copulas=[("a", "c")])
    net = beliefvine.fit(data, parents, copulas="take")
    assert net.network.copulas == copulas
    assert net.arcs["c"] == pytest.approx(arcs["c"], abs=0.03)
    checks = net.validate()
    assert (checks.copula.verdict, checks.graph.verdict) == ("consistent", "consistent")
    assert "the copulas of the model's arcs" in checks.caption

    model = bench(as_csv(**data), graph(a=[], **parents))
    evidence = model.fit(copulas="take")["copula_evidence"]
    assert evidence == json.loads(net.copula_evidence.model_dump_json())["arcs"]
    assert model.ranks("c") == pytest.approx(list(net.arcs["c"].values()))


@pytest.mark.parametrize(
    ("family", "tau", "pair", "words", "proposed"),
    [
        ("gumbel", 0.5, ("flow", "surge"), "Their arc has another family", "gumbel"),
        ("gumbel", -0.5, ("flow", "surge"), "Their arc has another family", "gumbel"),
        ("gumbel", -0.5, ("surge", "flow"), "Their arc has another family", "gumbel"),
        ("survival_gumbel", 0.5, ("surge", "flow"), "which no arc's copula can be", None),
        ("survival_gumbel", -0.5, ("surge", "flow"), "only an arc from 'flow' to 'surge'", None),
    ],
)
def test_a_comparison_says_whether_an_arc_can_have_the_copula(family, tau, pair, words, proposed):
    net = beliefvine.fit(storms(family, tau, 4000), {"flow": ["surge"]})
    found = net.compare_copulas(*pair)
    assert words in found.caption
    assert (found.arc.parent, found.arc.proposed) == ("surge", proposed)
