"""Who changed what, from what, to what, and what was deleted."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any
from uuid import UUID

from sqlalchemy import select

from beliefvine.io.native.log import Delta
from beliefvine.protocol.events import Answer, Event, Expert, Reordering
from beliefvine.protocol.replies import Said, answer_in_words
from beliefvine.study.consensus_wording import as_said
from beliefvine.study.difference import (
    consensus_changes,
    fill_changes,
    reply_changes,
    scenario_changes,
)
from beliefvine.study.field_changes import FieldChange, field_changes, field_name
from beliefvine_server.access import Access
from beliefvine_server.review.past_forms import yes_no_at
from beliefvine_server.review.schemas import Deleted, HistoryEntry
from beliefvine_server.store.experts import load_events
from beliefvine_server.store.history import changes_of, titles_in
from beliefvine_server.store.records import ChangeRecord, ExpertRecord, QuantityRecord

PAGE = 50
_MOST_FIELDS = 100
_WORDING = ("label", "unit", "description", "states", "options")


def history(access: Access, until: int | None) -> list[HistoryEntry]:
    changes = list(islice(changes_of(access.session, access.record, until=until), PAGE))
    titles = titles_in(access.session, access.record)
    logs = load_events(access.session, list({id for c in changes for id in c.delta.answers}))
    limiting = [each.revision for each in changes if _shows_constraints(each.delta)]
    yes_no = yes_no_at(access, {revision - back for revision in limiting for back in (0, 1)})

    def entry(change: ChangeRecord) -> HistoryEntry:
        delta = change.delta
        fields = chain(
            _choice_fields(access, delta, titles),
            _expert_fields(delta, titles),
            _answer_fields(delta, titles, logs),
            _node_fields(change, titles, yes_no),
        )
        return HistoryEntry(
            revision=change.revision,
            author=change.author,
            at=change.at,
            summary=change.summary,
            fields=list(islice(fields, _MOST_FIELDS)),
            has_more_fields=next(fields, None) is not None,
            can_undo=delta.can_undo,
        )

    return list(map(entry, changes))


def _choice_fields(
    access: Access, delta: Delta, titles: Mapping[str, str]
) -> Iterator[FieldChange]:
    for field, (before, after) in delta.fields.items():
        yield FieldChange(field=field, before=before, after=after)
    if delta.details:
        yield from field_changes(*delta.details)
    if delta.pool:
        yield from field_changes(delta.pool[0].plain(), delta.pool[1].plain(), titles=titles)
    if delta.fills:
        yield from fill_changes(*delta.fills, titles)
    if delta.scenarios:
        yield from scenario_changes(*delta.scenarios, [access.model])
    if delta.consensus:
        went, came = ({each.question: as_said(each) for each in s} for s in delta.consensus)
        yield from consensus_changes(went, came, titles)
    if order := delta.order:
        states = f"states of the column {order.column}"
        yield from field_changes({states: order.before}, {states: order.after})


def _of_expert(id: UUID, change: FieldChange, titles: Mapping[str, str]) -> FieldChange:
    return change.replace(field=f"{titles[str(id)]}, {change.field}")


def _expert_fields(delta: Delta, titles: Mapping[str, str]) -> Iterator[FieldChange]:
    for id, sides in delta.experts.items():
        before, after = ({k: "all" if v is None else v for k, v in s.items()} for s in sides)
        for each in field_changes(before, after, titles=titles):
            yield _of_expert(id, each, titles)


def _answer_fields(
    delta: Delta, titles: Mapping[str, str], logs: Mapping[UUID, Sequence[Event]]
) -> Iterator[FieldChange]:
    def latest(id: UUID, length: int) -> dict[str, Answer | Reordering]:
        standing = Expert(id, "", "", tuple(logs[id][:length])).standing
        return {e.question if isinstance(e, Answer) else f"order-{e.node}": e for e in standing}

    def said(event: Answer | Reordering) -> Said:
        if isinstance(event, Reordering):
            return Said(", ".join(titles.get(key, "a deleted node") for key in event.order))
        return Said(answer_in_words(event), event.rationale)

    for id, lengths in delta.answers.items():
        old, new = (latest(id, length) for length in lengths)
        before, after = (
            {
                question: said(each)
                for question, each in own.items()
                if each is not other.get(question)
            }
            for own, other in ((old, new), (new, old))
        )
        for _, each in reply_changes(before, after, titles):
            yield _of_expert(id, each, titles)


def _shows_constraints(delta: Delta) -> bool:
    edited = (side for sides in delta.nodes.values() if all(sides) for side in sides if side)
    outcomes = (side.get("outcome") for side in edited)
    return any(isinstance(each, dict) and each.get("constraints") for each in outcomes)


def _node_fields(
    change: ChangeRecord, titles: Mapping[str, str], yes_no: Mapping[int, set[str]]
) -> Iterator[FieldChange]:
    # The summary of an edit or of the first entry says what came or went, unlike a restore's.
    is_summarised = change.delta.can_undo or change.revision == 1
    for key, (before, after) in change.delta.nodes.items():
        title = titles.get(key, "a node")
        if before and after:
            reworded = [] if "meaning" in after else [field_name(name) for name in _WORDING]
            are_yes_no = [key in yes_no.get(change.revision - back, ()) for back in (1, 0)]
            for each in field_changes(before, after, titles=titles, are_yes_no=are_yes_no):
                caveat = ", as wording only" if each.field in reworded else ""
                yield each.replace(field=f"{each.field} of {title}{caveat}")
        elif not is_summarised:
            was, now = ("in the model" if side else "absent" for side in (before, after))
            yield FieldChange(field=title, before=was, after=now)


def deleted(access: Access) -> list[Deleted]:
    def gone(part: type[QuantityRecord | ExpertRecord]) -> list[Any]:
        mine = select(part).where(part.model_id == access.record.id, part.deleted_at.is_not(None))
        return list(access.session.scalars(mine))

    found = [
        *(
            Deleted(
                kind=each.kind,
                id=each.key,
                name=each.data["label"] or each.data["id"],
                deleted_at=each.deleted_at,
            )
            for each in gone(QuantityRecord)
        ),
        *(
            Deleted(kind="expert", id=str(e.id), name=e.name, deleted_at=e.deleted_at)
            for e in gone(ExpertRecord)
        ),
    ]
    return sorted(found, key=lambda each: each.deleted_at, reverse=True)
