"""An answer counts only while it means what its expert saw."""

import math

import pytest
from bs4 import BeautifulSoup
from scipy import stats

from beliefvine.protocol.staleness import MAX_DRIFT, drift
from tests.networks import UNIT
from tests.servers import ok, refused
from tests.sheets import Sheet

ARCS = {"marginal": False, "arcs": True}
DIKE = {
    "nodes": [
        {"id": "surge", "marginal": UNIT},
        {"id": "rain", "marginal": UNIT},
        {"id": "cost", "marginal": UNIT, "parents": [{"id": "surge"}, {"id": "rain"}]},
    ]
}
ALARM = {
    "nodes": [
        {"id": "smoke", "marginal": UNIT},
        {"id": "alarm", "states": ["no", "yes"], "parents": [{"id": "smoke"}]},
    ]
}
COST = {
    "nodes": [
        {"id": "rain", "low": 0, "description": "In a day"},
        {"id": "cost", "unit": "k€", "parents": [{"id": "rain"}]},
    ],
    "seeds": [{"id": "seed", "realisation": 3}],
}


def states(expert):
    return [each["state"] for each in expert.questions()]


def screen(client, base, question):
    return BeautifulSoup(ok(client.get(f"{base}/questions/{question['id']}")).text, "html.parser")


@pytest.mark.parametrize(
    ("seen", "implied", "holds"),
    [
        (0.31, 0.40, True),
        (0.31, 0.42, False),
        (0.04, -0.04, True),
        (0.06, -0.01, False),
        (0.01, -0.06, False),
        (0.0, -0.09, True),
    ],
)
def test_an_answer_may_drift_by_a_tenth_but_not_turn(seen, implied, holds):
    assert (drift(seen, implied, MAX_DRIFT) is None) == holds


def test_revising_one_arc_asks_the_next_again_and_confirming_stores_what_it_now_means(analyst):
    model = analyst.model(DIKE)
    expert = analyst.invite(model)
    expert.arc("cost", "surge", 0.6, "exceedance")
    assert expert.arc("cost", "rain", 0.7, "exceedance") == pytest.approx(0.31, abs=0.005)
    expert.arc("cost", "surge", 0.8, "exceedance")
    question = expert.question("cost", "rain")
    assert (question["state"], question["rank_correlation"]) == ("stale", None)
    assert "runs the other way" in question["cause"]
    assert "rain" in refused(analyst.api.get(f"{model}/network?source=pool"), 409)
    assert screen(expert.pages, expert.base, question).select_one("#value")["value"] == "70"

    assert expert.arc("cost", "rain", 0.7, "exceedance") == pytest.approx(-0.51, abs=0.005)
    assert states(expert) == ["answered"] * 2


def test_small_revisions_do_not_add_up_unseen(analyst):
    expert = analyst.invite(analyst.model(DIKE))
    expert.arc("cost", "surge", 0.6, "exceedance")
    seen = expert.arc("cost", "rain", 0.7, "exceedance")
    for count in range(61, 70):
        expert.arc("cost", "surge", count / 100, "exceedance")
        implied = expert.question("cost", "rain")["rank_correlation"]
        assert implied is None or abs(implied - seen) <= 0.1
    assert implied is None


def test_a_revised_count_of_a_state_asks_its_arc_again(analyst):
    expert = analyst.invite(analyst.model(ALARM))
    ok(expert.put("alarm", method="probabilities", values=[0.6, 0.4]))
    assert expert.arc("alarm", "smoke", 0.55, "exceedance") > 0
    ok(expert.put("alarm", method="probabilities", values=[0.4, 0.6]))
    assert states(expert) == ["answered", "stale"]


def test_a_ratio_is_asked_again_when_its_first_arc_moves(analyst):
    expert = analyst.invite(analyst.model(DIKE))
    expert.arc("cost", "surge", 0.3)
    expert.arc("cost", "rain", 0.9, "ratio")
    expert.arc("cost", "surge", 0.6)
    assert states(expert) == ["answered", "stale"]


