"""Samples and predictions of a model with a choice."""

import csv
import re

from playwright.sync_api import expect

from tests.analysis.test_options import NODES, RAISE
from tests.browser.gestures import button
from tests.browser.test_belonging import choose_table


def test_a_sample_is_of_each_option_or_of_the_one_that_is_taken(open_page, look, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model({'nodes': NODES})}/runs?load.from=9")
    page.get_by_label("Rows", exact=True).fill("5")
    for count, (option, column) in enumerate([("", "margin [plan=keep]"), (RAISE, "plan")], 1):
        page.get_by_label("Plan", exact=True).select_option(option)
        button(page, "Run").click()
        expect(page.locator("#jobs").get_by_role("link", name="CSV")).to_have_count(count)
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").first.click()
        rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert column in rows[0]
        assert min(float(row["load"]) for row in rows) >= 9
    expect(page.get_by_label("Plan", exact=True)).to_have_value(RAISE)
    expect(page.get_by_role("link", name=".cas")).to_have_count(1)
    page.set_viewport_size({"width": 700, "height": 860})
    look(page, "runs-options")


def test_predictions_have_a_column_for_each_option(open_page, look, analyst):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{analyst.model({'nodes': NODES})}/explore?view=batch")
    choose_table(page, "load,Plan,wet\n9,keep,\n11,,\n,,yes\n")
    page.get_by_label("Predict", exact=True).select_option("margin")
    button(page, "Predict").click()
    expect(page.locator("th.predicted .statistic")).to_have_text(["keep", RAISE])
    expected = ["3", "not taken", "1", "3", r"0\.6", "impossible"]
    expect(page.locator("td.predicted")).to_have_text([re.compile(rf"^\s*{x}") for x in expected])
    look(page, "batch-options")
