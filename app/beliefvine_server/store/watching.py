"""Waiting for rooms to change, without a turn, a thread or a connection for each who waits."""

import asyncio
from contextlib import suppress
from uuid import UUID

from sqlalchemy.exc import SQLAlchemyError

from beliefvine_server.store.database import Database
from beliefvine_server.store.rooms import pulses

_LOOK_SECONDS = 0.1


class RoomWatch:
    """While anybody waits, it reads the pulses of all their rooms in one query, again and again.

    So a change is seen whichever process made it.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[asyncio.Future[str], tuple[UUID, str]] = {}
        self._looking: asyncio.Task[None] | None = None
        self._is_stopped = False

    async def wait(self, model_id: UUID, seen: str, seconds: float) -> str:
        """The room's pulse, once it is not the one `seen`, the time is up or the server stops."""
        if self._is_stopped:
            return seen
        self._waiting[woken := asyncio.get_running_loop().create_future()] = model_id, seen
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look())
        try:
            return await asyncio.wait_for(woken, seconds)
        except TimeoutError:
            return seen
        finally:
            del self._waiting[woken]

    def stop(self) -> None:
        self._is_stopped = True
        for woken, (_, seen) in self._waiting.items():
            if not woken.done():
                woken.set_result(seen)

    async def _look(self) -> None:
        while waiting := dict(self._waiting):  # whoever comes later may have seen a later pulse
            with suppress(SQLAlchemyError):  # they wait on until the database is back
                found = await asyncio.to_thread(self._read, {id for id, _ in waiting.values()})
                for woken, (model_id, seen) in waiting.items():
                    if (pulse := found.get(model_id, "")) != seen and not woken.done():
                        woken.set_result(pulse)
            await asyncio.sleep(_LOOK_SECONDS)

    def _read(self, model_ids: set[UUID]) -> dict[UUID, str]:
        with self._database.session() as session:
            return pulses(session, model_ids)
