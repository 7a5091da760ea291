"""Explore: taking options, and setting a node beside observing it."""

from playwright.sync_api import expect

from tests.analysis.test_explore_options import NODES, ODD, PLANS
from tests.browser.gestures import button, card, enter, settled


def test_an_option_is_taken_by_a_click_or_a_key_and_left_open_again(open_page, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model({'nodes': NODES})}/explore")
    cost, sidebar = card(page, "Cost"), page.locator("#sidebar")
    expect(cost.locator(".stated b")).to_have_text(["10", "20", "30"])
    expect(card(page, "Fails").locator(".stated b").nth(1)).to_contain_text("× 10⁻⁷")

    card(page, "Plan").get_by_text(ODD).click()
    expect(page.locator(".chip")).to_contain_text(f"Plan = {ODD}")
    expect(cost.locator(".card-foot b").first).to_have_text("20")
    sidebar.get_by_role("button", name="rebuild").press("Enter")
    expect(cost.locator(".card-foot b").first).to_have_text("30")
    page.keyboard.press("Space")  # the focus has stayed on its button
    expect(cost.locator(".stated bdi")).to_have_text(PLANS)
    assert "plan.is" not in page.url

    button(page, "Cost").first.click()
    button(page, "Sensitivity").click()
    expect(page.locator("#hindrance")).to_contain_text("Take an option")
    page.locator("#taking").get_by_role("button", name="keep").click()
    expect(page.locator("#sensitivity .drivers")).to_contain_text("Load")


def test_a_node_is_set_instead_of_observed(open_page, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model({'nodes': NODES})}/explore?node=wear")
    chips, load = page.locator(".chip"), card(page, "Load").locator(".card-foot b")
    expect(button(page, "Set by an action")).to_have_count(0)
    enter(page, "Observe a value", "1")
    expect(load).to_have_text("11")

    page.get_by_label("Observe a value").fill("2")  # which the click must not lose
    button(page, "Set by an action").click()
    expect(chips).to_contain_text("Wear set to 2")
    expect(load).to_have_text("10")
    expect(card(page, "Wear")).to_contain_text("not observed")
    expect(page.locator(".arc.cut")).to_have_text(["cut"])
    enter(page, "Set to a value", "-2")
    expect(chips).to_contain_text("Wear set to −2")
    button(page, "Observed").click()
    expect(load).to_have_text("7.9")
    expect(page.locator(".arc.cut")).to_have_count(0)

    button(page, "Fails").click()
    button(page, "Suppose that it happens").click()
    button(page, "Set by an action").click()
    expect(chips.last).to_contain_text("set to yes")
    expect(card(page, "Loss").locator(".stated b")).to_have_text(3 * ["7.93"])

    button(page, "Cost").first.click()
    page.get_by_text("Or set it by an action").click()
    enter(page, "Set to", "5")
    expect(chips.last).to_contain_text("Cost set to 5 M€")
    card(page, "Gate").get_by_title("poor").click()
    button(page, "Set by an action").click()
    expect(page.get_by_label("Set to a state")).to_have_value("poor")
    page.locator("#sidebar .state").first.click()
    expect(chips.last).to_contain_text("Gate set to good")
    button(page, "Clear all").click()
    settled(page)
    assert ".set" not in page.url
