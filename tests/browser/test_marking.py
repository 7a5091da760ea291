from playwright.sync_api import expect

from tests.browser.gestures import button, card, enter, saved

MARK = "An outcome: results lead with it"


def test_an_outcome_is_marked_and_given_statistics(open_page, look, analyst):
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{analyst.model('sluice')}/draw")
    button(page, "Gate strength").click()
    expect(page.get_by_label("Percentiles")).to_have_count(0)
    page.get_by_label(MARK).check()
    expect(card(page, "Gate strength")).to_contain_text("Outcome")

    stated = page.get_by_text("Results state:")
    enter(page, "Percentiles", "0.8")
    button(page, "P80").click()
    expect(stated).to_have_text("Results state: P80")
    enter(page, "Chance below", "three")
    expect(page.get_by_label("Chance below")).to_have_attribute("aria-invalid", "true")
    look(page, "draw-outcome-refused")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.get_by_label("Chance below")).to_have_value("three")
    enter(page, "Chance below", "3 m")
    page.get_by_label("State first").select_option(label="Chance below 3 m")
    expect(stated).to_have_text("Results state: Chance below 3 m · P80")
    saved(page)
    look(page, "draw-outcome")

    button(page, "Upkeep").click()
    expect(page.get_by_label("Label", exact=True)).to_have_value("Upkeep")
    page.get_by_label(MARK).check()
    page.get_by_label("Chance above").select_option("poor")
    expect(stated).to_have_text("Results state: Chance of fair or good")
    stated.scroll_into_view_if_needed()
    look(page, "draw-outcome-ordinal")
    page.get_by_label(MARK).uncheck()
    expect(card(page, "Upkeep")).not_to_contain_text("Outcome")
