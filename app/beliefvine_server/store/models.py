"""Loading models, and saving edits to them with the change log."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from threading import Lock
from typing import Any
from uuid import UUID, uuid4

from cachetools import LRUCache, cached
from sqlalchemy import Text, cast, func, select, update
from sqlalchemy.orm import Session

from beliefvine.errors import ConflictError, InvalidInputError, NotFoundError
from beliefvine.io.native.log import Delta, StateOrdering
from beliefvine.model.admission import admitted
from beliefvine.model.model import Details, Model
from beliefvine.model.quantities import Node, Seed
from beliefvine.study.consensus import Consensus
from beliefvine.study.pooling import PoolSettings
from beliefvine_server.store.records import (
    AnswerRecord,
    ChangeRecord,
    ExpertRecord,
    Json,
    ModelRecord,
    QuantityRecord,
    now,
)

_MODELS = 64
_Row = tuple[str, int, str]  # a key, a revision, and the data as text
# What each model's rows were last read as, with their parents' keys. An edit changes few of them.
_read: LRUCache[UUID, dict[_Row, tuple[Node | Seed, list[str]]]] = LRUCache(_MODELS)
_read_lock = Lock()


@cached(LRUCache(_MODELS), key=lambda _, record: record.stamp, lock=Lock())
def load_model(session: Session, record: ModelRecord) -> Model:
    rows: list[_Row] = [
        (key, revision, text)
        for key, revision, text in session.execute(
            select(QuantityRecord.key, QuantityRecord.revision, cast(QuantityRecord.data, Text))
            .where(QuantityRecord.model_id == record.id, QuantityRecord.deleted_at.is_(None))
            .order_by(QuantityRecord.place)
        )
    ]
    with _read_lock:
        known = _read.get(record.id, {})
    fresh = {row: json.loads(row[2]) for row in rows if row not in known}
    ids = {row[0]: fresh[row]["id"] if row in fresh else known[row][0].id for row in rows}

    def read(row: _Row) -> tuple[Node | Seed, list[str]]:
        key, revision, text = row
        if row in known:
            node, parents = known[row]
            if isinstance(node, Seed) or [ids[each] for each in parents] == node.parent_ids:
                return node, parents
        data = fresh.get(row) or json.loads(text)
        parents = [arc["id"] for arc in data.get("parents", ())]
        return _quantity(key, {**data, "revision": revision}, ids), parents

    found = {row: read(row) for row in rows}
    with _read_lock:
        _read[record.id] = found
    return Model(Details.model_validate(record.details), (node for node, _ in found.values()))


def _quantity(key: str, data: Json, ids: Mapping[str, str]) -> Node | Seed:
    if "parents" not in data:
        return Seed.model_validate({**data, "key": key})
    parents = [{**arc, "id": ids[arc["id"]]} for arc in data["parents"]]
    return Node.model_validate({**data, "key": key, "parents": parents})


def _stored(model: Model, node: Node | Seed) -> Json:
    """A row's data. Parents are stored by key, so that a new id touches no other node."""
    data = node.model_dump(mode="json", exclude={"key", "revision"})
    for arc in data.get("parents", ()):
        arc["id"] = model.by_id[arc["id"]].key
    return data


def without_arcs(row: QuantityRecord) -> Node | Seed:
    if row.kind == "seed":
        return Seed.model_validate({**row.data, "key": row.key})
    return Node.model_validate({**row.data, "key": row.key, "parents": []})


def count_events(session: Session, expert: ExpertRecord) -> int:
    return session.scalars(select(func.count()).where(AnswerRecord.expert_id == expert.id)).one()


def lock_model(session: Session, record: ModelRecord) -> None:
    """Locks and refreshes it."""
    lock = update(ModelRecord).filter_by(id=record.id).values(revision=ModelRecord.revision)
    session.execute(lock)
    session.refresh(record)


