"""Marking outcomes, and what becomes of their statistics when a node changes."""

import pytest

from tests.servers import ok, refused

MEAN, P80 = {"kind": "mean"}, {"kind": "percentile", "level": 0.8}
DEPTH = {"family": "uniform", "low": 1, "high": 9}


def above(limit):
    return {"kind": "chance", "above": limit}


def below(limit):
    return {"kind": "chance", "below": limit}


def stating(*statistics):
    return {"statistics": list(statistics)}


DIKE = {
    "nodes": [
        {"id": "depth", "unit": "m", "marginal": DEPTH, "outcome": stating(MEAN, above(3), P80)},
        {"id": "harm", "states": ["none", "some", "much"], "outcome": stating(above("none"))},
        {"id": "breaches", "states": ["0", "1", "2"], "outcome": stating(MEAN, above(1))},
        {"id": "tide", "unit": "m", "marginal": DEPTH},
    ]
}


class Dike:
    def __init__(self, analyst):
        self.analyst, self.path = analyst, analyst.model(DIKE)

    def edit(self, node, **fields):
        return self.analyst.edit("PATCH", self.path, f"/nodes/{node}", **fields)

    def type(self, node, **fields):
        revision = ok(self.analyst.api.get(self.path))["revision"]
        url = f"{self.path}/draw/nodes/{node}?revision={revision}"
        return self.analyst.pages.post(url, data=fields, headers={"Accept": "application/json"})

    def undo(self, edited):
        return self.analyst.api.post(f"{self.path}/changes/{edited['revision']}/undo")

    def outcome(self, node):
        nodes = ok(self.analyst.api.get(f"{self.path}/export"))["nodes"]
        return next(each for each in nodes if each["id"] == node).get("outcome")


@pytest.fixture
def dike(analyst):
    return Dike(analyst)


def test_history_says_what_was_marked_and_undo_takes_it_back(analyst, dike):
    ok(dike.edit("tide", outcome={}))
    chosen = ok(dike.edit("tide", outcome=stating(P80, below(2), P80)))
    ok(dike.edit("depth", outcome=None))
    entries = ok(analyst.api.get(f"{dike.path}/changes"))[2::-1]
    assert [(each["summary"], *each["fields"][0].values()) for each in entries] == [
        ("Marked “tide” as an outcome", "outcome of tide", "no", "yes"),
        ("Edited “tide”", "outcome of tide", "yes", "yes (P80, Chance below 2)"),
        (
            "Unmarked “depth” as an outcome",
            "outcome of depth",
            "yes (Mean, Chance above 3, P80)",
            "no",
        ),
    ]
    ok(dike.undo(chosen))
    assert (dike.outcome("tide"), dike.outcome("depth")) == (stating(), None)


def test_a_statistic_must_suit_its_node(analyst, dike):
    for node, statistic, words in [
        ("depth", {"kind": "percentile", "level": 80}, "as 0.8 does for P80"),
        ("depth", {"kind": "median"}, "must be one of"),
        ("depth", {"kind": "chance"}, "one limit"),
        ("depth", above(1) | below(2), "one limit"),
        ("depth", above("3"), "must be a number"),
        ("depth", above(True), "valid number"),
        ("harm", MEAN, "no mean or percentile"),
        ("harm", above(1), "one of the states 'none', 'some' or 'much'"),
        ("harm", above("much"), "no state above 'much'"),
    ]:
        assert words in refused(dike.edit(node, outcome=stating(statistic)))
    assert "at most 8" in refused(dike.edit("depth", outcome=stating(*map(above, range(9)))))
    new = {"id": "crest", "outcome": stating(above("high"))}
    assert "must be a number" in refused(analyst.api.post(f"{dike.path}/nodes", json=new))


def test_a_statistic_keeps_its_meaning_or_is_removed_with_a_notice(dike):
    whole = [MEAN, above(3), P80]
    for node, change, kept in [
        ("depth", {"unit": "km"}, [MEAN, P80]),
        ("depth", {"unit": "metres", "wording_only": True}, whole),
        ("depth", {"formula": "2 * tide"}, whole),
        ("depth", {"marginal": None, "label": "Head"}, whole),
        ("depth", {"states": ["2", "4"]}, whole),
        ("depth", {"states": ["low", "high"]}, []),
        ("harm", {"states": ["nil", "some", "much"]}, [above("nil")]),
        ("harm", {"states": ["much", "some", "none"]}, [below("none")]),
        ("harm", {"states": ["none", "some", "much", "total"]}, [above("none")]),
        ("harm", {"states": ["some", "none", "much"]}, []),
        ("harm", {"states": ["some", "much"]}, []),
        ("harm", {"states": ["0", "1", "2"]}, []),
        ("harm", {"states": []}, []),
        ("harm", {"formula": "tide"}, []),
        ("breaches", {"states": ["2", "1", "0"]}, [MEAN, above(1)]),
        ("breaches", {"states": ["0", "1", "2", "5"]}, [MEAN, above(1)]),
        ("breaches", {"states": ["0", "10", "20"]}, [MEAN]),
        ("breaches", {"states": ["0", "1", "2 or more"]}, []),
    ]:
        before = dike.outcome(node)
        edited = ok(dike.edit(node, **change))
        assert dike.outcome(node) == stating(*kept), change
        is_lost = len(kept) < len(before["statistics"])
        assert ("lost" in (edited["notice"] or "")) == ("lost" in edited["summary"]) == is_lost
        ok(dike.undo(edited))
        assert dike.outcome(node) == before


