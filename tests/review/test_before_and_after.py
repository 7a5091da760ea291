"""History and the difference say what changed, from what and to what."""

import pytest
from bs4 import BeautifulSoup

from tests.servers import ok

LONG = " ".join(f"Sentence {number} of the definition." for number in range(60))


def shown(study, path, **query):
    """Each change on a page, as its two texts."""
    page = BeautifulSoup(study.page(path, **query), "html.parser")
    return [(each.text, each.find_next("ins").text) for each in page.select("del")]


def latest(study):
    entry = study.get("/changes")[0]
    return entry["summary"], [tuple(each.values()) for each in entry["fields"]]


def empirical(values):
    return {"family": "empirical", "values": values}


@pytest.mark.parametrize(
    ("field", "old", "new", "was", "now"),
    [
        ("description", f"{LONG} At noon.", f"{LONG} At night.", "At noon.", "At night."),
        ("description", "长" * 400 + "午", "长" * 400 + "夜", "午", "夜"),
        ("description", "One two", "One\ntwo", "One two", "One¶ two"),
        ("marginal", empirical([*range(50)]), empirical([*range(49), 77]), "is 49", "is 77"),
        ("marginal", empirical([*range(50)]), empirical([*range(1, 50), 77]), "is 0", "is 77"),
        ("high", 100, 100.0000000001, "100", "100.0000000001"),
    ],
    ids=["long", "without spaces", "spacing", "one value", "shifted values", "a late digit"],
)
def test_a_small_change_to_something_long_is_in_view(study, field, old, new, was, now):
    study.edit("PATCH", "/nodes/load", wording_only=True, **{field: old})
    study.version()
    study.edit("PATCH", "/nodes/load", wording_only=True, **{field: new})
    for before, after in (shown(study, "/difference", since=1)[0], shown(study, "/history")[0]):
        assert was in before
        assert now in after
        assert now not in before
        assert len(before) < 400


def test_the_difference_gives_answers_before_and_after(study):
    study.version()
    study.experts[0].quantiles("load", 1, 2, 6, rationale="Reason 0 for load")
    study.experts[1].arc("wear", "load", 0.7, "concordance", rationale="On reflection")
    study.experts[1].put("wear", method="unknown", rationale="Reason 1 for wear")
    assert shown(study, "/difference", since=1) == [
        ("1 · 2 · 5 h", "1 · 2 · 6 h"),
        ("1 · 3 · 5", "I don't know"),
        ("0.8 (conditional rank correlation)", "70 of 100 pairs"),
        ("none", "On reflection"),
    ]


def again(study):
    study.experts[0].quantiles("load", 1, 2, 5, rationale="Reason 0 for load")


def there_and_back(study):
    study.experts[0].quantiles("load", 3, 4, 5)
    again(study)


def confirmed(study):
    ok(study.post("/rounds"))
    again(study)


def scenario_saved_anew(study):
    ok(study.owner.api.delete(f"{study.model}/scenarios/{study.get('/scenarios')[0]['number']}"))
    ok(study.post("/scenarios", name="High", evidence={"load": 4}))


def cut_off(study):
    study.edit("PATCH", "/pool", cut_off=0.01)


def assigned(study):
    path = f"{study.model}/experts/{study.experts[0].id}"
    ok(study.owner.api.patch(path, json={"assigned": ["load", "wear", "seed"]}))


@pytest.mark.parametrize(
    ("edit", "is_change"),
    [
        (again, False),
        (there_and_back, False),
        (confirmed, False),
        (scenario_saved_anew, False),
        (cut_off, True),
        (assigned, True),
    ],
)
def test_changes_are_unreviewed_exactly_when_there_is_something_to_see(study, edit, is_change):
    ok(study.post("/scenarios", name="High", evidence={"load": 4}))
    study.submitted()
    ok(study.sign(study.owner.colleague(study.model, "reviewer"), "approved"))
    edit(study)
    assert study.get("/versions")["is_unreviewed"] == is_change
    assert bool(shown(study, "/difference", since=1)) == is_change


def test_history_gives_every_change_to_an_expert_by_code(study):
    api, path = study.owner.api, f"{study.model}/experts/{study.experts[1].id}"
    ok(api.patch(path, json={"is_excluded": True}))
    assert latest(study) == ("Excluded E2", [("E2, excluded", "no", "yes")])
    ok(api.patch(path, json={"is_excluded": True, "assigned": ["wear"]}))
    assert latest(study) == ("Chose the questions of E2", [("E2, questions", "all", "Wear")])
    ok(api.patch(path, json={"name": "Ottoline"}))
    assert latest(study) == ("Renamed E2", [])
    assert not any(name in str(study.get("/changes")) for name in ("Quirijn", "Ottoline"))


def test_history_says_that_answers_were_kept_over_new_wording(study):
    study.edit("PATCH", "/nodes/load", unit="hours", wording_only=True)
    assert latest(study)[1] == [("unit of Load, as wording only", "h", "hours")]


def test_history_gives_fills_scenarios_and_roles(study):
    api, source = study.owner.api, study.experts[0].source
    for filler in ("independence", "model"):
        ok(api.put(f"{study.model}/fill", params={"source": source}, json={"arcs": filler}))
    filling = "filling of missing arcs in the numbers of E1"
    assert latest(study)[1] == [(filling, "independence", "the team's numbers")]
    ok(study.post("/scenarios", name="High", evidence={"load": 4}))
    assert latest(study)[1] == [("scenario “High”", "none", "Load = 4 h")]
    member = study.owner.colleague(study.model, "editor")
    ok(api.patch(f"{study.model}/members/{member.id}", json={"role": "reviewer"}))
    assert latest(study)[1] == [(f"role of {member.email}", "editor", "reviewer")]


def test_history_gives_an_answer_that_the_team_overwrote(study):
    expert = study.experts[0]
    path = f"/experts/{expert.id}/elicitation/answers/{expert.question('load')['id']}"
    ok(study.owner.api.put(study.model + path, json={"method": "quantiles", "values": [2, 3, 4]}))
    expert.quantiles("load", 7, 8, 9)
    assert latest(study)[1] == [
        ("E1, Load", "1 · 2 · 5 h", "2 · 3 · 4 h"),
        ("E1, rationale for Load", "Reason 0 for load", "none"),
    ]


def test_history_gives_all_that_a_restore_changes(study):
    study.version()
    study.experts[0].quantiles("load", 7, 8, 9, rationale="Reason 0 for load")
    ok(study.owner.api.delete(f"{study.model}/experts/{study.experts[1].id}"))
    study.edit("PATCH", "/pool", overshoot=0.2)
    ok(study.post("/nodes", id="age"))
    ok(study.post("/versions/1/restore"))
    assert latest(study)[1] == [
        ("overshoot", "0.2", "0.1"),
        ("E2, removed", "yes", "no"),
        ("E1, Load", "7 · 8 · 9 h", "1 · 2 · 5 h"),
        ("age", "in the model", "absent"),
    ]
    copy = study.owner.upload({"study.zip": study.owner.archive(study.model)})
    assert ok(study.owner.api.get(f"{copy}/changes")) == study.get("/changes")
