import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button

FILE = {
    "nodes": [
        {"id": "depth", "label": "Scour depth", "unit": "m", "low": 0},
        {"id": "rate", "label": "Leak rate", "unit": "per year", "scale": "log"},
    ]
}


def opened(open_page, analyst, method):
    expert = analyst.invite(analyst.model(FILE | {"answer_method": method}))
    page = open_page(phone=True, refusals=True)
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto(expert.link)
    page.get_by_role("link", name="Start the interview").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Scour depth")
    page.wait_for_load_state()
    return expert, page


def save(page):
    button(page, "Save and continue").click()


@pytest.mark.slow
def test_chips_go_by_touch_mouse_and_keyboard_and_outlive_a_reload(open_page, look, analyst):
    expert, page = opened(open_page, analyst, "roulette")
    address, preview = page.url, page.locator("#preview")
    look(page, "roulette-limits")
    page.get_by_label("Lowest plausible").fill("0,3")
    page.get_by_label("Highest plausible").press_sequentially("5.8\n")
    expect(page.get_by_label("0 to 0.5 m", exact=True)).to_be_focused()
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("There are no chips yet.")

    page.get_by_label("1 to 1.5 m", exact=True).focus()
    for key in ("ArrowUp", "ArrowUp", "Tab", "9", "ArrowDown"):
        page.keyboard.press(key)
    for _ in range(7):
        button(page, "Add a chip: 2 to 2.5 m").tap()
    button(page, "Take a chip away: 2 to 2.5 m").tap()
    button(page, "Take a chip away: 2.5 to 3 m").click()  # which has none
    button(page, "Add a chip: 3 to 3.5 m").click(click_count=4)
    expect(page.locator("#placed")).to_have_text("3 to 3.5 m: 4")
    expect(preview).to_contain_text("20 chips, so each stands for a chance of about 5%")
    expect(preview).to_contain_text("1 in 10 chance that it is below 1.5 m")
    look(page, "roulette")

    page.reload()
    expect(preview).to_contain_text("20 chips")
    # Chips stay with their bins, and do not move to others of another width.
    page.get_by_label("Highest plausible").fill("11")
    expect(page.get_by_label("1 to 2 m", exact=True)).to_have_value("0")
    expect(preview).to_be_empty()
    page.get_by_label("Highest plausible").fill("4")
    expect(preview).to_contain_text("20 chips")
    save(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Leak rate")
    answer = expert.question("depth")["answer"]
    assert answer["edges"] == [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]
    assert answer["chips"] == [0, 0, 2, 8, 6, 0, 4, 0]

    page.goto(address)
    expect(page.get_by_label("1.5 to 2 m", exact=True)).to_have_value("8")
    expect(page.locator(".unsent")).to_have_count(0)


@pytest.mark.slow
def test_four_points_and_chances_are_refused_beside_the_box_at_fault(open_page, look, analyst):
    expert, page = opened(open_page, analyst, "four_point")
    page.keyboard.press("Tab")
    page.get_by_label("Lowest plausible").press_sequentially("1\n5\n7\n100\n")
    for label, words, better in [("Best", "between", "2"), ("Confidence", "surprise", "80")]:
        box = page.get_by_label(label)
        expect(page.locator(".field", has=box).get_by_role("alert")).to_contain_text(words)
        expect(box).to_be_focused()
        look(page, f"four-point-{label}")
        box.fill(better)
        expect(page.locator("#preview")).to_contain_text("surprise" if better == "2" else "means")
        save(page)

    expect(page.get_by_role("heading", level=1)).to_contain_text("Leak rate")
    page.get_by_role("link", name="Chances").click()
    page.wait_for_url("**/*method=probabilities")
    page.get_by_label("Lowest plausible").fill("1e-4")
    page.get_by_label("Highest plausible").press_sequentially("1\n")
    expect(page.get_by_label("Below 0.0003 per year")).to_be_focused()
    page.keyboard.type("\n10\n\n60\n\n40")
    save(page)
    box = page.get_by_label("Below 0.1 per year")
    expect(page.locator(".field", has=box).get_by_role("alert")).to_contain_text("at least 60%")
    look(page, "chances-refused")
    box.fill("95")
    expect(page.locator("#preview")).to_contain_text("1 in 10 chance that it is below 0.001")
    save(page)
    page.wait_for_url("**/end")
    assert expert.question("depth")["answer"]["confidence"] == 0.8
    assert expert.question("rate")["answer"]["values"] == [0.001, 0.01, 0.1]
