"""Refusals whose message is meant for the user. Any other exception is a bug."""

from typing import ClassVar


class RefusalError(Exception):
    """`details` are machine-readable extras, such as the `field` at fault or the `cycle` found."""

    status: ClassVar[int]

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


class UnauthenticatedError(RefusalError):
    status = 401


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class InvalidInputError(RefusalError):
    status = 422


class ThrottledError(RefusalError):
    status = 429
