"""Refusals that only a server makes, and results that may be refused."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Generic, TypedDict, TypeVar

from beliefvine.errors import ConflictError, InvalidInputError, RefusalError, TooLargeError
from beliefvine.messages import Message
from beliefvine.progress import tracked

Item = TypeVar("Item")
Result = TypeVar("Result")


class UnauthenticatedError(RefusalError):
    """The caller is not known."""


class ForbiddenError(RefusalError):
    """The caller's role does not allow it."""


class ThrottledError(RefusalError):
    """The caller has asked for too much, and may try again later."""


class ConsentNeededError(ConflictError):
    """The expert has yet to agree. Its argument `path` is the screen on which they can."""


class Attempt(TypedDict, Generic[Result]):
    """A part of a page or a reply: its result, or else the reason why it has none."""

    result: Result | None
    problem: Message | None


def attempt(work: Callable[[], Result]) -> Attempt[Result]:
    try:
        return {"result": work(), "problem": None}
    except (ConflictError, InvalidInputError, TooLargeError) as refusal:
        return {"result": None, "problem": refusal.message}


def attempt_each(work: Callable[[Item], Result], items: Collection[Item]) -> list[Attempt[Result]]:
    """Once the items together prove too slow to wait for, those that are left say so."""
    attempts = []
    try:
        for item in tracked(items):
            attempts.append(attempt(partial(work, item)))
    except TooLargeError as refusal:
        attempts += [Attempt(result=None, problem=refusal.message)] * (len(items) - len(attempts))
    return attempts
