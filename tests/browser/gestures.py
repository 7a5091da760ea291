from playwright.sync_api import expect


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("button", name=title, exact=True))


def settled(page):
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")


def resolved(page):
    """Waits until Explore has the rare numbers of its sidebar, its sheet and the cards in view."""
    page.wait_for_function(
        """() => !document.querySelector("main").ariaBusy &&
        [...document.querySelectorAll("[data-pending]")].every((part) => {
            const { top, bottom, left, right } = part.getBoundingClientRect();
            const canvas = part.closest("#canvas")?.getBoundingClientRect();
            if (!canvas || part.matches(".outcome, .selected")) return false;
            return bottom <= Math.max(canvas.top, 0) || top >= Math.min(canvas.bottom, innerHeight)
                || right <= canvas.left || left >= canvas.right;
        })""",
        timeout=120_000,
    )


def saved(page):
    expect(page.locator("#save-state")).to_have_text("Saved")


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Tab")


def point(locator, across=0.5, down=0.5):
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=6)
    page.mouse.up()


def drag_arc(page, parent, child):
    drag(page, point(card(page, parent).locator(".handle")), point(card(page, child)))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def give_quantiles(page, title, low, median, high):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"expect for “{title}”")
    for label, text in [("Low (", low), ("High (", high), ("Median", median)]:
        page.get_by_label(label).fill(text)
    expect(page.locator("#preview")).to_contain_text("1 in 10 chance")
