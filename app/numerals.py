"""Numbers as people type and read them."""

import math
import re
import unicodedata
from decimal import Decimal

from app.errors import InvalidInputError

_SPELLINGS = str.maketrans("−–’٫٬٪", "--'.'%")
_TIMES_TEN = re.compile(r" ?[×x*·] ?10 ?(?:\^|\*\*) ?")
_NUMBER = re.compile(r"([+-]?) ?([\d.,][\d.,' _]*?)(e[+-]?\d{1,4})? ?(%?)")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+$")


def read_number(text: str, *, unit: str = "", field: str | None = None) -> float:
    """Read `0,7`, `70%`, `1 200`, `1.200,5` or `3 h` as meant, and ask about `1,200`.

    A percent sign divides by 100, unless the unit is itself a percentage.
    """

    def refusal(reason: str) -> InvalidInputError:
        return InvalidInputError(reason, field=field)

    typed = text.strip()
    if not typed:
        raise refusal("Enter a number.")
    if len(typed) > 100:
        raise refusal(f"'{typed[:20]}…' is too long for a number.")
    plain = _SUPERSCRIPT.sub(r"^\g<0>", typed.removesuffix(unit) if unit else typed)
    plain = unicodedata.normalize("NFKC", plain).translate(_SPELLINGS).strip().lower()
    plain = "".join(str(unicodedata.decimal(character, character)) for character in plain)
    found = _NUMBER.fullmatch(_TIMES_TEN.sub("e", plain))
    digits = found and _ungroup(found[2].strip())
    if not found or not digits:
        raise refusal(f"'{typed}' is not a number. Write it like 0.7, 1200 or 1e-6.")
    sign, written, exponent, percent = found.groups(default="")
    if _AMBIGUOUS.fullmatch(written.strip()) and not exponent:
        small = digits.rstrip("0").rstrip(".")
        raise refusal(f"Is '{typed}' {digits.replace('.', '')} or {small}? Type the one you mean.")
    in_percent = unit.strip().lower().startswith(("%", "percent", "per cent"))
    if percent and unit and not in_percent:
        raise refusal(f"'{typed}' is a percentage, but this is measured in {unit}.")
    number = float(Decimal(sign + digits + exponent).scaleb(-2 if percent and not unit else 0))
    if not math.isfinite(number):
        raise refusal(f"'{typed}' is too large.")
    return number


def _ungroup(written: str) -> str | None:
    """The digits with a decimal point and no grouping, or None if the separators make no sense."""
    if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", written):
        return written.replace(",", ".")
    if re.fullmatch(r"\d+[.,](\d{3} )+\d{1,3}", written):  # 0.000 001
        return written.replace(",", ".").replace(" ", "")
    # Groups of three, or of two and then three as in India, before a different decimal mark.
    grouped = re.fullmatch(r"([1-9]\d{0,2}([.,' _])(?:\d{2,3}\2)*\d{3})((?!\2)[.,]\d*)?", written)
    return grouped and grouped[1].replace(grouped[2], "") + (grouped[3] or "").replace(",", ".")


def exact(number: float) -> str:
    """The shortest text that `read_number` reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")


def show(number: float, digits: int = 3, *, spread: float | None = None) -> str:
    """A number for reading, with more digits where `spread` is small beside it."""
    if spread and number and math.isfinite(ratio := abs(number / spread)) and ratio > 0:
        extra = math.floor(math.log10(ratio))
        if extra < -digits - 5:  # rounding noise around zero
            return "0"
        digits = min(digits + max(extra, 0), 12)
    if number and not 1e-4 <= abs(number) < 1e9:
        mantissa, exponent = f"{number:.{digits - 1}e}".split("e")
        text = f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
    elif abs(number) >= 10**digits:
        text = f"{number:,.0f}".replace(",", "\u202f" if abs(number) >= 1e4 else "")
    else:
        text = f"{Decimal(f'{number + 0.0:.{digits}g}'):f}"
    return text.replace("-", "−")


def rounded(number: float, digits: int = 3, *, spread: float | None = None) -> float:
    """The number that `show` shows."""
    return read_number(show(number, digits, spread=spread))


def with_unit(text: str, unit: str) -> str:
    return f"{text}{'' if unit in ('', '%') else ' '}{unit}"


def chance(probability: float) -> str:
    """`a 1 in 20 chance` where that is exact, and otherwise `a 37% chance`."""
    odds = 1 / probability
    if abs(odds - round(odds)) < 1e-6 and odds > 1.5:
        return f"a 1 in {round(odds)} chance"
    percent = show(100 * probability, 6)
    return f"{'an' if re.match(r'8|1[18](?![0-9])', percent) else 'a'} {percent}% chance"


def probability(value: float) -> str:
    """As a percentage, but never rounded to 0% or 100%."""
    if 0 < value < 1e-4:
        return show(value)
    if 0.9999 < value < 1:
        return "over 99.99%"
    return f"{show(100 * value, 4 if value > 0.99 else 3)}%"
