"""The sentences that ask how likely one node is to be high, or in a state, given that others are.

A node that varies is counted over cases. A true value is supposed, and has a chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

from beliefvine.messages import Message
from beliefvine.model.quantities import Node
from beliefvine.numerals import show, with_unit
from beliefvine.protocol.methods.base import ArcTerms, Wording


class Condition(NamedTuple):
    """Something about a node, in each of the sentences that it can stand in."""

    node: Node
    first: Message  # of the conditions on 100 cases
    further: Message
    supposed: Message
    how_many: Message  # the question about a node that varies
    chance: Message  # and that about a true value


def asking(asked: Condition, given: Sequence[Condition], cases: str) -> Wording:
    """The question of how likely `asked` is if all that is `given` holds."""
    varying = [each for each in given if not each.node.is_true_value]
    if asked.node.is_true_value:
        one = [Message("Think of one of the {cases}, picked at random.", cases=cases)]
        heading = [*(one if varying else ()), *(each.supposed for each in given), asked.chance]
    else:
        heading = [
            *(each.supposed for each in given if each.node.is_true_value),
            varying[0].first if varying else Message("Think of 100 {cases}.", cases=cases),
            *(each.further for each in varying[1:]),
            asked.how_many,
        ]
    return Wording(heading, is_list=len(given) > 1)


def being_in(node: Node, state: str, cases: str) -> Condition:
    terms = {"title": node.title, "state": state}
    return Condition(
        node,
        Message("Think of 100 {cases} where “{title}” was “{state}”.", cases=cases, **terms),
        Message("Also, “{title}” was “{state}”.", **terms),
        Message("Suppose that “{title}” turns out to be “{state}”.", **terms),
        Message("In how many is “{title}” “{state}”?", **terms),
        Message("What is then the chance that “{title}” is “{state}”?", **terms),
    )


def being_high(node: Node, arc: ArcTerms) -> Condition:
    """That a node is above its median, which is named if it is known."""
    median = arc.medians.get(node.key)
    if median is None:
        return (_in_upper_half if node.states else _above_median)(node, arc.cases)
    match node.states[int(median) :]:
        case [state]:
            return being_in(node, state, arc.cases)
        case [state, *_]:
            return _at_least(node, state, arc.cases)
    return _above(node, with_unit(show(median, 12), node.unit), arc.cases)


def _above(node: Node, value: str, cases: str) -> Condition:
    terms = {"title": node.title, "value": value}
    return Condition(
        node,
        Message("Think of 100 {cases} where “{title}” was above {value}.", cases=cases, **terms),
        Message("Also, “{title}” was above {value}.", **terms),
        Message("Suppose that “{title}” turns out to be above {value}.", **terms),
        Message("In how many is “{title}” above {value}?", **terms),
        Message("What is then the chance that “{title}” is above {value}?", **terms),
    )


def _at_least(node: Node, state: str, cases: str) -> Condition:
    terms = {"title": node.title, "state": state}
    return Condition(
        node,
        Message(
            "Think of 100 {cases} where “{title}” was “{state}” or higher.", cases=cases, **terms
        ),
        Message("Also, “{title}” was “{state}” or higher.", **terms),
        Message("Suppose that “{title}” turns out to be “{state}” or higher.", **terms),
        Message("In how many is “{title}” “{state}” or higher?", **terms),
        Message("What is then the chance that “{title}” is “{state}” or higher?", **terms),
    )


def _above_median(node: Node, cases: str) -> Condition:
    title = node.title
    return Condition(
        node,
        Message(
            "Think of 100 {cases} where “{title}” was above its median.", cases=cases, title=title
        ),
        Message("Also, “{title}” was above its median.", title=title),
        Message("Suppose that “{title}” turns out to be above its median.", title=title),
        Message("In how many is “{title}” above its median?", title=title),
        Message("What is then the chance that “{title}” is above its median?", title=title),
    )


def _in_upper_half(node: Node, cases: str) -> Condition:
    title = node.title
    return Condition(
        node,
        Message(
            "Think of 100 {cases} where “{title}” was in the upper half of its states.",
            cases=cases,
            title=title,
        ),
        Message("Also, “{title}” was in the upper half of its states.", title=title),
        Message(
            "Suppose that “{title}” turns out to be in the upper half of its states.", title=title
        ),
        Message("In how many is “{title}” in the upper half of its states?", title=title),
        Message(
            "What is then the chance that “{title}” is in the upper half of its states?",
            title=title,
        ),
    )
