"""Options that a formula names by their numbers, as in `height == 4.5`."""

import ast
from collections.abc import Iterator, Mapping

from beliefvine.formula.formula import Formula, quoted_state
from beliefvine.formula.program import parse, token_of
from beliefvine.formula.restating import Numbering
from beliefvine.formula.tokens import FormulaError, Token
from beliefvine.messages import NodeId, Series
from beliefvine.numerals import exact


def check_option_numbers(formula: Formula, choices: Mapping[str, Numbering]) -> None:
    """Refuse a test for a number that is no option, as it would quietly never hold."""
    for choice in filter(choices.__contains__, formula.names):
        numbers = choices[choice].values()
        for token in _equated(formula, choice):
            if float(token.text) not in numbers:
                raise FormulaError(
                    "{id} is never {number}. Its options count as {numbers}.",
                    id=NodeId(choice),
                    number=token.text,
                    numbers=Series(map(exact, numbers), last=" and ", most=10),
                )


def with_options_quoted(formula: Formula, choice: str, options: Numbering) -> str:
    """The text with these options named in quotation marks, wherever it tests for their numbers."""
    text, names = formula.text, {number: option for option, number in options.items()}
    for token in sorted(_equated(formula, choice), key=lambda token: -token.start):
        if option := names.get(float(token.text)):
            text = text[: token.start] + quoted_state(option) + text[token.end :]
    return text


def _equated(formula: Formula, node: str) -> Iterator[Token]:
    """The numbers that stand opposite the node in an `==` or a `!=`."""
    for part in ast.walk(parse(formula.tokens)):
        match part:
            case ast.Compare(ast.Name() as left, [ast.Eq() | ast.NotEq()], [ast.Name() as right]):
                sides = (token_of(side, formula.tokens) for side in (left, right))
                name, number = sorted(sides, key=lambda token: token.kind == "number")
                if (name.kind, name.text, number.kind) == ("node", node, "number"):
                    yield number
