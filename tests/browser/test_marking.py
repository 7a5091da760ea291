from playwright.sync_api import expect

from tests.browser.gestures import button, card, enter, saved
from tests.servers import ok

MARK = "Results lead with it"


def test_an_outcome_is_marked_and_given_statistics(open_page, look, analyst):
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{analyst.model('sluice')}/draw")
    button(page, "Gate strength").click()
    expect(page.get_by_label("Percentiles")).to_have_count(0)
    page.get_by_label(MARK).check()
    expect(card(page, "Gate strength")).to_contain_text("Outcome")

    stated = page.get_by_text("Results give:")
    enter(page, "Percentiles", "0.8")
    button(page, "P80").click()
    expect(stated).to_have_text("Results give: P80")
    enter(page, "Chance below", "three")
    expect(page.get_by_label("Chance below")).to_have_attribute("aria-invalid", "true")
    look(page, "draw-outcome-refused")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.get_by_label("Chance below")).to_have_value("three")
    enter(page, "Chance below", "3 m")
    page.get_by_label("Give first").select_option(label="Chance below 3 m")
    expect(stated).to_have_text("Results give: Chance below 3 m · P80")
    saved(page)
    look(page, "draw-outcome")

    button(page, "Upkeep").click()
    expect(page.get_by_label("Label", exact=True)).to_have_value("Upkeep")
    page.get_by_label(MARK).check()
    page.get_by_label("Chance above").select_option("poor")
    expect(stated).to_have_text("Results give: Chance of fair or good")
    stated.scroll_into_view_if_needed()
    look(page, "draw-outcome-ordinal")
    page.get_by_label(MARK).uncheck()
    expect(card(page, "Upkeep")).not_to_contain_text("Outcome")


def test_a_difference_leads_with_the_outcomes_and_rare_numbers_follow(open_page, look, analyst):
    model = analyst.model("sluice")
    rare = {"id": "ruin", "label": "Ruin", "formula": "damage > 200", "outcome": {}}
    ok(analyst.api.post(f"{model}/nodes", json=rare))
    analyst.version(model)
    dearer = {"family": "lognormal", "mu": 2.8, "sigma": 0.5}
    ok(analyst.edit("PATCH", model, "/nodes/damage", marginal=dearer))
    for phone in (False, True):
        page = open_page(analyst, phone=phone)
        page.goto(f"{analyst.site.url}{model}/difference?since=1")
        expect(page.locator(".outcome-change", has_text="Ruin")).to_contain_text("Higher")
        expect(page.locator(".outcome-change", has_text="Safety margin")).to_contain_text(
            "The same"
        )
        expect(page.locator("#outcomes")).not_to_contain_text("pending")
        page.locator("#outcomes").get_by_role("button", name="Ruin").click()
        expect(page.locator("#effect")).to_contain_text("Chance")
        look(page, f"difference-outcomes{'-phone' * phone}")
