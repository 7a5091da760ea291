"""Chances as people state them: `1 in 5000` or `2%`, in the language that is being spoken."""

import math
import re
from decimal import Decimal

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, Numeral, Phrase, Quoted
from beliefvine.numerals import in_full, in_words, one_in, probability, read_number, show

RARE = 0.01
_LARGEST_TOTAL = 1e15
_JOINERS = ("in", "out of", "of", "op", "op de", "von", "zu", "sur", "de", "de cada", "en", "entre")
# The screens themselves say "1 chance sur 10", and so do people.
_NOUN = re.compile(r" (?:chances?|times?|fois|kans(?:en)?|keer|mal|vez|veces|posibilidad(?:es)?)$")
_ONE = ("a", "one", "een", "één", "ein", "eine", "einer", "eins", "un", "une", "una", "uno")
# Whatever the language, nobody ends the decimals of such a total in a needless zero.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d\d0")


def _ratio(count: str, total: str) -> Message:
    return Message("{count} in {total}", count=count, total=total)


def read_ratio(text: str, *, field: str | None = None) -> float | None:
    """The chance in `1 in 5000`, `3/1000` or `1 in 2.5 million`. None if it has no such form."""
    joiners = sorted({str(_ratio("", "")).strip(), *_JOINERS}, key=len, reverse=True)
    between = rf" ?[/:] ?| (?:{'|'.join(map(re.escape, joiners))}) "
    typed = " ".join(text.lower().split())
    parts = re.split(between, typed, maxsplit=1)
    if len(parts) < 2 or "%" in typed:
        return None
    said = _NOUN.sub("", parts[0])
    if parts[1].isalpha() and not parts[1].endswith(tuple(_sizes())):
        raise _no_chance(text, field)
    count, total = _read_count(said, field), _read_total(parts[1], field)
    if not (0 <= count <= total and 0 < total <= _LARGEST_TOTAL):
        raise _no_chance(text, field)
    return count / total


def _read_count(text: str, field: str | None) -> float:
    return 1 if text in _ONE else read_number(text, field=field)


def _sizes() -> dict[str, float]:
    """The words for a million and more."""
    return {"million": 1e6} | {
        in_words(count * size).split(maxsplit=1)[-1].lower(): size
        for size in (1e6, 1e9, 1e12)
        for count in (1, 2)
    }


def _read_total(text: str, field: str | None) -> float:
    sizes = _sizes()
    if name := max(filter(text.endswith, sizes), key=len, default=None):
        number = text.removesuffix(name).strip()
        return sizes[name] * _read_count(number or "1", field)
    if _THOUSANDS.fullmatch(text):
        text = re.sub("[.,]", "", text)
    return read_number(text, field=field)


def read_chance(text: str, *, field: str | None = None) -> float:
    """A chance as a ratio or a percentage. A bare number is refused if it could be either."""
    if (ratio := read_ratio(text, field=field)) is not None:
        return ratio
    is_percentage = "%" in text
    number = read_number(text, field=field) if is_percentage else _read_total(text.strip(), field)
    if not 0 <= number <= (1 if is_percentage else _LARGEST_TOTAL):
        raise _no_chance(text, field)
    if is_percentage or number == 0:
        return number
    if number > 100:
        return 1 / number
    raise InvalidInputError(
        "Do you mean {one} or {other}? Type the one you mean.",
        one=_ratio("1", show(number, 12)) if number > 1 else percentage(number),
        other=percentage(number / 100),
        field=field,
    )


def _no_chance(text: str, field: str | None) -> InvalidInputError:
    return InvalidInputError(
        "{text} is not a chance. Write it like {ratio} or {percent}.",
        text=Quoted(text.strip()),
        ratio=chance_text(1 / 5000),
        percent=chance_text(0.02),
        field=field,
    )


def percentage(chance: float, digits: int = 12) -> str:
    """Without an exponent, however small it is."""
    return Numeral(f"{Decimal(f'{100 * chance + 0.0:.{digits}g}'):f}%")


def level_percent(level: float) -> str:
    """A quantile's level for reading, without the percent sign. A tertile's is rounded."""
    return show(100 * level, 3 if is_round(3 * level, 1) else 12)


def is_round(number: float, digits: int) -> bool:
    """Whether it has at most so many significant digits, but for floating point."""
    return math.isclose(number, float(f"{number:.{digits}g}"), rel_tol=1e-13)


def chance_text(chance: float) -> str:
    """A chance that somebody gave, exactly, in a form that `read_chance` reads back.

    That is a ratio if it is rare or if no percentage is exact, as for 1 in 3.
    """
    if chance >= 1 / _LARGEST_TOTAL and (chance < RARE or not is_round(chance, 9)):
        total = 1 / chance
        if math.isclose(total, round(total), rel_tol=1e-13) and is_round(total, 7) and total > 1.5:
            return Phrase(_ratio("1", _total_text(round(total))))
        if chance < RARE / 10 and is_round(chance, 3):
            totals = (10**power for power in range(4, 16))
            if whole := next((n for n in totals if _is_whole(n * chance)), None):
                return Phrase(_ratio(show(round(whole * chance)), _total_text(whole)))
    return percentage(chance)


def _is_whole(number: float) -> bool:
    return math.isclose(number, round(number), rel_tol=1e-12)


def _total_text(total: int) -> str:
    return in_words(total) if total >= 1e6 and is_round(total, 2) else in_full(total)


def rough_chance(chance: float) -> str:
    """A chance that was computed: `37%`, or `about 1 in 3.5 million` if it is rare."""
    return one_in(chance) or probability(chance)
