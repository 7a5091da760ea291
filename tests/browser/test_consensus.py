"""A facilitator settles a curve, states and an arc with the group."""

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, link
from tests.consensus.test_consensus import Workshop
from tests.servers import ok


def test_the_group_agrees_on_each_kind_of_question(site, open_page, look):
    shop = Workshop(site.analyst())
    page = open_page(shop.analyst)
    page.goto(f"{site.url}{shop.model}/consensus")

    def record(reason):
        page.get_by_label("The group's reasons").fill(reason)
        button(page, "Record the consensus").click()
        expect(page.locator("#recorded")).to_contain_text(reason)

    link(page, "Load").click()
    look(page, "consensus-blank")
    link(page, "Quartiles").click()
    for label, value in {"Low (25%)": "3", "Median": "4", "High (75%)": "9"}.items():
        page.get_by_label(label).fill(value)
    expect(page.locator("#asked")).to_contain_text("9")
    page.reload()  # which loses neither the numbers nor their fits
    expect(page.locator("#asked")).to_contain_text("9")
    page.get_by_label("Normal", exact=True).check()
    expect(page.locator("#picture")).to_contain_text("This fits badly.")
    page.reload()  # nor the choice among those fits
    expect(page.get_by_label("Normal", exact=True)).to_be_checked()
    expect(page.locator("#picture")).to_contain_text("This fits badly.")
    look(page, "consensus-curve")
    page.get_by_label("A smooth curve").check()
    expect(page.locator("#picture")).to_contain_text("between 3 and 9 kN")
    record("The tail is long.")
    expect(page.get_by_label("A smooth curve")).to_be_checked()
    assert not any(secret in page.content() for secret in ("Okafor", "4.321"))
    assert shop.quantiles()[1] == pytest.approx(4)

    page.goto(f"{site.url}{shop.model}/consensus")
    link(page, "upkeep").click()
    page.get_by_label("poor").fill("20")
    page.get_by_label("good").fill("80")
    record("It is mostly good.")
    look(page, "consensus-states")

    page.goto(f"{site.url}{shop.model}/consensus")
    link(page, "age → wear").click()
    page.locator("#value").fill("75")
    expect(page.locator("#picture")).to_contain_text("goes with higher")
    look(page, "consensus-arc")
    page.get_by_label("The pool as it stands").check()
    record("Nobody objected.")
    assert shop.get("consensus/wear/parents/age")["is_pool"]

    ok(shop.edit("PATCH", "/nodes/load", high=40))
    page.goto(f"{site.url}{shop.model}/consensus")
    look(page, "consensus-list")
    link(page, "Load").click()
    look(page, "consensus-stale")
    button(page, "Confirm it").click()
    expect(page.locator("#recorded")).to_contain_text("has agreed")
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Withdraw it").click()
    expect(page.locator("#recorded")).to_have_count(0)
