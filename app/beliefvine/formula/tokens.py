"""The tokeniser of formulas. A word's position decides its kind, so any id can name a node."""

import re
from typing import Literal, NamedTuple

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, Quoted, Series

Kind = Literal["number", "node", "constant", "function", "state", "sign"]

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<word>[^\W\d]\w*)
    |(?P<state>"[^"]*"|'[^']*'|“[^”]*”)
    |(?P<sign>\*\*|[<>=!]=|[-+*/^<>(),−×≤≥≠])
    |\S""",
    re.VERBOSE,
)
_SPELLINGS = {"^": "**", "−": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_JOINING_WORDS = ("and", "or", "if", "else")
_HINTS = {
    "=": "To compare, write ==.",
    "%": "Write a percentage as a fraction, such as 0.05, and a remainder as mod(a, b).",
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    ";": "Separate a function's arguments by commas.",
    ".": "A point belongs in a number. Nodes have no attributes.",
    **dict.fromkeys("[]{}", "Use round brackets."),
    **dict.fromkeys("\"'“”", "A state's name needs a quotation mark at both ends."),
}


class FormulaError(InvalidInputError):
    """A fault in the text of a formula."""

    def __init__(self, message: str | Message, /, **arguments: object) -> None:
        super().__init__(message, **{"field": "formula"} | arguments)


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def python(self) -> str:
        """What Python's parser is given: the sign, or a placeholder for anything else."""
        return _SPELLINGS.get(self.text, self.text) if self.kind == "sign" else "x"

    @property
    def mention(self) -> Message:
        """The token with its position, for a refusal."""
        text = self.text[1:-1] if self.kind == "state" else self.text
        return Message("{text} at character {place}", text=Quoted(text), place=self.start + 1)


def tokenise(text: str) -> list[Token]:
    found = list(_TOKEN.finditer(text))
    tokens: list[Token] = []
    for match, following in zip(found, [*found[1:], None], strict=False):
        kind: Kind
        match match.lastgroup:
            case "number" | "state" | "sign" as group:
                kind = group
            case "word":
                kind = _kind_of_word(match[0], tokens[-1] if tokens else None, following)
            case _:
                shown = match[0] if match[0].isprintable() else f"U+{ord(match[0]):04X}"
                fault = Message(
                    "A formula cannot hold {text}, as at character {place}.",
                    text=Quoted(shown),
                    place=match.start() + 1,
                )
                hints = _hints(match[0], tokens[-1] if tokens else None, following)
                raise FormulaError(Series([fault, *hints], " "))
        tokens.append(Token(kind, match[0], match.start()))
    return tokens


def _hints(character: str, before: Token | None, following: re.Match[str] | None) -> list[Message]:
    is_remainder = following and (following.lastgroup != "sign" or following[0] == "(")
    if character == "%" and before and before.kind == "number" and not is_remainder:
        return [
            Message(
                "Write a percentage as a fraction: {number}% is {fraction:.12g}.",
                number=before.text,
                fraction=float(before.text) / 100,
            )
        ]
    return [Message(_HINTS[character])] if character in _HINTS else []


def _kind_of_word(word: str, before: Token | None, following: re.Match[str] | None) -> Kind:
    after = following[0] if following else ""
    if before and (before.kind != "sign" or before.text == ")"):
        return "sign" if word in _JOINING_WORDS else "node"
    starts_operand = following and following.lastgroup != "sign" and after not in _JOINING_WORDS
    if word == "not" and (starts_operand or after in ("(", "if")):
        return "sign"
    if after == "(":
        return "function"
    return "constant" if word == "pi" else "node"
