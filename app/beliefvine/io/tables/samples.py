"""Samples as CSV or Parquet, streamed so that their size does not matter."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from beliefvine.io.tables.spreadsheet import inert
from beliefvine.numerics import grouping
from beliefvine.numerics.normal import Array

States = Mapping[str, Sequence[str]]
SampleFormat = Literal["csv", "parquet"]


def write_sample(
    ids: Sequence[str],
    chunks: Iterable[Array],
    format: SampleFormat,
    states: States | None = None,
    state_values: Mapping[str, Sequence[float]] | None = None,
) -> Iterator[bytes]:
    """Write chunks of shape (nodes, cases). Numbers keep their full precision.

    Nodes in `states` are written by name, or as numbers if they have `state_values`. In CSV, a
    name that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    values = state_values or {}
    states = {node: names for node, names in (states or {}).items() if node not in values}
    if values:
        chunks = (_with_values(ids, chunk, values) for chunk in chunks)
    if format == "csv":
        are_plain = all(map(str.isidentifier, ids))  # unlike a name with an option in it
        options = csv.WriteOptions(quoting_header="none" if are_plain else "needed")
        safe = {node: list(map(inert, names)) for node, names in states.items()}
        pieces = (  # as text takes several times the memory
            chunk[:, rows]
            for chunk in chunks
            for rows in grouping.chunks(chunk.shape[1], len(ids), 2**18)
        )
        return write_table(ids, pieces, safe, partial(csv.CSVWriter, write_options=options))
    writer = partial(  # random doubles neither repeat nor compress
        parquet.ParquetWriter,
        compression="none",
        use_dictionary=[node for node in ids if node in states],
        write_statistics=False,
    )
    return write_table(ids, chunks, states, writer)


def _with_values(ids: Sequence[str], chunk: Array, values: Mapping[str, Sequence[float]]) -> Array:
    rows = zip(ids, chunk, strict=True)
    return np.array(
        [np.take(values[n], row.astype(int)) if n in values else row for n, row in rows]
    )


def write_table(
    ids: Sequence[str],
    chunks: Iterable[Array],
    states: States,
    open_writer: Callable[[io.BytesIO, Any], Any],
    *,
    missing: bool = False,
) -> Iterator[bytes]:
    """Stream chunks through an Arrow writer. With `missing`, a non-finite number becomes null."""

    def column(node: str, values: Array) -> Any:
        if node in states:
            return pa.array(states[node]).take(values.astype(np.int32))
        return pa.array(values, mask=~np.isfinite(values) if missing else None)

    sink = io.BytesIO()
    schema = pa.schema([(node, pa.string() if node in states else pa.float64()) for node in ids])
    with open_writer(sink, schema) as writer:
        for chunk in chunks:
            writer.write_table(pa.table(list(map(column, ids, chunk)), schema=schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()