def test_an_arc_between_two_parents_asks_again_when_it_is_answered_or_skipped(analyst):
    model = analyst.model(DIKE)
    expert = analyst.invite(model)
    expert.arc("cost", "surge", 0.6)
    expert.arc("cost", "rain", 0.3, "unconditional")
    ok(analyst.edit("POST", model, "/nodes/rain/parents", parent="surge"))
    expert.arc("rain", "surge", 0.7)
    assert expert.question("cost", "rain")["state"] == "stale"
    expert.arc("cost", "rain", 0.3, "unconditional")
    ok(expert.put("rain", "surge", method="unknown"))
    assert expert.question("cost", "rain")["state"] == "stale"


def test_an_open_screen_cannot_confirm_what_has_come_to_mean_something_else(analyst):
    expert = analyst.invite(analyst.model(DIKE))
    expert.arc("cost", "surge", 0.6, "exceedance")
    question = expert.question("cost", "rain")
    seen = screen(expert.pages, expert.base, question).select_one("[name=fingerprint]")["value"]
    expert.arc("cost", "surge", 0.8, "exceedance")
    form = {"method": "exceedance", "value": "70", "fingerprint": seen}
    assert "changed" in refused(
        expert.pages.post(f"{expert.base}/questions/{question['id']}", data=form), 409
    )


@pytest.fixture
def panel(analyst):
    model = analyst.model(COST)
    expert = analyst.invite(model)
    for node in ("seed", "rain", "cost"):
        expert.quantiles(node, 2, 20, 40)
    expert.arc("cost", "rain", 0.7, "exceedance")
    return model, expert


def test_a_sheet_from_before_a_new_definition_is_kept_and_asked_again(analyst):
    model = analyst.model(COST)
    expert, sheet = analyst.invite(model), Sheet(analyst, model)
    for node in ("rain", "cost"):
        sheet.fill(node, {"5%": 1, "50%": 2, "95%": 3})
    sheet.fill("rain -> cost", {"Value": 0.7})
    ok(analyst.edit("PATCH", model, "/nodes/rain", description="In a year"))
    taken = ok(sheet.upload())
    assert [each["title"] for each in taken["left_out"]] == ["rain", "rain → cost"]
    assert states(expert) == ["open", "stale", "answered", "stale"]
    assert expert.question("rain")["answer"]["values"] == [1, 2, 3]
    ok(analyst.pages.get(f"{model}/experts/{expert.id}"))
    analyst.upload({"study.zip": analyst.archive(model)})

    expert.quantiles("rain", 1, 2, 3)
    assert ok(sheet.fill("rain", {"Confirm": "x"}).upload())["answers"] == 0
    assert expert.question("rain")["state"] == "answered"


def test_a_new_sheet_is_empty_where_the_question_has_changed(analyst, panel):
    model, expert = panel
    ok(analyst.edit("PATCH", model, "/nodes/rain", description="In a year"))
    sheet = Sheet(analyst, model)
    assert (sheet.rows["rain"]["50%"].value, sheet.rows["cost"]["50%"].value) == (None, 20)
    assert "definition" in sheet.rows["rain"]["Note"].value
    assert ok(sheet.fill("rain", {"Confirm": "x"}).upload())["answers"] == 0
    ok(sheet.fill("rain", {"5%": 1, "50%": 2, "95%": 3}).upload())
    assert expert.question("rain")["state"] == "answered"


def test_the_same_numbers_typed_into_an_emptied_row_answer_the_new_question(analyst, panel):
    model, expert = panel
    ok(analyst.edit("PATCH", model, "/nodes/rain", description="In a year"))
    sheet = Sheet(analyst, model).fill("rain", {"5%": 2, "50%": 20, "95%": 40})
    assert ok(sheet.fill("rain -> cost", {"Value": 0.7}).upload())["answers"] == 2
    assert states(expert) == ["answered"] * 4
    assert ok(sheet.upload())["answers"] == 0


def test_a_rationale_alone_is_i_dont_know(analyst):
    model = analyst.model(COST)
    expert = analyst.invite(model)
    ok(Sheet(analyst, model).fill("cost", {"Rationale": "Not my field"}).upload())
    question = expert.question("cost")
    assert (question["state"], question["answer"]["rationale"]) == ("skipped", "Not my field")


def test_clearing_the_numbers_beside_a_rationale_changes_nothing(analyst, panel):
    model, expert = panel
    expert.quantiles("cost", 2, 20, 40, rationale="From tenders")
    sheet = Sheet(analyst, model).fill("cost", dict.fromkeys(["5%", "50%", "95%"]))
    assert ok(sheet.upload())["answers"] == 0


