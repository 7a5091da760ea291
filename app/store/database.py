"""Connecting to SQLite or PostgreSQL, and bringing the schema up to date.

Both behave as READ COMMITTED: Python's SQLite driver begins a transaction only at the first write.
So whatever reads in order to write first updates the row that it needs to itself.
"""

import sqlite3
from contextlib import AbstractContextManager
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, create_engine, event, make_url, text
from sqlalchemy.orm import Session, sessionmaker

from app.errors import ConflictError
from app.settings import ASSETS, Settings

_MIGRATION_LOCK = 0xBE11EF


class Database:
    def __init__(self, settings: Settings) -> None:
        self.is_sqlite = settings.database_url is None
        if settings.database_url:
            url = make_url(settings.database_url).set(drivername="postgresql+psycopg")
        else:
            settings.sqlite_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            url = URL.create("sqlite", database=str(settings.sqlite_path))
        self.engine = create_engine(
            url,
            pool_size=8,
            max_overflow=32,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits on leaving the block, unless it raises."""
        return self._sessions.begin()

    def migrate(self) -> None:
        """Holds a lock, so that of several processes that start at once, one does the work."""
        config = Config()
        config.set_main_option("script_location", str(ASSETS / "migrations").replace("%", "%%"))
        lock = f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
        with self.engine.begin() as connection:
            connection.execute(text("BEGIN IMMEDIATE" if self.is_sqlite else lock))
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise ConflictError(
                    f"This database was written by a newer version of Beliefvine ({error})."
                ) from None


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in (
        "busy_timeout=30000",
        "journal_mode=WAL",
        "synchronous=FULL",
        "secure_delete=FAST",
        "foreign_keys=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
