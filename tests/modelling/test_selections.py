"""Edits of several nodes at once, and reversing an arc."""

from itertools import combinations

import numpy as np
import pytest

from beliefvine.errors import InvalidInputError
from beliefvine.model.copying import duplicated
from beliefvine.model.model import Details, Model
from beliefvine.model.quantities import Node, NodeFields
from beliefvine.model.reversing import with_arc_reversed
from tests.briefing.files import pdf
from tests.servers import ok, refused

UNIT = {"family": "normal", "mean": 0, "sd": 1}
ASKED = {"marginal": True, "arcs": True}


def node(id, fields=None, **parents):
    arcs = [{"id": parent, "rank_correlation": number} for parent, number in parents.items()]
    return {"id": id, "marginal": UNIT, "parents": arcs, **(fields or {})}


def at(column, row):
    return {"position": {"x": 300 * column, "y": 160 * row}}


DIKE = {
    "nodes": [
        node("river", at(0, 0)),
        node("load", {"label": "Load 1", "ask": ASKED, **at(1, 0)}, river=0.8),
        node("strength", {"label": "Strength 1", **at(1, 1)}, river=-0.3, load=0.2),
        {"id": "margin", "formula": "strength - load + river", "group": "sections", **at(2, 0)},
        {"id": "weakest", "formula": "min(sections)", **at(3, 0)},
    ]
}
SECTION = ["load", "strength", "margin"]


def built(nodes):
    return Model(Details(), [Node.new(NodeFields.parse(each)) for each in nodes])


def nodes_of(analyst, model):
    return {each["id"]: each for each in ok(analyst.api.get(model))["nodes"]}


def arcs_of(fields):
    return [(arc["id"], arc["rank_correlation"]) for arc in fields["parents"]]


def undo(analyst, model, edited):
    ok(analyst.api.post(f"{model}/changes/{edited['revision']}/undo"))


def test_a_section_is_duplicated_as_new_questions_in_one_change(analyst):
    model = analyst.model(DIKE)
    ok(analyst.edit("PATCH", model, "/nodes/margin", outcome={"goal": "max"}))
    ok(analyst.edit("PUT", model, "/nodes/load/parents/river/wording", wording="Does it rise?"))
    ok(analyst.edit("PUT", model, "/nodes/strength/parents/load/wording", wording="Wetter?"))
    expert = analyst.invite(model)
    expert.quantiles("load", 1, 2, 3)
    before = ok(analyst.api.get(f"{model}/export"))

    fields = {"nodes": SECTION, "times": 39, "groups": {"strength": "strengths"}}
    edited = ok(analyst.edit("POST", model, "/selection/duplicate", **fields), 201)
    nodes = nodes_of(analyst, model)
    assert len(nodes) == 122
    assert "“weakest” now includes “margin_2”" in edited["notice"]
    assert (nodes["load_40"]["label"], nodes["margin_40"]["label"]) == ("Load 40", "")
    assert arcs_of(nodes["strength_40"]) == [("river", -0.3), ("load_40", 0.2)]
    assert nodes["margin_40"]["formula"] == "strength_40 - load_40 + river"
    assert nodes["strength"]["group"] == nodes["strength_40"]["group"] == "strengths"
    assert [id for id, each in nodes.items() if each["outcome"]] == ["margin"]
    assert [expert.question(id)["state"] for id in ("load", "load_2")] == ["answered", "open"]
    wordings = ok(analyst.api.get(f"{model}/export"))["arc_wordings"]
    assert {"parent": "river", "node": "load_7", "wording": "Does it rise?"} in wordings
    assert {"parent": "load_7", "node": "strength_7", "wording": "Wetter?"} in wordings
    for one, other in combinations([each["position"] for each in nodes.values()], 2):
        assert abs(one["x"] - other["x"]) >= 220 or abs(one["y"] - other["y"]) >= 116

    undo(analyst, model, edited)
    assert ok(analyst.api.get(f"{model}/export")) == before


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([("pump_7", "Pump 7")], [("pump_8", "Pump 8")]),
        ([("node_3", "Участок 1")], [("node_2", "Участок 2")]),
        ([("B_02", "Pump 1")], [("B_02_2", "Pump 2")]),
        ([("R_05", "Delay")], [("R_05_2", "Delay 2")]),
        ([("co2", "Cost in 2030")], [("co2_2", "Cost in 2030 2")]),
        ([("a_1", "A 1"), ("a_2", "A 2")], [("a_1_2", "A 1 2"), ("a_2_2", "A 2 2")]),
        ([("a", ""), ("a_2", "")], [("a_3", ""), ("a_2_3", "")]),
        ([("a" * 64, ""), ("a" * 63, "")], [("a" * 52 + "_0_2", ""), ("a" * 52 + "_1_2", "")]),
    ],
)
def test_copies_count_on_from_their_originals(names, expected):
    model = built({"id": id, "label": label} for id, label in names)
    copies = duplicated(model, model.nodes, 1).nodes[len(names) :]
    assert [(each.id, each.label) for each in copies] == expected


