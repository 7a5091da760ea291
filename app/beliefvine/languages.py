"""The languages in which experts are addressed, and the one that is being spoken.

A language is one gettext catalogue in `locales/`. Babel knows its numbers, lists and dates.
"""

import gettext
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from pathlib import Path
from types import MappingProxyType

LOCALES = Path(__file__).parent / "locales"
CODE_PATTERN = r"^[a-z]{2,3}(_[A-Za-z0-9]{2,8}){0,2}$"  # as in `nl` and `pt_BR`

_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_PERCENT_SIGN = re.compile(r"(?<=\d)%")


class Language:
    """English, in which messages are written."""

    code, name = "en", "English"
    decimal_mark = "."
    for_scripts: Mapping[str, str] = MappingProxyType({})  # the templates that a browser fills in

    @property
    def tag(self) -> str:
        """For HTML's `lang`."""
        return self.code.replace("_", "-")

    def translate(self, template: str) -> str:
        return template

    def translate_plural(self, one: str, many: str, count: float) -> str:
        return one if count == 1 else many

    def numeral(self, english: str) -> str:
        """A number that was written with a decimal point, and no commas between its digits."""
        return english

    def moment(self, at: datetime) -> str:
        return f"{at.day} {at:%b %Y, %H:%M} UTC"


class Translation(Language):
    """The language of a catalogue. What that lacks, or marks as fuzzy, stays in English."""

    def __init__(self, file: Path) -> None:
        from babel import Locale  # which English need not wait for
        from babel.messages.pofile import read_po

        with file.open("rb") as content:
            catalogue = read_po(content)
        self.code, self._locale = file.stem, Locale.parse(file.stem)
        self.name = self._locale.english_name or self.code
        self.decimal_mark = "," if self._locale.number_symbols["latn"]["decimal"] == "," else "."
        self._percent = self._locale.percent_formats[None].suffix[0] or "%"
        self._plural_form = gettext.c2py(catalogue.plural_expr)
        self._templates = {
            each.id: each.string for each in catalogue if each.id and not each.fuzzy and each.string
        }
        self.for_scripts = {
            str(each.id): self.translate(str(each.id))
            for each in catalogue
            if any(path.endswith(".js") for path, _ in each.locations)
        }

    def translate(self, template: str) -> str:
        return str(self._templates.get(template, template))

    def translate_plural(self, one: str, many: str, count: float) -> str:
        """Gettext's rules are for whole numbers. A fraction takes the form that Babel gives it."""
        whole = int(count)
        if whole != count:
            whole = 1 if self._locale.plural_form(count) == "one" else 2
        forms = self._templates.get((one, many))
        return (forms and forms[self._plural_form(whole)]) or (one if count == 1 else many)

    def numeral(self, english: str) -> str:
        return _PERCENT_SIGN.sub(self._percent, _DECIMAL_POINT.sub(self.decimal_mark, english))

    def moment(self, at: datetime) -> str:
        from babel.dates import format_date

        return f"{format_date(at, 'long', self._locale)}, {at:%H:%M} UTC"

    def listing(self, items: Sequence[str], *, either: bool = False) -> str:
        """As in `a, b and c`, or with `either` in `a, b or c`."""
        from babel.lists import format_list

        return format_list(items, "or" if either else "standard", self._locale)


ENGLISH = Language()
_spoken = ContextVar("spoken", default=ENGLISH)
spoken = _spoken.get  # the language that is being spoken


@cache
def language_codes() -> tuple[str, ...]:
    """English, and each language that has a catalogue."""
    return ENGLISH.code, *sorted(file.stem for file in LOCALES.glob("*.po"))


def language(code: str | None) -> Language:
    """It is English for a code without a catalogue, as a study may come from another server."""
    return _translation(code) if code in language_codes()[1:] else ENGLISH


@cache
def _translation(code: str) -> Translation:
    return Translation(LOCALES / f"{code}.po")


@contextmanager
def speaking(code: str | None) -> Iterator[Language]:
    """Within the block, messages and numbers become text in this language."""
    token = _spoken.set(language(code))
    try:
        yield spoken()
    finally:
        _spoken.reset(token)
