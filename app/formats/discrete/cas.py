"""Netica's case file: a sample whose columns are named like the nodes of its network file."""

from collections.abc import Iterable, Iterator, Sequence

from app.engine.normal import Array
from app.formats.discrete.names import legal_ids
from app.formats.samples import write_sample


def write_cas(ids: Sequence[str], chunks: Iterable[Array]) -> Iterator[bytes]:
    """Each chunk has one row a node. Numbers keep their full precision."""
    for part in write_sample(list(legal_ids(ids).values()), chunks, "csv"):
        yield part.replace(b",", b"\t")
