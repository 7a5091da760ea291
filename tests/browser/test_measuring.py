from playwright.sync_api import expect

from tests.analysis.test_measurements import NODES
from tests.browser.gestures import button, card, enter, settled


def test_an_error_makes_a_value_a_measurement(open_page, look, analyst):
    page = open_page(analyst)
    chips = page.locator(".chip")
    page.goto(f"{analyst.site.url}{analyst.model({'nodes': NODES})}/explore?node=level")
    enter(page, "Observe a value", "14")
    expect(chips).to_contain_text("Level = 14 m")
    enter(page, "± error", "2")
    expect(chips).to_contain_text("Level measured as 14 ± 2 m")
    expect(card(page, "Level").locator(".card-foot b")).to_have_text("12")
    expect(page.locator("#sidebar .measured circle")).to_be_visible()
    look(page, "explore-measured")

    button(page, "Margin").click()
    page.get_by_text("Or a measurement with an error").click()
    enter(page, "Measured as", "0,5")
    settled(page)
    assert "margin.is" not in page.url
    enter(page, "± error", "0,25")
    expect(chips.last).to_contain_text("Margin measured as 0.5 ± 0.25 m")
    look(page, "explore-measured-formula")

    phone = open_page(analyst, phone=True)
    phone.goto(page.url.replace("node=margin", "node=level"))
    expect(phone.get_by_label("± error")).to_have_value("2")
    look(phone, "explore-measured-phone")

    enter(page, "Observe from", "1")
    expect(chips.last).to_contain_text("Margin at least 1 m")
    expect(page.get_by_label("± error")).to_have_value("")
    button(page, "Clear all").click()
    expect(chips).to_have_count(0)
    assert ".sd" not in page.url
