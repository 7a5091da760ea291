import re
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import spearmanr

from tests.browser.gestures import (
    button,
    card,
    drag,
    drag_arc,
    enter,
    give_quantiles,
    point,
    saved,
)
from tests.servers import Site


def create_the_first_account(page, site, look):
    page.goto(site.url)
    expect(page.get_by_text("There is no account yet")).to_be_visible()
    page.goto(re.search(r"http\S+/join#\w+", site.log.read_text())[0])
    page.get_by_label("Email").fill("analyst@example.org")
    page.get_by_label("Password").fill("a long password")
    look(page, "first-account")
    button(page, "Create the account").click()
    expect(page.get_by_role("heading", name="Examples")).to_be_visible()
    look(page, "models-empty")


def draw_the_network(page, look):
    page.get_by_label("Name").fill("Crew")
    button(page, "Create").click()
    expect(page.get_by_text("An empty canvas")).to_be_visible()
    look(page, "draw-empty")
    enter(page, "Cases are called", "flights")
    for label, unit, spot in [
        ("Hours of sleep", "h", (220, 260)),
        ("Duty", "h", (220, 560)),
        ("Alertness", "points", (720, 400)),
    ]:
        page.mouse.dblclick(*spot)
        expect(page.get_by_label("Label")).to_be_focused()
        for text in (label, unit):
            page.keyboard.type(text)
            page.keyboard.press("Tab")
        expect(card(page, label)).to_contain_text(unit)
    drag_arc(page, "Hours of sleep", "Alertness")
    expect(page.locator(".arc.unknown")).to_have_count(1)
    drag_arc(page, "Duty", "Alertness")
    expect(page.locator(".arc.unknown")).to_have_count(2)
    saved(page)
    look(page, "draw-new")


def answer_the_protocol(phone, look):
    expect(phone.get_by_role("heading", name="Welcome")).to_be_visible()
    for label, text in [("Low (", "15"), ("High (", "50"), ("Median", "25")]:
        phone.get_by_label(label).fill(text)
    expect(phone.locator("#preview")).to_contain_text("1 in 10 chance")
    look(phone, "interview-start")
    phone.get_by_role("link", name="Start the interview").click()
    for title, *values in [
        ("Hours of sleep", "4,5", "7", "9"),
        ("Duty", "5", "9", "13 h"),
        ("Alertness", "30", "62", "85"),
    ]:
        give_quantiles(phone, title, *values)
        look(phone, "interview-marginal")
        button(phone, "Save and continue").click()

    button(phone, "Move Duty up").click()
    button(phone, "Move Hours of sleep up").click()
    look(phone, "interview-order")
    button(phone, "Continue").click()
    expect(phone.get_by_role("heading", level=1)).to_have_text(
        "Think of 100 flights where “Hours of sleep” was above 7 h. "
        "In how many is “Alertness” above 62 points?"
    )
    phone.get_by_role("slider").fill("70")
    expect(phone.locator("#preview")).to_contain_text("a strong link")
    phone.get_by_label("Why do you think so?").fill("Tired crews miss calls.")
    look(phone, "interview-arc")
    button(phone, "Save and continue").click()

    expect(phone.get_by_text("leave room between 40 and 100")).to_be_visible()
    phone.get_by_label("Your answer", exact=True).fill("30")
    expect(phone.locator("#preview").get_by_role("link")).to_have_text("Hours of sleep → Alertness")
    look(phone, "interview-infeasible")
    phone.get_by_label("Your answer", exact=True).fill("60%")
    expect(phone.locator("#preview")).to_contain_text("lower “Alertness”")
    button(phone, "Save and continue").click()
    expect(phone.get_by_role("heading", name="What they imply")).to_be_visible()
    look(phone, "interview-end")
    button(phone, "Submit my answers").click()
    expect(phone.get_by_role("heading", name="Thank you")).to_be_visible()


def explore(page, look):
    page.get_by_role("link", name="Explore", exact=True).click()
    expect(page.get_by_text("5 numbers are missing")).to_be_visible()
    look(page, "explore-incomplete")
    page.get_by_label("Source").select_option(label="Captain A")
    alertness = card(page, "Alertness").locator(".card-foot b")
    expect(alertness).to_have_text("62")
    card(page, "Hours of sleep").locator(".chart").click(position={"x": 40, "y": 20})
    expect(page.locator(".chip")).to_contain_text("Hours of sleep = ")
    assert float(alertness.inner_text()) < 50
    duty = card(page, "Duty").locator(".chart")
    drag(page, point(duty, 0.7), point(duty, 1.05))
    expect(page.locator("#evidence")).to_contain_text("Probability of the intervals")
    card(page, "Alertness").get_by_role("button").click()
    expect(page.locator("#panel h2").first).to_contain_text("Alertness")
    enter(page, "The chance of being above", "50")
    expect(page.locator("#chance-above td")).to_have_count(2)
    look(page, "explore")


def test_from_a_fresh_server_to_a_downloaded_sample(open_page, look, tmp_path):
    with closing(Site(tmp_path)) as site:
        site.serve()
        page, phone = open_page(), open_page(phone=True)
        create_the_first_account(page, site, look)
        draw_the_network(page, look)

        page.get_by_role("link", name="Experts", exact=True).click()
        page.get_by_label("Names").fill("Captain A")
        button(page, "Create links").click()
        link = page.get_by_label("Send this link").input_value()
        look(page, "experts-invited")
        phone.goto(link)
        answer_the_protocol(phone, look)
        expect(page.get_by_text("Submitted")).to_be_visible()
        page.get_by_role("link", name="Captain A", exact=True).click()
        expect(page.get_by_text("Tired crews miss calls.").first).to_be_visible()
        look(page, "experts-answers")

        explore(page, look)
        button(page, "Clear all").click()
        page.get_by_role("link", name="Sample this source").click()
        page.get_by_label("Rows").fill("50 000")
        button(page, "Run").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        look(page, "runs")

        sample = np.genfromtxt(download.value.path(), delimiter=",", names=True)
        assert sample.dtype.names == ("hours_of_sleep", "duty", "alertness")
        assert len(sample) == 50_000
        assert np.median(sample["alertness"]) == pytest.approx(62, abs=0.5)
        correlation = spearmanr(sample["hours_of_sleep"], sample["alertness"]).statistic
        assert correlation == pytest.approx(0.5697, abs=0.015)
        assert link.partition("#")[2] not in site.log.read_text()
