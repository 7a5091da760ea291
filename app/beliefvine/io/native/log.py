"""The change log of a study: who changed what, from what and to what."""

from functools import partial
from operator import not_
from typing import Any, TypeVar
from uuid import UUID

from pydantic import Field, NonNegativeInt

from beliefvine.io.native.fields import Count, Moment, Words
from beliefvine.protocol.source import Source
from beliefvine.study.consensus import Consensus
from beliefvine.study.pooling import PoolSettings
from beliefvine.study.scenarios import SavedScenario
from beliefvine.study.study import Fill
from beliefvine.values import Value

_Side = TypeVar("_Side")
BeforeAndAfter = tuple[_Side, _Side]
# Some of the fields of a node, a seed, the details or an expert, with their values as JSON.
Patch = dict[str, Any]

_unless_empty = partial(Field, default_factory=dict, exclude_if=not_)


class StateOrdering(Value):
    """A new order of the states in one column of a data set."""

    dataset: int
    column: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    needed_order: bool


class Delta(Value):
    """What one entry of the log changed. Parts that it left alone are absent or empty."""

    details: BeforeAndAfter[Patch] | None = None
    # Nodes and seeds by key, with parents by key too. A side is None where it did not exist.
    nodes: dict[str, BeforeAndAfter[Patch | None]] = _unless_empty()
    pool: BeforeAndAfter[PoolSettings] | None = None
    fills: BeforeAndAfter[dict[Source, Fill]] | None = None
    scenarios: BeforeAndAfter[tuple[SavedScenario, ...]] | None = None  # those that went and came
    consensus: BeforeAndAfter[tuple[Consensus, ...]] | None = None  # likewise
    experts: dict[UUID, BeforeAndAfter[Patch]] = _unless_empty()
    expert: Patch | None = None  # in entries of 0.1.0, which hold only the new values
    answers: dict[UUID, BeforeAndAfter[NonNegativeInt]] = _unless_empty()  # counts of events
    order: StateOrdering | None = None
    # Whatever is no part of the study, such as a member's role, in words.
    fields: dict[str, BeforeAndAfter[str]] = _unless_empty()
    returns_to: int | None = None  # the earlier revision whose numbers it brings back
    can_undo: bool = False

    @property
    def is_edit(self) -> bool:
        """Whether it changed anything that a reviewer judges. Moving a node does not."""
        choices = self.details, self.pool, self.fills, self.scenarios, self.experts, self.answers
        return (
            any(choices)
            or self.consensus is not None
            or self.expert is not None
            or any(
                not (before and after) or set(after) != {"position"}
                for before, after in self.nodes.values()
            )
        )


class LogEntry(Value):
    revision: Count  # which the study had after it
    author: Words  # an email address
    at: Moment
    summary: Words
    delta: Delta
