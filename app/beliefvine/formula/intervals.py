"""Interval arithmetic: the values that a formula can take, from those that its inputs can.

Each operation is monotone in each operand between a few known turning points. So it is applied to
all combinations of its operands' ends and turning points, by the arithmetic that computes samples,
and rounds as they do. An operand with few values keeps them all.

Operands count as unrelated, so `a and not a` seems possible. An extent can be too wide, but never
too narrow.
"""

import ast
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.formula import rounding
from beliefvine.formula.formula import Formula
from beliefvine.formula.operations import FUNCTIONS, OPERATORS, Function
from beliefvine.formula.program import Apply, Instruction, Position, State
from beliefvine.formula.rounding import Inexact

_MOST_VALUES = 64
_MOST_COMBINATIONS = 4096
_ZEROS = (-0.0, 0.0)  # which lie on either side of the pole of 1 / x
# Where a function turns, jumps or ceases to be defined, other than at zero.
_TURNS = {
    FUNCTIONS[name]: (*_ZEROS, -1.0, 1.0) for name in ("log1p", "asin", "acos", "logit", "norminv")
}
# The bounds of the functions that turn too often.
_WAVES = {
    FUNCTIONS["sin"]: 1.0,
    FUNCTIONS["cos"]: 1.0,
    FUNCTIONS["atan2"]: math.pi,
    FUNCTIONS["tan"]: math.inf,
    FUNCTIONS["gamma"]: math.inf,
}


class Extent(NamedTuple):
    """A closed interval that holds all of a node's values, which are listed if they are few."""

    low: float = -math.inf
    high: float = math.inf
    is_whole: bool = False
    values: tuple[float, ...] | None = None

    @classmethod
    def of(cls, values: Iterable[float]) -> "Extent":
        listed = tuple(sorted(map(float, values), key=_order))
        return cls(listed[0], listed[-1], all(map(float.is_integer, listed)), listed)

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    @property
    def is_yes_no(self) -> bool:
        return self.is_whole and self.low >= 0 and self.high <= 1

    def within(self, low: float, high: float) -> "Extent | None":
        """The part from `low` to `high`, both included, or None if there is none."""
        if self.values is not None:
            kept = [value for value in self.values if low <= value <= high]
            return Extent.of(kept) if kept else None
        if self.is_whole:
            low, high = float(np.ceil(low)), float(np.floor(high))
        low, high = max(self.low, low), min(self.high, high)
        if low == high:
            return Extent.of([low])
        return Extent(low, high, self.is_whole) if low < high else None


class _Span(NamedTuple):
    """An intermediate result: all its values, rising, or else the two ends of their interval."""

    points: Inexact
    is_listed: bool
    is_whole: bool
    is_constant: bool = False

    @classmethod
    def of(cls, extent: Extent, roundings: float) -> "_Span":
        values = np.array(extent.values or (extent.low, extent.high), dtype=float)
        return cls(Inexact(values, roundings), extent.values is not None, extent.is_whole)

    @property
    def hull(self) -> "_Span":
        return self._replace(points=_taken(self.points, [0, -1]), is_listed=False)

    def with_inner(self, candidates: Iterable[float]) -> Inexact:
        """Its points, and those of the candidates that lie between them."""
        if self.is_listed:
            return self.points
        values, roundings, absolute = self.points
        low, high = map(_order, values.tolist())
        if not (inner := [x for x in candidates if low < _order(x) < high]):
            return self.points
        errors = None if absolute is None else np.concatenate([absolute, np.zeros(len(inner))])
        return Inexact(np.concatenate([values, inner]), roundings, errors)


def extent_of(
    formula: Formula,
    inputs: Mapping[str, Extent],
    states: Mapping[str, Sequence[str]],
    state_values: Mapping[str, Sequence[float]],
    *,
    binary: bool = False,
) -> Extent:
    """The extent of a formula's results. The arguments are as for `Formula.evaluate`, except that
    an ordinal node's extent lists its states' values, not their positions.
    """

    def leaf(instruction: Instruction) -> _Span:
        match instruction:
            case State(node, name):
                place = states[node].index(name)
                value = state_values[node][place] if node in state_values else place
                return _Span.of(Extent.of([value]), node in state_values)
            case Position(node) if node in state_values:
                places = map(state_values[node].index, inputs[node].values or state_values[node])
                return _Span.of(Extent.of(places), 0)
            case Position(node) | str(node) if states.get(node):
                return _Span.of(inputs[node], node in state_values)
            case str(node):
                return _Span.of(inputs[node], Inexact.given(np.empty(0)).roundings)
            case _:
                assert isinstance(instruction, float)
                return _Span.of(Extent.of([instruction]), Inexact.literal(instruction).roundings)

    program, stack = formula.program, list[_Span]()
    with np.errstate(all="ignore"):
        for place, step in enumerate(program):
            if not isinstance(step, Apply):
                stack.append(leaf(step)._replace(is_constant=isinstance(step, float | State)))
                continue
            function, operands = step.function, stack[-step.operands :]
            if function is FUNCTIONS["occurs"]:
                result = _occurrence(operands[0], binary)
            elif function is OPERATORS[ast.Mult] and _is_one_node(*program[place - 2 : place]):
                points = operands[0].with_inner(_ZEROS)
                result = _span(_apply(function, [points, points], binary), *operands[0][1:3])
            else:
                result = _step(function, operands, binary)
                result = result._replace(is_constant=all(x.is_constant for x in operands))
            stack[-step.operands :] = [result]
        points, is_listed, is_whole, _ = stack[0]
        values = points.value if binary or formula.size == 1 else points.as_decimal()
    if is_listed:
        return Extent.of(dict(zip(map(_order, values.tolist()), values, strict=True)).values())
    low, high = sorted(values.tolist(), key=_order)
    return Extent(low, high, is_whole)


