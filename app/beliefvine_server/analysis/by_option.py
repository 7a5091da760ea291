"""The part of a reply that differs from option to option."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field

from beliefvine import ConditionResult
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message
from beliefvine.progress import tracked
from beliefvine.results.summaries import if_any

Numbers = Mapping[str, Any]

BY_OPTION = if_any(
    "If a choice that matters has no option in the evidence: whatever depends on it, under each "
    "option. The other fields then lack that"
)


class ForOption(BaseModel):
    choices: dict[str, str] = Field(
        description="By id, one option of each open choice that matters"
    )
    label: str = Field(description="Those in words")
    problem: Annotated[
        Message | None, if_any("Why it has no numbers, as when it makes the evidence impossible")
    ] = None


def for_each_option(
    result: ConditionResult, numbers: Callable[[ConditionResult], Numbers], blank: Numbers
) -> list[Numbers] | None:
    """The fields of each option's `ForOption`, with its `numbers` or else the `blank` ones."""
    found: list[Numbers] = []
    for each in tracked(result.by_option):
        try:
            own = numbers(each.result)
        except InvalidInputError as refusal:
            own = {**blank, "problem": refusal.message}
        found.append({"choices": each.choices, "label": each.label, **own})
    return found or None


def of_one_target(
    result: ConditionResult, numbers: Callable[[ConditionResult], Numbers], blank: Numbers
) -> Numbers:
    """Its `numbers` or, if it is undecided, the `blank` ones with `by_option`."""
    by_option = for_each_option(result, numbers, blank)
    return {**blank, "by_option": by_option} if by_option else numbers(result)
