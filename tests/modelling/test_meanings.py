"""Which edits change what answers, scenarios and the team's numbers mean."""

import pytest

from tests.servers import ok, refused
from tests.sheets import Sheet

ASKED = {"marginal": True, "arcs": False}
DEPTH = {"family": "uniform", "low": 1, "high": 9}
DIKE = {
    "cases": "storms",
    "nodes": [
        {"id": "breach", "label": "Dike breaches", "states": ["no", "yes"]},
        {"id": "depth", "unit": "m", "low": 0, "high": 10, "marginal": DEPTH, "ask": ASKED},
    ],
    "seeds": [{"id": "tide", "label": "Tide", "unit": "m", "high": 20, "realisation": 3}],
}


@pytest.fixture
def model(analyst):
    return analyst.model(DIKE)


@pytest.fixture
def expert(analyst, model):
    expert = analyst.invite(model)
    ok(expert.put("breach", method="probabilities", values=[0.9, 0.1]))
    expert.quantiles("depth", 2, 4, 8)
    expert.quantiles("tide", 1, 2, 4)
    return expert


@pytest.fixture
def edit(analyst, model):
    return lambda path="", **fields: ok(analyst.edit("PATCH", model, path, **fields))


def stale(expert):
    return {each["node"] for each in expert.questions() if each["state"] == "stale"}


def undo(analyst, model, edited):
    return analyst.api.post(f"{model}/changes/{edited['revision']}/undo")


@pytest.mark.parametrize(
    ("path", "change", "affected"),
    [
        ("/nodes/breach", {"label": "Dike holds"}, {"breach"}),
        ("/seeds/tide", {"label": "Surge", "realisation": 5}, {"tide"}),
        ("", {"cases": "years"}, {"breach", "depth"}),
    ],
)
def test_a_new_label_or_word_for_cases_is_a_new_meaning_unless_wording_only(
    analyst, model, expert, edit, path, change, affected
):
    edited = edit(path, **change)
    assert stale(expert) == affected
    ok(undo(analyst, model, edited))
    assert stale(expert) == set()
    edit(path, **change, wording_only=True)
    assert stale(expert) == set()


def test_a_new_id_or_a_label_that_spells_it_changes_no_meaning(expert, edit):
    edit("/nodes/depth", id="water_depth")
    edit("/nodes/water_depth", label="Water depth")
    assert stale(expert) == set()


@pytest.mark.parametrize("by_undo", [False, True])
def test_a_restored_node_does_not_escape_new_cases(analyst, model, expert, edit, by_undo):
    keys = [node["key"] for node in ok(analyst.api.get(model))["nodes"]]
    deleted = [ok(analyst.edit("DELETE", model, f"/nodes/{key}")) for key in keys]
    edit(cases="years")
    for key, deletion in zip(keys, deleted, strict=True):
        restoring = f"{model}/deleted/nodes/{key}/restore"
        ok(undo(analyst, model, deletion) if by_undo else analyst.api.post(restoring))
    assert stale(expert) == {"breach", "depth"}
    assert "meaning" not in ok(analyst.api.get(f"{model}/export"))


@pytest.mark.parametrize(
    ("path", "field", "first", "second"),
    [
        ("/nodes/depth", "unit", "m", "km"),
        ("/nodes/depth", "description", "At the toe", "At the crest"),
        ("/nodes/depth", "label", "Head", "Level"),
        ("", "cases", "years", "winters"),
    ],
)
def test_words_that_return_revive_answers_unless_they_had_been_reworded(
    expert, edit, path, field, first, second
):
    edit(path, **{field: first})
    expert.quantiles("depth", 2, 4, 8)
    edit(path, **{field: second})
    assert "depth" in stale(expert)
    edit(path, **{field: first})
    assert "depth" not in stale(expert)

    edit(path, **{field: second}, wording_only=True)
    expert.quantiles("depth", 3, 4, 8)
    edit(path, **{field: first})
    assert "depth" in stale(expert)


