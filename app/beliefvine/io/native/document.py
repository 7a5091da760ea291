"""The study document: a whole study with its past, and without credentials, members or runs."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, cast
from uuid import UUID

from pydantic import FailFast, Field

from beliefvine.io.native.fields import Count, Key, Moment, Words
from beliefvine.io.native.fingerprint import FINGERPRINT_PATTERN
from beliefvine.io.native.log import LogEntry
from beliefvine.io.native.review import Verdict
from beliefvine.io.native.snapshot import FORMAT, SavedExpert, Snapshot
from beliefvine.model.attachments import ATTACHMENT_ID
from beliefvine.model.model import Details
from beliefvine.model.quantities import Arc, Node, Seed
from beliefvine.protocol.consent import Consent
from beliefvine.protocol.events import Answer, Event
from beliefvine.protocol.practice import PracticeQuestion, Trial
from beliefvine.protocol.source import Source
from beliefvine.protocol.staleness import MAX_DRIFT
from beliefvine.study.consensus import Consensus
from beliefvine.study.pooling import PoolSettings
from beliefvine.study.scenarios import SavedScenario
from beliefvine.study.study import Fill, Study
from beliefvine.values import Name, Text, Value

_Item = TypeVar("_Item")
_Many = Annotated[tuple[_Item, ...], FailFast()]  # or a million faults would fill the memory
Reveals = Literal["nothing", "answers", "rationales"]


class Head(Value):
    """What a study holds once: the model's details, the team's choices, and its counters."""

    details: Details
    details_revision: Count
    fills: dict[Source, Fill]
    pool: PoolSettings
    pool_revision: Count
    scenarios: _Many[SavedScenario]
    consensus: _Many[Consensus] = ()
    consent_text: Text | None = None
    practice: tuple[PracticeQuestion, ...] | None = Field(default=None, fail_fast=True)
    round: Count
    revision: Count
    created_at: Moment
    updated_at: Moment


class StoredArc(Arc):
    id: Key


class _Deletable(Value):
    key: Key
    revision: Count
    deleted_at: Moment | None = None


class StoredNode(_Deletable, Node):
    """A node whose parents go by their keys, as those of a deleted one may have lost their ids."""

    kind: Literal["node"] = "node"
    parents: tuple[StoredArc, ...] = ()


class StoredSeed(_Deletable, Seed):
    kind: Literal["seed"] = "seed"


class StoredExpert(Value):
    id: UUID
    name: Name
    former_names: tuple[Name, ...] | None = None
    assigned: tuple[str, ...] | None = None
    is_excluded: bool
    consents: tuple[Consent, ...] | None = Field(default=None, fail_fast=True)
    trials: tuple[Trial, ...] | None = Field(default=None, fail_fast=True)
    created_at: Moment
    active_at: Moment | None = None
    submitted_at: Moment | None = None
    deleted_at: Moment | None = None
    log: _Many[Event]


class ClosedRound(Value):
    number: Count
    reveals: Reveals
    at: Moment
    snapshot: Snapshot


class Version(Value):
    """A named snapshot, which reviewers can approve."""

    number: Count
    name: Words
    author: Words
    at: Moment
    revision: Count
    source: Source | None = None  # whose numbers are reviewed. Versions of 0.1.0 name none
    fingerprint: str = Field(pattern=FINGERPRINT_PATTERN)
    review_requested_at: Moment | None = None
    snapshot: Snapshot = Field(repr=False)


class Comment(Value):
    """Its number is the revision that made it. A thread has the number of its first comment."""

    number: Count
    thread: Count
    node: Words | None = None
    parent: Words | None = None
    version: Count | None = None
    author: Words
    text: Words
    at: Moment
    edited_at: Moment | None = None
    resolved_by: Words | None = None


class Dataset(Value):
    number: Count
    name: Words
    rows: Count
    at: Moment
    content: bytes = Field(exclude=True, repr=False)  # Parquet, which an archive holds as a file


class Attachment(Value):
    """A picture or a PDF, to which dossiers refer by its id."""

    id: str = Field(pattern=f"^{ATTACHMENT_ID}$")
    name: Words
    size: Count
    at: Moment
    content: bytes = Field(exclude=True, repr=False)  # which an archive holds as a file


class StudyDocument(Value):
    """Every list is oldest first. Deleted nodes, seeds and experts keep their places."""

    archive: Literal[2] = 2  # the format
    model: Head
    quantities: _Many[Annotated[StoredNode | StoredSeed, Field(discriminator="kind")]]
    experts: _Many[StoredExpert]
    rounds: _Many[ClosedRound]
    versions: _Many[Version]
    verdicts: _Many[Verdict]
    comments: _Many[Comment]
    datasets: _Many[Dataset]
    attachments: _Many[Attachment] = Field(default=(), exclude_if=lambda files: not files)
    changes: _Many[LogEntry]

    @property
    def codes(self) -> dict[UUID, str]:
        return {each.id: f"E{number}" for number, each in enumerate(self.experts, start=1)}

    def current(self) -> Snapshot:
        """The study as it stood when the document was written."""
        head, codes = self.model, self.codes
        present = [each for each in self.quantities if not each.deleted_at]
        ids = {each.key: each.id for each in present}

        def node(stored: StoredNode) -> Node:
            arcs = tuple(_as(Arc, each, id=ids[each.id]) for each in stored.parents)
            return _as(Node, stored, parents=arcs)

        return Snapshot.model_construct(
            format=FORMAT,
            details=head.details,
            nodes=tuple(node(each) for each in present if isinstance(each, StoredNode)),
            seeds=tuple(_as(Seed, each) for each in present if isinstance(each, StoredSeed)),
            experts=tuple(
                SavedExpert.of(each, codes[each.id], len(each.log))
                for each in self.experts
                if not each.deleted_at
            ),
            fills=head.fills,
            pool=head.pool,
            scenarios=head.scenarios,
            round=head.round,
            max_drift=MAX_DRIFT,
            consensus=head.consensus,
        )

    def study(self, snapshot: Snapshot) -> Study:
        """The study that a version, a closed round or `current()` holds."""
        experts = self.experts
        return snapshot.study({e.id: e.name for e in experts}, {e.id: e.log for e in experts})

    def with_expert_ids(self, ids: Mapping[UUID, UUID]) -> Self:
        """The same study, with other ids for its experts wherever they are referred to."""
        return _with_ids(self, ids)


_Value = TypeVar("_Value", bound=Value)


def _as(kind: type[_Value], value: Value, **changes: object) -> _Value:
    fields: Any = {name: getattr(value, name) for name in kind.model_fields} | changes
    return cast(_Value, kind.model_construct(**fields))


def _with_ids(value: Any, ids: Mapping[UUID, UUID]) -> Any:
    match value:
        case UUID():
            return ids.get(value, value)
        case Source() if value.expert:
            return Source.of_expert(_with_ids(value.expert, ids))
        case Node() | Seed() | Answer() | Consensus():  # most of it, and they refer to no expert
            return value
        case Value():
            return value.replace(**{name: _with_ids(each, ids) for name, each in value})
        case tuple():
            return tuple(_with_ids(each, ids) for each in value)
        case dict():
            return {_with_ids(key, ids): _with_ids(each, ids) for key, each in value.items()}
    return value