def test_an_upload_says_which_arcs_its_new_median_takes_out_of_the_pool(analyst, panel):
    model, _ = panel
    ok(analyst.api.post(f"{model}/rounds", json={}))
    taken = ok(Sheet(analyst, model).fill("rain", {"50%": 25}).upload())
    (left_out,) = taken["left_out"]
    assert (taken["answers"], left_out["code"], left_out["title"]) == (1, "E1", "rain → cost")
    assert "median" in left_out["cause"]


def test_a_seed_is_final_once_its_round_is_closed(analyst, panel):
    model, expert = panel
    expert.quantiles("seed", 1, 20, 40)
    ok(analyst.api.post(f"{model}/rounds", json={}))
    scores, question = ok(analyst.api.get(f"{model}/scores")), expert.question("seed")
    assert question["is_locked"]
    assert not screen(expert.pages, expert.base, question).select("form#answer")

    reply = {"method": "quantiles", "values": [1, 3, 5]}
    for_them = f"{model}/experts/{expert.id}/elicitation/answers/{question['id']}"
    assert "final" in refused(expert.put("seed", **reply), 409)
    assert "final" in refused(expert.put("seed", method="unknown"), 409)
    assert "final" in refused(analyst.api.put(for_them, json=reply), 409)
    assert "final" in refused(Sheet(analyst, model).fill("seed", {"50%": 3}).upload())

    expert.quantiles("seed", 1, 20, 40)  # as a client does that sends every answer again
    ok(Sheet(analyst, model).fill("seed", {"Confirm": "x"}).upload())
    assert expert.question("seed")["is_locked"]
    assert ok(analyst.api.get(f"{model}/scores")) == scores


def test_a_seed_that_is_new_or_means_something_else_is_open_in_a_later_round(analyst, panel):
    model, expert = panel
    ok(analyst.api.post(f"{model}/rounds", json={}))
    ok(analyst.api.post(f"{model}/seeds", json={"id": "later"}))
    ok(analyst.edit("PATCH", model, "/seeds/seed", description="Another year"))
    for seed in ("seed", "later", "seed"):
        expert.quantiles(seed, 1, 3, 5)


def test_a_skipped_seed_is_final_until_it_means_something_else(analyst, panel):
    model, expert = panel
    ok(expert.put("seed", method="unknown"))
    ok(analyst.api.post(f"{model}/rounds", json={}))
    assert expert.question("seed")["is_locked"]
    ok(analyst.edit("PATCH", model, "/seeds/seed", description="Another year"))
    expert.quantiles("seed", 1, 3, 5)


def test_paper_sheet_and_the_screen_for_entering_them_ask_by_one_method(analyst):
    model = analyst.model(ALARM)
    expert = analyst.invite(model)
    ok(expert.put("alarm", method="probabilities", values=[0.5, 0.5]))
    question = expert.question("alarm", "smoke")
    assert question["default_method"] == "exceedance"
    paper = BeautifulSoup(ok(analyst.pages.get(f"{model}/questionnaire")).text, "html.parser")
    page = screen(analyst.pages, f"{model}/experts/{expert.id}/interview", question)
    assert page.h1.get_text() in paper.get_text()
    assert page.select_one("[name=method]")["value"] == "concordance"
    assert Sheet(analyst, model).rows["smoke -> alarm"]["Method"].value == "concordance"


def below_zero(low, median, high):
    """The tail has the slope, at 5%, of the shifted lognormal distribution with these quantiles."""
    z, ratio = stats.norm.ppf(0.95), (high - median) / (median - low)
    slope = (median - low) / z * math.log(ratio) / (ratio - 1)
    return stats.norm.cdf(-z - low / slope)


def open_ranges(analyst, model, source="pool"):
    found = ok(analyst.api.post(f"{model}/condition", json={"source": source}))["open_ranges"]
    return {(each["node"], each["end"]): each["chance"] for each in found}