def test_a_formula_that_is_copied_with_its_whole_group_takes_the_copies():
    parts = [node(id, {"group": "Ground works"}) for id in "ab"]
    model = built([*parts, {"id": "total", "formula": 'sum("Ground works")'}])
    edited = duplicated(model, model.nodes, 1)
    assert list(edited.inputs["total"]) == ["a", "b"]
    assert list(edited.inputs["total_2"]) == ["a_2", "b_2"]


def test_pasting_elsewhere_brings_what_formulas_and_dossiers_need(analyst, site):
    source, target = analyst.model(DIKE), analyst.model({"nodes": [node("river")]})
    file = ok(analyst.api.post(f"{source}/attachments", files={"file": ("a.pdf", pdf("Soil"))}))
    fields = {"formula": "strength - load", "dossier": file["markdown"]}
    ok(analyst.edit("PATCH", source, "/nodes/margin", **fields))
    body = {"from_model": source.removeprefix("/models/"), "nodes": ["margin"], "copied_at": 1}

    notice = ok(analyst.api.post(f"{target}/selection/paste", json=body), 201)["notice"]
    assert "edits of “margin” since copying" in notice
    assert "brought along “Load 1” and “Strength 1”" in notice
    assert "arcs from “river” were left out" in notice
    ok(analyst.api.get(f"{target}/attachments/{file['id']}"))
    # Without the river, the arc from the load is the plain rank correlation that the two had.
    plain = ok(analyst.api.get(f"{source}/correlations"))["rank"][1][2]
    assert arcs_of(nodes_of(analyst, target)["strength"]) == [("load", pytest.approx(plain))]

    ok(analyst.api.post(f"{target}/selection/paste", json=body), 201)
    assert nodes_of(analyst, target)["margin_2"]["formula"] == "strength_2 - load_2"
    outsider = site.analyst()
    refusal = outsider.api.post(f"{outsider.model({})}/selection/paste", json=body)
    assert "no such model" in refused(refusal, 404)


def test_a_common_parent_comes_last_and_says_where_that_matters(analyst):
    model = analyst.model({"nodes": [*DIKE["nodes"], node("soil"), node("crest")]})
    fields = {"nodes": ["crest", "strength", "sections"], "parent": "soil"}
    edited = ok(analyst.edit("POST", model, "/selection/parent", **fields, rank_correlation=0.6))
    nodes = nodes_of(analyst, model)
    assert arcs_of(nodes["strength"]) == [("river", -0.3), ("load", 0.2), ("soil", 0.6)]
    assert (arcs_of(nodes["crest"]), nodes["crest"]["ask"]["arcs"]) == ([("soil", 0.6)], False)
    assert "For “Strength 1”, the arc's number is conditional" in edited["notice"]
    assert "take no parents: “margin”" in edited["notice"]

    undo(analyst, model, edited)
    edited = ok(analyst.edit("POST", model, "/selection/parent", **fields))
    assert "now asked for all arcs into “Strength 1”" in edited["notice"]
    assert analyst.invite(model).question("crest", "soil")["state"] == "open"
    cyclic = analyst.edit("POST", model, "/selection/parent", nodes=["river"], parent="load")
    assert "cycle" in refused(cyclic)