def _is_one_node(first: Instruction, second: Instruction) -> bool:
    return isinstance(first, str) and first == second


def _occurrence(chance: _Span, binary: bool) -> _Span:
    values = chance.points.value
    values = values if binary else np.append(values, chance.points.relative().value)
    possible = [0.0] * bool(values.min() < 1) + [1.0] * bool(values.max() > 0)
    return _Span.of(Extent.of(possible), 0)


def _step(function: Function, operands: Sequence[_Span], binary: bool) -> _Span:
    points = _candidates(function, operands)
    if _count(points) > _MOST_COMBINATIONS:
        operands = [each.hull for each in operands]
        points = _candidates(function, operands)
    if _count(points) <= _MOST_COMBINATIONS:
        places = np.indices([len(each.value) for each in points]).reshape(len(points), -1)
        points = list(map(_taken, points, places))
    elif function.kind == "comparison":
        return _Span.of(Extent.of([0, 1]), 0)
    else:  # A function of many operands rises with each of them, or with its truth.
        sizes = [np.abs(each.value) if function.kind == "logic" else each.value for each in points]
        points = [_taken(p, [x.argmin(), x.argmax()]) for p, x in zip(points, sizes, strict=True)]
    if function.kind == "power" and operands[1].is_constant and operands[1].is_listed:
        points[1] = _taken(points[1], 0)  # as in a sample, since a scalar exponent rounds otherwise
    result = _apply(function, points, binary)

    passed_on = operands[1:] if function is FUNCTIONS["if"] else operands
    if function.kind in ("comparison", "logic") or all(each.is_listed for each in passed_on):
        return _span(result, is_listed=True, is_whole=False)
    if bounds := _loose_bounds(function, operands):
        result = Inexact(np.array(bounds), result.roundings)
    is_whole = function.kind == "step" or (function.kind == "round" and len(operands) == 1)
    keeps_whole = function.kind in ("sum", "product", "selection", "remainder")
    return _span(result, False, is_whole or (keeps_whole and all(x.is_whole for x in passed_on)))


def _candidates(function: Function, operands: Sequence[_Span]) -> list[Inexact]:
    """For each operand, the points among which the function takes its extremes."""
    turns: Iterable[float] = _TURNS.get(function, _ZEROS)
    if function.kind == "comparison":
        turns = sorted({x for each in operands for x in each.points.value.tolist()})
        if len(operands) > 2:  # a < x < b holds only between the others' points
            ends = np.clip(turns, -1e300, 1e300)
            turns = [*turns, *np.linspace(ends[:-1], ends[1:], len(operands) + 2)[1:-1].flat]
    return [each.with_inner(turns) for each in operands]


def _loose_bounds(function: Function, operands: Sequence[_Span]) -> tuple[float, float] | None:
    """Bounds on a function whose extremes need not lie at its operands' ends or turning points."""
    if function in _WAVES:
        return -_WAVES[function], _WAVES[function]
    first, last = operands[0], operands[-1]
    if function.kind == "remainder":
        low, high = last.points.value[[0, -1]]
        if max(-low, high) > 1e12:  # the rounding error can then swamp what follows
            return -math.inf, math.inf
        return min(low, 0.0), max(high, 0.0)
    takes_two = function.kind == "round" or function is FUNCTIONS["log"]
    is_irregular = (takes_two and len(operands) == 2) or (
        function.kind == "power" and np.signbit(first.points.value[0])
    )
    return (-math.inf, math.inf) if is_irregular and not last.is_listed else None


def _apply(function: Function, operands: Sequence[Inexact], binary: bool) -> Inexact:
    if binary:
        return Inexact(function.apply(*(each.value for each in operands)))
    return rounding.apply(function, operands)


def _span(results: Inexact, is_listed: bool, is_whole: bool) -> _Span:
    """The span of some results, of which the undefined ones do not count."""
    values = results.value.tolist()
    errors = [0.0] * len(values) if results.absolute is None else results.absolute.tolist()
    distinct = {
        (_order(value), error): place
        for place, (value, error) in enumerate(zip(values, errors, strict=True))
        if not math.isnan(value)
    }
    if not distinct:
        return _Span.of(Extent(), results.roundings)
    points = _taken(results, [distinct[key] for key in sorted(distinct)])
    if not is_listed:
        return _Span(points, False, is_whole).hull
    span = _Span(points, True, all(value.is_integer() for (value, _), _ in distinct))
    return span if len(distinct) <= _MOST_VALUES else span.hull


def _taken(points: Inexact, places: ArrayLike) -> Inexact:
    (value, roundings, absolute), at = points, np.asarray(places, dtype=np.intp)
    return Inexact(value[at], roundings, None if absolute is None else absolute[at])


def _count(points: Iterable[Inexact]) -> int:
    return math.prod(len(each.value) for each in points)


def _order(value: float) -> tuple[float, float]:
    """A key for sorting that puts -0.0 below 0.0."""
    return value, math.copysign(1, value)
