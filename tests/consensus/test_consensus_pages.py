"""The page on which the group agrees, for each kind of question and in each state."""

import pytest
from bs4 import BeautifulSoup

from tests.consensus.test_consensus import GAMMA, Workshop
from tests.servers import ok, refused


class Screen:
    """One question's page, whose form is sent as a browser would."""

    def __init__(self, analyst, model, title, **query):
        self.pages = analyst.pages
        listed = self._parsed(self.pages.get(f"{model}/consensus")).select("tbody a")
        self.path = next(each["href"] for each in listed if each.get_text() == title)
        self.page = self._parsed(self.pages.get(self.path, params=query))

    @staticmethod
    def _parsed(response):
        return BeautifulSoup(ok(response).text, "html.parser")

    def _form(self, typed):
        fields = self.page.select("#agree input:not([type=radio]), #agree [checked]")
        return {each["name"]: each["value"] for each in fields} | typed

    def preview(self, **typed):
        return self._parsed(self.pages.post(f"{self.path}/preview", data=self._form(typed)))

    def record(self, **typed):
        form = self._form({"rationale": "Agreed."} | typed)
        return self.pages.post(self.path, data=form, headers={"HX-Request": "true"})


def test_a_group_without_answers_settles_every_kind_of_question_in_dutch(analyst):
    nodes = [
        {"id": "rate", "scale": "log", "nature": "true_value"},
        {"id": "share", "low": 0, "high": 1},
        {"id": "leak", "states": ["no", "yes"], "parents": [{"id": "rate"}, {"id": "share"}]},
    ]
    model = analyst.model({"nodes": nodes})
    ok(analyst.edit("PATCH", model, language="nl"))

    def screen(title, **query):
        return Screen(analyst, model, title, **query)

    rate = screen("rate", method="tertiles")
    assert rate.page.select_one(".consensus")["lang"].startswith("nl")
    typed = {"value0": "0,5", "value1": "1", "value2": "2"}
    assert rate.preview(**typed).select("[type=radio]")[0]["value"] == "lognormal"
    assert "Choose" not in refused(rate.record(**typed))
    ok(rate.record(**typed, choice="lognormal"))
    assert screen("rate").page.select_one("[checked]")["value"] == "lognormal"
    assert screen("rate").page.select_one("#value0")["value"] == "0,5"

    share, tied = screen("share"), {"value0": "0", "value1": "0", "value2": "0,4"}
    assert [each["value"] for each in share.preview(**tied).select("[type=radio]")] == ["curve"]
    assert share.preview(**tied | {"value2": "2"}).select(".warning")
    ok(share.record(**tied, choice="curve"))

    assert not screen("share → leak").page.select("#agree")  # which waits for the first arc
    ok(screen("leak").record(chance="1 op 50"))
    assert screen("leak").page.select_one("#chance")["value"] == "2%"
    for arc in ("rate → leak", "share → leak"):
        ok(screen(arc, method="concordance").record(value="60"))
    assert {each["state"] for each in ok(analyst.api.get(f"{model}/consensus"))} == {"agreed"}
    found = ok(analyst.api.post(f"{model}/condition", json={"source": "pool"}))["nodes"]
    assert found["rate"]["quantiles"][1] == pytest.approx(1)
    assert found["leak"]["probabilities"] == pytest.approx([0.98, 0.02])


def test_the_group_sees_the_question_in_the_teams_own_words(analyst):
    nodes = [
        {"id": "rise", "wording": "How far will it rise?"},
        {"id": "leak", "states": ["no", "yes"], "wording": "Will it leak?"},
    ]
    model = analyst.model({"nodes": nodes})
    for node in nodes:
        page = Screen(analyst, model, node["id"]).page
        assert page.select_one(".consensus h2").get_text() == node["wording"]
    assert "chance" in page.select_one(".standard").get_text()


def test_it_records_only_the_pool_and_the_question_that_it_showed(analyst):
    shop = Workshop(analyst)
    screen = Screen(analyst, shop.model, "Load")
    shop.experts[0].quantiles("load", 10, 20, 30)
    assert "pool has changed" in refused(screen.record(choice="pool"), 409)
    arc = Screen(analyst, shop.model, "Load → wear")
    shop.agree("load", marginal=GAMMA)
    assert "question changed" in refused(arc.record(value="70"), 409)

    ok(shop.edit("PATCH", "/nodes/load", ask={"marginal": False, "arcs": False}))
    unasked = Screen(analyst, shop.model, "Load").page
    assert [each.get_text() for each in unasked.select(".consensus button")] == ["Withdraw it"]


def test_unequal_weights_show_only_once_the_pool_is_chosen(analyst):
    shop = Workshop(analyst)
    equal = Screen(analyst, shop.model, "Load").page.select_one("#picture")
    ok(shop.edit("PATCH", "/pool", weights="manual", manual={shop.experts[0].id: 1}))
    screen = Screen(analyst, shop.model, "Load")

    def pooled(page):
        return [each.get_text() for each in page.select("#candidate-pool .number")]

    assert screen.page.select_one("#picture") == equal
    assert pooled(screen.page) == ["", "", ""]
    assert pooled(screen.preview(choice="pool")) == ["1", "3", "6"]
