"""Compiles a formula's tokens to instructions for a stack machine, in postfix order.

Python's parser supplies the grammar, and any construct that is not listed here is refused.
"""

import ast
import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from beliefvine.formula.operations import COMPARISONS, FUNCTIONS, OPERATORS, Function, compare
from beliefvine.formula.tokens import FormulaError, Token
from beliefvine.messages import Message, Series

# Every token gets this many columns, so that a column in Python's tree leads back to its token.
_WIDTH = 5


class State(NamedTuple):
    """A state's name in quotes, with the node that it is compared with."""

    node: str
    name: str
    token: Token

    @staticmethod
    def name_in(token: Token) -> str:
        return token.text[1:-1].strip()


class Position(NamedTuple):
    node: str


class Apply(NamedTuple):
    function: Function
    operands: int


# A number, an id or a group, a state, a node's position, or an operation on earlier results.
Instruction = float | str | State | Position | Apply
_Part = ast.expr | str | State | Position


def compile_program(tokens: Sequence[Token]) -> list[Instruction]:
    """The instructions. It does not recurse, as a long sum is a deep tree."""
    program: list[Instruction] = []
    pending: list[_Part] = [parse(tokens)]
    while pending:
        part = pending.pop()
        if isinstance(part, str | State | Position):
            program.append(part)
        elif isinstance(part, ast.Name):
            program.append(_leaf(token_of(part, tokens)))
        else:
            function, operands = _branch(part, tokens)
            program.append(Apply(function, len(operands)))
            pending.extend(operands)
    return program[::-1]


def parse(tokens: Sequence[Token]) -> ast.expr:
    if not tokens:
        raise FormulaError("The formula is empty.")
    texts = [token.text for token in tokens]
    if texts.count("(") != texts.count(")"):
        raise FormulaError(
            "The formula opens {opened} brackets and closes {closed}.",
            opened=texts.count("("),
            closed=texts.count(")"),
        )
    too_deep = FormulaError(
        "The formula is nested too deeply. Split it over several formula nodes."
    )
    try:
        return ast.parse("".join(token.python.ljust(_WIDTH) for token in tokens), mode="eval").body
    except (RecursionError, MemoryError):
        raise too_deep from None
    except SyntaxError as error:
        if "too many" in error.msg:
            raise too_deep from None
        place = ((error.offset or 0) - 1) // _WIDTH
        if not 0 <= place < len(tokens):
            raise FormulaError(
                "The formula cannot be read at its end. Look for a missing number, node or "
                "operator, such as the * in 2 * x."
            ) from None
        raise FormulaError(
            "The formula cannot be read near {token}. Look for a missing number, node or operator, "
            "such as the * in 2 * x.",
            token=tokens[place].mention,
        ) from None


def token_of(part: ast.expr, tokens: Sequence[Token]) -> Token:
    return tokens[part.col_offset // _WIDTH]


def tokens_of(part: ast.expr, tokens: Sequence[Token]) -> Sequence[Token]:
    return tokens[part.col_offset // _WIDTH : ((part.end_col_offset or 0) - 1) // _WIDTH + 1]


def _leaf(token: Token) -> Instruction:
    if token.kind == "node":
        return token.text
    if token.kind == "state":
        raise FormulaError(
            'The text {token} can only be compared with an ordinal node, as in weather == "storm".',
            token=token.mention,
        )
    number = math.pi if token.kind == "constant" else float(token.text)
    if math.isinf(number):
        raise FormulaError("The number {token} is too large.", token=token.mention)
    return number


def _branch(part: ast.expr, tokens: Sequence[Token]) -> tuple[Function, Sequence[_Part]]:
    match part:
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)], [operand]
        case ast.BoolOp(op, values):
            return OPERATORS[type(op)], values
        case ast.IfExp(condition, then, otherwise):
            return FUNCTIONS["if"], [condition, then, otherwise]
        case ast.Compare(left, ops, others):
            tests = tuple(COMPARISONS[type(op)] for op in ops)
            chain = Function(partial(compare, tests), kind="comparison", tests=tests)
            return chain, _with_states([left, *others], tokens)
        case ast.Call(ast.Name() as name, arguments, []) if (
            token_of(name, tokens).kind == "function"
        ):
            function = _function(token_of(name, tokens), len(arguments))
            if function is FUNCTIONS["position"]:
                return function, [_position(arguments[0], tokens)]
            return function, _with_groups(arguments, tokens) if function.most is None else arguments
        case ast.Call(keywords=[]):
            raise FormulaError(
                "A * is missing before a bracket, after {token}.",
                token=token_of(part, tokens).mention,
            )
        case ast.Tuple([_, *_]):
            raise FormulaError(
                "A comma only separates a function's arguments. Write decimals like 0.5."
            )
    raise FormulaError(
        "The formula cannot be read near {token}.", token=token_of(part, tokens).mention
    )


def _function(token: Token, count: int) -> Function:
    if token.text.lower() not in FUNCTIONS:
        raise FormulaError(
            "There is no function {token}. These exist: {functions}.",
            token=token.mention,
            functions=Series(sorted(FUNCTIONS)),
        )
    function = FUNCTIONS[token.text.lower()]
    fewest, most = function.fewest, function.most
    if fewest <= count <= (most or count):
        return function
    if most == fewest:
        raise FormulaError(
            Message.plural(
                "The function {token} takes {count} argument, not {given}.",
                "The function {token} takes {count} arguments, not {given}.",
                count=fewest,
                token=token.mention,
                given=count,
            )
        )
    template = (
        "The function {token} takes {fewest} or {most} arguments, not {given}."
        if most
        else "The function {token} takes {fewest} or more arguments, not {given}."
    )
    raise FormulaError(template, token=token.mention, fewest=fewest, most=most, given=count)


def _position(argument: ast.expr, tokens: Sequence[Token]) -> Position:
    token = token_of(argument, tokens)
    if not isinstance(argument, ast.Name) or token.kind != "node":
        raise FormulaError(
            "The function 'position' takes the id of an ordinal node, unlike {token}.",
            token=token.mention,
        )
    return Position(token.text)


def _with_groups(arguments: list[ast.expr], tokens: Sequence[Token]) -> list[ast.expr | str]:
    """A function's arguments, with each quoted text as the name of a group."""
    return [
        State.name_in(token)
        if isinstance(each, ast.Name) and (token := token_of(each, tokens)).kind == "state"
        else each
        for each in arguments
    ]


def _with_states(operands: list[ast.expr], tokens: Sequence[Token]) -> list[ast.expr | State]:
    """A comparison's operands, with each quoted text as a state of the one node beside it."""
    leaves = [token_of(each, tokens) if isinstance(each, ast.Name) else None for each in operands]
    result: list[ast.expr | State] = [*operands]
    for place, leaf in enumerate(leaves):
        match leaves[:place][-1:] + leaves[place + 1 :][:1]:
            case [Token("node", node)] if leaf and leaf.kind == "state":
                result[place] = State(node, State.name_in(leaf), leaf)
    return result
