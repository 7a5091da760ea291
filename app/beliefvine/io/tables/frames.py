"""A table of data from memory: a data frame, an Arrow table or a mapping of columns.

Arrow converts the columns, so neither pandas nor polars is imported. Text is read as in a file.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from beliefvine.errors import InvalidInputError
from beliefvine.io.tables.cells import Cells, find_decimal_mark
from beliefvine.io.tables.columns import (
    Column,
    Spelling,
    numeric_codes,
    read_column,
    read_states,
    screened,
    unusable,
)
from beliefvine.io.tables.data_table import DataTable, notes_on_missing
from beliefvine.io.tables.dialect import MISSING
from beliefvine.io.tables.missing import (
    MOST_AT_AN_END,
    codes_for,
    is_contrived,
    refuse_likely_codes,
)
from beliefvine.io.tables.numbers import Texts
from beliefvine.io.tables.workbook import as_text
from beliefvine.marginals import MOST_STATES
from beliefvine.messages import Quoted
from beliefvine.numerals import exact
from beliefvine.progress import tracked

_NAME = "the data"


def read_frame(frame: Any, spelling: Spelling | None = None) -> DataTable:
    """NaN, None and nulls are missing, and an ordered categorical keeps its states and their order.

    Raises `AmbiguityError` where the `spelling` must be given, as `read_data` does.
    """
    spelling, arrays = spelling or Spelling(), _arrays(frame)
    header, texts = tuple(arrays), tuple(map(_texts, arrays.values()))
    rows = np.arange(1, len(texts[0]) + 1)
    cells = Cells(_NAME, False, header, texts, rows, find_decimal_mark(texts), ())
    columns = tuple(
        _column(cells, place, arrays[header[place]], spelling, codes)
        for place, codes in enumerate(tracked(codes_for(header, spelling.missing)))
    )
    refuse_likely_codes(_NAME, columns, spelling.missing)
    return DataTable(columns, tuple(notes_on_missing(cells, columns)))


def _arrays(frame: Any) -> dict[str, Any]:
    """The columns as Arrow arrays of equal length, by name."""
    if hasattr(frame, "items"):  # which leaves out the index of a pandas frame
        given = list(frame.items())
    elif hasattr(frame, "__arrow_c_stream__"):
        table = pa.table(frame)
        given = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise InvalidInputError(
            "The data must be a path, a data frame, an Arrow table or a mapping of columns, and "
            "not of type {kind}.",
            kind=type(frame).__name__,
        )
    arrays: dict[str, Any] = {}
    for number, (key, values) in enumerate(given, start=1):
        name = " ".join(str(key).split())
        if not name or name in arrays:
            raise InvalidInputError(
                "Column {number} needs a name of its own, unlike {column}.",
                number=number,
                column=Quoted(name),
            )
        arrays[name] = _array(name, values)
        if len(arrays[name]) != len(arrays[first := next(iter(arrays))]):
            raise InvalidInputError(
                "Column {column} has {count:,} rows, but {first} has {expected:,}.",
                column=Quoted(name),
                count=len(arrays[name]),
                first=Quoted(first),
                expected=len(arrays[first]),
            )
    if not any(map(len, arrays.values())):
        raise InvalidInputError("The data has no rows.")
    return arrays


def _array(name: str, values: Any) -> Any:
    if (
        isinstance(values, str | bytes | set | dict)
        or getattr(values, "ndim", 1) != 1
        or not hasattr(values, "__len__")
    ):
        raise InvalidInputError(
            "Column {column} must be a sequence of values.", column=Quoted(name)
        )
    try:
        if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "items"):
            array = pa.chunked_array(values)
        else:
            array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of mixed types, which are read as text
        array = pa.array(["" if each is None else as_text(each) for each in values], pa.string())
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    if not pa.types.is_dictionary(array.type):
        return array
    is_extension = isinstance(array.type.value_type, pa.BaseExtensionType)  # as from pandas.cut
    categories = array.dictionary.to_pandas() if is_extension else array.dictionary.to_pylist()
    texts = [exact(each) if isinstance(each, float) else str(each) for each in categories]
    names = pa.array(texts, pa.string())
    return pa.DictionaryArray.from_arrays(array.indices, names, ordered=array.type.ordered)


def _is_numeric(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.bool_(), pa.null())


def _texts(array: Any) -> Texts:
    """The cells as a file would have them, or all empty if the column does not hold text."""
    if not _is_text(array.type):
        return pa.repeat("", len(array))
    return pc.utf8_trim_whitespace(array.cast(pa.string())).fill_null("")


def _column(
    cells: Cells, place: int, array: Any, spelling: Spelling, codes: Sequence[str]
) -> Column:
    name, numbers = cells.header[place], numeric_codes(codes, spelling.decimal)
    if _is_text(array.type):
        return read_column(cells, place, spelling.decimal, codes)
    if pa.types.is_dictionary(array.type):
        return screened(_categorical(name, array, [*codes, *map(exact, numbers)]))
    if not _is_numeric(array.type):
        is_date = pa.types.is_temporal(array.type)
        return unusable(name, len(array), "dates" if is_date else "free text")
    values = np.array(array.cast(pa.float64(), safe=False))
    if array.type == pa.float32():  # which holds a code such as -999.9 only roughly
        written = np.array(array.cast(pa.string()).cast(pa.float64()))
        rising = np.unique(written[np.isfinite(written)])
        ends = filter(is_contrived, [*rising[:MOST_AT_AN_END], *rising[-MOST_AT_AN_END:]])
        values = np.where(np.isin(written, [*ends, *numbers]), written, values)
    values[np.isin(values, numbers)] = np.nan
    if len(infinite := np.flatnonzero(np.isinf(values))):
        raise InvalidInputError(
            "{place}: the value is infinite.", place=cells.place(infinite[0], place)
        )
    return screened(Column(name, "numeric", values))


def _categorical(name: str, array: Any, codes: Sequence[str]) -> Column:
    """States, even if the categories are numbers.

    An ordered one keeps those that never occur, and those such as `-` that are missing in text.
    """
    coded = {*map(str.lower, codes), *([""] if array.type.ordered else MISSING)}
    states = [state for state in array.dictionary.to_pylist() if state.lower() not in coded]
    places = pc.index_in(array.dictionary_decode(), pa.array(states, pa.string()))
    if not array.type.ordered:
        return read_states(name, pa.array(states, pa.string()).take(places))
    if len(states) > MOST_STATES:
        raise InvalidInputError(
            "Column {column} has {count:,} categories, and an ordinal node may have {most} states.",
            column=Quoted(name),
            count=len(states),
            most=MOST_STATES,
        )
    return Column(name, "text", np.array(places.cast(pa.float64())), tuple(states))
