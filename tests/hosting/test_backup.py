"""Backups, by the manual's commands."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from beliefvine.errors import InvalidInputError
from beliefvine_server.store import backup
from tests.briefing.files import png
from tests.conftest import DATABASES, new_site
from tests.hosting.manual import shell, shown
from tests.hosting.traffic import Traffic
from tests.review.test_archive import with_a_past
from tests.runs.test_jobs import DIAMOND, long_sample, sample_of, start_long, under_way
from tests.servers import Site, ok


@pytest.mark.slow
@pytest.mark.parametrize("kind", DATABASES)
def test_a_backup_under_load_restores_whole_elsewhere(kind, tmp_path, tmp_path_factory):
    saving, restoring = shown({"sqlite": "SQLite", "postgresql": "PostgreSQL"}[kind])
    with ExitStack() as stack:
        old, new = (new_site(stack, tmp_path_factory.mktemp(kind), kind) for _ in range(2))
        server, analyst = old.serve(), old.analyst()
        study, model = with_a_past(analyst), analyst.model(DIAMOND)
        file = ok(analyst.api.post(f"{study.model}/attachments", files={"file": ("a.png", png())}))
        ok(analyst.api.put(f"{study.model}/consent", json={"text": "Terms"}))
        archive = analyst.archive(study.model)
        with Traffic(analyst).flowing() as traffic:
            under_way(analyst, job := start_long(analyst, model))
            answers, nodes = [*traffic.answers], [*traffic.nodes]
            shell(saving, tmp_path, old.environment)
        assert traffic.refusals == []
        server.kill()

        shell(restoring, tmp_path, new.environment)
        new.serve()
        analyst.api = new.api(analyst.token)
        traffic.assert_kept(new, answers, nodes)
        assert analyst.archive(study.model) == archive
        assert analyst.api.get(f"{study.model}/attachments/{file['id']}").content == png()
        assert (sample_of(analyst, job) == long_sample()).all()
        ok(analyst.api.post(f"{traffic.model}/nodes", json={"id": "later"}))


@pytest.fixture
def saved(tmp_path):
    """A database, and a backup of it."""
    with closing(Site(tmp_path)) as site:
        site.database.migrate()
    backup.back_up(site.settings.sqlite_path, tmp_path / "copy")
    return site.settings.sqlite_path, tmp_path / "copy"


def test_a_damaged_database_is_replaced_and_kept(saved, tmp_path):
    database, copy = saved
    database.write_bytes(b"damaged" * 1000)
    backup.restore(database, copy, tmp_path / "displaced")
    assert (tmp_path / "displaced").read_bytes() == b"damaged" * 1000
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT count(*) FROM models").fetchone() == (0,)


def test_a_backup_with_pages_of_another_size_restores(saved, tmp_path):
    database, copy = saved
    with closing(sqlite3.connect(copy)) as connection:
        connection.executescript("PRAGMA page_size=4096; CREATE TABLE marker (a); VACUUM")
    backup.restore(database, copy, tmp_path / "displaced")
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT count(*) FROM marker").fetchone() == (0,)
    assert (tmp_path / "displaced").exists()


def test_what_is_no_whole_backup_replaces_nothing(saved, tmp_path):
    database, copy = saved
    before = database.read_bytes()
    copy.write_bytes(copy.read_bytes()[:-5000])
    for file, cause in [
        (copy, "not a whole"),
        (tmp_path / "none", "no backup"),
        (database, "itself"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            backup.restore(database, file, tmp_path / "displaced")
    assert database.read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"data", "copy"}
