"""The team says what kind of question a node is, rewords it, and sees it as an expert will."""

from playwright.sync_api import expect

from tests.browser.gestures import button, link, saved
from tests.servers import ok

NODES = [
    {"id": "warming", "label": "Warming by 2100", "unit": "°C"},
    {"id": "sea", "label": "Sea level in 2100", "unit": "m", "parents": [{"id": "warming"}]},
    {"id": "surge", "label": "Surge", "unit": "m", "parents": [{"id": "sea"}]},
    {"id": "breach", "label": "Breach", "states": ["no", "yes"], "parents": [{"id": "surge"}]},
    {"id": "gate", "label": "Gate", "states": ["stuck", "slow", "fine"]},
]


def test_from_saying_a_nature_to_an_answer_in_the_teams_words(site, analyst, open_page, look):
    model = analyst.model({"name": "Dike", "cases": "storms", "nodes": NODES})
    keys = {node["id"]: node["key"] for node in ok(analyst.api.get(model))["nodes"]}
    page = open_page(analyst, refusals=True)
    page.goto(f"{site.url}{model}/experts")
    look(page, "natures")
    for title in ("Warming by 2100", "Sea level in 2100"):
        button(page, f"One true value: {title}").click()
        expect(page.locator("#natures")).not_to_contain_text(f"{title} Varies")
    button(page, "All 3 vary").click()
    expect(page.locator("#natures")).to_have_count(0)

    expert = analyst.invite(model)
    expert.arc("sea", "warming", 0.5)
    page.goto(f"{site.url}{model}/draw?node={keys['sea']}")
    expect(page.get_by_label("It has")).to_have_value("true_value")
    page.get_by_text("Reword and preview").click()
    box = page.get_by_label("Your question about the arc from Warming by 2100")
    box.fill("If the world gets warm, will the sea be high?")
    box.blur()
    button(page, "Wording only").click()
    saved(page)
    look(page, "rewording")
    assert expert.question("sea", "warming")["state"] == "answered"

    link(page, "Preview the question about the arc from Warming by 2100").click()
    expect(page.locator("h1")).to_have_text("If the world gets warm, will the sea be high?")
    page.get_by_label("Your answer", exact=True).fill("80")
    expect(page.locator("#preview")).to_contain_text("if “Warming by 2100” turns out higher")
    look(page, "preview-true-values")

    phone = open_page(phone=True, refusals=True)
    phone.goto(expert.link)
    expect(phone.locator("#answer")).to_be_visible()

    def answer(name, id, typed, words):
        phone.goto(f"{site.url}{expert.base}/questions/{id}")
        for label, text in typed.items():
            phone.get_by_label(label, exact=True).fill(text)
        expect(phone.locator("#preview")).to_contain_text(words)
        look(phone, name)
        with phone.expect_navigation():
            button(phone, "Save and continue").click()

    rare = {"Your answer": "1 in 2 million"}
    answer("rare-event", f"marginal-{keys['breach']}", rare, "1 of every 2 million storms")
    phone.goto(f"{site.url}{expert.base}/questions/marginal-{keys['gate']}")
    button(phone, "Show the full keyboard").tap()
    expect(phone.get_by_label("stuck")).to_have_attribute("inputmode", "text")
    shares = {"stuck": "1 in 5000", "slow": "10", "fine": "90"}
    answer("rare-state", f"marginal-{keys['gate']}", shares, "1 of every 5000 storms")
    arc = f"arc-{keys['breach']}-{keys['surge']}"
    answer("given-the-event", arc, {"Your answer": "97"}, "a moderate link")
    phone.goto(f"{site.url}{expert.base}/end")
    expect(phone.locator("main")).to_contain_text("about 1 in 2 million")
    look(phone, "rare-implications")
