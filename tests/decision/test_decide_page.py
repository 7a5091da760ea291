"""The Decide tab as the server draws it: its parts, its forms and its downloads."""

import csv

import pytest

from tests.analysis.test_follow_ups import page
from tests.decision.stall import stall
from tests.networks import UNIT
from tests.servers import ok, refused


def recommended(analyst, address):
    return " ".join(page(analyst, address, "recommendation").find(id="answers").text.split())


def send(analyst, form, **typed):
    """Submits a form of the page with what it holds, and with what was `typed`."""
    held = {each["name"]: each["value"] for each in form.select("input[value]")}
    for each in form.select("select"):
        held[each["name"]] = (each.select_one("[selected]") or each.option)["value"]
    return analyst.pages.post(form["hx-post"], data=held | typed)


def test_the_tab_comes_with_a_choice_and_each_empty_state_says_what_to_do(analyst):
    model = analyst.model({"nodes": [{"id": "x", "marginal": UNIT}]})
    assert "Decide" not in page(analyst, f"{model}/draw").select_one(".tabs").text
    assert "has no choice" in page(analyst, f"{model}/decide").main.text
    ok(analyst.api.post(f"{model}/nodes", json={"id": "plan", "options": ["a", "b"]}))
    assert "Decide" in page(analyst, f"{model}/draw").select_one(".tabs").text
    assert 'if(plan == "a", 120, 80)' in page(analyst, f"{model}/decide").main.text
    ok(analyst.api.post(f"{model}/nodes", json={"id": "u", "formula": 'x * (plan == "b")'}))
    asking = page(analyst, f"{model}/decide")
    assert "Choose an objective" in asking.main.text
    assert "no objective" in refused(analyst.pages.get(f"{model}/decide/options.csv"), 409)
    ok(send(analyst, asking.find(id="objective-form"), goal="max"))
    assert "The best option is “b”." in recommended(analyst, f"{model}/decide")
    ok(analyst.edit("PATCH", model, "/nodes/x", marginal=None))
    assert "1 number is missing" in recommended(analyst, f"{model}/decide")


def test_parts_follow_the_page_and_stay_only_while_their_numbers_do(analyst):
    model = analyst.model(stall())
    address = f"{model}/decide"

    def state(awaited=""):
        found = page(analyst, address, awaited)
        waiting = [each["data-pending"] for each in found.select("[data-pending]")]
        return waiting, found.find(id="stage")["data-numbers"]

    waiting, numbers = state()
    assert waiting == ["recommendation"]
    assert state("curves") == state() == (["table", "information"], numbers)
    ok(analyst.edit("PATCH", model, "/nodes/gain", outcome={"goal": "min"}))
    waiting, later = state()
    assert (waiting, later == numbers) == (["recommendation"], False)


def test_a_limit_that_nothing_meets_stays_editable_and_a_version_keeps_its_own(analyst):
    model = analyst.model(stall(at_most=0.05))
    address, version = f"{model}/decide", analyst.version(model)
    first = page(analyst, address).find(id="limit-1")
    assert "between 0 and 1" in refused(send(analyst, first, bound="5"))
    ok(send(analyst, first, bound="10%"))
    assert "no such limit" in refused(send(analyst, first, bound="1%"), 404)
    assert "The best option is “trade”." in recommended(analyst, address)

    adding = page(analyst, address).find(id="limit-form")
    gain = adding.find("option", string="Gain")["value"]
    ok(send(analyst, adding, of=gain, side="at_least", bound="9 k€"))
    assert "No option meets the limit on “Gain”" in recommended(analyst, address)
    rent, trade = page(analyst, address).select("#breaches tbody tr")
    assert [" ".join(each.text.split()) for each in trade.select("td")] == [
        "3 k€ breaks the limit",
        "6.68%",
    ]
    assert rent.th.text == "rent"
    ok(send(analyst, page(analyst, address).find(id="limit-1"), delete="true"))
    assert "The best option is “trade”." in recommended(analyst, address)

    assert "The limits leave only “rent”." in recommended(analyst, f"{version}/decide")
    for reader, path in (analyst, version), (analyst.colleague(model, "reviewer"), model):
        question = page(reader, f"{path}/decide").find(id="question")
        assert ("Chance of “Loss”, at most" in question.text, question.form) == (True, None)