def test_a_selection_is_edited_whole_or_not_at_all(analyst):
    model = analyst.model(DIKE)

    def send(verb, **fields):
        return analyst.edit("POST", model, f"/selection/{verb}", **fields)

    assert "uses 'load'" in refused(send("delete", nodes=["load", "weakest"]))
    assert "no nodes left" in refused(send("delete", nodes=SECTION))
    assert "2,000 nodes" in refused(send("duplicate", nodes=SECTION, times=10**12), 413)
    ok(send("group", nodes=["load", "strength"], name="inputs"))
    late = {"revision": 1, "nodes": ["weakest", *SECTION]}
    assert "was changed by" in refused(
        analyst.api.post(f"{model}/selection/delete", json=late), 409
    )
    edited = ok(send("delete", nodes=["inputs", "sections", "weakest"]))
    assert list(nodes_of(analyst, model)) == ["river"]
    undo(analyst, model, edited)
    assert list(nodes_of(analyst, model)) == [each["id"] for each in DIKE["nodes"]]


def correlations(model):
    """Of the normal scores, by regression on one parent after another."""
    index = {each.id: place for place, each in enumerate(model.nodes)}
    found, done = np.eye(len(index)), []
    for each in model.parents_first:
        own, parents = index[each.id], [index[id] for id in each.parent_ids]
        for count, arc in enumerate(each.parents):
            given, parent = parents[:count], parents[count]
            inverse = np.linalg.inv(found[np.ix_(given, given)])
            a, b = found[own, given], found[parent, given]
            spread = np.sqrt((1 - a @ inverse @ a) * (1 - b @ inverse @ b))
            partial = 2 * np.sin(np.pi * arc.rank_correlation / 6)
            found[own, parent] = a @ inverse @ b + partial * spread
        slopes = np.linalg.solve(found[np.ix_(parents, parents)], found[own, parents])
        found[own, done] = found[done, own] = slopes @ found[np.ix_(parents, done)]
        done.append(own)
    return found


def test_a_reversal_keeps_the_joint_distribution_unless_it_says_otherwise():
    random, seen = np.random.default_rng(1), set()
    for _ in range(25):
        model = built(
            node(f"x{n}", **{f"x{p}": random.uniform(-0.8, 0.8) for p in random.permutation(n)[:2]})
            for n in range(6)
        )
        for child, id in [(each, id) for each in model.nodes for id in each.parent_ids]:
            try:
                edited, _ = with_arc_reversed(model, child, model.by_id[id])
                seen.add("at once")
            except InvalidInputError as refusal:
                seen.add(kind := "cycle" if "cycle" in refusal.arguments else "asked")
                if kind == "cycle":
                    continue
                edited, _ = with_arc_reversed(model, child, model.by_id[id], "distribution")
            assert edited.by_id[id].parent_ids[-1] == child.id
            assert correlations(edited) == pytest.approx(correlations(model), abs=1e-12)
    assert seen == {"at once", "asked", "cycle"}


def test_a_reversal_asks_what_to_keep_and_names_the_answers_that_it_costs(analyst):
    nodes = [node("a"), node("b"), node("c", {"ask": ASKED}, a=0.5, b=0.3), node("d")]
    model = analyst.model({"nodes": [*nodes, node("e", d=0.4)]})
    kept = ok(analyst.edit("POST", model, "/nodes/e/parents/d/reversal"))
    assert arcs_of(nodes_of(analyst, model)["d"]) == [("e", 0.4)]
    assert kept["notice"] == "It keeps its number, and the team's joint distribution is the same."

    expert = analyst.invite(model)
    expert.quantiles("c", 1, 2, 3)
    expert.arc("c", "a", 0.6)
    expert.arc("c", "b", 0.7)
    ok(analyst.edit("PUT", model, "/consensus/c/parents/a", is_pool=True, rationale="Agreed."))
    path = "/nodes/c/parents/a/reversal"
    asked = ok(analyst.edit("POST", model, path), 422)
    assert "a further arc from 'b' to 'a'" in asked["detail"]
    notice = ok(analyst.edit("POST", model, path, **asked["choices"][1]["fields"]))["notice"]
    assert arcs_of(nodes_of(analyst, model)["a"]) == [("c", None)]
    for words in ("0.5, is cleared", "about “b → c”", "1 answer about the arc", "The consensus"):
        assert words in notice
    assert [expert.question(*arc)["state"] for arc in ("cb", "ac")] == ["stale", "open"]
