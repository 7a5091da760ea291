"""Refusals: the errors that are meant for the user. Any other exception is a bug."""

from collections.abc import Mapping
from typing import Any, Self

from beliefvine.messages import Message


class RefusalError(Exception):
    """A request that cannot be met, with the reason as a `Message`.

    It is made from a template and its arguments, or from a message. `arguments` also holds those
    that the sentence does not show, such as the `field` at fault.
    """

    def __init__(self, message: str | Message, /, **arguments: Any) -> None:
        if isinstance(message, str):
            message = Message(message, **arguments)
        super().__init__(message)
        self.arguments = message.arguments | arguments

    def __reduce__(self) -> tuple[Any, ...]:
        """For `pickle`, which would otherwise call a subclass's constructor with the message."""
        return type(self).__new__, (type(self), self.message), vars(self)

    @property
    def message(self) -> Message:
        return self.args[0]

    def within(self, template: str, /, **arguments: Any) -> Self:
        """The same refusal, as the `{reason}` of a wider sentence that says where it arose."""
        wider = type(self).__new__(type(self), Message(template, reason=self.message, **arguments))
        vars(wider).update(vars(self), arguments=self.arguments | arguments)
        return wider


class NotFoundError(RefusalError):
    """Something that was named does not exist."""


class ConflictError(RefusalError):
    """The input is sound, but the present state of the study does not allow it."""


class TooLargeError(RefusalError):
    """The input is past a stated limit."""


class TooWideError(TooLargeError):
    """Arcs whose copulas are not normal need larger integrals than can be computed."""


class InvalidInputError(RefusalError):
    """The input is wrong in itself."""


class AmbiguityError(InvalidInputError):
    """Input with several readings, among which the user must choose.

    `choices` maps each reading, as the label of a button, to the fields that settle it when the
    request is sent again with them.
    """

    def __init__(
        self,
        question: str | Message,
        choices: Mapping[Any, Mapping[str, object]],
        /,
        **arguments: Any,
    ) -> None:
        offered = [{"label": label, "fields": dict(fields)} for label, fields in choices.items()]
        super().__init__(question, choices=offered, **arguments)