class Change:
    """One entry of a model's log, as the blocks of `changes.py` give it. It locks the model.

    What it does to the weights, the fills and the scenarios is logged without being mentioned.
    """

    def __init__(self, session: Session, record: ModelRecord, author: str) -> None:
        self.session, self.record, self.author = session, record, author
        lock_model(session, record)
        self.revision = record.revision + 1  # which the model gets once this is logged
        self._choices = record.pool, record.fills, record.scenarios
        self._noted: dict[str, Any] = defaultdict(dict)  # the fields of its `Delta`

    @property
    def model(self) -> Model:
        return load_model(self.session, self.record)

    def note(self, field: str, before: str, after: str) -> None:
        """Adds to the entry something that is no part of the study, such as a role, in words."""
        if before != after:
            self._noted["fields"][field] = before, after

    def note_expert(self, expert: ExpertRecord, **values: object) -> None:
        """Adds to the entry the values that an expert is about to get. A name is never one."""
        before = {name: getattr(expert, name) for name in values}
        if before != values:
            self._noted["experts"][expert.id] = _differing(before, values)

    def note_answers(self, expert: ExpertRecord, added: int) -> None:
        """Adds to the entry the answers that were just appended for an expert.

        It holds their number before and after, from which History reads what they said.
        """
        if added:
            total = count_events(self.session, expert)
            self._noted["answers"][expert.id] = total - added, total

    def note_order(self, order: StateOrdering) -> None:
        self._noted["order"] = order

    def note_return_to(self, revision: int) -> None:
        """Marks the numbers that this change sets as those of an earlier revision."""
        self._noted["returns_to"] = revision

    def put_consensus(self, consensus: Iterable[Consensus]) -> None:
        """Replaces the study's. Those that it did not have yet take this change's revision."""
        old = {each.question: each for each in map(Consensus.model_validate, self.record.consensus)}
        new = [
            each if old.get(each.question) == each else each.replace(revision=self.revision)
            for each in consensus
        ]
        went = [each for each in old.values() if each not in new]
        came = [each for each in new if old.get(each.question) != each]
        if went or came:
            self._noted["consensus"] = went, came
            self.record.consensus, self.record.stamp = [each.plain() for each in new], uuid4()

    def renew_stamps(self, experts: Iterable[ExpertRecord]) -> None:
        """Outdates all that was derived from rows that were rewritten behind the log's back."""
        for expert in experts:
            expert.stamp = uuid4()
        self.record.stamp = uuid4()

    def _changed_choices(self) -> Json:
        (pool, fills, scenarios), record = self._choices, self.record
        pairs: Json = {
            "pool": [PoolSettings.model_validate(each) for each in (pool, record.pool)],
            "fills": [fills, record.fills],
            "scenarios": [
                [each for each in scenarios if each not in record.scenarios],
                [each for each in record.scenarios if each not in scenarios],
            ],
        }
        return {part: pair for part, pair in pairs.items() if pair[0] != pair[1]}

    def log(self, summary: str) -> None:
        """Writes the entry with all that was noted, which advances the model's revision."""
        self.record.revision, self.record.updated_at = self.revision, now()
        self.session.add(
            ChangeRecord(
                model_id=self.record.id,
                revision=self.revision,
                author=self.author,
                summary=summary,
                delta=Delta(**self._changed_choices(), **self._noted),
            )
        )
        self.session.flush()

    def save(
        self, new: Model, summary: str, *, can_undo: bool = True, restores: bool = False
    ) -> list[Node | Seed]:
        """Store what differs in `new` once it is `admitted`, and return what is new or changed."""
        old = self.model
        new = admitted(new, old, restores=restores)
        if new.details != old.details:
            self._noted["details"] = _differing(old.details.plain(), new.details.plain())
            self.record.details, self.record.details_revision = new.details.plain(), self.revision

        were, are = old.quantities, new.quantities
        keys = [key for key in were | are if were.get(key) is not are.get(key)]
        mine = QuantityRecord.model_id == self.record.id
        found = self.session.scalars(
            select(QuantityRecord).where(mine, QuantityRecord.key.in_(keys))
        )
        rows = {row.key: row for row in found}
        places = self.session.scalar(select(func.max(QuantityRecord.place) + 1).where(mine)) or 0
        nodes, saved = self._noted["nodes"], []
        for place, key in enumerate(keys, start=places):
            before = _stored(old, were[key]) if key in were else None
            after = _stored(new, are[key]) if key in are else None
            if before == after:
                continue
            nodes[key] = _differing(before, after) if before and after else (before, after)
            row = rows.get(key) or QuantityRecord(model_id=self.record.id, key=key, place=place)
            row.data, row.deleted_at = after or row.data, None if after else now()
            if set(nodes[key][0] or ()) != {"position"}:  # a move conflicts with nothing
                row.revision = self.revision
            row.kind = "node" if "parents" in row.data else "seed"
            self.session.add(row)
            if after:
                saved.append(are[key].replace(revision=row.revision))
        self.record.stamp = uuid4()
        self._noted["can_undo"] = can_undo and self.revision > 1
        self.log(summary)
        return saved

    def without(self, revision: int) -> tuple[Model, str]:
        """The model with an earlier change taken back, and that change's summary."""
        earlier = self.session.get(ChangeRecord, (self.record.id, revision))
        if earlier is None or not earlier.delta.can_undo:
            raise NotFoundError("There is no edit {number} to undo.", number=revision)
        conflict = ConflictError(
            "“{summary}” cannot be undone: later edits build on it.", summary=earlier.summary
        )

        def revert(current: Json | None, before: Json | None, after: Json | None) -> Json | None:
            expected = {name: value for name, value in (after or {}).items() if name != "position"}
            if (current is None) != (after is None) or (current and current | expected != current):
                raise conflict
            return before and (current or {}) | before

        self.note_return_to(revision - 1)
        model = self.model
        details = revert(
            model.details.model_dump(mode="json"), *(earlier.delta.details or ({}, {}))
        )
        nodes: dict[str, Json | None] = {k: _stored(model, q) for k, q in model.quantities.items()}
        for key, (before, after) in earlier.delta.nodes.items():
            nodes[key] = revert(nodes.get(key), before, after)
        try:
            ids = {key: data["id"] for key, data in nodes.items() if data}
            kept = (_quantity(key, data, ids) for key, data in nodes.items() if data)
            return Model(Details.parse(details or model.details), kept), earlier.summary
        except (KeyError, ValueError, InvalidInputError):  # a lost parent, a cycle, a taken id
            raise conflict from None


def _differing(before: Json, after: Json) -> tuple[Json, Json]:
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return {name: before.get(name) for name in names}, {name: after.get(name) for name in names}
