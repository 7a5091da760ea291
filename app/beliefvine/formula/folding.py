"""Constant folding: a formula's program once some options are taken."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from beliefvine.formula.operations import FUNCTIONS
from beliefvine.formula.program import Apply, Instruction, Position, State

Steps = dict[int, Instruction]  # in order, by their places in the whole program


class Taken(NamedTuple):
    """The option that is taken of a choice. Options count as their `numbers`, or else from 0."""

    options: Sequence[str]
    numbers: Sequence[float] | None
    position: int

    def number(self, position: int) -> float:
        return float(self.numbers[position] if self.numbers else position)


def folded(
    program: Sequence[Instruction],
    taken: Mapping[str, Taken],
    evaluate: Callable[[list[float | Apply]], float],
) -> Steps:
    """The program with numbers for these choices, and only the live branch of each decided `if`."""
    stack: list[Steps] = []
    for place, step in enumerate(program):
        if not isinstance(step, Apply):
            stack.append({place: _leaf(step, taken)})
            continue
        operands = stack[-step.operands :]
        del stack[-step.operands :]
        condition = step.function is FUNCTIONS["if"] and _if_constant(operands[0])
        if condition and not math.isnan(truth := evaluate(condition)):
            stack.append(operands[1 if truth else 2])
            continue
        joined, *others = operands
        for each in others:
            joined |= each
        joined[place] = step
        stack.append(joined)
    return stack[0]


def _leaf(step: Instruction, taken: Mapping[str, Taken]) -> Instruction:
    match step:
        case State(node, name) if node in taken:
            return taken[node].number(taken[node].options.index(name))
        case Position(node) if node in taken:
            return float(taken[node].position)
        case str(node) if node in taken:
            return taken[node].number(taken[node].position)
    return step


def _if_constant(steps: Steps) -> list[float | Apply] | None:
    sure = [
        step
        for step in steps.values()
        if isinstance(step, float)
        or (isinstance(step, Apply) and step.function is not FUNCTIONS["occurs"])
    ]
    return sure if len(sure) == len(steps) else None
