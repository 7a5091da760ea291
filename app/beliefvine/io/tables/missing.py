"""Codes such as -999 that may stand for a missing value, and the question whether they do."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from beliefvine.chances import is_round
from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.fitting.ranks import FEWEST_ROWS
from beliefvine.io.tables.columns import Column, StrayWordError, exempted
from beliefvine.io.tables.dialect import MISSING, folded
from beliefvine.messages import Quoted
from beliefvine.numerals import exact
from beliefvine.numerics.normal import Array, Indices

# Digits that people choose because nothing measures them: 99, -9.99, -999.25, 7999 or 8888.
# 1999 is left to the rule for any value, as records often end in that year.
_CONTRIVED = re.compile(r"-9|-?99(\.99?)?|-9\.99|(?!1999$)-?\d?9{3,}(\.\d\d?)?|-?([1-8])\3{3,}")
_INTEGER_LIMITS = [2**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)]
MOST_AT_AN_END = 3
_NO_OTHERS = re.compile(r"\A\s*(none\s*\Z|only\s)", re.IGNORECASE)
_BETWEEN_CODES = r"[;\n]|, "
_MOST_NAMED = 20


def codes_for(header: Sequence[str], declared: str) -> list[list[str]]:
    """Each column's codes, from a list like `-999; unknown; age: 99` that may start with `only`."""
    codes: list[list[str]] = [[] for _ in header]
    for part in re.split(_BETWEEN_CODES, _NO_OTHERS.sub("", declared)):
        name, _, code = map(str.strip, part.rpartition(":"))
        places = [at for at, each in enumerate(header) if not name or folded(each) == folded(name)]
        if not places:
            raise InvalidInputError(
                "The data has no column {column}.", column=Quoted(name), field="missing"
            )
        for place in places if code else ():
            codes[place].append(code)
    return codes


def offered_as_code(refusal: StrayWordError, column: str, declared: str) -> AmbiguityError:
    """The refusal, with the choice of adding its word to the `declared` codes for this column."""
    word = refusal.arguments["word"]
    code = word if re.search(_BETWEEN_CODES, column) else f"{column}: {word}"
    codes = "; ".join(filter(None, [_NO_OTHERS.sub("", declared).strip(), code]))
    only = "only " if _NO_OTHERS.match(declared) else ""
    return AmbiguityError(
        refusal.message, {"It is a missing value": {"missing": only + codes}}, field="missing"
    )


def refuse_likely_codes(name: str, columns: Sequence[Column], declared: str) -> None:
    """Ask about what looks like an undeclared code, unless `declared` rules out any other."""
    if _NO_OTHERS.match(declared):
        return
    header = [column.name for column in columns]
    found = [
        (column.name, code)
        for column, own in zip(columns, codes_for(header, declared), strict=True)
        for code in _doubtful(column, own)
    ]
    if not found:
        return
    codes = [f"{column}: {code}" for column, code in found]
    if len(found) > _MOST_NAMED or any(re.search(_BETWEEN_CODES, column) for column, _ in found):
        codes = list(dict.fromkeys(code for _, code in found))
    known = declared.strip()
    with_them, without = (
        "; ".join(filter(None, [known, *codes])),
        f"only {known}" if known else "none",
    )
    raise AmbiguityError(
        "In {file}, {code} could be a state of {column}, or a code for a missing value. As the "
        "codes for missing values, enter “{as_codes}” if these are codes, or “{as_values}” if "
        "they are values."
        if found[0][1].lower() in MISSING
        else "In {file}, {code} lies apart from the other values of {column}, like a code for a "
        "missing value. As the codes for missing values, enter “{as_codes}” if these are codes, "
        "or “{as_values}” if they are values.",
        {"They are codes": {"missing": with_them}, "They are values": {"missing": without}},
        file=name,
        code=Quoted(found[0][1]) if found[0][1].lower() in MISSING else found[0][1],
        column=Quoted(found[0][0]),
        as_codes=with_them,
        as_values=without,
        field="missing",
    )


def is_contrived(number: float) -> bool:
    return bool(_CONTRIVED.fullmatch(exact(number))) or abs(number) in _INTEGER_LIMITS


def _doubtful(column: Column, codes: Sequence[str]) -> list[str]:
    if column.kind == "numeric":
        is_measured = True if column.censored is None else column.censored == 0
        return list(
            map(exact, _likely_codes(column.values[~np.isnan(column.values) & is_measured]))
        )
    words = MISSING - exempted(codes) if column.needs_order else ()
    return [state for state in column.states if state.lower() in words]


def _likely_codes(values: Array) -> list[float]:
    """The most values at the two ends that each stand apart from all those in between."""
    distinct, counts = np.unique_counts(values)
    ends = sorted(product(range(MOST_AT_AN_END + 1), repeat=2), key=sum, reverse=True)
    for start, stop in ((below, len(distinct) - above) for below, above in ends):
        outer = [*range(start), *range(stop, len(distinct))]
        if start < stop and all(
            _stands_apart(float(distinct[at]), counts[at], distinct[start:stop], counts[start:stop])
            for at in outer
        ):
            return distinct[outer].tolist()
    return []


def _stands_apart(code: float, count: int, others: Array, counts: Indices) -> bool:
    """Whether a value beyond the sorted, distinct `others` is too far off to be one of them.

    It takes less where it repeats, where its sign is its own, and where its digits are contrived.
    Alone, it must be round. Zero is never suspect, as many quantities are either zero or large.
    """
    low, high = float(others[0]), float(others[-1])
    gap, width = max(low - code, code - high), high - low
    has_own_sign = code < 0 <= low
    if is_contrived(code):
        return gap > width / 2 or has_own_sign or count > max(counts.max(), 2)
    if code == -1 and count > 1 and 0 < low < high:  # unlike on a scale such as -1, 0, 1
        return True
    if code == 0 or len(others) < 3:
        return False
    # A few levels, such as doses of 1, 10 and 100, say little about how far the next may lie.
    widths = gap / width / (1 if len(others) >= FEWEST_ROWS else 10)
    if count > 1:
        return widths > (0.25 if has_own_sign else 2)
    return is_round(code, 3) and widths > (3 if has_own_sign else 10_000)
