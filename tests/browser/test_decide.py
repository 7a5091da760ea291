"""Decide, from choosing an objective to a recommendation under limits and evidence."""

from playwright.sync_api import expect

from tests.browser.gestures import button, link, resolved
from tests.decision.stall import stall
from tests.servers import ok


def test_an_editor_poses_the_question_and_the_answers_follow(open_page, analyst):
    model = analyst.model(stall(goal=None))
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{model}/decide")
    conclusion = page.locator("#recommendation")
    page.get_by_label("Judge the options by").select_option("Gain")
    page.get_by_label("It should be").select_option("As high as possible")
    button(page, "Set the objective").click()
    expect(conclusion).to_contain_text("The best option is “trade”.")
    expect(page.locator(".switches")).to_contain_text("once Sales is known")

    page.get_by_text("Add a limit").click()
    page.get_by_label("Value", exact=True).fill("5")
    button(page, "Add the limit").click()
    expect(page.locator("#limit-form .error")).to_contain_text("between 0 and 1")
    page.get_by_label("Value", exact=True).fill("5%")
    button(page, "Add the limit").click()
    expect(conclusion).to_contain_text("The limits leave only “rent”.")
    expect(page.locator(".switches")).to_have_count(0)

    bound = page.get_by_role("textbox", name="Chance of “Loss”, at most")
    bound.fill("0.1")
    bound.press("Enter")
    expect(conclusion).to_contain_text("The best option is “trade”.")
    expect(bound).to_have_value("0.1")

    # A colleague's scenario appears by itself, and choosing it goes into the address.
    ok(analyst.api.post(f"{model}/scenarios", json={"name": "Slack", "evidence": {"sales": 1}}))
    page.get_by_label("Evidence").select_option("Slack")
    expect(conclusion).to_contain_text("The best option is “rent”.")
    page.reload()
    expect(conclusion).to_contain_text("Given Sales")
    assert "sales.is=1" in link(page, "Change the evidence in Explore").get_attribute("href")


def test_a_late_part_of_earlier_numbers_is_never_shown(open_page, analyst):
    model = analyst.model(stall())
    page, held = open_page(analyst), []

    def hold(route):
        is_late = route.request.headers.get("beliefvine-resolve") == "table" and not held
        return held.append(route) if is_late else route.continue_()

    page.route("**/pulse", lambda route: route.fulfill(body="unchanged"))
    page.route("**/decide*", hold)
    page.goto(f"{analyst.site.url}{model}/decide")
    expect(page.locator("#recommendation")).to_contain_text("The best option is “trade”.")
    ok(analyst.edit("PATCH", model, "/nodes/gain", outcome={"goal": "min"}))
    page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.locator(".options .best")).to_contain_text("rent")
    assert "The best option is “rent”." in page.locator("#recommendation").inner_text()
    resolved(page)
