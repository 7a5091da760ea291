"""The team picks a language, and then the scripts speak it too."""

from playwright.sync_api import expect

from tests.servers import ok

STUDY = {"name": "Deich", "nodes": [{"id": "depth", "label": "Wassertiefe", "unit": "m", "low": 0}]}


def test_an_expert_answers_in_german(analyst, open_page, look):
    model = analyst.model(STUDY)
    expert, desk = analyst.invite(model, "Anke"), open_page(analyst)
    desk.goto(f"{analyst.site.url}{model}/briefing")
    desk.get_by_label("The experts' language").select_option("German")
    with desk.expect_navigation():
        desk.get_by_role("button", name="Save the language").click()
    assert ok(analyst.api.get(model))["language"] == "de"
    look(desk, "language")

    phone = open_page(phone=True, refusals=True, locale="en-GB")
    phone.goto(expert.link)
    phone.get_by_role("link", name="Befragung beginnen").click()
    save = phone.get_by_role("button", name="Speichern und weiter")
    save.click()
    expect(phone.get_by_role("alert")).to_have_text("Geben Sie eine Zahl ein.")
    for box, typed in {"value0": "1,234", "value1": "2,5", "value2": "4.125"}.items():
        phone.locator(f"#{box}").fill(typed)
    expect(phone.locator("#preview")).to_contain_text("4125 oder 4,125?")
    phone.locator("#value2").fill("4,125")
    phone.reload()
    expect(phone.locator(".unsent")).to_contain_text(
        "Ihre Eingabe hier ist noch nicht gespeichert."
    )
    expect(phone.locator("#preview")).to_contain_text("Wahrscheinlichkeit von 1 in 10")
    look(phone, "german")
    with phone.expect_navigation():
        save.click()
    assert expert.question("depth")["answer"]["values"] == [1.234, 2.5, 4.125]
    phone.go_back()
    expect(phone.locator("#value0")).to_have_value("1,234")
    phone.get_by_role("link", name="Jetons in Feldern").click()
    for place, typed in enumerate(["0,5", "4,5"]):
        phone.locator("#answer .entry input").nth(place).fill(typed)
    expect(phone.locator(".bin").last).to_contain_text("4 bis 4,5 m")
    phone.locator(".bin input").first.fill("1001")
    expect(phone.locator("#preview")).to_contain_text("von 0 bis 1000")
    save.click()
    expect(phone.locator(".bin .error")).to_have_text("Bitte prüfen Sie dieses Feld.")
    look(phone, "german-roulette")
    desk.goto(f"{analyst.site.url}{model}/questionnaire")
    expect(desk.locator("[lang=de] h2")).to_have_text("Fragebogen")
    look(desk, "german-paper")
