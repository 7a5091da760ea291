"""Whole columns of text as numbers, and the signs and units that stand beside them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from beliefvine.numerals import DecimalMark
from beliefvine.numerics.normal import Array

Texts = Any  # an Arrow array of strings

LONGEST_UNIT = 40
# These patterns suit both Python and Arrow.
_NUMBER = r"[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?"
_BELOW, _ABOVE = "<=?|≤", ">=?|≥"
LIMIT = rf"(?:{_BELOW}|{_ABOVE}) ?{_NUMBER}(?: ?%)?|{_NUMBER} ?\+"
_CURRENCY = re.compile(r"[-+−]?([A-Z]{0,2}[$€£¥₹])\s?-?[\d.,' ]+|[-+−]?[\d.,'\s]*\d\s?([$€£¥₹])")
_SUFFIX = re.compile(rf"{_NUMBER}\s?((?:[^\W\d_]|°)[^\s.,]{{0,11}})")
_SAMPLE = 50


def common_numbers(texts: Texts, mark: DecimalMark) -> Array:
    """The cells in common spellings, read as `read_cell` would. The rest are NaN."""
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        doubtful = pc.match_substring_regex(texts, r"^[-+−]?[1-9]\d{0,2}\.\d{3} ?%?$")
        safe = pc.if_else(doubtful, None, texts)
    else:
        safe = texts
    with suppress(pa.ArrowInvalid):
        plain = pc.replace_substring(safe, ",", ".") if mark == "," else safe
        return np.array(plain.cast(pa.float64()))
    point, texts = re.escape(mark or "."), texts if mark else safe
    groups = " '\xa0\u202f" + {".": ",", ",": ".", None: ""}[mark]
    grouped = "|".join(rf"[1-9]\d{{0,2}}([{each}]\d{{3}})+" for each in groups)
    part = rf"({point}\d+)?"
    pattern = rf"^[-−]?(\d+{part}[eE][-+]?\d{{1,3}}|(\d+|{grouped}){part}( ?%)?)$"
    texts = pc.if_else(pc.match_substring_regex(texts, pattern), texts, None)
    for old, new in [*((each, "") for each in groups), (",", "."), ("−", "-"), ("%", "e-2")]:
        texts = pc.replace_substring(texts, old, new)
    return np.array(texts.cast(pa.float64()))


def without_currency(texts: Texts) -> tuple[Texts, str]:
    """The cells without the currency sign that the first ones share, and that sign if any."""
    found = filter(None, map(_CURRENCY.fullmatch, texts.drop_null()[:_SAMPLE].to_pylist()))
    if len(signs := {each[1] or each[2] for each in found}) != 1:
        return texts, ""
    sign = signs.pop()
    return pc.replace_substring_regex(texts, f"[ \xa0]?{re.escape(sign)}[ \xa0]?", ""), sign


def without_unit(texts: Texts) -> tuple[Texts, str]:
    """The cells without the unit that follows each of their numbers, and that unit if any."""
    found = _SUFFIX.fullmatch(texts.drop_null()[0].as_py())
    if not found:
        return texts, ""
    bare = pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(texts, 0, -len(found[1])))
    is_number = pc.match_substring_regex(bare, f"^{_NUMBER}$")
    is_shared = pc.all(pc.and_(pc.ends_with(texts, found[1]), is_number)).as_py()
    return (bare, found[1]) if is_shared else (texts, "")


def without_limits(texts: Texts) -> tuple[Texts, NDArray[np.int8]]:
    """Cells such as `<0.8` and `90+` as their numbers, and -1 or 1 for each that was a limit."""
    is_limit = pc.match_substring_regex(texts, f"^(?:{LIMIT})$").fill_null(False)
    is_below = np.asarray(pc.match_substring_regex(texts, f"^(?:{_BELOW})").fill_null(False))
    bare = pc.if_else(is_limit, pc.utf8_trim(texts, "<>=≤≥+ "), texts)
    return bare, (np.asarray(is_limit) * np.where(is_below, -1, 1)).astype(np.int8)
