"""Checks that the parts of a study document fit together, so that all of it can be opened."""

from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any

from pydantic import create_model

from beliefvine.io.native.document import StoredNode, StoredSeed, StudyDocument
from beliefvine.io.native.errors import AlteredVersionError, DamagedArchiveError
from beliefvine.io.native.fingerprint import Log, take_fingerprint
from beliefvine.io.native.snapshot import Snapshot
from beliefvine.marginals import Quantiles
from beliefvine.model.attachments import attachment_id
from beliefvine.model.model import Details
from beliefvine.protocol.events import Answer, Event, Rewind
from beliefvine.protocol.methods import CONTINUOUS_METHODS
from beliefvine.protocol.source import Source
from beliefvine.values import Value


class _ExpertStatus(Value):
    is_removed: bool
    is_excluded: bool
    assigned: tuple[str, ...] | None


def check_consistency(document: StudyDocument) -> None:
    _check_numbering(document)
    _check_log(document)
    for expert in document.experts:
        for position, event in enumerate(expert.log):
            _check_event(event, position)
    present = [each for each in document.quantities if not each.deleted_at]
    arcs = (arc for each in present if isinstance(each, StoredNode) for arc in each.parents)
    _require({arc.id for arc in arcs} <= {each.key for each in present}, "it lacks a node's parent")
    saved = [each.snapshot for each in document.rounds] + [v.snapshot for v in document.versions]
    for snapshot in (document.current(), *saved):
        _check_snapshot(document, snapshot)
    if document.versions:
        _check_versions(document)
    _check_datasets(document)
    for each in document.attachments:
        is_whole = (attachment_id(each.content), len(each.content)) == (each.id, each.size)
        _require(is_whole, "an attachment was altered")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise DamagedArchiveError(otherwise)


def _counts_up(numbers: list[int]) -> bool:
    return numbers == list(range(1, len(numbers) + 1))


def _are_distinct(items: Iterable[Hashable]) -> bool:
    return len(listed := list(items)) == len(set(listed))


def _check_numbering(document: StudyDocument) -> None:
    head, comments, versions = document.model, document.comments, document.versions
    identities = (
        (each.key for each in document.quantities),
        (each.id for each in document.experts),
        (each.revision for each in document.changes),
        (each.number for each in comments),
        (each.number for each in document.datasets),
        (each.id for each in document.attachments),
    )
    _require(all(map(_are_distinct, identities)), "its parts do not fit together")
    revisions = [
        head.details_revision,
        head.pool_revision,
        *(each.revision for each in (*document.quantities, *document.changes, *versions)),
        *(each.number for each in comments),
        *(each.number for each in document.datasets),
        *(each.number for each in head.scenarios),
        *(each.revision for each in head.consensus),
    ]
    _require(max(revisions) <= head.revision, "its history runs past its revision")
    _require(_counts_up([*(r.number for r in document.rounds), head.round]), "a round is missing")
    _require(
        _counts_up([each.number for each in versions])
        and all(0 < each.version <= len(versions) for each in document.verdicts)
        and all((each.version or 0) <= len(versions) for each in comments),
        "a version is missing",
    )
    threads = {each.number for each in comments if each.number == each.thread}
    _require(all(each.thread in threads for each in comments), "a comment is missing")


@cache
def _patch_of(*kinds: type[Value]) -> type[Value]:
    """A type that takes any of the fields of these types, and None for each."""
    fields: Any = {
        name: (field.rebuild_annotation() | None, None)
        for kind in kinds
        for name, field in kind.model_fields.items()
    }
    return create_model("changes", __base__=Value, **fields)


def _check_log(document: StudyDocument) -> None:
    """An entry that named a stranger's id would show that expert's answers once it is imported."""
    experts = document.codes.keys()
    for delta in (each.delta for each in document.changes):
        _require({*delta.experts, *delta.answers} <= experts, "an expert is missing")
        for kind, pairs in (
            (_patch_of(StoredNode, StoredSeed), delta.nodes.values()),
            (_patch_of(Details), [delta.details or ()]),
            (_patch_of(_ExpertStatus), [*delta.experts.values(), [delta.expert]]),
        ):
            for patch in (side for pair in pairs for side in pair if side):
                kind.model_validate(patch)


def _check_event(event: Event, position: int) -> None:
    _require(event.at is not None, "an answer is incomplete")
    _require(not (event.at and event.at.utcoffset()), "an answer's time is not in UTC")
    if isinstance(event, Rewind):
        _require(event.position <= position, "an answer looks ahead")
    elif isinstance(event, Answer):
        _require(not event.order or "-" in event.question, "an answer is incomplete")
        needs = CONTINUOUS_METHODS[event.method].needs if event.is_continuous else ()
        _require(event.said.keys() >= set(needs), "an answer is incomplete")
        if event.method in CONTINUOUS_METHODS and (frame := event.shown.frame):
            bounds = dict(zip(("low", "high", "scale"), frame, strict=True))
            curve = {"smooth": bool(event.smooth), **bounds}
            points = CONTINUOUS_METHODS[event.method].points(event, event.shown.levels)
            for levels, values in {
                (*map(tuple, points),),
                (event.shown.levels, event.marginal_values),
            }:
                Quantiles.parse({"levels": levels, "values": values, **curve})


def _check_snapshot(document: StudyDocument, snapshot: Snapshot) -> None:
    codes, lengths = document.codes, {each.id: len(each.log) for each in document.experts}
    _require(all(codes.get(e.id) == e.code for e in snapshot.experts), "an expert is missing")
    _require(all(e.answers <= lengths[e.id] for e in snapshot.experts), "answers are missing")
    _require(_are_distinct(e.question for e in snapshot.consensus), "a consensus is there twice")
    document.study(snapshot)  # which refuses cycles, unknown parents and bad formulas


def _check_versions(document: StudyDocument) -> None:
    logs = {each.id: Log(each.log) for each in document.experts}
    for version in document.versions:
        snapshot, source, stored = version.snapshot, version.source, version.fingerprint
        sources = {None, Source.TEAM, Source.POOL}
        if source not in sources | {Source.of_expert(each.id) for each in snapshot.experts}:
            raise AlteredVersionError(version.number)
        if take_fingerprint(snapshot, source, logs, like=stored) != stored:
            raise AlteredVersionError(version.number)


def _check_datasets(document: StudyDocument) -> None:
    for each in document.datasets:
        from beliefvine.io.tables.data_table import DataTable  # only now, as Arrow is slow to load

        table = DataTable.from_bytes(each.content)
        _require(table.rows == each.rows, "data are missing")
        _require(all(column.is_sound for column in table.columns), "a column of data was altered")
