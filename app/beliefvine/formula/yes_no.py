"""Which formulas are yes/no by their form: 0 or 1, whatever numbers their inputs are given."""

import ast
from collections.abc import Callable, Mapping, Sequence
from graphlib import TopologicalSorter

from beliefvine.formula.formula import Formula
from beliefvine.formula.operations import FUNCTIONS, OPERATORS
from beliefvine.formula.program import Apply, Instruction, Position


def yes_no_formulas(
    formulas: Mapping[str, Formula],
    states: Mapping[str, Sequence[str]],
    state_values: Mapping[str, Sequence[float]],
) -> frozenset[str]:
    """The ids of the yes/no formulas. One that is just the number 0 or 1 is a constant instead."""
    found = {
        node
        for node, names in states.items()
        if len(names) == 2 and set(state_values.get(node, (0, 1))) == {0, 1}
    }
    inputs = {node: formula.names for node, formula in formulas.items()}
    for node in filter(formulas.__contains__, TopologicalSorter(inputs).static_order()):
        formula = formulas[node]
        if (formula.names or formula.size > 1) and yes_no_steps(formula, found.__contains__)[-1]:
            found.add(node)
    return frozenset(found & formulas.keys())


def yes_no_steps(formula: Formula, is_yes_no_node: Callable[[str], bool]) -> list[bool]:
    """For each instruction of the formula's program, whether its result is yes/no."""
    steps: list[bool] = []
    stack: list[tuple[Instruction, bool]] = []
    for instruction in formula.program:
        match instruction:
            case Apply(_, count):
                steps.append(_is_yes_no(instruction, stack[-count:]))
                del stack[-count:]
            case str(node) | Position(node):
                steps.append(is_yes_no_node(node))
            case _:
                steps.append(instruction in (0.0, 1.0))
        stack.append((instruction, steps[-1]))
    return steps


def _is_yes_no(step: Apply, operands: Sequence[tuple[Instruction, bool]]) -> bool:
    function, (instructions, are_yes_no) = step.function, zip(*operands, strict=True)
    if function is FUNCTIONS["if"]:
        return all(are_yes_no[1:])
    if function is OPERATORS[ast.Sub]:
        return instructions[0] == 1.0 and are_yes_no[1]
    if function is OPERATORS[ast.USub]:
        return False
    if function is FUNCTIONS["sign"] or function.kind in ("product", "selection"):
        return all(are_yes_no)
    return function.kind in ("comparison", "logic")