def test_a_limit_can_be_on_a_statistic_that_no_outcome_states(analyst):
    model = analyst.model(stall())
    address = f"{model}/decide"

    def add(node, statistic, bound):
        form = page(analyst, address).find(id="limit-form")
        of = form.find("option", string=node)["value"]
        return send(analyst, form, of=of, statistic=statistic, side="at_least", bound=bound)

    assert "is yes or no" in refused(add("Loss", "P95", "0"))
    for text in "95", "median", "P5 P95":
        assert "such as P95" in refused(add("Gain", text, "0"))
    assert "between 0 and 100" in refused(add("Gain", "P100", "0"))
    assert "not a number" in refused(add("Gain", "above all", "0"))
    assert "between 0 and 1" in refused(add("Gain", "above 1", "5"))
    ok(add("Gain", "Above 1 k€", "80%"))  # a trader has 84%
    assert "No limit rules out any option." in recommended(analyst, address)
    ok(add("Gain", "p2.5", "0 k€"))  # and -0.92
    assert "rules out “trade”: the P2.5 of “Gain” is −0.92" in recommended(analyst, address)


def test_evidence_comes_from_explore_or_a_scenario_and_never_takes_the_only_choice(analyst):
    model = analyst.model(stall())
    saved = {"name": "Slack", "evidence": {"sales": {"high": 2}, "plan": "trade"}}
    number = ok(analyst.api.post(f"{model}/scenarios", json=saved))["number"]
    for query, words in {
        "sales.is=1": "The best option is “rent”.",
        "sales.is=1&scenario=none": "The best option is “trade”.",
        f"scenario={number}": "left out of the evidence",
        f"sales.is=9&scenario={number}": "The best option is “rent”.",
        "scenario=77": "no such scenario",
        "sales.is=lots": "is not a number",
        "gone.is=1": "There is no node 'gone'",
    }.items():
        assert words in recommended(analyst, f"{model}/decide?{query}"), query


def test_the_panel_is_heard_whatever_the_source_and_a_closed_round_never_changes(analyst):
    file = stall()
    file["nodes"][0] |= {"ask": {"marginal": True, "arcs": False}, "unbounded": True}
    model = analyst.model(file)
    assert not page(analyst, f"{model}/decide", "recommendation").find(id="agreement")
    hopeful, gloomy = analyst.invite(model, "Ann"), analyst.invite(model, "Bo")
    hopeful.quantiles("sales", 5, 7, 9)
    gloomy.quantiles("sales", 0, 1, 2)
    ok(analyst.api.post(f"{model}/rounds", json={}))

    def best_of_each(source):
        found = page(analyst, f"{model}/decide?source={source}", "questions")
        assert not found.select("#agreement[data-pending], #agreement [data-pending]")
        assert bool(found.find(id="objective-form")) == (source == "model")
        return {row.th.text: row.td.text.strip() for row in found.select("#preferences tr")[1:-1]}

    assert best_of_each("model") == {"E1": "trade", "E2": "rent"}
    gloomy.quantiles("sales", 3, 4, 5)
    assert best_of_each("model") == {"E1, E2": "trade"}
    assert best_of_each("round:1") == {"E1": "trade", "E2": "rent"}


def test_a_groups_name_stays_text_on_the_page_and_in_the_download(analyst):
    model, name = analyst.model(stall()), '=<b>"A" & 1'
    form = page(analyst, f"{model}/decide").find(id="group-form")
    ticks = {each["name"]: "on" for each in form.select("[type=checkbox]")}
    assert "Tick the nodes" in refused(send(analyst, form, name=name))
    ok(send(analyst, form, name=name, **ticks))
    assert "already is a group" in refused(send(analyst, form, name=name, **ticks), 409)
    shown = page(analyst, f"{model}/decide", "information")
    assert name in shown.select_one(".information").text

    def rows(contents):
        reply = ok(analyst.pages.get(f"{model}/decide/{contents}.csv"))
        return list(csv.DictReader(reply.text.lstrip("\ufeff").splitlines()))

    worths = {row["label"]: float(row["value"]) for row in rows("information")}
    whole = pytest.approx(0.3956, rel=0.01)  # the mean of max(0, 2 - sales)
    assert worths == {"Everything": whole, "Sales": whole, f"'{name}": whole, "Luck": 0}
    rent, trade = rows("options")
    assert (trade["plan"], float(trade["gain: P95"])) == ("trade", pytest.approx(6.29, abs=0.02))
    assert "Source: team. The aim is the highest mean of “Gain”. No evidence." in rent["basis"]

    address = f"{model}/decide?{shown.select_one('#groups [data-go]')['data-go']}"
    ok(send(analyst, page(analyst, address).find(id="group-1"), delete="true"))
    assert name not in page(analyst, address).find(id="groups").text
