from playwright.sync_api import expect

from tests.browser.gestures import button
from tests.panel.test_participation import FILE, answer_all
from tests.servers import ok


def panel_of_two(analyst):
    model = analyst.model(FILE)
    return model, [answer_all(analyst.invite(model, name)) for name in ("Ann", "Bo")]


def test_weights_are_tried_before_they_are_put_in_force(open_page, look, analyst):
    model, page = analyst.model("panel"), open_page(analyst)
    page.goto(f"{analyst.site.url}{model}/weights")
    tried = ok(analyst.api.get(f"{model}/scores?weights=global"))["experts"][0]["weight"]
    first = page.locator("#scores tbody tr").first
    expect(first).to_contain_text("20.0%")

    page.get_by_label("Weights", exact=True).select_option("Global weights")
    expect(first).to_contain_text(f"{100 * tried:.1f}%")
    expect(page.locator("#for-marginals")).to_contain_text("not in force yet")
    page.get_by_label("The pool is").select_option("The mixture of curves")
    expect(page.locator("#scores")).to_contain_text("Pool: the mixture")
    page.get_by_label("Weights for arcs", exact=True).select_option("Manual weights")
    page.locator("#weights-for-arcs").get_by_label("Weight of E2").fill("3")
    expect(page.locator("#arcs tbody tr").first).to_contain_text("E2 100.0%")
    look(page, "weights-tried")
    in_force = ok(analyst.api.get(f"{model}/pool"))
    assert (in_force["weights"], in_force["dependence"]) == ("equal", "equal")

    button(page, "Put in force").first.click()
    expect(page.get_by_role("status").first).to_contain_text("global weights for marginals")
    expect(page.locator("#for-marginals")).not_to_contain_text("not in force yet")
    expect(first).to_contain_text(f"{100 * tried:.1f}%")


def test_a_percentage_beside_a_plain_weight_is_asked_about(open_page, look, analyst):
    (model, _), page = panel_of_two(analyst), open_page(analyst, phone=True, refusals=True)
    page.goto(f"{analyst.site.url}{model}/weights")
    form = page.locator("#weights-for-marginals")
    form.get_by_label("Weights", exact=True).select_option("Manual weights")
    form.get_by_label("Weight of E1").fill("75%")
    form.get_by_label("Weight of E2").fill("25")
    button(form, "Put in force").click()
    expect(button(form, "Use 2.91% and 97.1%")).to_be_visible()
    look(page, "weights-asked")
    button(form, "Use 75% and 25%").click()
    expect(page.get_by_role("status").first).to_contain_text("manual weights")
    expect(page.locator("#scores tbody tr").first).to_contain_text("75.0%")


def test_a_second_tab_does_not_close_the_next_round(open_page, look, analyst):
    model, (ann, bo) = panel_of_two(analyst)
    bo.arc("cost", "surge", 0.7, method="exceedance")
    bo.quantiles("cost", 29, 30, 31)
    first, second = open_page(analyst), open_page(analyst, refusals=True)
    for page in (first, second):
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{analyst.site.url}{model}/rounds")
    expect(first.get_by_text("its pool would be without 2 answers")).to_be_visible()
    button(first, "Close round 1").click()
    expect(first.get_by_text("Its pool is without 2 answers")).to_be_visible()

    ann.quantiles("cost", 19, 20, 21)
    for parent in ("surge", "rain"):
        ann.arc("cost", parent, 0.3)
    button(second, "Close round 1").click()
    expect(second.get_by_role("alert")).to_contain_text("Round 1 is already closed")
    button(second, "Show it").click()
    expect(second.get_by_text("Round 2 is open")).to_be_visible()
    expect(second.get_by_role("row", name="E1")).to_contain_text("Confirmed all 3 answers.")
    expect(second.get_by_role("row", name="E2")).to_contain_text("Has not returned.")
    look(second, "rounds-returned")


def test_the_pool_is_drawn_and_traced_to_who_is_out_of_an_arc(open_page, look, analyst):
    (model, _), page = panel_of_two(analyst), open_page(analyst)
    cy = analyst.invite(model, "Cy")
    cy.quantiles("cost", 17, 22, 30)
    ok(cy.put("cost", "surge", method="unknown"))
    cy.arc("cost", "rain", 0.9)
    page.goto(f"{analyst.site.url}{model}/answers?kind=arc")
    expect(page.get_by_text("The answer of E3 is not in the pool.")).to_be_visible()
    look(page, "answers-left-out")
    page.goto(f"{analyst.site.url}{model}/explore?source=pool&node=cost&rain.is=0.9")
    expect(page.locator("#weighting")).to_contain_text("E3 from “Rain → Cost”")
    look(page, "explore-decision-maker")
    page.goto(f"{page.url}&view=origins")
    expect(page.locator("main")).to_contain_text("the decision maker of the answers")
    expect(page.locator("main")).to_contain_text("Not in the pool. The pool's arc builds on")


def test_excluding_the_only_weighted_expert_is_asked_about(open_page, look, analyst):
    (model, (ann, _)), page = panel_of_two(analyst), open_page(analyst, refusals=True)
    ok(analyst.edit("PATCH", model, "/pool", weights="manual", manual={ann.id: 1}))
    page.goto(f"{analyst.site.url}{model}/experts/{ann.id}")
    page.get_by_text("Rename, choose their questions, or exclude them").click()
    page.get_by_label("Exclude them").check()
    page.locator("form.assigning").get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("who answered the marginals has a weight")
    look(page, "exclusion-asked")
    button(page, "Give the others equal weights").click()
    expect(page.get_by_text("Excluded", exact=True)).to_be_visible()
    assert ok(analyst.api.get(f"{model}/pool"))["weights"] == "equal"
