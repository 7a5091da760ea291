import re

from playwright.sync_api import expect

from tests.browser.gestures import button, card, drag, drag_arc, enter, link, point, saved, settled
from tests.browser.test_draw import draw, nodes_of
from tests.modelling.test_selections import DIKE, arcs_of, at, node
from tests.servers import ok, wait_until


def add_node(page, label):
    button(page, "Add node").click()
    expect(page.get_by_label("Label")).to_be_focused()
    enter(page, "Label", label)
    expect(card(page, label)).to_be_visible()


def give_normal(page, mean, sd):
    page.get_by_label("The team's own").select_option("Normal")
    enter(page, "Mean", mean)
    enter(page, "Standard deviation", sd)
    expect(page.locator(".card.selected .chart")).to_be_visible()


def selection(page, text):
    expect(page.get_by_role("heading", name=f"{text} selected")).to_be_visible()


def test_forty_dependent_dike_sections_are_drawn_by_hand(open_page, look, analyst):
    model = analyst.model({})
    page = draw(open_page, analyst, model)
    add_node(page, "Soil")
    give_normal(page, "0", "1")
    add_node(page, "Section 1")
    give_normal(page, "5", "1")

    button(page, "Duplicate…").click()
    page.get_by_label("Copies", exact=True).fill("39")
    page.get_by_label("Group for “Section 1” and its copies").fill("sections")
    look(page, "duplicate")
    button(page, "Duplicate").dblclick()
    selection(page, "40 nodes")
    page.get_by_label("Parent", exact=True).fill("Soil")
    page.get_by_label("Rank correlation").fill("0,7")
    button(page, "Add the arcs").click()
    expect(page.locator(".arc")).to_have_count(40)
    look(page, "forty-sections")

    add_node(page, "Weakest")
    button(page, "Formula").click()
    enter(page, "Formula", "min(sections)")
    expect(page.locator(".arc")).to_have_count(80)
    link(page, "Explore").click()
    expect(card(page, "Weakest")).to_contain_text(re.compile(r"3\.5"))

    # Given the soil, the scores are independent with variance 1 − ρ². The least of 40 is −2.16.
    result = ok(analyst.api.post(f"{model}/condition", json={"targets": ["weakest"]}))
    expected = 5 - 2.16078 * (1 - 0.716736**2) ** 0.5
    assert abs(result["nodes"]["weakest"]["mean"] - expected) < 0.01
    assert nodes_of(analyst, model)["section_40"]["label"] == "Section 40"


def test_a_selection_is_moved_copied_elsewhere_and_deleted(open_page, look, analyst):
    model, other = analyst.model(DIKE), analyst.model({})
    page = draw(open_page, analyst, model)
    page.keyboard.down("Shift")
    drag(page, point(card(page, "Load 1"), -0.1, -0.2), point(card(page, "Strength 1")))
    selection(page, "2 nodes")
    card(page, "river").click()
    selection(page, "3 nodes")
    page.keyboard.up("Shift")
    button(page, "river").press("Shift+Enter")
    button(page, "margin").press("Shift+Enter")
    expect(page.locator("#selection-titles")).to_have_text("Load 1, Strength 1, margin")
    look(page, "selection")

    drag(page, point(card(page, "Load 1")), point(card(page, "Load 1"), 0.5, -0.5))
    saved(page)
    settled(page)
    heights = {id: each["position"]["y"] for id, each in nodes_of(analyst, model).items()}
    assert heights["load"] == heights["strength"] - 160 == heights["margin"] < heights["river"] == 0

    page.keyboard.press("Control+c")
    elsewhere = page.context.new_page()
    elsewhere.goto(f"{analyst.site.url}{other}/draw")
    button(elsewhere, "Paste").click()
    selection(elsewhere, "4 nodes")
    expect(elsewhere.locator("#toast")).to_contain_text("brought along “river”")

    button(page, "river").press("Control+a")
    selection(page, "5 nodes")
    page.keyboard.press("Delete")
    expect(page.locator(".card")).to_have_count(0)
    button(page, "Undo").click()
    expect(page.locator(".card")).to_have_count(5)


def test_a_folded_group_takes_an_arc_and_an_arc_is_reversed(open_page, look, analyst):
    piles = [node(f"pile_{n}", {"group": "piles", **at(1, n)}) for n in range(12)]
    nodes = [
        node("soil", at(0, 4)),
        node("rain", at(0, 5)),
        node("flow", at(0, 6), rain=0.4, soil=0.2),
    ]
    model = analyst.model({"nodes": nodes + piles})
    page = draw(open_page, analyst, model, refusals=True)
    drag_arc(page, "soil", "piles")
    expect(page.get_by_label("Rank correlation")).to_be_focused()
    page.keyboard.type("1.5\n")
    expect(page.locator("#common-parent .error")).to_contain_text("strictly between")
    page.get_by_label("Rank correlation").fill("0.5")
    page.keyboard.press("Enter")
    wait_until(lambda: arcs_of(nodes_of(analyst, model)["pile_11"]) == [("soil", 0.5)])

    card(page, "flow").click()
    button(page, "Reverse the arc from rain").click()
    expect(button(page, "Reverse it, and add that arc")).to_be_visible()
    look(page, "reversal")
    button(page, "Reverse it, and add that arc").click()
    expect(page.locator("#toast")).to_contain_text("An arc is added from “soil” to “rain”")
