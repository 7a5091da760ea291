"""The model as a table, by hand."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, card, link, resolved
from tests.model_table.tables import NORMAL, cost_lines, pert_total
from tests.servers import ok

PASTE = """(field, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const options = { clipboardData, bubbles: true, cancelable: true };
  field.dispatchEvent(new ClipboardEvent("paste", options));
}"""


def cell(page, column, row):
    return page.get_by_label(f"{column}, row {row}", exact=True)


def test_cost_lines_become_a_total_with_its_p80_in_five_actions(site, open_page, look):
    points, text = cost_lines(30)
    page = open_page(site.analyst(), refusals=True)
    page.goto(site.url)
    file = {"name": "cost_lines.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Files").set_input_files(file)
    button(page, "Import").click()
    button(page, "Limits, of a PERT curve").click()
    button(page, "Add a total").click()
    expect(cell(page, "Label", 1)).to_have_value("Line 1")
    look(page, "table-imported")
    link(page, "Explore").click()

    resolved(page)
    look(page, "table-total")
    shown = re.search(r"P80\s*([\d\u202f]+)", card(page, "Total").inner_text())[1]
    assert float(shown.replace("\u202f", "")) == pytest.approx(pert_total(points, 0.8), rel=2e-3)


def test_typing_pasting_correcting_and_undoing(site, open_page, look):
    analyst = site.analyst()
    model = analyst.model({"nodes": [{"id": f"n{n}", "marginal": NORMAL} for n in range(300)]})
    page = open_page(analyst)
    page.goto(f"{site.url}{model}/draw")
    link(page, "Table").click()
    cell(page, "Unit", 1).fill("m")
    page.keyboard.press("Enter")
    expect(cell(page, "Unit", 2)).to_be_focused()
    cell(page, "Low", 2).evaluate(PASTE, "1\t2\t4\r\n5\tsix\t9\r\n")
    expect(cell(page, "Middle", 3)).to_have_attribute("aria-invalid", "true")
    look(page, "table-fault")

    page.reload()
    assert page.locator("#grid tr").count() < 60
    page.locator("#grid").evaluate("(grid) => (grid.scrollTop = 1e6)")
    cell(page, "Label", 301).evaluate(PASTE, 'Risk\tChance\n"A ""late"" permit"\t20%\n')
    expect(cell(page, "Label", 301)).to_have_value('A "late" permit')
    button(page, "Row 3, Middle").click()
    page.keyboard.type("6")
    button(page, "Limits, of a triangle").click()
    expect(page.locator("#findings")).to_contain_text("1 new and 3 changed")
    look(page, "table-preview")
    assert ok(analyst.api.get(model))["revision"] == 1

    button(page, "Apply").click()
    expect(cell(page, "Family", 3)).to_have_value("triangular")
    nodes = ok(analyst.api.get(model))["nodes"]
    assert (nodes[0]["unit"], nodes[2]["marginal"]["mode"]) == ("m", 6)
    assert nodes[-1]["marginal"]["probabilities"] == [0.8, 0.2]
    button(page, "Undo").click()
    expect(cell(page, "Family", 3)).to_have_value("normal")
    assert len(ok(analyst.api.get(model))["nodes"]) == 300


def test_a_download_is_edited_and_uploaded_again(site, open_page, look):
    analyst = site.analyst()
    model = analyst.model({"seeds": [{"id": "depth", "label": "Depth", "realisation": 4}]})
    analyst.invite(model).quantiles("depth", 1, 2, 3)
    page = open_page(analyst, phone=True)
    page.goto(f"{site.url}{model}/seeds")
    link(page, "as a table").click()
    with page.expect_download() as download:
        link(page, "Download as CSV").click()
    expect(cell(page, "Label", 1)).to_be_visible()
    expect(cell(page, "Realisation", 1)).to_have_count(0)
    edited = download.value.path().read_bytes().replace(b"Depth", b"Height")
    page.locator("#file").set_input_files({"name": "a.csv", "mimeType": "", "buffer": edited})
    button(page, "New meaning").click()
    expect(page.locator("#findings")).to_contain_text("asked again:")
    look(page, "table-seeds")
    button(page, "Apply").click()
    expect(page.locator("#toast")).to_contain_text("1 answer")
