"""The catalogues are whole, and messages and numbers come out right in each language."""

import pickle
from contextlib import suppress
from datetime import UTC, datetime
from string import Formatter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from beliefvine.chances import chance_text, read_chance
from beliefvine.charts.axis import Axis
from beliefvine.errors import InvalidInputError
from beliefvine.languages import ENGLISH, LOCALES, language, language_codes, speaking
from beliefvine.messages import Message, Quoted, Series
from beliefvine.numerals import as_typed, chance, in_full, one_in, read_number, show, with_unit
from beliefvine_server.web.printing import printing_through
from beliefvine_server.web.templating import templates
from scripts import catalogues

TRANSLATED = language_codes()[1:]


def placeholders(template):
    return {part[1:] for part in Formatter().parse(template) if part[1] is not None}


@pytest.fixture(scope="module")
def sentences():
    return catalogues.sentences()


def test_every_listed_part_of_the_code_holds_a_message():
    for pattern, parts in catalogues.FOR_EXPERTS.items():
        files = list(catalogues.ROOT.glob(f"app/{pattern}"))
        for part in parts:
            assert any(list(catalogues.in_python(file, [part])) for file in files), (pattern, part)


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_catalogue_has_just_what_experts_see_with_the_same_placeholders(code, sentences):
    catalogue = catalogues.read(LOCALES / f"{code}.po")
    messages = [each for each in catalogue if each.id]
    assert {each.id for each in messages} == sentences.keys(), "Run scripts/catalogues.py"
    in_scripts = {id for id, files in sentences.items() if files[-1].endswith(".js")}
    assert language(code).for_scripts.keys() == in_scripts
    for each in messages:
        assert not each.fuzzy, each.id
        forms = [(each.id, each.string)]
        if each.pluralizable:
            forms = [(each.id[place > 0], form) for place, form in enumerate(each.string)]
        for english, translated in forms:
            assert translated, english
            assert placeholders(translated) == placeholders(english), english


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (None, "'a', 1.5 PM2.5 and 12,000.25 | a 3.5% chance | about 1 in 1.5 million"),
        ("xx", "'a', 1.5 PM2.5 and 12,000.25 | a 3.5% chance | about 1 in 1.5 million"),
        ("nl", "“a”, 1,5 PM2.5 en 12_000,25 | een kans van 3,5% | ongeveer 1 op 1,5 miljoen"),
        (
            "de",
            "„a“, 1,5 PM2.5 und 12_000,25 | eine Wahrscheinlichkeit von 3,5~% | "
            "etwa 1 in 1,5 Millionen",
        ),
        (
            "fr",
            "«~a~», 1,5 PM2.5 et 12_000,25 | une probabilité de 3,5~% | environ 1 sur 1,5 million",
        ),
    ],
)
@pytest.mark.parametrize("made_in", [None, "es"])
def test_a_kept_message_is_in_its_readers_language(made_in, code, expected):
    with speaking(made_in):
        items = Quoted("a"), with_unit(show(1.5), "PM2.5"), Message("{x:,.2f}", x=12000.25)
        kept = Series([Series(items, last=" and "), chance(0.035), one_in(1 / 1.5e6)], " | ")
        str(kept)
    with speaking(code):
        text = str(pickle.loads(pickle.dumps(kept)))
    assert text == expected.replace("_", "\u202f").replace("~", "\u00a0")


def test_plurals_dates_and_axes_follow_the_language():
    def chips(count):
        return str(
            Message.plural("{count} chip on {bin}", "{count} chips on {bin}", count=count, bin=1)
        )

    with speaking("fr") as french:
        assert [chips(count).split()[1] for count in (0, 1, 2)] == ["jeton", "jeton", "jetons"]
        assert french.moment(datetime(2027, 8, 1, 9, 5, tzinfo=UTC)) == "1 août 2027, 09:05 UTC"
        in_french = Axis(0, 1).ticks(20)
    assert chips(0) == "0 chips on 1"
    assert in_french == [(0, "0"), (50, "0,5"), (100, "1")]
    assert Axis(0, 1).ticks(20) == [(0, "0"), (50, "0.5"), (100, "1")]


@pytest.mark.parametrize(
    ("typed", "in_english", "in_dutch"),
    [
        ("1,5", 1.5, 1.5),
        ("1.5", 1.5, 1.5),
        ("1.500", None, None),
        ("1,500", None, None),
        ("1.234", 1.234, None),
        ("1,234", None, 1.234),
        ("0.125", 0.125, 0.125),
        ("1.234,5", 1234.5, 1234.5),
        ("1.234.567", 1234567, 1234567),
    ],
)
def test_a_number_with_two_readings_is_asked_about(typed, in_english, in_dutch):
    for code, expected in ("en", in_english), ("nl", in_dutch):
        with speaking(code):
            if expected is None:
                with pytest.raises(
                    InvalidInputError, match=typed.replace(".", "").replace(",", "")
                ):
                    read_number(typed)
            else:
                assert read_number(typed) == expected


NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**9), 10**9).map(
    lambda number: number / 1000
)


@given(NUMBERS, st.sampled_from(language_codes()), st.sampled_from(language_codes()))
def test_a_shown_number_is_read_back_and_in_another_language_never_misread(
    number, shown_in, read_in
):
    with speaking(shown_in):
        typed, shown = as_typed(number), in_full(number)
        assert read_number(typed) == number
        assert read_number(shown) == pytest.approx(number, rel=1e-11) or abs(number) > 1e308
    with speaking(read_in), suppress(InvalidInputError):
        assert read_number(typed) == number


@pytest.mark.parametrize("code", language_codes())
def test_a_chance_is_read_back(code):
    with speaking(code):
        for total in (3, 40, 1234, 5000, 25_000, 1e6, 1.5e6, 2e6, 1e9, 3.5e9, 1e12, 2e12):
            assert read_chance(chance_text(1 / total)) == pytest.approx(1 / total, rel=1e-12)


def test_markup_in_a_sentence_leaves_the_rest_text_and_coded():
    source = (
        '{{ _("Move {title} up", title=title) }} {{ _("{low} to {high}", low=low, high=title) }}'
    )
    terms = {"title": "<i>Ada {x}", "low": Markup("<b>1</b>")}
    with speaking("nl"), printing_through(lambda text: text.replace("Ada", "E1")):
        page = templates._rewriting.from_string(source).render(terms)
    assert page == "&lt;i&gt;E1 {x} omhoog verplaatsen <b>1</b> tot &lt;i&gt;E1 {x}"
    assert language("../nl") is ENGLISH
