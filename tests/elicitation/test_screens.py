"""What the interview's screens say, and that none of them is a dead end."""

import pytest
from bs4 import BeautifulSoup

from tests.servers import ok

NODES = [
    {"id": "depth", "label": "<b>“Depth", "unit": "m"},
    {"id": "clay", "parents": [{"id": "depth"}]},
    {"id": "grass", "states": ["poor", "fair", "good"]},
    {"id": "flow", "parents": [{"id": "depth"}, {"id": "clay"}]},
]


@pytest.fixture
def model(analyst):
    return analyst.model({"nodes": NODES})


@pytest.fixture
def expert(analyst, model):
    return analyst.invite(model)


def path(expert, *asked):
    return f"{expert.base}/questions/{expert.question(*asked)['id']}"


def screen(response):
    return BeautifulSoup(ok(response).text, "html.parser")


def preview(expert, *asked, **typed):
    return screen(expert.pages.post(f"{path(expert, *asked)}/preview", data=typed)).get_text()


def test_a_label_stays_text_in_its_question(expert):
    heading = screen(expert.pages.get(path(expert, "depth"))).h1
    assert heading.get_text() == "What range of values do you expect for “<b>“Depth”, in m?"


@pytest.mark.parametrize(
    ("edit", "values"),
    [
        ({"unit": "cm"}, ["", "", ""]),
        ({"description": "At the toe"}, ["", "", ""]),
        ({"low": 1.5}, ["1", "4", "2"]),
    ],
)
def test_numbers_for_another_question_are_not_offered_to_confirm(
    analyst, model, expert, edit, values
):
    expert.quantiles("depth", 1, 2, 4)
    ok(analyst.edit("PATCH", model, "/nodes/depth", **edit))
    page = screen(expert.pages.get(path(expert, "depth")))
    assert [field["value"] for field in page.select(".entry input")] == values
    assert "1 · 2 · 4" in page.select_one("main .warning").get_text()


def test_an_answer_on_a_bound_is_told_the_chance_that_it_puts_there(analyst, model, expert):
    ok(analyst.edit("PATCH", model, "/nodes/depth", low=0))
    words = preview(expert, "depth", method="quantiles", value0="0", value1="2", value2="4")
    assert "5% that it is exactly 0 m" in words


def test_states_say_how_many_are_left(expert):
    assert "leaves 29.5 of 100" in preview(expert, "grass", value0="20,5", value1="50")
    assert "already add up to 110" in preview(expert, "grass", value0="60", value1="50")


def test_the_words_tell_a_link_among_like_cases_from_the_overall_one(expert):
    expert.arc("clay", "depth", 0.8)
    expert.arc("flow", "depth", 0.9)
    words = preview(expert, "flow", "clay", method="conditional", value="-0.3")
    among, overall = words.split("Overall")
    assert "with lower “flow”" in among
    assert "with higher “flow”" in overall


def test_a_later_influence_has_a_line_for_each_condition(expert):
    expert.arc("flow", "depth", 0.3)
    heading = screen(expert.pages.get(f"{path(expert, 'flow', 'clay')}?method=exceedance")).h1
    assert [line.get_text() for line in heading("span")][:2] == [
        "Think of 100 cases where “<b>“Depth” was above its median.",
        "Also, “clay” was above its median.",
    ]


def test_earlier_answers_are_blamed_only_for_a_range_that_they_set(expert):
    expert.arc("flow", "depth", 0.9)
    assert "earlier answers" in preview(expert, "flow", "clay", method="unconditional", value="0.9")
    assert "earlier answers" not in preview(expert, "flow", "clay", method="conditional", value="1")


def test_what_the_team_withdraws_leads_on_to_the_next_question(analyst, model, expert):
    asked, order = path(expert, "flow"), f"{expert.base}/order/flow"
    ok(analyst.edit("DELETE", model, "/nodes/flow"))
    for method in ("GET", "POST"):
        for gone in (asked, order):
            assert expert.pages.request(method, gone).headers["location"] == path(expert, "depth")


def test_the_order_of_influences_has_a_way_back(expert):
    back = screen(expert.pages.get(f"{expert.base}/order/flow")).select_one(".place a")
    assert back["href"] == path(expert, "clay", "depth")


@pytest.mark.parametrize(
    ("unit", "ending", "isolated"),
    [("per year", "”, per year?", []), ("מטר רבוע", "”, in מטר רבוע?", ["מטר רבוע"])],
)
def test_a_unit_keeps_its_place_in_a_question(analyst, unit, ending, isolated):
    expert = analyst.invite(analyst.model({"nodes": [{"id": "rate", "unit": unit}]}))
    heading = screen(expert.pages.get(path(expert, "rate"))).h1
    assert heading.get_text().endswith(ending)
    assert [each.get_text() for each in heading("bdi")] == ["rate", *isolated]


def test_the_team_is_told_that_a_local_link_cannot_be_sent(analyst, model):
    page = screen(analyst.pages.post(f"{model}/experts", data={"names": "Expert A"}))
    assert "opens only on this computer" in page.get_text()