def test_a_scenario_in_a_reworded_unit_does_not_return_to_the_first(analyst, model, edit):
    ok(analyst.edit("DELETE", model, "/nodes/breach"))
    edit("/nodes/depth", unit="km", wording_only=True)
    ok(analyst.api.post(f"{model}/scenarios", json={"name": "Deep", "evidence": {"depth": 8}}))
    edit("/nodes/depth", unit="m", marginal=DEPTH)
    _, deep = ok(analyst.api.get(f"{model}/scenarios/comparison?target=depth"))["scenarios"]
    assert "another unit" in deep["problem"]


def test_no_number_changes_its_unit_unless_it_is_sent_again(analyst, model, edit):
    (same,) = edit("/nodes/depth", unit="metres", wording_only=True)["nodes"]
    assert (same["low"], same["high"], same["marginal"]) == (0, 10, DEPTH)
    edited = edit("/nodes/depth", unit="cm", high=1000)
    (node,) = edited["nodes"]
    assert (node["low"], node["high"], node["marginal"]) == (None, 1000, None)
    assert edited["summary"] == "Edited “depth”. Its new unit removed its lower bound and marginal"
    (seed,) = edit("/seeds/tide", unit="cm")["nodes"]
    assert (seed["high"], seed["realisation"]) == (None, None)
    (back,) = ok(undo(analyst, model, edited))["nodes"]
    assert (back["unit"], back["high"], back["marginal"]) == ("metres", 10, DEPTH)


def test_the_summary_says_that_a_further_state_removes_the_probabilities(edit):
    odds = {"family": "ordinal", "states": ["no", "yes"], "probabilities": [0.9, 0.1]}
    edit("/nodes/breach", marginal=odds)
    edited = edit("/nodes/breach", states=["no", "partly", "yes"])
    assert edited["summary"].endswith("Its new states removed its probabilities")


def test_a_first_unit_keeps_the_numbers(analyst):
    model = analyst.model({"nodes": [{"id": "depth", "high": 10, "marginal": DEPTH}]})
    (node,) = ok(analyst.edit("PATCH", model, "/nodes/depth", unit="m"))["nodes"]
    assert (node["high"], node["marginal"]) == (10, DEPTH)


def test_undo_does_not_put_later_numbers_into_an_earlier_unit(analyst, model, expert, edit):
    corrected = edit("/nodes/depth", unit="km", wording_only=True)
    expert.quantiles("depth", 3, 4, 8)
    assert "given in its words since" in refused(undo(analyst, model, corrected), 409)

    edit("/seeds/tide", realisation=None, high=None)
    changed = edit("/seeds/tide", unit="cm")
    edit("/seeds/tide", realisation=300)
    assert "given in its words since" in refused(undo(analyst, model, changed), 409)


@pytest.mark.parametrize("wording_only", [False, True])
def test_states_in_a_new_unit_are_other_states_for_scenarios_and_sheets(analyst, wording_only):
    model = analyst.model({"nodes": [{"id": "depth", "unit": "m", "states": ["10", "20"]}]})
    expert, sheet = analyst.invite(model), Sheet(analyst, model)
    ok(analyst.api.post(f"{model}/scenarios", json={"name": "Deep", "evidence": {"depth": 20}}))
    ok(analyst.edit("PATCH", model, "/nodes/depth", unit="km", wording_only=wording_only))
    ok(sheet.fill("depth", {"Value": "0.3; 0.7"}).upload())
    (scenario,) = ok(analyst.api.get(f"{model}/scenarios"))
    assert (scenario["problem"] is None, not stale(expert)) == (wording_only, wording_only)

    ok(Sheet(analyst, model).fill("depth", {"Value": "0.4; 0.6"}).upload())
    assert not stale(expert)


@pytest.mark.parametrize(
    ("path", "field"),
    [("/nodes/depth", "high"), ("/nodes/depth", "marginal"), ("/seeds/tide", "realisation")],
)
def test_undo_does_not_bring_numbers_back_into_a_later_unit(analyst, model, edit, path, field):
    removed = edit(path, **{field: None})
    changed = edit(path, unit="km")
    assert "another unit" in refused(undo(analyst, model, removed), 409)

    ok(undo(analyst, model, changed))
    edit(path, unit="metres", wording_only=True)
    ok(undo(analyst, model, removed))
