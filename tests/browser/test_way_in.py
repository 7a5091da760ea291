"""From the team's briefing, through an expert's consent and practice, to the first question."""

from playwright.sync_api import expect


def test_an_expert_consents_and_practises_on_a_phone(open_page, look, analyst):
    model = analyst.model({"name": "Dike", "nodes": [{"id": "depth", "unit": "m"}]})
    expert, desk = analyst.invite(model, "Ann Smith"), open_page(analyst)
    desk.goto(f"{analyst.site.url}{model}/briefing")
    desk.get_by_label("What experts agree to").fill("## Purpose\nWe **publish** the results.")
    desk.get_by_role("button", name="Save the consent text").click()
    expect(desk.get_by_text("As experts read it")).to_be_visible()
    desk.get_by_text("Add a practice question").click()
    for label, text in {
        "Quantity": "The Rhine's length",
        "Unit": "km",
        "True value": "1233",
    }.items():
        desk.locator("#new-practice").get_by_label(label, exact=True).fill(text)
    desk.locator("#new-practice").get_by_label("Explanation").fill("From *source* to sea.")
    desk.get_by_role("button", name="Add the question").click()
    expect(desk.locator("#practice summary").first).to_contain_text("Rhine")
    look(desk, "way-in-briefing")

    phone = open_page(phone=True, refusals=True)
    phone.goto(expert.link)
    phone.get_by_role("button", name="I do not agree").click()
    expect(phone.get_by_text("You are not taking part")).to_be_visible()
    phone.get_by_role("button", name="Save and continue").click()
    expect(phone.get_by_text("Please choose whether")).to_be_visible()
    look(phone, "way-in-consent")
    phone.get_by_label("a code in place of my name").check()
    phone.get_by_role("button", name="Save and continue").click()
    phone.get_by_role("link", name="Start the practice").click()
    expect(phone.get_by_text("Practice question 1 of 1")).to_be_visible()
    for box, value in zip(
        phone.locator("#answer .entry input").all(), (500, 1000, 800), strict=True
    ):
        box.fill(str(value))
    expect(phone.locator("#preview")).to_contain_text("This means")
    look(phone, "way-in-practice")
    phone.get_by_role("button", name="and continue").click()
    expect(phone.locator("#truth")).to_contain_text("above your range")
    look(phone, "way-in-truth")
    phone.get_by_role("link", name="Continue").click()
    expect(phone.locator("#result")).to_contain_text("0 of 1")
    look(phone, "way-in-result")
    phone.get_by_role("link", name="Start the interview").click()
    expect(phone.locator("h1")).to_contain_text("depth")

    version = analyst.version(model)
    for name, path, said in [
        ("board", f"{model}/experts", "Agreed, not to be named"),
        ("expert", f"{model}/experts/{expert.id}", "above their range"),
        ("paper", f"{model}/questionnaire", "Signature"),
        ("report", f"{version}/report", "Agreed, and may not be named"),
    ]:
        desk.goto(analyst.site.url + path)
        expect(desk.locator("main")).to_contain_text(said)
        look(desk, f"way-in-{name}")
