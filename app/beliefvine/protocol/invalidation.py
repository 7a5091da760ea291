"""The answers that a change takes out of the pool."""

from collections.abc import Container, Iterable

from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node, Seed
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import Question


def invalidated(before: Interview, after: Interview, fresh: Container[str] = ()) -> list[Question]:
    """The questions that are stale or waiting now, and were answered before or are `fresh`."""

    def was_answered(question: Question) -> bool:
        return (then := before.find(question.id)) is not None and then.state == "answered"

    return [
        each
        for each in after.questions
        if each.answer
        and each.state in ("stale", "waiting")
        and (each.id in fresh or was_answered(each))
    ]


def can_invalidate(old: Model, new: Model) -> bool:
    """Whether an edit has touched anything that questions are put in, or judged by."""

    def basis(each: Node | Seed | None) -> object:
        if isinstance(each, Node):
            asked = each.ask, each.event, each.arc_wordings
            return each.meaning, each.frame, each.marginal, each.parents, asked
        return each and (each.meaning, each.frame)

    pairs = ((each, new.quantities.get(key)) for key, each in old.quantities.items())
    return old.details.levels != new.details.levels or any(
        before is not after and basis(before) != basis(after) for before, after in pairs
    )


def cost_in_words(old: Model, panel: Iterable[Interview]) -> str | None:
    """What an edit of `old` has done to a panel's answers, if anything."""
    counts = [
        count
        for each in panel
        if each.expert.log and (count := len(invalidated(Interview(old, each.expert), each)))
    ]
    if not counts:
        return None
    return str(
        Message.plural(
            "This takes {count:,} answer of {experts} out of the pool, to be asked again.",
            "This takes {count:,} answers of {experts} out of the pool, to be asked again.",
            count=sum(counts),
            experts=Message.plural("{count:,} expert", "{count:,} experts", count=len(counts)),
        )
    )
