"""A node's range, as chosen from a short list, and the questions that it leaves open."""

from typing import Any, NamedTuple

from beliefvine.model.quantities import Node
from beliefvine.model.ranges import OpenRange, natural_limits, open_ends, unsaid_limits
from beliefvine.protocol.questions import QuantileQuestion, question_id
from beliefvine_server.access import Access

Bounds = tuple[float | None, float | None]

RANGE_NAMES = {
    "unsaid": "Not said yet",
    "any": "Any value",
    "positive": "Zero or more",
    "fraction": "0 to 1",
    "percentage": "0 to 100",
}
_BOUNDS: dict[str, Bounds] = {"positive": (0, None), "fraction": (0, 1), "percentage": (0, 100)}


def range_choice(node: Node) -> str:
    """A key of `RANGE_NAMES`, or else `other`."""
    low = 0 if node.low is None and node.scale == "log" else node.low
    if (low, node.high) == (None, None):
        return "any" if node.unbounded else "unsaid"
    return next((name for name, bounds in _BOUNDS.items() if bounds == (low, node.high)), "other")


def chosen_range(node: Node, choice: str) -> dict[str, Any]:
    """The fields that a choice from the list sets. Any other range is typed as bounds."""
    if choice not in RANGE_NAMES:
        return {}
    low, high = _BOUNDS.get(choice, (None, None))
    passes_whole = choice == "positive" and "high" in natural_limits(node.unit)
    fields = {"low": low, "high": high, "unbounded": choice == "any" or passes_whole or None}
    return fields | ({"scale": "linear"} if low is None else {})


class OpenQuestion(NamedTuple):
    ends: list[OpenRange]  # at each, the curve that passes it most
    is_own: bool  # the team's curve passes, and not only experts'

    @property
    def chance(self) -> float:
        return sum(each.chance for each in self.ends)

    @property
    def bounds(self) -> dict[str, float]:
        return {each.end: each.limit for each in self.ends}


def open_question(access: Access, node: Node) -> OpenQuestion | None:
    """Where the team's curve, or one through an expert's answer, passes zero or 100%."""
    if node.states or not node.is_variable or not unsaid_limits(node):
        return None
    own = open_ends(node, node.marginal) if node.marginal else []
    panel = access.study.panel if node.ask.marginal else []
    asked = (each.find(question_id(node)) for each in panel)
    theirs = [
        each
        for question in asked
        if isinstance(question, QuantileQuestion) and question.answer and question.marginal
        for each in question.open_ranges(question.answer)
    ]
    worst = {each.end: each for each in sorted([*own, *theirs], key=lambda each: each.chance)}
    ends = sorted(worst.values(), key=lambda each: each.limit)
    return OpenQuestion(ends, bool(own)) if ends else None
