"""Formulas and states that are named by numbers, in Draw and Explore."""

from playwright.sync_api import expect

from tests.browser.gestures import button, card, enter, saved, settled
from tests.numbers.test_commas import LOSS
from tests.numbers.test_new_states import GRADE
from tests.numbers.test_state_values import ordinal
from tests.servers import ok

STATES = "States from low to high, one a line"


def test_a_comma_in_a_formula_is_asked_about(open_page, look, analyst):
    model = analyst.model({"nodes": [LOSS, {"id": "paid", "formula": "loss"}]})
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{model}/draw")
    button(page, "paid").click()
    enter(page, "Formula", "min(loss, 1,500)")
    expect(page.get_by_text("Is '1,500' the number 1500 or 1.5")).to_be_visible()
    look(page, "draw-formula-comma")
    button(page, "1500").click()
    expect(card(page, "paid")).to_contain_text("= min(loss, 1500)")
    expect(page.get_by_label("Formula", exact=True)).to_have_value("min(loss, 1500)")


def test_formulas_follow_new_states(open_page, look, analyst):
    formulas = {"sound": 'grade >= "fair"', "worth": "100 * grade"}
    nodes = [{"id": id, "formula": text} for id, text in formulas.items()]
    model = analyst.model({"nodes": [{"id": "grade", "marginal": GRADE}, *nodes]})
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{model}/draw")
    button(page, "grade").click()
    enter(page, STATES, "good, fair, poor")
    expect(card(page, "sound")).to_contain_text('= grade <= "fair"')
    saved(page)
    means = ok(analyst.api.post(f"{model}/condition", json={}))["nodes"]
    assert (round(means["sound"]["mean"], 2), round(means["worth"]["mean"])) == (0.9, 150)

    enter(page, STATES, "fair, poor")
    button(page, "Scale the rest up to 100%").click()
    expect(page.get_by_text("This changes the results of the formula of")).to_be_visible()
    look(page, "draw-states-formulas")
    button(page, "Rewrite to keep the results").click()
    expect(card(page, "worth")).to_contain_text('grade == "fair"')


def test_explore_goes_by_the_numbers_that_name_states(open_page, look, analyst):
    depth = ordinal("depth", {50: 0.3, 20: 0.5, 10: 0.2}, unit="m")
    model = analyst.model({"nodes": [depth, {"id": "cost", "formula": "100 * depth"}]})
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/explore?node=cost&depth.from=20")
    expect(page.locator("#evidence")).to_contain_text("= 20 or 10")
    expect(card(page, "cost")).to_contain_text("2000")
    expect(card(page, "cost")).not_to_contain_text("5000")
    look(page, "explore-state-values")
    button(page, "Sensitivity").click()
    expect(page.locator(".scatters figcaption")).to_contain_text("10 to 20")
    settled(page)
    look(page, "explore-state-values-sensitivity")
