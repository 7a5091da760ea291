"""The chances that a formula gives to `occurs`, as they are written."""

import ast
from collections.abc import Callable, Iterator, Sequence

from beliefvine.formula.formula import Formula
from beliefvine.formula.program import parse, token_of, tokens_of
from beliefvine.formula.tokens import FormulaError, Token
from beliefvine.messages import Quoted


def check_constant_chances(formula: Formula) -> None:
    """Refuse a chance that is made of numbers alone and does not lie between 0 and 1."""
    for tokens in _chances(formula):
        if any(token.kind == "node" or _is_occurs(token) for token in tokens):
            continue
        text = formula.text[tokens[0].start : tokens[-1].end]
        if not 0 <= Formula(text).evaluate({}, {}) <= 1:
            raise FormulaError(
                "The function 'occurs' takes a chance from 0 to 1, unlike {chance}. For 5%, write "
                "occurs(0.05).",
                chance=Quoted(text),
            )


def nodes_as_chances(formula: Formula) -> list[Token]:
    """Each mention of a node that is a whole chance by itself, in the order of the text."""
    alone = (tokens[0] for tokens in _chances(formula) if len(tokens) == 1)
    return sorted((token for token in alone if token.kind == "node"), key=lambda each: each.start)


def with_chances_as(formula: Formula, pattern: str, is_chosen: Callable[[str], bool]) -> str:
    """The text with each chosen node that is a whole chance put in a pattern like `{} / 100`."""
    text = formula.text
    for token in reversed(nodes_as_chances(formula)):
        if is_chosen(token.text):
            text = text[: token.start] + pattern.format(token.text) + text[token.end :]
    return text


def _chances(formula: Formula) -> Iterator[Sequence[Token]]:
    tokens = formula.tokens
    for part in ast.walk(parse(tokens)) if any(map(_is_occurs, tokens)) else ():
        if isinstance(part, ast.Call) and _is_occurs(token_of(part.func, tokens)):
            yield tokens_of(part.args[0], tokens)


def _is_occurs(token: Token) -> bool:
    return token.kind == "function" and token.text.lower() == "occurs"
