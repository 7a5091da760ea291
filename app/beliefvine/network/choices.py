"""Choices: nodes with options in place of a distribution, and what depends on them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.formula import Formula
from beliefvine.messages import Message, NodeId, Series
from beliefvine.network.graph import topological_order

Choices = Mapping[str, Sequence[str]]  # the options of each
Combination = Mapping[str, str]  # one option of each of some choices

MOST_COMBINATIONS = 200


class UndecidedError(InvalidInputError):
    """One answer was asked of something that differs from option to option."""


def combinations(choices: Choices) -> list[dict[str, str]]:
    """All of them, with the first choice changing slowest. No choices have one, which is empty."""
    return [dict(zip(choices, options, strict=True)) for options in product(*choices.values())]


def check_choices(choices: Choices, parents: Mapping[str, Iterable[str]]) -> None:
    """Refuse too many combinations, and a choice among the `parents` of a node with a marginal."""
    if not choices:
        return
    if (count := math.prod(map(len, choices.values()))) > MOST_COMBINATIONS:
        raise TooLargeError(
            "The options of {choices} make {count:,} combinations, and the limit is {limit}. "
            "Drop some options, or merge choices into one that lists only the sensible plans.",
            choices=Series(map(NodeId, choices), last=" and ", most=5),
            count=count,
            limit=MOST_COMBINATIONS,
            field="options",
        )
    for node, own in parents.items():
        for choice in filter(choices.__contains__, own):
            raise InvalidInputError(
                "{node} cannot depend on the choice {choice}. Only formulas can, so give each "
                "option a node of its own and let a formula pick among them.",
                node=NodeId(node),
                choice=NodeId(choice),
            )


def undecided_formulas(
    formulas: Mapping[str, Formula], choices: Choices
) -> dict[str, tuple[str, ...]]:
    """The formulas that use choices, directly or not, each with those choices in their order."""
    if not choices:
        return {}
    used = {choice: {choice} for choice in choices}
    inputs = {node: formulas.keys() & each.names for node, each in formulas.items()}
    for node in topological_order(inputs):
        used[node] = {choice for name in formulas[node].names for choice in used.get(name, ())}
    return {n: tuple(filter(used[n].__contains__, choices)) for n in formulas if used[n]}


def undecided_refusal(node: str, choices: Sequence[str]) -> UndecidedError:
    return UndecidedError(
        Message.plural(
            "{node} depends on the choice {choices}. Take one of its options.",
            "{node} depends on the choices {choices}. Take one option of each.",
            count=len(choices),
            node=NodeId(node),
            choices=Series(map(NodeId, choices), last=" and "),
        )
    )


def no_distribution(choice: str) -> InvalidInputError:
    return InvalidInputError(
        "{node} is a choice, which has options and no distribution.", node=NodeId(choice)
    )
