"""Markdown becomes text and structure, and nothing else."""

import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from beliefvine.model.markdown import attachments_in, to_html

HELD, GONE = "a1" * 16 + ".png", "b2" * 16 + ".pdf"
TAGS = "p br hr a img em strong s code pre blockquote ul ol li div span table thead tbody tr th td"
ATTRIBUTES = {"href", "target", "rel", "src", "alt", "title", "start", "class", "tabindex"}
PIECES = [
    *"[]()<>!*`\"'\\|#&\n ",
    *("![a](", "[a](", "[a]: ", "[a]", "\n\n", "```", "|a|\n|-:|\n", "<b id=x>", "&lt;", "word"),
    *("javascript:x", "data:text/html,x", "//example.org", "/sign-out", "https://example.org/a"),
    *(f"attachment:{HELD}", f"attachment:{GONE}", f"![a](attachment:{HELD})"),
]


def page(text):
    return BeautifulSoup(to_html(text, {HELD: "/held"}.get), "html.parser")


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_gives_other_markup_or_loads_anything_but_its_attachments(text):
    for tag in page(text).find_all():
        assert tag.name in TAGS.split() or re.fullmatch("h[2-6]", tag.name)
        assert set(tag.attrs) <= ATTRIBUTES | {"data-align"}
        assert tag.get("src", "/held") == "/held"
        assert re.match("/held$|https://", tag.get("href", "/held"))
        assert "/held" not in (tag.get("src"), tag.get("href")) or HELD in attachments_in(text)


@pytest.mark.parametrize(
    ("text", "read", "links"),
    [
        ("<script>x</script>", "<script>x</script>", []),
        ("[a](javascript:x)", "[a](javascript:x)", []),
        ("![Map](https://example.org/m.png)", "Map", ["https://example.org/m.png"]),
        ("[Ask](mailto:a@example.org)", "Ask", ["mailto:a@example.org"]),
        (f"[Notes](attachment:{GONE})", "Notes (This file is not available.)", []),
    ],
)
def test_what_is_not_safe_or_not_there_stays_readable(text, read, links):
    shown = page(text)
    assert (shown.text.strip(), [a["href"] for a in shown("a")], shown("img")) == (read, links, [])


def test_headings_fit_under_those_of_the_page():
    assert [tag.name for tag in page("## A\n#### B\n## C").find_all()] == ["h2", "h3", "h2"]


def test_a_text_refers_only_to_what_it_shows_or_links_to():
    text = f"![a](attachment:{HELD}) `[b](attachment:{GONE})` attachment:{GONE}"
    assert attachments_in(text) == (HELD,)


@pytest.mark.parametrize(
    "text",
    [
        ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 260 + "\n") * 19,
        f"[a]: https://example.org/{'a' * 15_000}\n\n" + "[a]" * 4000,
    ],
    ids=["short rows", "labels"],
)
def test_a_text_does_not_grow_into_a_vast_page(text):
    assert len(to_html(text, {}.get)) < 10 * len(text)
