import re

from playwright.sync_api import expect

from tests.browser.gestures import button, enter, link, resolved, saved, settled
from tests.servers import ok
from tests.stress.cases import pair


def test_a_rare_discharge_given_a_rare_surge_under_each_family(open_page, look, analyst):
    page, model = open_page(analyst), analyst.model({"nodes": pair()})
    page.goto(f"{analyst.site.url}{model}/explore?surge.from=0.999")
    button(page, "Tails").click()
    button(page, "Give a threshold").click()
    expect(page.get_by_label("The chance of being above")).to_be_focused()
    enter(page, "The chance of being above", "0.999")
    expect(page.locator("#tails .verdict")).to_contain_text(
        re.compile(
            r"highest under Gumbel's copula .high extremes come together.: 41\.\d%, a factor"
        )
    )
    chances = [re.compile(each) for each in (r"^5\.", r"^5\.", r"^0\.3", r"^41\.", r"^0\.(19|20)")]
    expect(page.locator(".families tbody td")).to_have_text(chances)
    look(page, "explore-stress")
    views = [button(page, name).bounding_box() for name in ("Graph", "Origins", "Tails")]
    assert len({(round(each["y"]), round(each["height"])) for each in views}) == 1
    link(page, "Choose its family").click()
    page.get_by_role("button", name="High extremes come together").click()
    saved(page)
    page.go_back()
    expect(page.locator(".families tbody td").first).to_have_text(chances[3])


def test_the_arcs_that_matter_follow_the_families(open_page, look, analyst):
    page = open_page(analyst)
    page.goto(
        f"{analyst.site.url}{analyst.model('alertness')}/explore"
        "?view=copula&sleep.is=3.5&fatigue.from=75"
    )
    resolved(page)
    expect(page.locator(".single-arcs tbody tr").first).to_be_visible()
    look(page, "explore-stress-arcs")


def test_kurtosis_and_the_gaussian_network(open_page, look, analyst):
    model, page = analyst.model("example-3-1"), open_page(analyst)
    for node in ("x1", "x2", "x3", "x4"):
        ok(
            analyst.edit(
                "PATCH", model, f"/nodes/{node}", marginal={"family": "normal", "mean": 5, "sd": 2}
            )
        )
    page.goto(f"{analyst.site.url}{model}/explore?x1.is=10")
    button(page, "Tails").click()
    expect(page.locator("#kurtosis .notice")).to_contain_text("The largest shift")
    look(page, "explore-tails")
    expect(page.locator("#regressions")).to_contain_text("2.921 + 0.4158 × x1")
    page.locator("#covariance").scroll_into_view_if_needed()
    look(page, "explore-gaussian")
    enter(page, "Heavier tails: β, from 0.2", "0,1")
    expect(page.locator("#kurtosis .notice")).to_contain_text("between 0.2 and 10")


def test_tables_are_sized_built_and_clicked(open_page, look, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model('alertness')}/runs")
    expect(page.locator("#preview")).to_contain_text(
        "12,140 probabilities, in place of 8 correlations"
    )
    page.get_by_label("States a node").fill("100")
    expect(page.locator("#preview")).to_contain_text("“Crew alertness”")
    page.get_by_label("States a node").fill("6")
    page.get_by_text("States for each node").click()
    page.get_by_label("Hours of sleep: or cut points").fill("5 6,5 8")
    expect(page.locator("#preview")).to_contain_text("probabilities")
    look(page, "runs-tables")
    button(page, "Build").click()
    page.get_by_role("link", name="Open").click()

    page.get_by_role("button", name="0 to 5 h").click()
    expect(page.locator("#status")).to_contain_text("have a probability of")
    lowest = page.locator("#state-alertness-0 span").last
    assert float(lowest.inner_text().removesuffix("%")) > 25
    page.locator("#state-duty-5").click()
    settled(page)
    expect(page.locator(".state[aria-pressed=true]")).to_have_count(2)
    look(page, "beliefs")
    with page.expect_download() as download:
        page.get_by_role("link", name="Netica").click()
    assert download.value.suggested_filename.endswith(".dne")
    button(page, "Clear all").click()
    expect(lowest).to_have_text("16.7%")
