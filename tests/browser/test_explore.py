import json

from playwright.sync_api import expect

from tests.browser.gestures import button, card, drag, enter, point, settled
from tests.networks import UNIT, outside
from tests.servers import ok


def test_typed_evidence_is_in_the_address_and_can_be_shared(open_page, look, analyst):
    page = open_page(analyst)
    page.goto(analyst.site.url)
    button(page, "Open a copy of Flight crew alertness (illustrative)").click()
    expect(page.locator(".arc")).to_have_count(8)
    page.get_by_label("Find a node").fill("sleep")
    page.keyboard.press("Enter")
    expect(page.locator("#sidebar h2")).to_contain_text("Hours of sleep")
    enter(page, "Observe a value", "20")
    expect(page.locator("#observe .error")).to_contain_text("lies between 0 and 14")
    look(page, "explore-refused")
    enter(page, "To", "4,5")
    expect(page.locator("#evidence")).to_contain_text("Probability of this evidence: 5%")
    expect(page.get_by_label("Observe a value")).to_have_value("")
    card(page, "Crew alertness").get_by_role("button").click()
    settled(page)
    look(page, "explore-example")

    other = open_page(analyst, color_scheme="dark")
    other.goto(page.url)
    expect(card(other, "Crew alertness")).to_have_text(card(page, "Crew alertness").text_content())
    button(other, "CDF").click()
    expect(other.locator("#sidebar path.cdf")).to_have_count(2)
    look(other, "explore-dark")
    button(other, "Correlations").click()
    expect(other.get_by_role("cell", name="0.65")).to_have_count(2)
    look(other, "explore-matrix")


def test_a_click_observes_a_value_and_a_drag_an_interval(open_page, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model('alertness')}/explore")
    alertness = card(page, "Crew alertness").locator(".card-foot b").first
    expect(alertness).to_have_text("62")
    card(page, "Hours of sleep").locator(".chart").click(position={"x": 30, "y": 20})
    expect(page.locator(".chip")).to_contain_text("Hours of sleep = ")
    assert float(alertness.inner_text()) < 55
    duty = card(page, "Flight duty period").locator(".chart")
    drag(page, point(duty, 0.7), point(duty, 1.05))
    expect(page.locator("#evidence")).to_contain_text("on “Flight duty period”, given the rest")
    button(page, "Clear all").click()
    expect(alertness).to_have_text("62")


def test_gaps_are_filled_in_one_click(open_page, look, analyst):
    model = analyst.model("alertness")
    expert, page = analyst.invite(model), open_page(analyst)
    expert.quantiles("sleep", 3, 5, 8)
    page.goto(f"{analyst.site.url}{model}/explore")
    expect(page.get_by_label("Source")).to_have_value("model")  # as the pool has gaps
    page.get_by_label("Source").select_option(expert.source)
    expect(page.get_by_text("15 numbers are missing")).to_be_visible()
    look(page, "explore-incomplete")
    button(page, "Fill with the team's numbers").click()
    expect(page.get_by_text("15 gaps filled with the team's numbers")).to_be_visible()
    expect(card(page, "Hours of sleep").locator(".card-foot")).to_have_text("5 (3 to 8)")
    look(page, "explore-filled")


def test_the_bridge_model_is_legible(open_page, look, analyst):
    model = analyst.model(json.loads(outside("networks/bridge.json").read_text()))
    for each in ok(analyst.api.get(f"{model}/correlations"))["open_ranges"]:
        ok(analyst.edit("PATCH", model, f"/nodes/{each['node']}", low=0))
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/explore?PGA.from=0.8&node=Ec")
    expect(page.locator(".arc")).to_have_count(103)
    stage = page.locator("#canvas").bounding_box()
    for box in (each.bounding_box() for each in page.locator(".card").all()):
        assert box["width"] > 165
        assert stage["y"] <= box["y"] <= stage["y"] + stage["height"] - box["height"]
    look(page, "explore-bridge")
    button(page, "Cards").click()
    settled(page)
    look(page, "explore-bridge-cards")
    button(page, "Correlations").click()
    settled(page)
    look(page, "explore-bridge-matrix")


def test_a_large_model_gets_cards_where_the_user_looks(open_page, analyst, look):
    nodes = [
        {
            "id": f"n{place}",
            "marginal": UNIT,
            "parents": [{"id": f"n{place - 1}", "rank_correlation": 0.9}] if place else [],
        }
        for place in range(600)
    ]
    model, page = analyst.model({"nodes": nodes}), open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/explore?n300.is=0.9")
    expect(page.locator(".card")).to_have_count(2)  # the selected and the observed one
    look(page, "explore-600-far")
    page.get_by_label("Find a node").fill("n300")
    page.keyboard.press("Enter")
    given = ok(analyst.api.post(f"{model}/condition", json={"evidence": {"n300": 0.9}}))
    median = given["nodes"]["n301"]["quantiles"][1]
    expect(card(page, "n301").locator(".card-foot")).to_contain_text(f"{median:.2f}")
    expect(card(page, "n304")).not_to_be_in_viewport()
    left = point(card(page, "n300"), -0.2)
    drag(page, left, (left[0], left[1] - 450))
    expect(card(page, "n305").locator(".chart")).to_be_in_viewport()
    assert page.locator(".card").count() < 100
    look(page, "explore-600-near")

    page.goto(f"{analyst.site.url}{model}/draw")
    page.mouse.click(*point(page.locator("#far-nodes"), 0.005, 0.005))
    expect(page.get_by_label("Label", exact=True)).to_be_visible()
    expect(page.locator(".card.selected")).to_have_attribute("data-node", "n0")
    expect(card(page, "n1").locator(".chart")).to_be_in_viewport()
