"""Many answers at once, as a sheet or another tool's file gives them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from beliefvine.errors import InvalidInputError, RefusalError
from beliefvine.languages import speaking
from beliefvine.messages import Message, NodeId, Series
from beliefvine.protocol.events import Answer, Shown
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.methods.extremes import Tail
from beliefvine.protocol.questions import (
    ArcQuestion,
    QuantileQuestion,
    Question,
    Reply,
    StateQuestion,
    question_id,
    stamp,
)

FROM_A_FILE = ", from a file"  # ends the `entered_by` of such an answer


@dataclass(frozen=True)
class Entry:
    """One reply in a file, with what the file says about the question and the earlier answer."""

    place: str | Message  # where the file has it, such as "Line 12 of a.dtt"
    node: str
    reply: Reply
    parent: str | None = None
    given: tuple[str, ...] | None = None  # the parents before it, if the file says
    unit: str = ""  # likewise
    based_on: str | None = None  # the stamp of the answer that the row began with
    confirms: bool = False  # so that it counts even if it says nothing new
    was_blank: bool = False  # it showed no numbers, so any that it has were typed anew
    has_rationale: bool = True  # or else the earlier one stays
    is_bare: bool = False  # it has a rationale alone, which is taken for "I don't know"
    redefined: frozenset[str] = frozenset()  # nodes and seeds, since the file was made
    language: str | None = None  # in which the file put the question, or else it was the study's
    tail: Tail | None = None  # if it is about the joint extremes of the node and `parent`

    @property
    def is_of_arc(self) -> bool:
        return bool(self.parent) and not self.tail


@contextmanager
def blaming(place: str | Message) -> Iterator[None]:
    """Report any refusal as invalid input at a place in a file."""
    try:
        yield
    except RefusalError as refusal:
        raise InvalidInputError("{place}: {reason}", place=place, reason=refusal.message) from None


def accept_entries(interview: Interview, entries: Sequence[Entry], round: int = 1) -> list[Answer]:
    """The answers to store, without what the expert has already said. All or nothing.

    An answer to a question that has changed since the file was made is kept, and is stale.
    """
    model = interview.model
    seen: dict[str, Entry] = {}
    new: dict[str, Entry] = {}
    for entry in entries:
        with blaming(entry.place):
            parent = model.node(entry.parent) if entry.parent else None
            if parent and parent.id not in model.node(entry.node).parent_ids:
                raise InvalidInputError(
                    "There is no arc from {parent} to {node}.",
                    parent=NodeId(parent.id),
                    node=NodeId(entry.node),
                )
            question = interview.question(
                question_id(model.quantity(entry.node), parent, entry.tail)
            )
            if (first := seen.setdefault(question.id, entry)) is not entry:
                raise InvalidInputError(
                    "This question was answered before. See {place}.", place=first.place
                )
            if question.answer and not entry.has_rationale:
                entry = replace(
                    entry, reply=entry.reply.replace(rationale=question.answer.rationale)
                )
            entry = _as_correction(interview, question, entry)
            if _is_news(question, entry) and not question.repeats_final(entry.reply, round):
                question.require_open(round)
                new[question.id] = replace(entry, reply=_with_range(question, entry.reply))

    # Each answer depends on those before it, so all are put in place first and judged together.
    orders = _orders(interview, [entry for entry in new.values() if entry.is_of_arc])
    drafts = {id: _draft(interview, id, entry, orders) for id, entry in new.items()}
    drafted, answers = Interview(model, interview.expert.followed_by(drafts.values())), []

    def questions() -> Iterator[Question]:
        yield from drafted.marginal_questions  # checked before the arcs use their medians
        if any(entry.parent for entry in new.values()):
            yield from drafted.dependence_questions

    for question in questions():
        if question.id in new:
            entry, answer = new[question.id], drafts[question.id]
            with blaming(entry.place), speaking(entry.language or model.details.language):
                _check_frame(question, entry)
                if not answer.shown.is_superseded:
                    answer = question.accept(entry.reply)
            answers.append(answer.replace(order=orders[entry.node]) if entry.is_of_arc else answer)
    for id, entry in new.items():
        if entry.tail and entry.reply.has_numbers:
            with blaming(entry.place):  # the same file may have skipped its arc
                drafted.question(id)
    return answers


def _as_correction(interview: Interview, question: Question, entry: Entry) -> Entry:
    """The entry, based on the latest answer if it comes from a corrected copy of an earlier upload.

    That is so if every answer since its sheet was made came from a file, and it repeats none.
    """
    if entry.based_on in (None, stamp(question.answer), stamp(entry.reply)):
        return entry
    said = [
        e for e in interview.expert.standing if isinstance(e, Answer) and e.question == question.id
    ]
    stamps = [stamp(None), *map(stamp, said)]
    if entry.based_on not in stamps:
        return entry
    since = said[stamps.index(entry.based_on) :]
    is_corrected = all(
        (each.entered_by or "").endswith(FROM_A_FILE) and stamp(each) != stamp(entry.reply)
        for each in since
    )
    return replace(entry, based_on=stamp(question.answer)) if is_corrected else entry


def _is_news(question: Question, entry: Entry) -> bool:
    """Whether to store an entry. One that repeats an answer, even a stale one, must say so."""
    said = question.answer
    if said is None:
        return True
    is_moved = (
        entry.given is not None
        and said.value is not None
        and len(entry.given) != len(said.shown.given)
    )
    if entry.is_bare and entry.reply.rationale.split() == said.rationale.split():
        return False
    if stamp(entry.reply) == stamp(said):
        is_current = not entry.redefined & {entry.node, entry.parent, *(entry.given or ())}
        is_retyped = entry.was_blank and question.state == "stale"
        return is_current and (
            entry.confirms or is_retyped or (is_moved and entry.based_on is None)
        )
    if entry.based_on == stamp(entry.reply) and not (entry.confirms or entry.was_blank):
        return False
    if entry.based_on not in (None, stamp(said)):
        raise InvalidInputError(
            "The expert has answered this anew since the sheet was downloaded. To replace their "
            "answer, clear the row's Stamp."
        )
    return True


def _with_range(question: Question, reply: Reply) -> Reply:
    """Files cannot say whether a quantity can pass a limit, so the expert's earlier word stays."""
    if question.answer and question.answer.can_pass and reply.is_continuous and not question.change:
        ranged = reply.replace(can_pass=question.answer.can_pass)
        with suppress(InvalidInputError):  # the new quantiles lie beyond it
            question.accept(ranged)
            return ranged
    return reply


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
        if interview.has_fixed_order(node):
            questions = (q for q in interview.arc_questions if q.node is node)
            earlier = {q.parent.id for q in questions if q.state == "skipped"}
            order, skipped = list(node.parent_ids), skipped | (earlier - {e.parent for e in own})
        order.sort(key=skipped.__contains__)
        orders[name] = tuple(interview.model.node(parent).key for parent in order)
    return orders


