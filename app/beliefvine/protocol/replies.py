"""What an expert has said, in words that are equal unless something of substance differs."""

from typing import NamedTuple

from beliefvine.messages import Message
from beliefvine.model.quantities import Node, Seed
from beliefvine.protocol.events import Answer
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.methods import (
    ARC_METHODS,
    CONTINUOUS_METHODS,
    ORDINAL_METHODS,
    AnswerMethod,
)
from beliefvine.protocol.methods.extremes import JOINT_EXTREME

_OF_STATES: dict[str, AnswerMethod] = dict(ORDINAL_METHODS.items())
_OF_NUMBERS: dict[str, AnswerMethod] = dict(
    [*CONTINUOUS_METHODS.items(), *ARC_METHODS.items(), ("extremes", JOINT_EXTREME)]
)


class Said(NamedTuple):
    """An answer without its round, its time and who entered it."""

    answer: str
    rationale: str = ""


def answer_in_words(answer: Answer, quantity: Node | Seed | None = None) -> str:
    """An answer as it was given, in the states and unit of `quantity` if only reworded since."""
    method = (_OF_STATES if answer.shown.states else _OF_NUMBERS).get(answer.method)
    if answer.values and not (answer.is_continuous or answer.shown.states):  # of an outdated sheet
        method = CONTINUOUS_METHODS["quantiles"]
    return str(
        method.in_words(answer, answer.terms(quantity)) if method else Message("I don't know")
    )


def replies(interview: Interview) -> dict[str, Said]:
    """The latest answers by question id and, under `order-KEY`, the order of a node's arcs."""
    found: dict[str, Said] = {}
    orders: dict[str, list[str]] = {}
    for question in interview.questions:
        if question.answer:
            doubt = "" if question.state in ("answered", "skipped") else f" ({question.state})"
            words = answer_in_words(question.answer) + doubt
            found[question.id] = Said(words, question.answer.rationale)
    for arc in interview.arc_questions:
        if arc.answer and arc.state != "skipped":
            orders.setdefault(f"order-{arc.node.key}", []).append(arc.parent.title)
    return found | {id: Said(", ".join(order)) for id, order in orders.items() if len(order) > 1}
