"""A new parent of a node whose other arcs the team has numbered."""

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, drag_arc, link, saved
from tests.browser.test_draw import draw, nodes_of
from tests.servers import ok


def test_the_new_arc_shows_as_missing_and_can_be_asked(open_page, look, analyst):
    model = analyst.model("example-3-1")
    expert, page = analyst.invite(model), draw(open_page, analyst, model)
    drag_arc(page, "x2", "x3")
    missing = page.get_by_role("group", name="Missing number")
    expect(missing).to_contain_text("the arc from x2, which nobody is asked for")
    saved(page)
    look(page, "draw-missing-arc")

    page.goto(f"{analyst.site.url}{model}/explore")
    expect(page.locator("#incomplete")).to_contain_text("Nobody is asked for it")
    page.goto(f"{analyst.site.url}{model}/experts")
    look(page, "experts-missing-arc")
    link(page, "The arc x2 → x3").click()
    button(page, "Ask the experts").click()
    expect(missing).to_have_count(0)

    expert.arc("x3", "x1", 0.6)
    expert.arc("x3", "x2", 0.3)
    pooled = ok(analyst.api.get(f"{model}/network?source=pool"))["nodes"][2]["parents"]
    assert [arc["rank_correlation"] for arc in pooled] == pytest.approx([0.6, 0.3])
    assert nodes_of(analyst, model)["x3"]["parents"][0]["rank_correlation"] == 0.7
