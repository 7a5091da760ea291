import json
import re

from playwright.sync_api import expect

from tests.browser.gestures import button, card, drag, enter, point, saved, settled


def test_states_and_a_formula_are_drawn(open_page, look, analyst):
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{analyst.model('sluice')}/draw")
    button(page, "Closes in time").click()
    expect(page.locator(".attained")).to_have_count(2)
    look(page, "draw-ordinal")

    button(page, "Damage if flooded").click()
    expect(page.get_by_label("Label", exact=True)).to_have_value("Damage if flooded")
    button(page, "Ordinal").click()
    expect(page.get_by_label("States from low to high")).to_be_focused()
    enter(page, "States from low to high, one a line", "light, heavy")
    button(page, "Let the results change").click()
    enter(page, "light", "70")
    enter(page, "heavy", "30")
    expect(card(page, "Damage if flooded")).to_contain_text("30%")

    button(page, "Formula").click()
    expect(page.get_by_label("Formula", exact=True)).to_be_focused()
    enter(page, "Formula", "3 * tide")
    expect(page.get_by_text("There is no node 'tide'")).to_be_visible()
    enter(page, "Formula", "=3 * surge")
    saved(page)
    expect(card(page, "Damage if flooded")).to_contain_text("= 3 * surge")
    look(page, "draw-formula")


def test_scenarios_sensitivity_and_a_batch(open_page, look, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model('sluice')}/explore")
    for state in ("poor", "good"):
        button(page, "Graph").click()
        card(page, "Upkeep").get_by_text(state).click()
        expect(page.locator("#evidence")).to_contain_text(f"= {state}")
        look(page, "explore-kinds")
        button(page, "Save as a scenario").click()
        expect(page.get_by_label("Save this evidence as")).to_be_focused()
        expect(page.get_by_role("rowheader", name="This evidence").first).to_be_visible()
        page.keyboard.type(f"Kept {state}")
        button(page, "Save scenario").click()
        expect(page.get_by_role("link", name=f"Open Kept {state}")).to_be_visible()
    page.get_by_label("Node", exact=True).select_option("loss")
    expect(page.locator("#sampling")).to_contain_text("are sampled")
    look(page, "explore-scenarios")

    button(page, "Sensitivity").click()
    expect(page.locator(".tornado tbody tr")).to_have_count(4)  # the unobserved inputs
    settled(page)
    look(page, "explore-sensitivity")
    grip = page.locator(".grip").last
    grip.scroll_into_view_if_needed()
    drag(page, point(grip, 0.5, 0.25), point(grip, 0.5, -0.05))
    # The axis's top quarter, to a pixel, which holds nearly two cases.
    heights = json.loads(page.locator("#cobweb").get_attribute("data-cases"))[-1]
    counts = "|".join(str(sum(each >= 75 for each in heights) + off) for off in range(-2, 3))
    expect(page.locator("#picked")).to_have_text(re.compile(f"^({counts}) of 400 picked"))
    look(page, "explore-cobweb")

    button(page, "Batch").click()
    table = {
        "name": "storms.csv",
        "mimeType": "text/csv",
        "buffer": b"surge,upkeep\n2,poor\n3,good\n",
    }
    page.get_by_label("Table of evidence").set_input_files(table)
    button(page, "Predict").click()
    expect(page.locator("#predictions tbody tr")).to_have_count(2)
    look(page, "explore-batch")
    with page.expect_download() as download:
        button(page, "Download xlsx").click()
    assert download.value.suggested_filename.startswith("Storm sluice predictions - team")


def test_an_expert_gives_probabilities(open_page, look, analyst):
    nodes = [
        {"id": "Grade", "states": ["poor", "good"]},
        {"id": "Holds", "states": ["no", "yes"], "parents": [{"id": "Grade"}]},
    ]
    model = analyst.model({"nodes": nodes})
    expert, page = analyst.invite(model), open_page(phone=True)
    page.goto(expert.link)
    page.wait_for_url("**/start")
    page.goto(f"{analyst.site.url}{expert.base}/questions/{expert.question('Grade')['id']}")
    page.get_by_label("poor", exact=True).fill("30")
    page.get_by_label("good", exact=True).fill("60")
    expect(page.locator("#preview")).to_contain_text("must add up to 100")
    page.get_by_label("good", exact=True).fill("70")
    expect(page.locator("#preview .state")).to_have_count(2)
    look(page, "interview-states")
    button(page, "Save and continue").click()
    page.get_by_label("Your answer", exact=True).fill("80")
    expect(page.locator("#preview")).to_contain_text("Do you mean 1 in 80 or 80%?")
    page.get_by_label("Your answer", exact=True).fill("80%")
    button(page, "Save and continue").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("“Grade” was “good”")
    page.locator("input[name=value]").fill("90")
    expect(page.locator("#preview")).to_contain_text("divide low from high")
    look(page, "interview-states-arc")
    button(page, "Save and continue").click()
    expect(page.get_by_text("What they imply")).to_be_visible()
    look(page, "interview-states-end")
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/answers")
    look(page, "answers-states")


def test_cards_show_large_titles_when_zoomed_out(open_page, analyst):
    phone = open_page(analyst, phone=True)
    phone.goto(f"{analyst.site.url}{analyst.model('sluice')}/draw")
    button(phone, "Zoom out").click()
    expect(button(phone, "Storm surge")).to_have_css("font-size", "32px")
    expect(card(phone, "Storm surge").locator(".chart").first).to_be_hidden()
    enter(phone, "Find a node", "Storm surge")
    expect(card(phone, "Storm surge").locator(".chart").first).to_be_visible()
