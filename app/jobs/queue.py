"""The durable queue, on DBOS. It hands out job ids, and again after a crash."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from sqlalchemy.orm import Session

from app.jobs.runner import Runner
from app.store.database import Database

_NAME = "beliefvine"
# DBOS resumes only work of its own version. Jobs are resumed from their rows, so any version can.
_VERSION = "1"


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._url = database.engine.url.render_as_string(hide_password=False)
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_NAME,
            lazy=True,
        )

    def migrate(self) -> None:
        DBOS.migrate(self._url)

    def enqueue(self, session: Session, job_id: UUID) -> None:
        """Part of the session's transaction, so a job is never stored without being queued."""
        self._client.enqueue_in_transaction(
            session,
            {
                "queue_name": "jobs",
                "workflow_name": "job",
                "workflow_id": str(job_id),
                "app_version": _VERSION,
            },
            str(job_id),
        )

    @contextmanager
    def working(self, runner: Runner) -> Iterator[None]:
        """Run jobs in this process for as long as the block lasts."""
        DBOS(
            config={
                "name": _NAME,
                "application_version": _VERSION,
                "system_database_url": self._url,
                "sys_db_pool_size": 4,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.step(name="run")
        def run(job_id: str) -> None:
            runner.run(UUID(job_id))

        # The runner caps recoveries itself, as only it can mark the job as failed.
        @DBOS.workflow(name="job", max_recovery_attempts=None)
        def job(job_id: str) -> None:
            run(job_id)

        DBOS.launch()
        DBOS.register_queue("jobs", worker_concurrency=2, polling_interval_sec=0.1)
        try:
            yield
        finally:
            runner.stopping.set()
            DBOS.destroy(destroy_registry=True)
