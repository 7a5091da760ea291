"""What templates need to speak the reader's language."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup, escape

from beliefvine.languages import language, language_codes, speaking, spoken
from beliefvine.messages import Message
from beliefvine_server.web.printing import printed


def _sentence(message: Message) -> Message | Markup:
    """With markup among its arguments it is markup too, in which all else is escaped."""
    if not any(isinstance(each, Markup) for each in message.arguments.values()):
        return message
    shown = {
        name: printed(each) if isinstance(each, str) else each
        for name, each in message.shown().items()
    }
    return escape(message.template_in(spoken())).format_map(shown)


def _gettext(template: str, /, **arguments: Any) -> Message | Markup:
    return _sentence(Message(template, **arguments))


def _ngettext(one: str, many: str, /, **arguments: Any) -> Message | Markup:
    return _sentence(Message.plural(one, many, **arguments))


def _speaking(code: str | None, caller: Callable[[], Markup]) -> Markup:
    """For `{% call speaking(code) %}`, around the part of a page that is for experts."""
    with speaking(code):
        return caller()


GLOBALS = {
    "_": _gettext,
    "ngettext": _ngettext,
    "speaking": _speaking,
    "spoken": spoken,
    "language": language,
    "language_names": lambda: {code: language(code).name for code in language_codes()},
    "language_codes": language_codes,
}
