"""The buttons of a refusal that offers choices, whichever route it comes from."""

import re

from playwright.sync_api import expect

from tests.browser.gestures import button, card, enter, saved
from tests.servers import ok


def ask(page, address, *questions):
    """Refuses the next writes to `address`, one question each. Returns what each sent."""
    sent, left = [], list(questions)

    def answer(route):
        if route.request.method == "GET":
            return route.continue_()
        sent.append(route.request.post_data or route.request.url)
        if not left:  # the real route knows no such field
            return route.continue_(post_data=route.request.post_data.removesuffix("&sure=false"))
        field, choices = left.pop(0)
        offered = [{"label": label, "fields": fields} for label, fields in choices.items()]
        problem = {"status": 422, "detail": "Which is it?", "field": field, "choices": offered}
        return route.fulfill(status=422, json=problem)

    page.route(re.compile(address), answer)
    return sent


def test_a_form_is_sent_again_with_all_that_was_chosen_and_only_once(site, open_page, look):
    analyst = site.analyst()
    model = analyst.model("sluice")
    page = open_page(analyst, refusals=True)
    page.goto(f"{site.url}{model}/review")
    sent = ask(
        page,
        "/review$",
        ("name", {"Call it First": {"name": "First"}, "Call it Second": {"name": "Second"}}),
        ("name", {"Yes": {"sure": True}, "No": {"sure": False}}),
    )
    name = page.locator("#new-version [name=name]")
    name.fill("1st")
    name.press("Enter")
    expect(page.locator(".field .choices button")).to_have_count(2)
    look(page, "choices")
    button(page, "Call it First").click()
    expect(name).to_have_value("First")
    button(page, "No").click()
    expect(name).to_have_value("")
    assert sent[-1] == "name=First&sure=false"
    assert [each["name"] for each in ok(analyst.api.get(f"{model}/versions"))["versions"]] == [
        "First"
    ]

    name.fill("Next")
    with page.expect_response(re.compile("/review$")):
        name.press("Enter")
    assert sent[-1] == "name=Next"


def test_an_action_sends_the_choice_in_its_address_and_confirms_once(site, open_page):
    analyst = site.analyst()
    model = analyst.model("sluice")
    page = open_page(analyst, refusals=True)
    page.goto(f"{site.url}{model}/draw")
    confirmed = []
    page.on("dialog", lambda dialog: (confirmed.append(dialog.message), dialog.accept()))
    sent = ask(page, f"/api/v1{model}", (None, {"All": {"all": True}}), (None, {"Done": {}}))
    button(page, "Delete the model").click()
    button(page, "All").click()
    expect(button(page, "Done")).to_be_visible()
    assert sent[-1].endswith("?all=true")
    assert len(confirmed) == 1


def test_draw_sends_an_edit_again_with_what_was_chosen(site, open_page):
    analyst = site.analyst()
    model = analyst.model({"name": "M", "nodes": [{"id": "rain", "label": "Rain"}]})
    page = open_page(analyst, refusals=True)
    page.goto(f"{site.url}{model}/draw")
    card(page, "Rain").click()
    sent = ask(
        page,
        "/draw/nodes/",
        ("unit", {"Millimetres": {"unit": "mm"}}),
        ("unit", {"Wording only": {"wording_only": True}}),
    )
    enter(page, "Unit", "m")
    button(page, "Millimetres").click()
    button(page, "Wording only").click()
    saved(page)
    expect(page.get_by_label("Unit", exact=True)).to_have_value("mm")
    assert sent[-1] == "unit=mm&wording_only=true"
    assert ok(analyst.api.get(model))["nodes"][0]["unit"] == "mm"
