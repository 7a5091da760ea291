"""Outcomes in versions, their approval and their differences."""

import pytest
from scipy.stats import norm

from beliefvine.results.figures import Figure
from beliefvine.study.outcome_changes import movement
from tests.modelling.test_outcomes import MEAN, P80, above, below, stating
from tests.servers import ok


def normal(mean):
    return {"family": "normal", "mean": mean, "sd": 1}


def ordinal(**shares):
    return {"family": "ordinal", "states": list(shares), "probabilities": list(shares.values())}


BEAM = {
    "nodes": [
        {"id": "harm", "marginal": ordinal(low=0.7, mid=0.2, high=0.1), "outcome": {}},
        {"id": "load", "unit": "kN", "marginal": normal(3), "outcome": stating(P80, above(8))},
        {"id": "strength", "marginal": normal(6)},
        {"id": "fails", "formula": "load > strength"},
    ]
}


@pytest.fixture
def beam(analyst):
    model = analyst.model(BEAM)
    analyst.version(model)
    return model


def changes(analyst, model):
    """By title and label: the values before and after, and the movement."""
    found = ok(analyst.api.get(f"{model}/difference?since=1"))["outcomes"]
    ok(analyst.pages.get(f"{model}/difference?since=1"))
    return {
        outcome["title"]: {
            each["label"]: (
                *(each[side] and each[side]["value"] for side in ("before", "after")),
                each["movement"],
            )
            for each in outcome["figures"]
        }
        for outcome in found
    }


def near(*values, rel=1e-6):
    return tuple(pytest.approx(each, rel=rel) for each in values)


def test_both_sides_state_the_same_statistics_and_what_moved_comes_first(analyst, beam):
    chosen = stating(MEAN, above(8))
    ok(analyst.edit("PATCH", beam, "/nodes/load", marginal=normal(2.5), outcome=chosen))
    ok(analyst.edit("PATCH", beam, "/nodes/fails", outcome={}))
    found = changes(analyst, beam)
    assert list(found) == ["load", "fails", "harm"]
    assert list(found["load"].items()) == [
        ("Mean", (*near(3, 2.5), "lower")),
        ("Chance above 8 kN", (*near(norm.sf(5), norm.sf(5.5)), "lower")),
        ("P80", (*near(norm.ppf(0.8, 3), norm.ppf(0.8, 2.5)), "lower")),
    ]
    chances = norm.sf([3 / 2**0.5, 3.5 / 2**0.5])
    assert found["fails"] == {"Chance": (*near(*chances, rel=0.1), "lower")}
    assert found["harm"]["Chance of mid"] == (*near(0.2, 0.2), "same")


def test_numbers_in_other_terms_are_restated_or_not_compared(analyst, beam):
    in_tonnes = {"unit": "t", "marginal": normal(4), "outcome": stating(P80, above(8))}
    ok(analyst.edit("PATCH", beam, "/nodes/load", **in_tonnes, formulas="as_written"))
    turned = {"marginal": ordinal(high=0.3, mid=0.2, low=0.5), "outcome": stating(below("mid"))}
    ok(analyst.edit("PATCH", beam, "/nodes/harm", **turned))
    assert changes(analyst, beam) == {
        "harm": {"Chance of high": (*near(0.1, 0.3), "higher")},
        "load": {
            "P80": (*near(norm.ppf(0.8, 3), norm.ppf(0.8, 4)), None),
            "Chance above 8 t": (None, *near(norm.sf(4)), None),
            "Chance above 8 kN": (*near(norm.sf(5)), None, None),
        },
    }


def test_a_side_without_numbers_says_why_and_the_other_is_stated(analyst, beam):
    ok(analyst.edit("DELETE", beam, "/nodes/harm"))
    ok(analyst.api.post(f"{beam}/nodes", json={"id": "void", "formula": "ln(-1)", "outcome": {}}))
    found = changes(analyst, beam)
    assert (found["void"], found["harm"]["Chance of low"]) == ({}, (*near(0.7), None, None))
    ok(analyst.edit("PATCH", beam, "/nodes/strength", marginal=None))
    assert changes(analyst, beam)["load"]["P80"] == (*near(norm.ppf(0.8, 3)), None, None)
    load = ok(analyst.api.get(f"{beam}/difference?since=1"))["outcomes"][0]
    assert "strength" in load["after"]["problem"]


@pytest.mark.parametrize(
    ("value", "error", "moved"),
    [
        (1e-7, 4e-9, "same"),
        (1.09e-7, 4e-9, "within_error"),
        (1.11e-7, 4e-9, "higher"),
        (0.93e-7, None, "lower"),
        (0, 1e-7, "lower"),
        (None, None, None),
    ],
)
def test_a_movement_passes_two_standard_errors_of_the_difference(value, error, moved):
    def chance(value, error):
        return Figure(statistic=None, label="", is_chance=True, value=value, error=error)

    assert movement(chance(1e-7, 3e-9), chance(value, error)) == moved


def test_marking_an_outcome_is_an_unreviewed_change_and_the_version_stays_approved(study):
    number = study.submitted()
    ok(study.sign(study.owner.colleague(study.model, "reviewer"), "approved"))
    marked = study.edit("PATCH", "/nodes/wear", outcome={})
    review = study.get("/versions")
    assert (review["approved"], review["is_unreviewed"]) == (number, True)
    assert not any(node["outcome"] for node in study.get(f"@{number}")["nodes"])
    (change,) = study.get("/difference", since=number)["nodes"]
    assert change["fields"] == [{"field": "outcome", "before": "no", "after": "yes"}]
    ok(study.post(f"/changes/{marked['revision']}/undo"))
    assert not study.get("/versions")["is_unreviewed"]


def test_rare_numbers_follow_on_the_page_and_come_at_once_in_the_api(analyst):
    model = analyst.model({"nodes": [*BEAM["nodes"], {"id": "ruin", "formula": "load > 9"}]})
    analyst.version(model)
    ok(analyst.edit("PATCH", model, "/nodes/ruin", formula="load > 10", outcome={}))
    for resolves in (False, True):
        headers = {"Beliefvine-Wait": str(resolves)}
        page = ok(analyst.pages.get(f"{model}/difference?since=1", headers=headers)).text
        assert ("data-pending" in page, "Lower" in page) == (not resolves, resolves)
    expected = near(norm.sf(6), norm.sf(7), rel=0.05)
    assert changes(analyst, model)["ruin"] == {"Chance": (*expected, "lower")}
