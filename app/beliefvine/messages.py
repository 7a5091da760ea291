"""Sentences for users, kept as a template with typed arguments until they are shown.

A template is a whole English sentence in the syntax of `str.format`, so it can serve as a gettext
message id. Code reads a message's arguments, and never its text. The text is in the language that
is being spoken when it is asked for, so a message that is kept can serve readers of any language.
"""

from collections.abc import Callable, Iterable
from typing import Any, Self

from pydantic_core import CoreSchema, core_schema

from beliefvine.languages import ENGLISH, Language, Translation, spoken

# How a node is named to the reader, given its id.
NodeNamer = Callable[[str], str]

_LONGEST_QUOTATION = 80


class NodeId(str):
    """The id of a node or seed. Pages show its label instead."""


class Quoted(str):
    """Text that a user gave, such as a state or a column's name. It is shown in quotation marks."""


class Numeral(str):
    """A number as the spoken language writes it. A message writes it anew for each reader."""

    english: str
    unit: str  # with any space before it

    def __new__(cls, english: str, unit: str = "") -> Self:
        self = super().__new__(cls, spoken().numeral(english) + unit)
        self.english, self.unit = english, unit
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.english, self.unit)


class Phrase(str):
    """A number in words, in the spoken language. A message words it anew for each reader."""

    message: "Message"

    def __new__(cls, message: "Message") -> Self:
        self = super().__new__(cls, message)
        self.message = message
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message,)


def _quote(text: str) -> str:
    """A long text is cut between words, as half a name could no longer be found and coded."""
    if len(text) > _LONGEST_QUOTATION:
        start = text[:_LONGEST_QUOTATION]
        text = f"{start.rpartition(' ')[0] or start}…"
    return f"'{text}'" if spoken() is ENGLISH else in_quotes(text)


def in_quotes(text: str) -> str:
    """Between the quotation marks of the spoken language."""
    return Message("“{text}”", text=str(text)).text()


class Message:
    """A template with its arguments, which may be messages themselves."""

    def __init__(self, template: str, /, **arguments: Any) -> None:
        self.template, self.arguments = template, arguments

    @staticmethod
    def plural(one: str, many: str, /, *, count: int, **arguments: Any) -> "Message":
        """The sentence that agrees with `count`, as in gettext's `ngettext`."""
        return _Plural(one, many, count=count, **arguments)

    def template_in(self, language: Language) -> str:
        return language.translate(self.template)

    def shown(self, name_node: NodeNamer = _quote) -> dict[str, object]:
        """The arguments, ready to be put into the template."""
        return {name: _shown(value, name_node) for name, value in self.arguments.items()}

    def text(self, name_node: NodeNamer = _quote) -> str:
        return self.template_in(spoken()).format_map(self.shown(name_node))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text()!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Message):
            return False
        return (self.template, self.arguments) == (other.template, other.arguments)

    def __hash__(self) -> int:
        return hash(self.template)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        """In JSON, a message is its text."""
        return core_schema.json_or_python_schema(
            core_schema.str_schema(),
            core_schema.is_instance_schema(cls),
            serialization=core_schema.to_string_ser_schema(when_used="json"),
        )


class _Plural(Message):
    def __init__(self, one: str, many: str, /, **arguments: Any) -> None:
        super().__init__(one if arguments["count"] == 1 else many, **arguments)
        self._forms = one, many

    def template_in(self, language: Language) -> str:
        return language.translate_plural(*self._forms, self.arguments["count"])


class Series(Message):
    """Several items in a row. Those after the first `most` are only counted.

    `last` separates the last two, as in `Series(nodes, last=" and ")`. That and `" or "` are
    translated.
    """

    def __init__(
        self,
        items: Iterable[object],
        separator: str = ", ",
        *,
        last: str | None = None,
        most: int | None = None,
    ) -> None:
        self.items, self._last = list(items), last
        shown = self.items[:most]
        if more := len(self.items) - len(shown):
            shown.append(Message("{count:,} more", count=more))
        *others, final = [f"{{item{place}}}" for place in range(len(shown))] or [""]
        template = (last or separator).join(filter(None, [separator.join(others), final]))
        super().__init__(template, **{f"item{place}": item for place, item in enumerate(shown)})

    def template_in(self, language: Language) -> str:
        if isinstance(language, Translation) and self._last in (" and ", " or "):
            places = [f"{{{name}}}" for name in self.arguments]
            return language.listing(places, either=self._last == " or ")
        return self.template


class _Number:
    """A number that keeps to its template's format, and to the spoken language's marks."""

    def __init__(self, number: float) -> None:
        self._number = number

    def __format__(self, format: str) -> str:
        return Numeral(f"{self._number:{format}}".replace(",", "\N{NARROW NO-BREAK SPACE}"))


def _shown(argument: object, name_node: NodeNamer) -> object:
    match argument:
        case Message():
            return argument.text(name_node)
        case NodeId():
            return name_node(argument)
        case Quoted():
            return _quote(argument)
        case Numeral():
            return Numeral(argument.english, argument.unit)
        case Phrase():
            return argument.message.text()
        case int() | float() if spoken() is not ENGLISH:
            return _Number(argument)
    return argument
