"""The question on joint extremes: the team's switch, an expert's phone, and the choice."""

from playwright.sync_api import expect

from tests.browser.gestures import button, link, saved
from tests.browser.test_draw import draw
from tests.elicitation.test_joint_extremes import RIVER, answered, seen


def test_the_team_asks_about_extremes_and_chooses_the_nearest_copula(open_page, look, analyst):
    model = analyst.model({"cases": "storms", "nodes": RIVER["nodes"][:2]})
    page = draw(open_page, analyst, model, "flow")
    page.get_by_text("Ask about joint extremes").click()
    page.get_by_label("With surge", exact=True).check()
    saved(page)
    expect(link(page, "What the experts say")).to_be_visible()
    look(page, "extremes-switch")

    answered(analyst, model, "Ada", 0.6, 0.2, 0.2)
    expert, phone = analyst.invite(model, "Bo"), open_page(phone=True)
    expert.arc("flow", "surge", 0.477)
    phone.goto(expert.link)
    for tail, chance, words in ("highest", "60%", "mostly come"), ("lowest", "1 in 20", "alone"):
        expect(phone.get_by_role("heading", level=1)).to_contain_text(f"among its {tail} 1 in 100?")
        phone.get_by_label("Your answer").fill(chance)
        expect(phone.locator("#preview")).to_contain_text(words)
        look(phone, f"extremes-{tail}")
        button(phone, "Save and continue").click()
    expect(phone.locator(".overview")).to_contain_text("surge → flow (low extremes)")

    link(page, "What the experts say").click()
    expect(page.locator(".joint tbody").nth(1).locator(".nearest").first).to_contain_text("41.8%")
    button(page, "Use this: Gumbel's copula for surge and flow").click()
    expect(page.locator("#chosen")).to_contain_text("to Gumbel's copula")
    look(page, "extremes-compared")
    assert seen(analyst, model)["copula"] == "gumbel"
    button(page, "Undo").click()
    expect(button(page, "Use this: Gumbel's copula for surge and flow")).to_be_visible()
