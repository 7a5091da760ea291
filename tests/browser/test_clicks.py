"""A click counts once, however often it is made and however long its reply takes."""

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, point, saved
from tests.servers import ok


def lose_reply(page, address):
    """The next request reaches the server, and its reply never comes back."""
    page.route(address, lambda route: (route.fetch(), route.abort()), times=1)


def comments(analyst, model):
    threads = ok(analyst.api.get(f"{model}/comments"))
    return [comment["text"] for thread in threads for comment in thread["comments"]]


@pytest.fixture
def page(open_page, analyst):
    return open_page(analyst, refusals=True)


def test_two_clicks_on_open_a_copy_open_one(page, analyst):
    page.goto(analyst.site.url)
    place = point(page.get_by_role("button", name="Open a copy").first)
    page.evaluate(
        """([x, y]) => { for (const _ of "12") document.elementFromPoint(x, y).click() }""", place
    )
    page.wait_for_url("**/models/**")
    assert len(ok(analyst.api.get("/models"))) == 1


def test_a_second_click_does_not_press_the_button_that_took_its_place(page, analyst):
    model = analyst.model("alertness")
    ok(analyst.api.post(f"{model}/comments", json={"text": "Why?"}))
    page.goto(f"{analyst.site.url}{model}/comments")
    button(page, "Resolve").click()
    page.locator(".thread summary", has_text="resolved by").click()
    button(page, "Reopen").hover()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    assert sent == []


@pytest.mark.parametrize("again", ["Try again", "Comment"])
def test_a_comment_whose_reply_was_lost_is_not_made_again(page, analyst, again):
    model = analyst.model("alertness")
    page.goto(f"{analyst.site.url}{model}/comments")
    text = page.get_by_label("New comment")
    lose_reply(page, "**/comments")
    text.fill("Once")
    button(page, "Comment").click()
    expect(page.get_by_role("alert")).to_contain_text("did not reply")
    if again == "Comment":
        page.reload()
    button(page, again).click()
    expect(page.locator("#toast")).to_contain_text("had already gone through")
    expect(text).to_have_value("")
    assert comments(analyst, model) == ["Once"]

    text.fill("Once")  # and now on purpose
    button(page, "Comment").click()
    expect(page.locator(".thread")).to_have_count(2)


def test_an_import_whose_reply_was_lost_is_not_made_again(page, analyst):
    page.goto(analyst.site.url)
    file = {"name": "m.json", "mimeType": "application/json", "buffer": b'{"nodes": []}'}
    page.get_by_label("Files").set_input_files(file)
    # Playwright cannot send a file on, so the reply is lost in the page.
    page.evaluate("""() => {
        const real = fetch;
        window.fetch = (...all) => real(...all).then(() => {
            window.fetch = real;
            throw new TypeError("Failed to fetch");
        });
    }""")
    button(page, "Import").click()
    button(page, "Try again").click()
    expect(page.locator("#toast")).to_contain_text("had already gone through")
    assert len(ok(analyst.api.get("/models"))) == 1


def test_a_node_whose_reply_was_lost_is_not_added_again(page, analyst):
    model = analyst.model({"nodes": []})
    page.goto(f"{analyst.site.url}{model}/draw")
    lose_reply(page, "**/nodes")
    button(page, "Add node").dblclick()
    button(page, "Try again").click()
    saved(page)
    expect(page.locator(".card")).to_have_count(1)


def test_a_slow_request_shows_work_and_is_never_given_up(page, look, analyst):
    page.clock.install()
    page.goto(analyst.site.url)
    held = []
    page.route("**/models", lambda route: held.append(route), times=1)
    page.get_by_label("Name").fill("Slow")
    button(page, "Create").click()
    expect(page.locator("#working")).to_have_text("Working…")
    page.clock.fast_forward("10:00")
    look(page, "working")
    held[0].continue_()
    page.wait_for_url("**/draw")
