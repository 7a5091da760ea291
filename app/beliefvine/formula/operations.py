"""The operators and functions of formulas. True is 1 and false is 0.

An undefined result, such as the logarithm of a negative number, stays undefined through
comparisons and conditions, unless the outcome does not depend on it. It never passes for false.
"""

import ast
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from beliefvine.numerics.normal import Array

Operation = Callable[..., Array]
# What an operation does with the rounding errors of its operands.
Kind = Literal[
    "sum", "mean", "product", "power", "smooth", "selection", "comparison", "logic", "step",
    "round", "remainder",
]  # fmt: skip


class Function(NamedTuple):
    """An operation that takes from `fewest` to `most` arguments, or any more if that is None."""

    apply: Operation
    fewest: int = 1
    most: int | None = 1
    kind: Kind = "smooth"
    tests: tuple[np.ufunc, ...] = ()  # of a chain of comparisons


def choose(condition: Array, then: Array, otherwise: Array) -> Array:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, then, otherwise))


def _truth(operand: Array) -> Array:
    return np.abs(np.sign(operand))


def _not(operand: Array) -> Array:
    return 1 - _truth(operand)


def _decided(by: np.ufunc, where_defined: np.ufunc, outcome: float, truths: list[Array]) -> Array:
    """An operation that one operand with this `outcome` decides, even if others are undefined."""
    result: Array = reduce(by, truths)
    if len(truths) == 1 or not np.isnan(result).any():
        return result
    return np.where(reduce(where_defined, truths) == outcome, outcome, result)


def _all(*operands: Array) -> Array:
    return _decided(np.minimum, np.fmin, 0.0, list(map(_truth, operands)))


def _any(*operands: Array) -> Array:
    return _decided(np.maximum, np.fmax, 1.0, list(map(_truth, operands)))


def compare(tests: Sequence[np.ufunc], *operands: Array) -> Array:
    """A chain such as `a < b <= c`."""
    truths = [
        np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))
        for test, (left, right) in zip(tests, pairwise(operands), strict=True)
    ]
    return _decided(np.minimum, np.fmin, 0.0, truths)


def _occurs(chance: Array, score: Array) -> Array:
    """A Bernoulli trial, which succeeds if its own standard normal `score` is high enough."""
    return compare([np.greater], score, -special.ndtri(chance))


def _log(x: Array, base: Array | None = None) -> Array:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _round(x: Array, digits: Array | float = 0.0) -> Array:
    """Halves go away from zero, as in a spreadsheet."""
    scale = np.power(10.0, np.trunc(digits))
    return np.copysign(np.floor(np.abs(x) * scale + 0.5), x) / scale


def _over_all(operation: np.ufunc, kind: Kind) -> Function:
    return Function(lambda *operands: reduce(operation, operands), 1, None, kind)


OPERATORS: dict[type[ast.AST], Function] = {
    ast.Add: Function(np.add, kind="sum"),
    ast.Sub: Function(np.subtract, kind="sum"),
    ast.Mult: Function(np.multiply, kind="product"),
    ast.Div: Function(np.divide),
    ast.Pow: Function(np.power, kind="power"),
    ast.UAdd: Function(np.positive, kind="selection"),
    ast.USub: Function(np.negative, kind="selection"),
    ast.Not: Function(_not, kind="logic"),
    ast.And: Function(_all, kind="logic"),
    ast.Or: Function(_any, kind="logic"),
}
COMPARISONS: dict[type[ast.AST], np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
FUNCTIONS: dict[str, Function] = {
    "if": Function(choose, 3, 3, "selection"),
    "occurs": Function(_occurs, kind="logic"),  # its second operand is not written
    "min": _over_all(np.minimum, "selection"),
    "max": _over_all(np.maximum, "selection"),
    "sum": _over_all(np.add, "sum"),
    "mean": Function(lambda *operands: reduce(np.add, operands) / len(operands), 1, None, "mean"),
    "abs": Function(np.abs, kind="selection"),
    "sign": Function(np.sign, kind="logic"),
    "floor": Function(np.floor, kind="step"),
    "ceil": Function(np.ceil, kind="step"),
    "round": Function(_round, 1, 2, "round"),
    "mod": Function(np.mod, 2, 2, "remainder"),
    "clip": Function(np.clip, 3, 3, "selection"),
    "position": Function(np.positive, kind="selection"),  # of an ordinal node's state, from 0
    "sqrt": Function(np.sqrt),
    "pow": Function(np.power, 2, 2, "power"),
    "hypot": Function(np.hypot, 2, 2),
    "exp": Function(np.exp),
    "expm1": Function(np.expm1),
    "ln": Function(np.log),
    "log": Function(_log, 1, 2),
    "log10": Function(np.log10),
    "log2": Function(np.log2),
    "log1p": Function(np.log1p),
    "sin": Function(np.sin),
    "cos": Function(np.cos),
    "tan": Function(np.tan),
    "asin": Function(np.arcsin),
    "acos": Function(np.arccos),
    "atan": Function(np.arctan),
    "atan2": Function(np.arctan2, 2, 2),
    "sinh": Function(np.sinh),
    "cosh": Function(np.cosh),
    "tanh": Function(np.tanh),
    "erf": Function(special.erf),
    "gamma": Function(special.gamma),
    "logit": Function(special.logit),
    "logistic": Function(special.expit),
    "normcdf": Function(special.ndtr),
    "norminv": Function(special.ndtri),
}
