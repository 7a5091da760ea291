"""Refusals whose message is meant for the user. Any other exception is a bug."""

from collections.abc import Mapping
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


class AmbiguityError(InvalidInputError):
    """Input with several readings, among which the user must choose.

    `choices` maps each reading, as the label of a button, to the fields that settle it when the
    request is sent again with them.
    """

    def __init__(
        self, question: str, choices: Mapping[str, Mapping[str, object]], **details: object
    ) -> None:
        offered = [{"label": label, "fields": dict(fields)} for label, fields in choices.items()]
        super().__init__(question, choices=offered, **details)


class ThrottledError(RefusalError):
    status = 429