def test_an_undo_never_puts_a_limit_in_other_terms(dike):
    in_km = ok(dike.edit("tide", unit="km"))
    ok(dike.edit("tide", outcome=stating(above(0.003))))
    assert "another unit" in refused(dike.undo(in_km), 409)

    unmarked = ok(dike.edit("depth", outcome=None))
    in_km = ok(dike.edit("depth", unit="km"))
    assert "another unit" in refused(dike.undo(unmarked), 409)
    ok(dike.undo(in_km))
    ok(dike.edit("depth", unit="metres", wording_only=True))
    ok(dike.undo(unmarked))
    assert dike.outcome("depth") == stating(MEAN, above(3), P80)

    ok(dike.edit("harm", outcome=None))
    reversed_ = ok(dike.edit("harm", states=["much", "some", "none"]))
    ok(dike.edit("harm", outcome=stating(above("some"))))
    assert "other states" in refused(dike.undo(reversed_), 409)


def test_the_form_reads_statistics_as_people_type_them(dike):
    def level(value):
        return {"kind": "percentile", "level": value}

    for fields, stated in [
        ({"outcome": "true"}, []),
        ({"percentiles": "p80, 7 %; 99,9"}, [P80, level(0.07), level(0.999)]),
        ({"above": "1 200 m, 2,5"}, [P80, level(0.07), level(0.999), above(1200), above(2.5)]),
        ({"percentiles": "P0.5"}, [level(0.005), above(1200), above(2.5)]),
        ({"first": "above 2.5"}, [above(2.5), level(0.005), above(1200)]),
        ({"above": "", "mean": "true"}, [level(0.005), MEAN]),
    ]:
        ok(dike.type("tide", **fields))
        assert dike.outcome("tide") == stating(*stated)
    for field, text, words in [
        ("percentiles", "0.8", "Which do you mean?"),
        ("percentiles", "100", "between 0 and 100"),
        ("percentiles", "1 2 3 4 5 6 7 8", "at most 8"),
        ("below", "low", "not a number"),
    ]:
        answer = dike.type("tide", **{field: text})
        assert words in refused(answer)
        assert answer.json()["field"] == field
    ok(dike.type("harm", below="much"))
    assert dike.outcome("harm") == stating(above("none"), below("much"))
    assert "the outcome's limits again" in refused(dike.type("depth", unit="km"))


def test_experts_never_learn_of_an_outcome_and_their_answers_stand(analyst, dike):
    expert = analyst.invite(dike.path)
    ok(expert.put("harm", method="probabilities", values=[0.7, 0.2, 0.1]))
    before = expert.questions()
    assert "outcome" not in str(before)
    assert ok(dike.edit("harm", outcome=None))["notice"] is None
    assert expert.questions() == before


def test_outcomes_outlast_deletion_an_archive_and_a_restore(analyst, dike):
    stated = [node.get("outcome") for node in DIKE["nodes"]]

    def outcomes(model):
        return [node.get("outcome") for node in ok(analyst.api.get(f"{model}/export"))["nodes"]]

    analyst.version(dike.path)
    key = ok(analyst.api.get(dike.path))["nodes"][0]["key"]
    ok(analyst.edit("DELETE", dike.path, "/nodes/depth"))
    ok(analyst.api.post(f"{dike.path}/deleted/nodes/{key}/restore"))
    assert outcomes(dike.path) == stated
    ok(dike.edit("depth", outcome=None))
    copy = analyst.upload({"study.zip": analyst.archive(dike.path)})
    assert (outcomes(f"{copy}@1"), outcomes(copy)) == (stated, [None, *stated[1:]])
    ok(analyst.api.post(f"{copy}/versions/1/restore"))
    assert outcomes(copy) == stated


def test_an_erasure_renames_a_limit_with_its_state(analyst, dike):
    expert = analyst.invite(dike.path, "Quirijn Chance")
    ok(dike.edit("harm", states=["as Quirijn said", "some", "much"]))
    ok(analyst.api.post(f"{dike.path}/experts/{expert.id}/erasure", json={}))
    harm = ok(analyst.api.get(dike.path))["nodes"][1]
    assert dike.outcome("harm") == stating(above(harm["states"][0]))
    assert "Quirijn" not in analyst.api.get(f"{dike.path}/changes").text + str(harm)
