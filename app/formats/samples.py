"""Samples as CSV or Parquet, streamed so that their size does not matter."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import pyarrow as pa
from pyarrow import csv, parquet

from app.engine.normal import Array

SampleFormat = Literal["csv", "parquet"]
MEDIA_TYPES: dict[SampleFormat, str] = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
}


def write_sample(
    ids: Sequence[str], chunks: Iterable[Array], format: SampleFormat
) -> Iterator[bytes]:
    """Each chunk has one row a node. Numbers keep their full precision."""
    sink, schema = io.BytesIO(), pa.schema([(node, pa.float64()) for node in ids])
    if format == "csv":
        writer = csv.CSVWriter(sink, schema, write_options=csv.WriteOptions(quoting_header="none"))
    else:  # random doubles neither repeat nor compress
        writer = parquet.ParquetWriter(
            sink, schema, compression="none", use_dictionary=False, write_statistics=False
        )
    with writer:
        for chunk in chunks:
            writer.write_table(pa.table(list(chunk), schema=schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()
