"""From a blank canvas to a recommended option in a signed report."""

from playwright.sync_api import expect

from tests.browser.gestures import button, card, enter, link, saved


def add_node(page, label, unit, spot):
    page.mouse.dblclick(*spot)
    expect(page.get_by_label("Label")).to_be_focused()
    for text in (label, unit):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    expect(card(page, label)).to_contain_text(unit)
    saved(page)


def add_formula(page, label, unit, spot, formula):
    add_node(page, label, unit, spot)
    button(page, "Formula").click()
    enter(page, "Formula", formula)
    expect(page.locator(".arc")).to_have_count(2 if label == "Leak" else 4)


def draw_the_model(page):
    """Waiting has a chance of 20% of a leak, and patching one of 2%. Replacing has none."""
    page.get_by_label("Name").fill("Pipeline")
    button(page, "Create").click()
    expect(page.get_by_text("An empty canvas")).to_be_visible()
    enter(page, "Cases are called", "years")
    saved(page)
    add_node(page, "Plan", "", (160, 260))
    button(page, "Choice").click()
    enter(page, "Options, one a line", "wait\npatch\nreplace")
    expect(card(page, "Plan")).to_contain_text("replace")
    add_node(page, "Corrosion", "mm", (160, 560))
    page.get_by_label("The team's own").select_option("Uniform")
    marginal = page.locator("form[id^=marginal-][id$=-uniform]")
    marginal.get_by_label("Low").fill("0")
    marginal.get_by_label("High").fill("10")
    marginal.get_by_label("High").press("Tab")
    expect(button(page, "Remove the marginal")).to_be_visible()
    leak = 'corrosion > if(plan == "wait", 8, if(plan == "patch", 9.8, 11))'
    add_formula(page, "Leak", "", (500, 560), leak)
    cost = 'if(plan == "wait", 0, if(plan == "patch", 30, 50)) + 100 * leak'
    add_formula(page, "Cost", "k€", (860, 400), cost)


def decide(page):
    link(page, "Decide").click()
    page.get_by_label("Judge the options by the mean of").select_option(label="Cost")
    button(page, "Set the objective").click()
    expect(page.locator(".conclusion")).to_contain_text("The best option is “wait”")
    page.get_by_text("Add a limit").click()
    page.get_by_label("Limit on").select_option(label="Leak")
    page.get_by_label("Value", exact=True).fill("5%")
    button(page, "Add the limit").click()
    expect(page.locator(".conclusion")).to_contain_text("within the limits is “patch”")


def test_from_a_blank_canvas_to_a_recommended_option_in_a_signed_report(site, open_page, look):
    analyst = site.analyst()
    page = open_page(analyst)
    page.goto(site.url)
    draw_the_model(page)
    decide(page)
    link(page, "Review").click()
    page.get_by_label("Name").fill("For the board")
    button(page, "Save").click()
    button(page, "Request a review: version 1").click()
    expect(page.locator("#version-1")).to_contain_text("In review")

    colleague = analyst.colleague(
        page.url.removeprefix(site.url).partition("/review")[0], "reviewer"
    )
    reviewer = open_page(colleague)
    reviewer.goto(page.url)
    button(reviewer, "Approve").click()
    expect(reviewer.get_by_text("The model is as it was approved.")).to_be_visible()
    link(reviewer, "Report").click()
    expect(reviewer.locator(".standing")).to_have_text("Approved")
    section = reviewer.locator(".decision")
    expect(section.locator(".conclusion")).to_contain_text("within the limits is “patch”")
    for words in ("the mean of “Cost” is 32", "rules out “wait”", "once Corrosion is known"):
        expect(section).to_contain_text(words)
    look(reviewer, "report-decision")
