"""Whether two studies recommend the same option."""

from pydantic import BaseModel, Field

from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.messages import Message
from beliefvine.results.decision import DecisionResult
from beliefvine.study.sides import Side, restated_option


class Recommended(BaseModel):
    """The best option by a model's own objective and limits, without evidence."""

    choices: dict[str, str] | None = None
    label: str | None = None
    tied: list[str] = Field(default=[], description="Those that the error cannot separate from it")
    problem: Message | None = Field(default=None, description="Why there is none")


class RecommendationChange(BaseModel):
    before: Recommended
    after: Recommended
    has_changed: bool | None = Field(
        description="An option that was only reworded is the same. Null if a side has none"
    )
    is_within_error: bool = Field(
        default=False, description="It has changed, but on both sides the two options are tied"
    )


def recommendation_change(before: Side, after: Side) -> RecommendationChange:
    old, new = _decision(before), _decision(after)
    found = RecommendationChange(before=_stated(old), after=_stated(new), has_changed=None)
    if not (isinstance(old, Message) or isinstance(new, Message)):
        old_now = restated_option(old.best, old.model, new.model, new.best)
        new_then = restated_option(new.best, new.model, old.model, old.best)
        found.has_changed = (old_now, new_then) != (new.best, old.best)
        found.is_within_error = _is_tied(new, old_now) and _is_tied(old, new_then)
    return found


def _decision(side: Side) -> DecisionResult | Message:
    if not (side.model.choices and side.model.objective):
        return Message("It has no choice with an objective.")
    try:
        return side.net if isinstance(side.net, Message) else side.net.decide()
    except (InvalidInputError, TooWideError) as refusal:
        return refusal.message


def _stated(found: DecisionResult | Message) -> Recommended:
    if isinstance(found, Message):
        return Recommended(problem=found)
    tied = [each.label for each in found.options if each.is_tied]
    return Recommended(choices=found.best, label=found.best_option.label, tied=tied)


def _is_tied(found: DecisionResult, choices: dict[str, str] | None) -> bool:
    return any(each.is_tied and each.choices == choices for each in found.options)
