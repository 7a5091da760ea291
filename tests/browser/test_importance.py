"""What drives a rare event, in Explore."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, drag, point


def part(id, label, chance):
    return {
        "id": id,
        "label": label,
        "marginal": {
            "family": "ordinal",
            "states": ["works", "fails"],
            "probabilities": [1 - chance, chance],
        },
        "parents": [{"id": "neglect", "rank_correlation": 0.3}],
    }


NODES = [
    {
        "id": "neglect",
        "label": "Overdue upkeep",
        "unit": "weeks",
        "marginal": {"family": "lognormal", "mu": 1, "sigma": 0.5},
    },
    {
        "id": "surge",
        "label": "Storm surge",
        "unit": "m",
        "marginal": {"family": "normal", "mean": 2, "sd": 0.4},
    },
    part("gate", "Outer gate", 0.01),
    part("pump", "Main pump", 0.02),
    part("spare", "Spare pump", 0.05),
    {"id": "dry", "label": "No pumping", "formula": "pump and spare"},
    {"id": "flood", "label": "Flood", "formula": "gate and (dry or surge > 3)", "outcome": {}},
]


@pytest.mark.parametrize("phone", [False, True])
def test_importance_follows_the_page_for_an_event(open_page, look, analyst, phone):
    page = open_page(analyst, phone=phone)
    page.goto(f"{analyst.site.url}{analyst.model({'nodes': NODES})}/explore?view=sensitivity")
    rows = page.locator(".importance tbody tr")
    expect(rows).to_have_count(4)
    expect(rows.first).to_contain_text("Outer gate = fails")
    expect(rows.first).to_contain_text("infinite")
    expect(page.locator(".shifts tbody tr")).to_have_count(2)
    assert page.locator(".importance").bounding_box()["width"] < page.viewport_size["width"]
    look(page, f"explore-importance{'-phone' * phone}")
    if phone:
        return
    expect(page.locator(".tornado")).to_be_hidden()
    page.get_by_text("The tornado chart").click()
    expect(page.locator(".tornado")).to_be_visible()
    expect(page.get_by_text("each axis shows ranks")).to_be_visible()
    grip = page.locator(".grip").last
    grip.scroll_into_view_if_needed()
    drag(page, point(grip, 0.5, 0.25), point(grip, 0.5, -0.05))
    expect(page.locator("#picked")).to_have_text(re.compile(r"^(1[6-9]|2[0-3])\d of 400 picked"))
    look(page, "explore-importance-cases")

    page.get_by_label("Show", exact=True).select_option("1")
    expect(page.get_by_text("neither lead to it")).to_have_count(0)
    page.get_by_label("Node", exact=True).select_option("pump")
    button(page, "Take works as the event").click()
    expect(page.get_by_role("heading", name="Main pump = works")).to_be_visible()
    page.get_by_label("Node", exact=True).select_option("surge")
    expect(rows).to_have_count(0)
