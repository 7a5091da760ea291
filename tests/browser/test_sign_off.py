"""A reviewer at a version's own pages, and what the team then reads."""

from playwright.sync_api import expect

from tests.browser.gestures import button, card, link

LONG = "The height of the water above the datum, measured at the outer gauge. " * 8
WIDE = {"family": "uniform", "low": 0, "high": 10}
ASKED = {"marginal": True, "arcs": False}
SURGE = {"id": "surge", "label": "Surge", "unit": "m", "low": 0, "description": f"{LONG}At noon."}
RAIN = {"id": "rain", "label": "Rain", "low": 0}
DIKE = {
    "name": "Dike",
    "nodes": [each | {"marginal": WIDE, "ask": ASKED} for each in (SURGE, RAIN)],
}


def test_a_version_goes_to_review_only_with_a_source_that_has_results(open_page, look, analyst):
    model = analyst.model(DIKE)
    analyst.invite(model).quantiles("surge", 1, 2, 3)
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{model}/review")
    expect(page.get_by_label("Source")).to_have_value("model")
    page.get_by_label("Name").fill("Too early")
    page.get_by_label("Source").select_option("The pool of experts")
    button(page, "Save").click()
    expect(page.locator("#version-1")).to_contain_text("With the pool of experts.")
    button(page, "Request a review: version 1").click()
    expect(page.get_by_text("This version has no results to review.")).to_contain_text("“Rain”")
    look(page, "sign-off-no-results")


def test_a_reviewer_comments_on_a_version_and_corrects_that(open_page, look, analyst):
    model = analyst.model(DIKE)
    first = analyst.version(model, "First")
    analyst.edit("DELETE", model, "/nodes/surge")
    second = analyst.version(model, "Second")
    page = open_page(analyst.colleague(model, "reviewer"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{analyst.site.url}{first}/draw")
    card(page, "Surge").click()
    expect(page.get_by_label("Label")).to_have_value("Surge")
    page.get_by_label("New comment on version 1").fill("Too wdie")
    button(page, "Comment").click()
    expect(card(page, "Surge").locator(".talk")).to_have_text("1")

    page.get_by_text("Correct or withdraw").click()
    page.get_by_label("Corrected text").fill("Too wide")
    look(page, "sign-off-correcting")
    button(page, "Correct").click()
    expect(page.locator(".thread p")).to_have_text("Too wide")
    assert "Too wide" in analyst.pages.get(f"{first}/report").text
    assert "Too wide" not in analyst.pages.get(f"{second}/report").text

    link(page, "Its comments").click()
    expect(page.get_by_role("heading", name="1 open thread on version 1")).to_be_visible()
    look(page, "sign-off-comments")
    page.get_by_text("Correct or withdraw").click()
    button(page, "Withdraw").click()
    expect(page.get_by_role("heading", name="No comments yet")).to_be_visible()


def test_unreviewed_changes_show_before_and_after(open_page, look, analyst):
    model = analyst.model(DIKE)
    expert, reviewer = analyst.invite(model), analyst.colleague(model, "reviewer")
    for node in ("surge", "rain"):
        expert.quantiles(node, 1, 2, 3)
    analyst.version(model)
    analyst.api.post(f"{model}/versions/1/review")
    reviewer.api.post(f"{model}/versions/1/verdicts", json={"verdict": "approved"})
    expert.quantiles("rain", 1, 2, 3)
    page = open_page(reviewer)
    page.goto(f"{analyst.site.url}{model}/review")
    expect(page.locator("#standing")).to_contain_text("The model is as it was approved.")

    analyst.version(model, "Twin")
    analyst.api.post(f"{model}/versions/2/review")
    page.get_by_label("Your note on version 2").fill("Rain is too narrow.")
    page.locator("#version-2").get_by_role("button", name="Ask for changes").click()
    expect(page.locator("#standing")).to_contain_text("asks for changes to version 2")
    look(page, "sign-off-twin")

    expert.quantiles("rain", 1, 2, 7)
    analyst.edit("PATCH", model, "/nodes/surge", description=f"{LONG}At night.", wording_only=True)
    link(page, "See them").click()
    expect(page.locator("#changes del")).to_contain_text(["At noon.", "1 · 2 · 3"])
    expect(page.locator("#changes ins")).to_contain_text(["At night.", "1 · 2 · 7"])
    look(page, "sign-off-difference")

    analyst.api.post(f"{model}/versions/1/restore")
    page.goto(f"{analyst.site.url}{model}/history")
    expect(page.get_by_text("E1, Rain: from 1 · 2 · 7 to 1 · 2 · 3")).to_be_visible()
    look(page, "sign-off-history")


def test_the_board_does_not_say_submitted_of_answers_that_were_set_aside(open_page, analyst):
    model = analyst.model(DIKE)
    expert = analyst.invite(model)
    analyst.version(model)
    for node in ("surge", "rain"):
        expert.quantiles(node, 1, 2, 3)
    expert.api.post("/elicitation/submission")
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/experts")
    analyst.api.post(f"{model}/nodes", json={"id": "wind"})
    expect(page.locator("#board")).to_contain_text("Submitted, but 1 left")
    analyst.api.post(f"{model}/versions/1/restore")
    expect(page.locator("#board")).to_contain_text("0 of 2")
    expect(page.locator("#board")).not_to_contain_text("Submitted")
