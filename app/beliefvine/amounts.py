"""Numbers as people say them: `5k`, `€5000`, `2.5 million`, or a chance such as `1 in 10000`."""

import re
from collections.abc import Callable
from decimal import Decimal

from beliefvine.chances import read_ratio
from beliefvine.errors import InvalidInputError
from beliefvine.numerals import DecimalMark, in_percent, read_cell, read_number

# Reads plain digits, in a unit.
PlainReader = Callable[[str, str], float]

_CURRENCIES = {"€": "eur|euros?", "$": "usd|dollars?", "£": "gbp|pounds?", "¥": "jpy|cny|yen|yuan"}
_SIGN = f"[{''.join(_CURRENCIES)}]"
_POWERS = {"k": 3, "K": 3, "thousand": 3, "M": 6, "mln": 6, "million": 6, "bn": 9, "billion": 9}
_AMOUNT = re.compile(
    rf"(?P<minus>[-−]?)(?P<before>{_SIGN})?\s?(?P<digits>[-−]?[\d.,'\s]*\d)\s?"
    rf"(?P<size>{'|'.join(_POWERS)})?\s?(?P<after>{_SIGN})?"
)
# A unit with a size of its own, or whose symbol is a size's: is `5k` in kg 5 or 5000?
_SIZED = re.compile(r"^(k|M|m[€$£¥])|^K\b|(?i:thousand|illion|mln|\bbn\b)|000")
_OF_A_CHANCE = re.compile(r"|-|(per |1? ?/).*|.*(probab|chance|fraction|share).*", re.I)
_LONGEST = 100


def read_amount(
    text: str, unit: str = "", plain: PlainReader | None = None, *, field: str | None = None
) -> float:
    """A plain number, or else one of the spoken forms where the `unit` leaves it one meaning."""
    read = plain or (lambda part, own: read_number(part, unit=own, field=field))
    try:
        return read(text, unit)
    except InvalidInputError:
        typed = text.strip()
        if len(typed) > _LONGEST:
            raise
        for form in (typed, typed.removesuffix(unit).rstrip()):
            if (number := _sized(form, unit, read)) is not None:
                return number
        if (number := _chance(typed, unit, read, field)) is None:
            raise
        return number


def cell_reader(mark: DecimalMark) -> PlainReader:
    """For the cells of a file with this decimal mark."""
    return lambda text, unit: read_cell(text, mark, unit)


def _sized(text: str, unit: str, read: PlainReader) -> float | None:
    found = _AMOUNT.fullmatch(text)
    if not found or _SIZED.search(unit.strip()) or in_percent(unit):
        return None
    signs, size = {found["before"], found["after"]} - {None}, found["size"]
    if not (signs or size) or len(signs) > 1 or not all(_is_in(sign, unit) for sign in signs):
        return None
    is_money = signs or (unit and any(_is_in(sign, unit) for sign in _CURRENCIES))
    if size in ("K", "M") and not is_money:  # kelvins, metres or moles
        return None
    number = Decimal(repr(read(found["minus"] + found["digits"], "")))
    return float(number.scaleb(_POWERS.get(size, 0)))


def _is_in(sign: str, unit: str) -> bool:
    """Whether an amount with this currency sign suits the unit, as `€` suits `EUR per year`."""
    pattern = rf"|({re.escape(sign)}|{_CURRENCIES[sign]})( ?/.*| per .*)?"
    return bool(re.fullmatch(pattern, unit.strip().lower()))


def _chance(text: str, unit: str, read: PlainReader, field: str | None) -> float | None:
    if not (in_percent(unit) or _OF_A_CHANCE.fullmatch(unit.strip())):
        return None
    if text.endswith("%"):
        return read(text, "")
    # A colon may be a time's, and a second slash a date's.
    is_ratio = re.match(r"[\d.,]+[ /]", text) and ":" not in text and text.count("/") < 2
    if not is_ratio or (ratio := read_ratio(text, field=field)) is None:
        return None
    return float(f"{100 * ratio:.15g}") if in_percent(unit) else ratio
