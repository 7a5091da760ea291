import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.errors import ConflictError
from app.store.records import Record


def test_the_migrations_build_the_tables_of_the_records(fresh_site):
    fresh_site.database.migrate()
    with fresh_site.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Record.metadata) == []


def test_a_database_of_a_newer_version_is_left_alone(fresh_site):
    fresh_site.database.migrate()
    with fresh_site.database.transaction() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer version"):
        fresh_site.database.migrate()
