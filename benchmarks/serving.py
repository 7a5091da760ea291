"""A real server with SQLite, for the length of a suite."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tests.servers import Analyst, Site


@contextmanager
def served() -> Iterator[Analyst]:
    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder))) as site:
        site.serve()
        yield site.analyst()
