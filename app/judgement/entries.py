"""Many answers at once, as a sheet or another tool's file gives them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from app.errors import InvalidInputError, RefusalError
from app.judgement.answers import Answer, Shown
from app.judgement.interview import Interview
from app.judgement.model import Model
from app.judgement.questions import ArcQuestion, Question, Reply, question_id


@dataclass(frozen=True)
class Entry:
    place: str  # where the file has it, such as "Line 12 of a.dtt"
    node: str
    reply: Reply
    parent: str | None = None
    given: tuple[str, ...] | None = None  # the parents before it, if the file says
    unit: str = ""  # likewise


@contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except RefusalError as refusal:
        raise InvalidInputError(f"{place}: {refusal}") from None


def accept_entries(interview: Interview, entries: Sequence[Entry]) -> list[Answer]:
    """The answers to store, without what the expert has already said. All or nothing."""
    model = interview.model
    seen: dict[str, Entry] = {}
    new: dict[str, Entry] = {}
    for entry in entries:
        with blaming(entry.place):
            parent = model.node(entry.parent) if entry.parent else None
            question = interview.question(question_id(model.quantity(entry.node), parent))
            if (first := seen.setdefault(question.id, entry)) is not entry:
                raise InvalidInputError(f"This question was answered before. See {first.place}.")
        if not _repeats(question, entry):
            new[question.id] = entry

    # Each answer depends on those before it, so all are put in place first and judged together.
    orders = _orders(interview, [entry for entry in new.values() if entry.parent])
    drafts = [_draft(model, id, entry, orders) for id, entry in new.items()]
    expert = replace(interview.expert, answers=(*interview.expert.answers, *drafts))
    drafted, answers = Interview(model, expert), []

    def questions() -> Iterator[Question]:
        yield from drafted.quantile_questions  # checked before the arcs use their medians
        yield from drafted.arc_questions if orders else ()

    for question in questions():
        if question.id in new:
            entry = new[question.id]
            with blaming(entry.place):
                _check_frame(question, entry)
                answer = question.accept(entry.reply)
            answers.append(answer.replace(order=orders[entry.node]) if entry.parent else answer)
    return answers


def _repeats(question: Question, entry: Entry) -> bool:
    """Also where that answer is stale, as only the expert can confirm it."""
    said = question.answer
    return (
        said is not None
        and all(getattr(said, field) == value for field, value in entry.reply)
        and (entry.given is None or len(entry.given) == len(said.shown.given) or said.value is None)
    )


def _orders(interview: Interview, arcs: Sequence[Entry]) -> dict[str, tuple[str, ...]]:
    """For each node with a new answer to an arc, the keys of its parents in the new order."""
    orders = {}
    for name in {entry.node for entry in arcs}:
        node = interview.model.node(name)
        order = [parent.id for parent in interview.parent_order(node)]
        own = [entry for entry in arcs if entry.node == name and entry.reply.value is not None]
        for entry in sorted(own, key=lambda entry: len(entry.given or ())):
            if entry.given is not None and entry.parent:
                order.remove(entry.parent)
                order.insert(len(entry.given), entry.parent)
        skipped = {e.parent for e in arcs if e.node == name and e.reply.method == "unknown"}
        order.sort(key=skipped.__contains__)
        orders[name] = tuple(interview.model.node(parent).key for parent in order)
    return orders


def _draft(model: Model, id: str, entry: Entry, orders: dict[str, tuple[str, ...]]) -> Answer:
    order = orders[entry.node] if entry.parent else ()
    given = order[: order.index(model.node(entry.parent).key)] if entry.parent else ()
    shown = Shown(
        wording="", levels=model.details.levels, frame=model.quantity(entry.node).frame, given=given
    )
    return Answer(question=id, shown=shown, order=order, **dict(entry.reply))


def _check_frame(question: Question, entry: Entry) -> None:
    units = question.node.unit, question.node.meaning.unit
    if (
        entry.reply.values
        and entry.unit
        and entry.unit.casefold() not in [u.strip().casefold() for u in units]
    ):
        raise InvalidInputError(
            f"This is in {entry.unit}, but the model asks for {units[0] or 'no unit'}."
        )
    if (
        isinstance(question, ArcQuestion)
        and entry.given is not None
        and entry.reply.value is not None
    ):
        before = [each.id for each in question.given]
        if set(before) != set(entry.given):
            raise InvalidInputError(
                f"This answer is given {', '.join(entry.given) or 'nothing'}, but the others "
                f"put it after {', '.join(before) or 'nothing'}."
            )
