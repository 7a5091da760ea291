"""What is known of a formula's intermediate result: its choices, switches, jumps and votes."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from beliefvine.formula.operations import FUNCTIONS, OPERATORS, Function
from beliefvine.inference.rare_events.margins import (
    NEVER,
    Computed,
    Margin,
    Side,
    at_least,
    conjunction,
    negation,
)

Choice = Literal["min", "max", "if"]

MOST_COMPUTED = 8  # operations in a result that no formula gives as such
MOST_VOTES = 256  # times the fewer of those that must be true, and of those that may be false
ADDITIONS = OPERATORS[ast.Add], FUNCTIONS["sum"]

_MOST_JUMPS = 128


class Jump(NamedTuple):
    """Where the condition holds, an `addend` of a sum, such as a rare loss, is its `size`."""

    condition: Margin
    addend: Side
    size: Side

    def total(self, key: Side) -> Side:
        """The sum as it would be if the condition held."""
        if key is self.addend:
            return self.size
        return Computed(lambda total, addend, size: total - addend + size, (key, *self[1:]))


@dataclass(frozen=True, eq=False)
class Term:
    """What is known of an intermediate result."""

    key: Side
    node: str | None = None  # if it is a probabilistic node
    levels: Sequence[float] = ()  # the values of that node's states
    truth: Margin | None = None  # if it is yes/no
    choice: Choice | None = None  # if it is always one of its `parts`
    parts: tuple["Term", ...] = ()  # which for `if` start with the condition
    switches: tuple["Term", ...] = ()  # the outermost yes/no terms that it is computed from
    jumps: tuple[Jump, ...] = ()
    votes: tuple[Margin, ...] = ()  # if it counts how many of these are true
    leaves: int = 1
    depth: int = 0


def voting(test: np.ufunc, term: Term, number: float, sign: int) -> Margin | None:
    """The margin of a count against a number, unless the term is no count or is too large."""
    if not (size := len(term.votes)):
        return None
    if not len(fits := np.flatnonzero(test(*(np.arange(size + 1), number)[::sign]))):
        return NEVER if size <= MOST_VOTES else None
    low, beyond = int(fits[0]), int(fits[-1]) + 1
    if size * max(1, *(min(count, size + 1 - count) for count in (low, beyond))) > MOST_VOTES:
        return None
    return conjunction([at_least(low, term.votes), negation(at_least(beyond, term.votes))])


def jumps_of(key: Side, function: Function, parts: Sequence[Term]) -> tuple[Jump, ...]:
    """Those of the operands. They pass unchanged through an addition."""
    found = []
    for place, part in enumerate(parts):
        for jump in part.jumps:
            if function not in ADDITIONS:
                sides = [jump.total(p.key) if n == place else p.key for n, p in enumerate(parts)]
                if (size := Computed(function.apply, tuple(sides))).size > MOST_COMPUTED:
                    continue
                jump = Jump(jump.condition, key, size)
            found.append(jump)
    return tuple(found[:_MOST_JUMPS])


def switches_of(terms: Iterable[Term]) -> tuple[Term, ...]:
    found = (switch for term in terms for switch in ([term] if term.truth else term.switches))
    return tuple(dict.fromkeys(found))
