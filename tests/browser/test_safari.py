"""The pages use nothing that Safari 15.4 lacks. Every test's browser is without its newer APIs."""

import re

import pytest

from beliefvine.charts import rendering
from beliefvine_server.settings import ASSETS
from tests.browser.safari import LACKING

STATIC = ASSETS / "static"
# Without these a page looks a little plainer. Safari has `outline`, but drew its corners square.
HARMLESS = {"accent-color", "break-after", "cursor", "outline", "page", "resize", "scrollbar-width"}
HARMLESS |= {"forced-color-adjust", "overflow-anchor", "overscroll-behavior"}
NEWER_CSS_SYNTAX = r"@media[^{]*[<>]|&|\{[^{}@]*;[^{}@]*\{|\d(?:cq[whib]|r?lh)\b|\(from "
NEWER_JS_SYNTAX = r"\(\?<[=!]|\bstatic\s*\{|\bwith\s*\{\s*type\b|\(\?[ims-]+:"


def newer_css(sheet):
    """The features of a style sheet that are lacking and have no fallback just before them."""
    sheet = re.sub(r'/\*.*?\*/|"[^"]*"', "", sheet, flags=re.S)
    sheet = re.sub(r"^@supports .*?^\}", "", sheet, flags=re.S | re.M)  # which it skips by itself
    lacking = {tuple(path.split(".")[1:]) for path in LACKING if path.startswith("css.")}
    functions = {path[-1] for path in lacking if path[0] == "types"}
    found = set(re.findall(NEWER_CSS_SYNTAX, sheet))
    found |= {name for name in re.findall(r"@([\w-]+)", sheet) if ("at-rules", name) in lacking}
    found |= {name for name in re.findall(r":(\w[\w-]*)", sheet) if ("selectors", name) in lacking}
    for block in re.findall(r"\{([^{}]*)\}", sheet):
        before = None
        for name, value in re.findall(r"([\w-]+):([^;]*)", block):
            if before not in (name, f"-webkit-{name}") or "var(" in value:
                words = re.findall(r"[\w-]+", value)
                found |= {name} if ("properties", name) in lacking else set()
                found |= {name for word in words if ("properties", name, word) in lacking}
                found |= functions.intersection(re.findall(r"([\w-]+)\(", value))
            before = name
    return found - HARMLESS


@pytest.mark.parametrize(
    "sheet",
    [
        ":root { --ink: light-dark(#000, #fff); }",
        "a { color: red; color: color-mix(in srgb, var(--ink), blue); }",
        "a { overflow: clip; }",
        "a { user-select: none; }",
        "a { color: red; b { color: blue; } }",
        "@media (width < 480px) { a { color: red; } }",
        "@container (min-width: 1em) { a { color: red; } }",
        "input:user-invalid { color: red; }",
    ],
)
def test_newer_css_is_noticed(sheet):
    assert newer_css(sheet)


def test_no_style_sheet_needs_a_newer_safari():
    sheets = [*STATIC.glob("css/*.css"), *rendering.STATIC.glob("css/*.css")]
    found = {path.name: newer_css(path.read_text("utf-8")) for path in sheets}
    assert {name: features for name, features in found.items() if features} == {}


def test_no_script_has_newer_syntax_but_swagger_whose_page_does_without_it(open_page, site):
    scripts = STATIC.rglob("*.js")
    newer = [path.name for path in scripts if re.search(NEWER_JS_SYNTAX, path.read_text("utf-8"))]
    assert newer == ["swagger-ui-bundle.js"]
    page = open_page()
    page.route("**/swagger-ui-bundle.js", lambda r: r.fulfill(content_type="text/javascript"))
    page.goto(f"{site.url}/docs")
    assert page.get_by_role("link", name="Read it as OpenAPI").is_visible()


def test_the_tests_browser_lacks_what_safari_lacks(open_page, site):
    page = open_page()
    page.goto(f"{site.url}/sign-in")
    newer = "Object.groupBy, new URLSearchParams().size, [].toSorted, [].keys().map"
    assert page.evaluate(f"[{newer}, document.createElement('form').requestSubmit]") == [None] * 5
