import pytest

from tests.servers import ok, refused

WIDE = {"family": "uniform", "low": 0, "high": 10}


def change_everything(study):
    """Returns the expert who joins."""
    first, second = study.experts
    first.quantiles("load", 10, 20, 30)
    ok(study.owner.api.delete(f"{study.model}/experts/{second.id}"))
    ok(study.post("/rounds"))
    late = study.owner.invite(study.model, "Late")
    late.quantiles("wear", 7, 8, 9)
    study.edit("PATCH", "/pool", weights="manual", manual={first.id: 1, late.id: 3})
    study.edit("PATCH", "/nodes/load", unit="min")
    study.edit("DELETE", "/nodes/wear/parents/load")
    study.edit("DELETE", "/seeds/seed")
    ok(study.post("/nodes", id="age", marginal=WIDE))
    ok(study.post("/scenarios", name="Old", evidence={"age": 9}))
    return late


def approved(study):
    study.version()
    ok(study.post("/versions/1/review"))
    ok(study.sign(study.owner.colleague(study.model, "reviewer"), "approved"))


def test_a_version_never_changes(study):
    def results(at):
        body = {"evidence": {"load": 2}, "source": "pool"}
        found = [study.get(f"{at}/{path}") for path in ("scores", "answers", "scenarios")]
        return study.network(at), ok(study.post(f"{at}/condition", **body)), found

    before, version = results(""), study.version()
    change_everything(study)
    assert results(version) == before
    assert "never changes" in study.page(f"{version}/explore", source="pool")
    assert "never changes" in refused(study.post(f"{version}/nodes", id="more"), 409)
    refused(study.owner.api.get(f"{study.model}@2"), 404)


def test_restoring_a_version_loses_nothing(study):
    def state():
        return study.get("/answers"), study.get("/scenarios"), study.get("/pool")["weighting"]

    first, network = state(), study.network()
    study.version()
    late = change_everything(study)
    later = state()
    ok(study.post("/versions/1/restore"))
    assert (state(), study.network()) == (first, network)
    assert study.get(f"/experts/{late.id}/answers")["history"][0]["values"] == [7, 8, 9]
    listed = [(each["name"], each["is_current"]) for each in study.get("/versions")["versions"]]
    assert listed == [("Before restoring version 1", False), ("A version", True)]

    ok(study.post("/versions/2/restore"))
    assert study.get("/answers") == study.get("@2/answers") == later[0]
    assert state()[1] == later[1]


def test_an_expert_goes_on_from_a_restored_version(study):
    expert = study.experts[0]
    study.version()
    expert.quantiles("load", 10, 20, 30)
    ok(study.post("/versions/1/restore"))
    assert expert.question("load")["answer"]["values"] == [1, 2, 5]
    assert "10 · 20 · 30" in study.page(f"/experts/{expert.id}")
    expert.quantiles("load", 2, 3, 4)
    assert study.network(study.version()) == study.network() != study.network("@1")


def test_the_difference_names_every_change(study):
    study.version()
    assert not any(study.get("/difference", since=1).values())
    change_everything(study)
    found = study.get("/difference", since=1)
    assert [(each["title"], each["status"]) for each in found["nodes"] + found["seeds"]] == [
        ("Load", "changed"),
        ("age", "added"),
        ("seed", "removed"),
    ]
    assert found["nodes"][0]["fields"][0] == {"field": "unit", "before": "h", "after": "min"}
    assert [(each["status"], each["before"]) for each in found["arcs"]] == [("removed", 0.5)]
    notes = {each["code"]: each["note"] for each in found["answers"]}
    assert notes == {"E1": "", "E2": "no longer counts", "E3": "now counts"}
    fields = {each["field"] for each in found["details"]}
    assert fields == {"weighting", "manual weights for marginals", "scenario “Old”"}
    assert "no longer counts" in study.page("/difference", since=1)
    assert study.get(f"{study.version()}/difference", since=1) == found


def test_the_difference_shows_what_it_does_to_a_node(study):
    study.version()
    study.edit("PATCH", "/nodes/wear", marginal=WIDE)
    ok(study.post("/nodes", id="age", marginal=WIDE))
    found = study.get("/difference", since=1, node="wear")
    assert found["before"]["quantiles"] == pytest.approx([0.05, 0.5, 0.95])
    assert found["after"]["quantiles"] == pytest.approx([0.5, 5, 9.5])
    assert "no such node" in study.get("/difference", since=1, node="age")["before"]["problem"]


