from playwright.sync_api import expect

from tests.browser.gestures import button, card, drag_arc, enter, saved

OPTIONS = "Options, one a line"


def test_a_choice_is_drawn_and_its_options_go_into_a_formula(open_page, look, analyst):
    cost = {"id": "cost", "label": "Cost", "formula": "1", "outcome": {"goal": "min"}}
    model = analyst.model({"nodes": [cost, {"id": "peat", "label": "Peat"}]})
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{model}/draw")
    button(page, "Add node").click()
    enter(page, "Label", "Plan")
    expect(card(page, "Plan")).to_be_visible()
    button(page, "Choice").click()
    expect(page.get_by_label(OPTIONS)).to_be_focused()
    enter(page, OPTIONS, "keep")
    expect(page.get_by_text("needs at least two options")).to_be_visible()
    enter(page, OPTIONS, "keep\nraise <b>")
    expect(card(page, "Plan").get_by_role("listitem")).to_have_text(["keep", "raise <b>"])
    expect(card(page, "Plan")).to_have_css("border-radius", "0px")
    look(page, "draw-choice")
    drag_arc(page, "Peat", "Plan")
    expect(page.get_by_text("is a choice, which takes no parents")).to_be_visible()

    button(page, "Cost").click()
    page.get_by_text("What it can use").click()
    page.get_by_label("Formula", exact=True).fill("if(")
    button(page, 'plan == "raise <b>"').click()
    page.keyboard.type(", 20 + peat, 5)")
    page.keyboard.press("Tab")
    expect(card(page, "Cost")).to_contain_text('= if(plan == "raise <b>", 20 + peat, 5)')
    saved(page)
    look(page, "draw-choice-formula")

    button(page, "Plan").click()
    enter(page, OPTIONS, "keep\nraise")
    button(page, "Use the new names in formulas").click()
    expect(card(page, "Cost")).to_contain_text('plan == "raise",')
