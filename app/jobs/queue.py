"""The durable queue, on DBOS. It hands out job ids, and again if their worker falls silent."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Thread
from uuid import UUID, uuid4

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from sqlalchemy import select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.jobs.runner import UNFINISHED, Runner
from app.store.database import Database
from app.store.records import JobRecord, now

_NAME = "beliefvine"
# DBOS resumes only work of its own version. Jobs are resumed from their rows, so any version can.
_VERSION = "1"
_BEAT, _SILENCE = 1.0, timedelta(seconds=6)
_log = logging.getLogger(__name__)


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
                "workflow_id": f"{job_id}:{uuid4().hex}",
                "app_version": _VERSION,
            },
            str(job_id),
        )

    def _requeue_silent(self) -> None:
        """A worker that was only slow then works beside its successor, which does no harm."""
        is_silent = UNFINISHED & (JobRecord.alive_at < now() - _SILENCE)
        with self._database.transaction() as session:
            silent = session.scalars(select(JobRecord.id).where(is_silent)).all()
        if not silent:
            return
        waiting = DBOS.list_workflows(status="ENQUEUED", load_input=False, load_output=False)
        for job_id in set(silent) - {UUID(each.workflow_id.partition(":")[0]) for each in waiting}:
            with self._database.transaction() as session:
                claim = update(JobRecord).where(JobRecord.id == job_id, is_silent)
                if session.scalar(claim.values(alive_at=now()).returning(JobRecord.id)):
                    _log.warning("Job %s lost its worker, and is queued again", job_id)
                    self.enqueue(session, job_id)

    def _watch(self, runner: Runner) -> None:
        while not runner.stopping.wait(_BEAT):
            try:
                runner.renew()
                self._requeue_silent()
            except SQLAlchemyError as error:
                _log.warning("The database does not answer: %s", type(error).__name__)

    @contextmanager
    def working(self, runner: Runner) -> Iterator[None]:
        """Run jobs in this process for as long as the block lasts."""
        DBOS(
            config={
                "name": _NAME,
                "application_version": _VERSION,
                "executor_id": uuid4().hex,  # DBOS limits the jobs at a time by executor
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
        Thread(target=self._watch, args=[runner], daemon=True).start()
        try:
            yield
        finally:
            runner.stopping.set()
            DBOS.destroy(destroy_registry=True)
