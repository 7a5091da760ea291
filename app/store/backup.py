"""Consistent copies of the embedded database, also while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from app.errors import ConflictError, InvalidInputError


def back_up(database: Path, copy: Path) -> None:
    if not database.exists():
        raise InvalidInputError(f"There is no database at {database}.")
    if copy.exists():
        raise ConflictError(f"{copy} already exists.")
    partial = copy.with_name(copy.name + ".partial")
    partial.touch(mode=0o600)
    _copy(database, partial)
    partial.replace(copy)


def restore(database: Path, copy: Path, displaced: Path) -> None:
    """Replace the database by `copy`, after saving what it holds now as `displaced`."""
    try:
        with closing(sqlite3.connect(f"{copy.resolve().as_uri()}?immutable=1", uri=True)) as source:
            source.execute("SELECT version_num FROM alembic_version, models LIMIT 0")
            (verdict,) = source.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise InvalidInputError(f"{copy} is not a whole Beliefvine backup: {verdict}.")
    database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if database.exists():
        back_up(database, displaced)
    _copy(copy, database)


def _copy(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