def _draft(
    interview: Interview, id: str, entry: Entry, orders: dict[str, tuple[str, ...]]
) -> Answer:
    """An entry as an answer that is not yet judged, for the other entries to build on."""
    model, question = interview.model, interview.question(id)
    order = orders[entry.node] if entry.is_of_arc else ()
    given = order[: order.index(model.node(entry.parent).key)] if entry.parent and order else ()
    node = model.quantity(entry.node)
    if entry.redefined & {entry.node, entry.parent, *(model.by_key[key].id for key in given)}:
        shown = Shown(
            wording=str(
                Message(
                    "An earlier form of the question about “{title}”, on a sheet", title=node.title
                )
            ),
            unit=entry.unit,
            levels=model.details.levels if entry.reply.is_continuous else (),
            given=given,
            is_superseded=True,
        )
        return Answer(question=id, shown=shown, order=order, **dict(entry.reply))
    if node.states and not entry.parent:  # nothing checks these later, before arcs rest on them
        with blaming(entry.place):
            return StateQuestion(model.node(entry.node), model.details, {}).accept(entry.reply)
    levels = model.details.levels
    shown = Shown(wording="", unit=node.unit, levels=levels, frame=node.frame, given=given)
    smooth = question.smooth_for(entry.reply) if isinstance(question, QuantileQuestion) else None
    return Answer(question=id, shown=shown, order=order, smooth=smooth, **dict(entry.reply))


def _check_frame(question: Question, entry: Entry) -> None:
    units = "; ".join(question.node.states) or question.node.unit, question.node.meaning.terms
    if (
        (entry.reply.values or entry.reply.is_continuous)
        and entry.unit
        and entry.unit.casefold() not in [u.strip().casefold() for u in units]
    ):
        raise InvalidInputError(
            "This is in {unit}, but the model asks for {asked}.",
            unit=entry.unit,
            asked=units[0] or Message("no unit"),
        )
    if (
        isinstance(question, ArcQuestion)
        and entry.given is not None
        and entry.reply.value is not None
    ):
        before = [each.id for each in question.given]
        if set(before) != set(entry.given):
            raise InvalidInputError(
                "This answer is given {given}, but the others put it after {before}.",
                given=Series(entry.given or [Message("nothing")]),
                before=Series(before or [Message("nothing")]),
            )
