"""A study at one moment, which is how closed rounds and versions are kept.

An expert's log only grows, so a snapshot holds its length and not its events. It names nobody.
"""

from collections.abc import Mapping, Sequence
from operator import not_
from typing import Any, Final, Literal, Self
from uuid import UUID

from pydantic import Field, NonNegativeInt, PositiveFloat

from beliefvine.model.model import Details, Model
from beliefvine.model.quantities import Node, Seed
from beliefvine.protocol.consent import has_declined
from beliefvine.protocol.events import Event, Expert
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.source import Source
from beliefvine.study.consensus import Consensus
from beliefvine.study.pooling import PoolSettings
from beliefvine.study.scenarios import SavedScenario
from beliefvine.study.study import Fill, Study
from beliefvine.values import Value

FORMAT: Final = 2


class SavedExpert(Value):
    id: UUID
    code: str
    answers: NonNegativeInt  # the length of their log
    assigned: tuple[str, ...] | None = None
    is_excluded: bool
    has_submitted: bool

    @classmethod
    def of(cls, expert: Any, code: str, answers: int) -> Self:
        """From an expert as a study document or the server's database has them."""
        return cls(
            id=expert.id,
            code=code,
            answers=answers,
            assigned=expert.assigned,
            is_excluded=expert.is_excluded or has_declined(expert.consents),
            has_submitted=expert.submitted_at is not None,
        )

    def with_log(self, log: Sequence[Event], name: str = "") -> Expert:
        """The expert as they stood then, given their log as it is now."""
        return Expert(
            self.id,
            name,
            self.code,
            tuple(log[: self.answers]),
            None if self.assigned is None else frozenset(self.assigned),
            self.is_excluded,
            self.has_submitted,
        )


class Snapshot(Value):
    format: Literal[1, 2]  # in which it was taken
    details: Details
    nodes: tuple[Node, ...]
    seeds: tuple[Seed, ...]
    experts: tuple[SavedExpert, ...]
    fills: dict[Source, Fill]
    pool: PoolSettings
    scenarios: tuple[SavedScenario, ...]
    round: int
    max_drift: PositiveFloat  # by which its answers were judged, and always will be
    consensus: tuple[Consensus, ...] = Field(default=(), exclude_if=not_)

    @property
    def model(self) -> Model:
        return Model(self.details, [*self.nodes, *self.seeds])

    @property
    def respondents(self) -> list[SavedExpert]:
        """The experts who have said something, and are not excluded."""
        return [each for each in self.experts if each.answers and not each.is_excluded]

    def study(self, names: Mapping[UUID, str], logs: Mapping[UUID, Sequence[Event]]) -> Study:
        model = self.model
        experts = (each.with_log(logs[each.id], names[each.id]) for each in self.experts)
        interviews = tuple(Interview(model, each, max_drift=self.max_drift) for each in experts)
        choices = self.fills, self.pool, self.scenarios
        return Study(model, interviews, *choices, self.round, self.consensus, self.max_drift)
