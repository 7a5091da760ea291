"""The exceedance curve of a formula, in Explore and in the report."""

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, enter

# The labels that overlap another, or that leave the chart's own room.
MISPLACED = """() => [...document.querySelectorAll(".exceedance")].flatMap((chart) => {
  const room = chart.getBoundingClientRect();
  const boxes = [...chart.querySelectorAll("text")].map((x) => [x, x.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right && b.left < a.right
    && a.top < b.bottom && b.top < a.bottom;
  const isMisplaced = ([x, a]) => a.left < room.left || a.right > room.right
    || boxes.some(([y, b]) => x !== y && meet(a, b));
  return boxes.filter(isMisplaced).map(([x]) => x.textContent);
})"""


@pytest.mark.parametrize("phone", [False, True])
def test_the_curve_follows_the_page(open_page, look, analyst, phone):
    page = open_page(analyst, phone=phone)
    page.goto(
        f"{analyst.site.url}{analyst.model('sluice')}/explore?view=cards&node=loss&upkeep.is=poor"
    )
    button(page, "Exceedance").click()
    curve = page.locator("#exceedance")
    expect(curve.locator("path.cdf")).to_have_count(2)
    expect(curve).to_contain_text("the return period in storms")
    page.get_by_text("Return periods").click()
    enter(page, "The chance of being above", "20")
    expect(curve).to_contain_text("Dashes mark 20")
    expect(page.get_by_role("row", name="1 million")).to_be_visible()
    expect(page.locator("[data-pending]:not(.card)")).to_have_count(0)
    assert page.evaluate(MISPLACED) == []
    curve.scroll_into_view_if_needed()
    look(page, f"exceedance-{'phone' if phone else 'desk'}")

    button(page, "Below").click()
    expect(curve.get_by_role("img", name="is at or below each value")).to_be_visible()


@pytest.mark.parametrize("phone", [False, True])
def test_the_report_has_room_for_the_labels(open_page, look, analyst, phone):
    page = open_page(analyst, phone=phone)
    page.goto(f"{analyst.site.url}{analyst.version(analyst.model('sluice'))}/report")
    expect(page.locator(".exceedance")).to_have_count(2)
    assert page.evaluate(MISPLACED) == []
    look(page, f"exceedance-report-{'phone' if phone else 'desk'}")
