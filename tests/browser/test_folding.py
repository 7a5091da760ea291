"""Groups that fold, in Draw, Explore and the report."""

from playwright.sync_api import expect

from tests.browser.gestures import button, card, drag, point, resolved, saved, settled
from tests.servers import ok

NORMAL = {"family": "normal", "mean": 5, "sd": 0.5}


def dike(count=40):
    sections = [
        {
            "id": f"s{n}",
            "label": f"Section {n}",
            "marginal": NORMAL,
            "group": "sections",
            "parents": [{"id": "soil", "rank_correlation": 0.6}],
        }
        for n in range(1, count + 1)
    ]
    others = [
        {"id": "soil", "label": "Soil", "marginal": NORMAL},
        {"id": "weakest", "label": "Weakest", "formula": "min(sections)", "outcome": {}},
    ]
    return {"nodes": [*sections, *others]}


def test_a_large_group_is_one_card_until_it_is_unfolded(analyst, open_page, look):
    model, page = analyst.model(dike()), open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/draw")
    expect(page.locator(".card")).to_have_count(3)
    expect(page.locator(".arc text")).to_have_text(["", "0.60"])
    look(page, "folded-draw")

    x, y = point(card(page, "sections"), down=0.7)
    drag(page, (x, y), (x, y + 100))
    saved(page)
    places = {node["id"]: node["position"] for node in ok(analyst.api.get(model))["nodes"]}
    assert len({(each["x"], each["y"]) for each in places.values()}) == 42

    button(page, "sections").press("Enter")
    expect(page.locator(".card")).to_have_count(42)
    expect(button(page, "Fold sections")).to_be_focused()
    look(page, "unfolded-draw")

    page.goto(f"{analyst.site.url}{model}/explore?s7.is=4")
    expect(page.locator(".card")).to_have_count(42)  # as it was left in Draw
    button(page, "Fold sections").click()
    expect(card(page, "sections")).to_contain_text("39 of 40 nodes")
    expect(page.locator(".card.observed")).to_contain_text("Section 7")
    page.get_by_label("Find a node").fill("Section 21")
    page.get_by_label("Find a node").press("Enter")
    expect(page.locator(".card.selected")).to_contain_text("Section 21")
    settled(page)
    resolved(page)
    button(page, "Fit").click()
    look(page, "folded-explore")
