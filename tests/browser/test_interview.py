from playwright.sync_api import expect

from tests.browser.gestures import button, give_quantiles
from tests.servers import ok

FILE = {"nodes": [{"id": "depth", "unit": "m"}, {"id": "flow", "parents": [{"id": "depth"}]}]}


def test_two_interviews_in_one_browser_never_mix(open_page, analyst):
    model = analyst.model(FILE)
    experts, first = [analyst.invite(model, name) for name in "AB"], open_page()
    tabs, sent = [first, first.context.new_page()], []
    first.context.on("request", lambda request: sent.append(f"{request.url} {request.headers}"))
    for tab, expert in zip(tabs, experts, strict=True):
        tab.goto(expert.link)
        tab.get_by_role("link", name="Start the interview").click()
    for tab, median in zip(tabs, "23", strict=True):
        give_quantiles(tab, "depth", "1", median, "4")
        button(tab, "Save and continue").click()
        expect(tab.get_by_text("Question 2 of 3")).to_be_visible()
    assert [expert.question("depth")["answer"]["values"][1] for expert in experts] == [2, 3]
    assert not any(expert.token in request for request in sent for expert in experts)


def test_a_stale_answer_is_confirmed_in_one_click(open_page, look, analyst):
    model = analyst.model(FILE)
    expert, phone = analyst.invite(model), open_page(phone=True)
    expert.quantiles("depth", 1, 2, 4)
    ok(analyst.edit("PATCH", model, "/nodes/depth", description="At the weir"))
    phone.goto(expert.link)
    expect(phone.get_by_text("The definition of “depth” changed.")).to_be_visible()
    look(phone, "interview-stale")
    button(phone, "Confirm and continue").click()
    expect(phone.get_by_text("Question 2 of 3")).to_be_visible()
    button(phone, "I don't know").click()
    expect(phone.get_by_text("Question 3 of 3")).to_be_visible()
    phone.wait_for_load_state()
    phone.get_by_label("Why do you think so?").fill("Deep water runs fast.")
    phone.get_by_role("link", name="Rank correlation").click()
    expect(phone.get_by_role("heading", level=1)).to_contain_text("rank correlation")
    expect(phone.get_by_label("Why do you think so?")).to_have_value("Deep water runs fast.")
    phone.get_by_label("Your answer", exact=True).fill("0,4")
    expect(phone.get_by_role("slider")).to_have_value("0.4")
    look(phone, "interview-correlation")
    button(phone, "Save and continue").click()
    expect(phone.get_by_role("heading", name="Your answers")).to_be_visible()
    assert [question["state"] for question in expert.questions()] == [
        "answered",
        "skipped",
        "answered",
    ]


def test_a_revoked_link_says_what_to_do(open_page, look, analyst):
    model = analyst.model(FILE)
    expert, page = analyst.invite(model), open_page(analyst)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{analyst.site.url}{model}/experts")
    button(page, "Revoke: Expert A").click()
    expect(page.get_by_text("No link")).to_be_visible()
    phone = open_page(phone=True, refusals=True)
    phone.goto(expert.link)
    expect(phone.get_by_role("alert")).to_contain_text("ask the team for a new one")
    look(phone, "interview-revoked")
