"""The limit on work that a caller waits for. Longer work is a job."""

from contextlib import AbstractContextManager
from threading import Event

from beliefvine.errors import TooLargeError
from beliefvine.progress import Task, observing


class TooSlowError(TooLargeError):
    """A computation would keep its caller waiting past the server's limit."""


def within_seconds(limit: float, hung_up: Event | None = None) -> AbstractContextManager[None]:
    """Refuses a computation in the block as soon as its measured rate shows it to be too long.

    Once its caller has `hung_up`, any more of it is too long.
    """

    def check(task: Task) -> None:
        if hung_up and hung_up.is_set():
            raise TooSlowError("Nobody waits for this answer any more.")
        if task.done < task.total and task.projected_seconds > limit:
            raise TooSlowError(
                "This answer would take more than {seconds:g} seconds. Ask for less at once, or "
                "drop some evidence. A sample, or a table of cases, can run as a job without this "
                "limit.",
                seconds=limit,
            )

    return observing(check)
