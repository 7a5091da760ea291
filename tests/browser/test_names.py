from playwright.sync_api import expect

from tests.browser.gestures import button, link
from tests.names.conftest import NAME, NamedStudy, traces


def test_coded_pages_show_no_name_and_still_work(open_page, look, analyst):
    study, page = NamedStudy(analyst), open_page(analyst)
    address = analyst.site.url + study.model
    for name, path in {"report": "@2/report", "answers": "/answers"}.items():
        page.goto(address + path)
        assert traces(page.title() + page.locator("body").inner_text()) == []
        look(page, f"names-{name}")
    link(page, "Show names").click()
    expect(page.locator("main")).to_contain_text(NAME)

    page.goto(f"{address}/explore?source=pool&node=cost")
    button(page, "Origins").click()
    page.get_by_label("Node", exact=True).select_option(label="The load according to Expert E1")
    expect(page.locator("#origins h2")).to_contain_text("What The load according to Expert E1")
    assert traces(page.title() + page.locator("body").inner_text()) == []
    look(page, "names-origins")
    button(page, "Show names").click()
    expect(page.locator("#origins")).to_contain_text(NAME)


def test_the_owner_sees_every_text_and_then_finds_the_name_nowhere(open_page, look, analyst):
    study, page = NamedStudy(analyst), open_page(analyst)
    address = analyst.site.url + study.model
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{address}{study.path}/erasure")
    expect(page.locator("#mentions")).to_contain_text("O’Quigley’s fear")
    look(page, "names-erasure")
    button(page, "Erase for good").click()
    expect(page.get_by_text("Erased the identity of E1")).to_be_visible()
    for path in ("/history", "/data", "/explore?source=model", "/review", "@2/report?names=true"):
        page.goto(address + path)
        assert traces(page.content()) == [], path
