"""Writing a dossier with its files, and reading it on a phone, on paper and in a saved report."""

from playwright.sync_api import expect

from tests.briefing.files import pdf, png
from tests.browser.gestures import button
from tests.networks import UNIT
from tests.servers import ok

TEXT = """# The dike at Oosterend
Built in **1962**, and raised twice. See [the register](https://example.org/register).

| Year | Highest level (m) | Overtopping | Inspected by | Remarks |
|---|--:|---|---|---|
| 1976 | 3.15 | None | Waterschap | Revetment damaged |
"""
DROP = """(area, bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "Inspection.pdf"));
  area.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


def shows_the_picture(scope):
    width = "img => img.decode().then(() => img.naturalWidth)"
    assert scope.locator("img[alt=Profile]").evaluate(width) == 900


def test_a_dossier_goes_from_the_editor_to_phone_paper_and_report(site, open_page, look, tmp_path):
    owner = site.analyst()
    node = {"id": "level", "label": "Water level", "unit": "m", "marginal": UNIT}
    node |= {"ask": {"marginal": True, "arcs": True}, "dossier": "Gauges read:\n- 3.1 m\n- 2.9 m"}
    model = owner.model({"name": "Oosterend", "nodes": [node]})
    page = open_page(owner, refusals=True)
    page.goto(f"{site.url}{model}/briefing")
    button(page, "Write").click()
    text, preview = page.get_by_label("Text, in Markdown"), page.locator("#rendered")
    text.fill(TEXT)
    expect(preview.get_by_text("3.15")).to_be_visible()
    with page.expect_file_chooser() as choosing:
        button(page, "Attach a picture or PDF").click()
    files = {"Profile.png": png(900, 200), "Logo.png": b"<svg/>"}
    choosing.value.set_files(
        [{"name": name, "mimeType": "image/png", "buffer": each} for name, each in files.items()]
    )
    expect(page.get_by_text("Logo.png: This is no PNG")).to_be_visible()
    shows_the_picture(preview)
    text.evaluate(DROP, list(pdf()))
    expect(preview.get_by_text("Inspection (PDF)")).to_be_visible()
    page.reload()  # which loses nothing
    shows_the_picture(preview)
    look(page, "dossier-editor")
    button(page, "Save").click()
    page.locator("summary", has_text="The study").click()
    look(page, "dossier-briefing")

    phone = open_page(phone=True)
    phone.goto(owner.invite(model).link)
    shows_the_picture(phone)
    with phone.expect_download() as download:
        phone.get_by_text("Inspection (PDF)").click()
    assert download.value.path().read_bytes() == pdf()
    look(phone, "dossier-start")
    phone.get_by_text("Start the interview").click()
    expect(phone.get_by_text("2.9 m")).to_be_visible()
    number = phone.locator("#answer .entry input").first
    number.fill("2.5")
    look(phone, "dossier-question")
    button(phone, "About the study").click()
    shows_the_picture(phone.locator("dialog[open]"))
    look(phone, "dossier-dialog")
    button(phone, "Close").click()
    expect(number).to_have_value("2.5")

    page.goto(f"{site.url}{model}/questionnaire")
    shows_the_picture(page)
    expect(page.get_by_text("2.9 m")).to_be_visible()
    look(page, "dossier-paper")
    saved = tmp_path / "report.html"
    saved.write_bytes(ok(owner.pages.get(f"{owner.version(model)}/report")).content)
    page.goto(saved.as_uri())
    shows_the_picture(page)
    look(page, "dossier-report")
