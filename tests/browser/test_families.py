"""The editor's form for counts, truncations and point masses."""

from playwright.sync_api import expect

from tests.browser.gestures import card, enter, saved
from tests.browser.test_draw import draw, nodes_of


def test_a_chance_times_an_impact_and_a_count(open_page, look, analyst):
    model = analyst.model({"nodes": [{"id": "loss", "low": 0}, {"id": "leaks"}]})
    page = draw(open_page, analyst, model, "loss")
    expect(page.get_by_label("Chance of that value")).to_be_hidden()
    page.get_by_label("The team's own").select_option("Lognormal, by error factor")
    enter(page, "Error factor", "3")
    enter(page, "Median", "50")
    saved(page)
    page.get_by_text("Truncation and point mass").click()
    enter(page, "Truncate above", "400")
    saved(page)
    enter(page, "Chance of that value", "70")
    saved(page)
    look(page, "draw-point-mass")
    impact = {"family": "lognormal_ef", "median": 50, "error_factor": 3}
    cut = {"family": "truncated", "base": impact, "low": None, "high": 400}
    parts = [{"family": "point", "at": 0}, cut]
    assert nodes_of(analyst, model)["loss"]["marginal"]["components"] == parts

    card(page, "leaks").click()
    expect(page.get_by_label("Label")).to_have_value("")
    expect(page.get_by_label("Error factor", exact=True)).to_have_count(0)
    page.get_by_label("The team's own").select_option("Poisson")
    enter(page, "Mean", "3")
    saved(page)
    expect(page.locator("#preview")).to_contain_text("Median and 90% range: 3")
    look(page, "draw-count")