def test_positive_answers_leave_a_range_open_until_the_expert_or_the_team_says(analyst, panel):
    model, expert = panel
    for source in ("pool", expert.source):
        assert open_ranges(analyst, model, source) == {
            ("cost", "low"): pytest.approx(below_zero(2, 20, 40))
        }
    reply = {"method": "quantiles", "values": [2, 20, 40]}
    assert ok(expert.put("cost", **reply))["open_ranges"][0]["limit"] == 0
    assert ok(expert.put("cost", **reply, can_pass={"low": True}))["open_ranges"] == []
    assert open_ranges(analyst, model) == {}

    ok(expert.put("cost", **reply, can_pass={"low": False}))
    request = {"source": "pool", "levels": [1e-4]}
    cost = ok(analyst.api.post(f"{model}/condition", json=request))["nodes"]["cost"]
    lognormal = stats.lognorm(1.5, scale=2 * math.exp(1.5 * stats.norm.ppf(0.95)))  # at its limit
    assert cost["quantiles"] == pytest.approx([lognormal.ppf(1e-4)])
    ok(Sheet(analyst, model).fill("cost", {"95%": 50}).upload())
    assert expert.question("cost")["answer"]["can_pass"] == {"low": False}

    ok(expert.put("cost", **reply))
    ok(analyst.edit("PATCH", model, "/nodes/cost", unbounded=True))
    assert open_ranges(analyst, model) == {}


def test_an_experts_own_limit_outlasts_new_words_for_the_unit(analyst):
    model = analyst.model({"nodes": [{"id": "x", "unit": "probability", "low": 0}]})
    analyst.invite(model).quantiles("x", 0.5, 0.8, 0.95, can_pass={"high": False})
    ok(analyst.edit("PATCH", model, "/nodes/x", unit="per demand", wording_only=True))
    (node,) = ok(analyst.api.get(f"{model}/network?source=pool"))["nodes"]
    assert node["marginal"]["high"] == 1


def test_exports_say_that_they_lack_an_experts_own_limit(analyst, panel):
    model, expert = panel
    expert.quantiles("cost", 2, 20, 40, can_pass={"low": False})
    formats = ok(analyst.api.get(f"{model}/exports"))
    lacking = {each["format"] for each in formats if "can pass 0" in "".join(each["omits"])}
    assert lacking == {"xlsx", "excalibur", "anduryl"}


def test_a_sheet_asks_arcs_about_the_median_of_the_curve_within_the_experts_own_limit(analyst):
    model = analyst.model(COST | {"levels": [0.1, 0.9], "seeds": []})
    expert = analyst.invite(model)
    expert.quantiles("rain", 2, 40)
    expert.quantiles("cost", 2, 40, can_pass={"low": False})
    sheet = Sheet(analyst, model).fill("cost", {"90%": 50}).fill("rain -> cost", {"Value": 0.7})
    ok(sheet.upload())
    assert states(expert) == ["answered"] * 3


def test_an_expert_whose_lowest_number_is_their_own_limit_puts_a_chance_on_it(analyst, panel):
    model, expert = panel
    question = expert.question("cost")
    form = {"method": "quantiles", "value0": "0", "value1": "20", "value2": "40"}
    form |= {"fingerprint": question["fingerprint"], "can_pass_low": "false"}
    expert.pages.post(f"{expert.base}/questions/{question['id']}", data=form)
    request = {"source": expert.source, "evidence": {"cost": 0}}
    found = ok(analyst.api.post(f"{model}/condition", json=request))
    assert found["evidence_probability"] == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("unit", "values", "ends"),
    [
        ("%", [60, 85, 98], ["high"]),
        ("probability", [0.05, 0.5, 0.95], ["low", "high"]),
        ("m", [-1, 2, 5], []),
        ("m", [10, 12, 14], []),
        ("%", [80, 100, 130], []),
    ],
)
def test_a_range_is_open_only_where_the_tail_alone_passes(analyst, unit, values, ends):
    expert = analyst.invite(analyst.model({"nodes": [{"id": "x", "unit": unit}]}))
    found = ok(expert.put("x", method="quantiles", values=values))["open_ranges"]
    assert [each["end"] for each in found] == ends


def test_answers_that_a_restore_set_aside_stay_on_the_experts_page(analyst):
    model = analyst.model(COST)
    expert = analyst.invite(model)
    analyst.version(model)
    expert.quantiles("cost", 11, 22, 33)
    ok(analyst.api.post(f"{model}/versions/1/restore"))
    page = ok(analyst.pages.get(f"{model}/experts/{expert.id}")).text
    assert "11 · 22 · 33" in page
    assert "Set aside by a restore" in page
