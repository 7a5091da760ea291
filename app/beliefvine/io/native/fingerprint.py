"""The fingerprint that a version's report prints: a SHA-256 digest of what its numbers rest on.

It is the same on any server, as experts go by their codes. It ignores the layout, names and times.

A fingerprint starts with the number of the rule that made it, and is always checked by that rule,
so a rule never changes. A field that has its default is left out of the digest, which thus cannot
notice what a default means. The default of a new field must give the numbers that were given
without it, and a default must never change.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from beliefvine.io.native.snapshot import SavedExpert, Snapshot
from beliefvine.protocol.events import Answer, Event, Expert, Reordering
from beliefvine.protocol.source import Source

FINGERPRINT_PATTERN = r"^(2-)?[0-9a-f]{32}$"  # rule 1 has no number
ANY_DRIFT = 2.0  # from -1 to 1, which is what 0.1.0 allowed

_DIGITS = 32
_TAGS = frozenset({"family", "kind"})  # their defaults are what tells one type from another
_UNJUDGED = frozenset({"position", "revision", "has_submitted"})
# Rule 1 covers these even where they have their defaults.
_SPELT_OUT = _TAGS | {
    *("name", "description", "cases", "levels", "label", "unit", "scale", "parents", "states"),
    *("weights", "optimise", "cut_off", "overshoot", "dependence", "known"),
}
# The fields that an answer had in 0.1.0. Rule 1 covers any later one, so that none can be added.
_FIRST_OF_AN_ANSWER = {
    *("question", "method", "value", "values", "rationale", "shown", "rank_correlation", "order"),
    *("round", "entered_by", "at"),
}


class Log:
    """An expert's events. Each is digested once, however many versions cover it."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events
        self._digests = [digest(_stated(each, without={"at", "entered_by"})) for each in events]

    def digest_of_first(self, count: int) -> str:
        return digest(self._digests[:count])


Logs = Mapping[UUID, Log]  # by expert


def is_of_rule_1(fingerprint: str) -> bool:
    return "-" not in fingerprint


def take_fingerprint(
    snapshot: Snapshot, source: Source | None, logs: Logs, *, like: str | None = None
) -> str:
    """By the latest rule, or by the rule that made the fingerprint `like`."""
    return (_rule_1 if like and is_of_rule_1(like) else _rule_2)(snapshot, source, logs)


def _rule_2(snapshot: Snapshot, source: Source | None, logs: Logs) -> str:
    """Covers the snapshot, the version's source, and each answer with its question as put."""
    parts = _stated(snapshot, without={"round"}) | _coded(snapshot, snapshot.experts, _stated)
    parts["logs"] = [logs[each.id].digest_of_first(each.answers) for each in snapshot.experts]
    parts["source"] = _source_codes(snapshot.experts).get(source) if source else None
    return f"2-{digest(parts)[:_DIGITS]}"


def _rule_1(snapshot: Snapshot, source: Source | None, logs: Logs) -> str:
    """That of 0.1.0, which covers what experts said but not how they were asked."""
    stated = partial(_stated, always=_SPELT_OUT)
    parts = _coded(snapshot, snapshot.respondents, stated)
    parts |= {"details": snapshot.details, "scenarios": snapshot.scenarios}
    parts["pool"].pop("curve", None)
    unstated = snapshot.format, snapshot.pool.curve, snapshot.max_drift, source
    if unstated != (1, "mixture", ANY_DRIFT, None):  # which no version of 0.1.0 can differ in
        parts["unstated"] = unstated
    experts = (each.with_log(logs[each.id].events) for each in snapshot.experts)
    return as_first_printed(digest(parts, stated), experts)


def as_first_printed(snapshot_digest: str, experts: Iterable[Expert]) -> str:
    """The fingerprint of rule 1, from the digest that 0.1.0 stored with a version."""

    def said(event: Answer | Reordering) -> tuple[object, ...]:
        if isinstance(event, Reordering):
            return f"order-{event.node}", ("order", None, None), event.order, ""
        later = _stated(event, without=_FIRST_OF_AN_ANSWER)
        numbers = event.method, event.value, event.values, *([later] if later else [])
        return event.question, numbers, event.order, event.rationale

    panel = (each for each in experts if not each.is_excluded)
    answers = [(each.code, *said(event)) for each in panel for event in each.standing]
    return digest([snapshot_digest, answers])[:_DIGITS]


def digest_without_answers(snapshot: Snapshot) -> str:
    """A digest of the model, the weights, the fills and the consensus, and of who has answered."""
    return digest([snapshot.details, snapshot.scenarios, _coded(snapshot, snapshot.respondents)])


@cache
def _defaults(kind: type[BaseModel]) -> list[tuple[str, object]]:
    fields = kind.model_fields.items()
    return [(name, field.get_default(call_default_factory=True)) for name, field in fields]


def _stated(
    value: BaseModel, *, without: Collection[str] = (), always: Collection[str] = _TAGS
) -> dict[str, Any]:
    """The fields of a value that differ from their defaults."""
    fields = vars(value)
    return {
        name: fields[name]
        for name, default in _defaults(type(value))
        if (fields[name] != default or (name in always and default is not None))
        and name not in without
    }


def digest(value: object, stated: Callable[..., dict[str, Any]] = _stated) -> str:
    text = json.dumps(value, sort_keys=True, default=stated)
    return hashlib.sha256(text.encode()).hexdigest()


def _source_codes(experts: Iterable[SavedExpert]) -> dict[Source, str]:
    own = {Source.of_expert(each.id): each.code for each in experts}
    return {Source.TEAM: Source.TEAM, Source.POOL: Source.POOL} | own


def _coded(
    snapshot: Snapshot,
    experts: Sequence[SavedExpert],
    stated: Callable[..., dict[str, Any]] = _stated,
) -> dict[str, Any]:
    """The parts of a snapshot that hold a layout, experts' ids or signatures, without these."""
    codes, sources, pool = {e.id: e.code for e in experts}, _source_codes(experts), snapshot.pool
    manual = {"manual": pool.manual, "manual_dependence": pool.manual_dependence}
    agreed = {each.question: each.unsigned for each in snapshot.consensus}
    return ({"consensus": agreed} if agreed else {}) | {
        "nodes": [stated(each, without=_UNJUDGED) for each in snapshot.nodes],
        "seeds": [stated(each, without=_UNJUDGED) for each in snapshot.seeds],
        "experts": [stated(each, without=_UNJUDGED) | {"id": None} for each in experts],
        "fills": {sources[s]: fill for s, fill in snapshot.fills.items() if s in sources},
        "pool": stated(pool)
        | {
            name: {codes[id]: weight for id, weight in weights.items() if id in codes}
            for name, weights in manual.items()
        },
    }