def test_the_difference_of_ordinal_and_formula_nodes(analyst):
    model = analyst.model("sluice")
    analyst.version(model)
    marginal = {"family": "ordinal", "states": ["no", "yes"], "probabilities": [0.5, 0.5]}
    ok(analyst.edit("PATCH", model, "/nodes/closes", marginal=marginal))
    closes, loss = (
        ok(analyst.api.get(f"{model}/difference", params={"since": 1, "node": node}))
        for node in ("closes", "loss")
    )
    assert closes["before"]["probabilities"] == pytest.approx([0.08, 0.92])
    assert closes["after"]["probabilities"] == pytest.approx([0.5, 0.5])
    assert loss["after"]["quantiles"][1] > loss["before"]["quantiles"][1]
    for node in ok(analyst.api.get(model))["nodes"]:
        page = ok(analyst.pages.get(f"{model}/difference?since=1&node={node['key']}")).text
        assert ('class="compared"' in page) == (node["id"] not in ("closes", "upkeep"))


def test_reviewers_approve_or_ask_for_changes(study):
    first, second = (study.owner.colleague(study.model, "reviewer") for _ in range(2))
    study.version()

    def state():
        return study.get("/versions")["versions"][0]["state"]

    assert "requested" in refused(study.sign(first, "approved"), 409)
    ok(study.post("/versions/1/review"))
    assert state() == "in_review"
    assert "what should change" in refused(study.sign(first, "changes_requested"))
    ok(study.sign(first, "changes_requested", "Define wear."))
    ok(study.sign(second, "approved"))
    assert state() == "changes_requested"
    ok(study.sign(first, "approved"))
    assert state() == "approved"
    assert len(study.get("/versions")["versions"][0]["verdicts"]) == 3


def test_nobody_approves_a_version_that_they_saved(study):
    editor = study.owner.colleague(study.model, "editor")
    editor.version(study.model)
    ok(study.post("/versions/1/review"))
    ok(study.owner.api.patch(f"{study.model}/members/{editor.id}", json={"role": "reviewer"}))
    assert "another reviewer" in refused(study.sign(editor, "approved"), 403)


@pytest.mark.parametrize(
    "edit",
    [
        lambda study: study.edit("PATCH", "/nodes/load", description="Hours a day"),
        lambda study: study.edit("PATCH", "/pool", weights="global"),
        lambda study: study.edit("PATCH", "/seeds/seed", realisation=3),
        lambda study: study.experts[0].quantiles("load", 1, 2, 5, rationale="Another reason"),
        lambda study: study.owner.api.delete(f"{study.model}/experts/{study.experts[0].id}"),
        lambda study: study.post("/scenarios", name="High", evidence={"load": 0.9}),
        lambda study: study.owner.api.put(f"{study.model}/fill", json={"arcs": "independence"}),
    ],
)
def test_later_edits_show_as_unreviewed_until_the_version_is_restored(study, edit):
    approved(study)
    assert not study.get("/versions")["is_unreviewed"]
    edit(study)
    assert study.get("/versions")["is_unreviewed"]
    assert "unreviewed changes since version 1" in study.page("/review")
    assert any(study.get("/difference", since=1).values())
    ok(study.post("/versions/1/restore"))
    assert not study.get("/versions")["is_unreviewed"]


def test_moving_a_node_or_commenting_keeps_an_approval(study):
    approved(study)
    ok(study.owner.api.put(f"{study.model}/layout", json={}))
    ok(study.post("/comments", text="Fine"))
    study.owner.invite(study.model, "Late")
    assert not study.get("/versions")["is_unreviewed"]


def test_another_copula_is_an_unreviewed_change(study):
    approved(study)
    for copula, is_changed in ("gumbel", True), ("normal", False):
        study.edit("PUT", "/nodes/wear/parents/load", copula=copula)
        assert study.get("/versions")["is_unreviewed"] == is_changed
        assert ("The model is as it was approved" in study.page("/review")) != is_changed


def test_a_difference_names_a_scenarios_states_and_units(analyst):
    model = analyst.model("sluice")
    kept = {"name": "Kept", "evidence": {"closes": "no", "surge": 2}}
    ok(analyst.api.post(f"{model}/scenarios", json=kept))
    analyst.version(model)
    evidence = {"closes": "no", "upkeep": {"low": 1}, "damage": {"high": 9}}
    ok(analyst.api.post(f"{model}/scenarios", json={"name": "New", "evidence": evidence}))
    ok(analyst.edit("PATCH", model, "/nodes/surge", unit="cm", formulas="as_written"))
    assert ok(analyst.api.get(f"{model}/difference?since=1"))["details"] == [
        {
            "field": "scenario “New”",
            "before": "none",
            "after": "Closes in time = no, Upkeep = fair or good, Damage if flooded at most 9 M€",
        }
    ]


def test_the_list_of_models_says_which_await_a_reviewer(study):
    reviewer = study.owner.colleague(study.model, "reviewer")

    def awaits():
        return [ok(each.api.get("/models"))[0]["awaits_you"] for each in (reviewer, study.owner)]

    for number in (1, 2):
        study.version()
        assert awaits() == [False, False]
        ok(study.post(f"/versions/{number}/review"))
        assert awaits() == [True, False]
        verdict = {"verdict": "approved"}
        ok(reviewer.api.post(f"{study.model}/versions/{number}/verdicts", json=verdict))
