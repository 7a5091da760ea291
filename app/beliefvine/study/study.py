"""A study: a model with its experts' answers and consensus, and the team's weights and fills."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from beliefvine.errors import InvalidInputError
from beliefvine.lazy import lazy
from beliefvine.messages import Quoted
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.source import Source
from beliefvine.protocol.staleness import MAX_DRIFT
from beliefvine.study.consensus import Consensus
from beliefvine.study.plenary import Plenary
from beliefvine.study.pooling import Pool, PoolSettings
from beliefvine.study.scenarios import SavedScenario
from beliefvine.values import Value


class Fill(Value):
    """Where a source's missing numbers come from. `pool` is the pool of the other experts."""

    marginals: Literal["model", "pool"] | None = None
    arcs: Literal["model", "pool", "independence"] | None = None


@dataclass(frozen=True)
class Study:
    """All that decides the numbers of any source. It is immutable, and keeps what it derives."""

    model: Model
    interviews: tuple[Interview, ...] = ()
    fills: Mapping[Source, Fill] = field(default_factory=dict)
    settings: PoolSettings = field(default_factory=PoolSettings)
    scenarios: tuple[SavedScenario, ...] = ()
    round: int = 1
    consensus: tuple[Consensus, ...] = ()
    max_drift: float = MAX_DRIFT  # by which a consensus on an arc is judged
    resolved: dict[object, Any] = field(default_factory=dict, init=False, compare=False)  # a cache

    @lazy
    def panel(self) -> list[Interview]:
        """The interviews of the experts who are not excluded."""
        return [each for each in self.interviews if not each.expert.is_excluded]

    @lazy
    def pool(self) -> Pool:
        return Pool(self.model, self.panel, self.settings, self.round)

    @lazy
    def plenary(self) -> Plenary:
        """The pool with the consensus in its place, which is what the source `pool` gives."""
        is_filled = self.fills.get(Source.POOL, Fill()).arcs == "model"
        filler = Opinion.of_team(self.model) if is_filled else None
        return Plenary(self.pool, self.consensus, filler, self.max_drift)

    def plenary_without(self, source: Source) -> Plenary:
        """The consensus, and for the rest the pool of the other experts."""
        return self.plenary.over(self.pool_without(source))

    def pool_without(self, source: Source) -> Pool:
        """The pool of the other experts, which is the whole pool unless `source` is an expert."""
        others = [each for each in self.panel if each.expert.source != source]
        if others == self.panel:
            return self.pool
        return Pool(self.model, others, self.settings, self.round)

    def opinion(self, source: Source) -> Opinion:
        if source == Source.TEAM:
            return Opinion.of_team(self.model)
        return self.plenary.opinion if source == Source.POOL else self.interview(source).opinion

    def interview(self, source: Source) -> Interview:
        for interview in self.interviews:
            if interview.expert.source == source:
                return interview
        raise InvalidInputError(
            "This model has no source {name}.", name=Quoted(source), field="source"
        )
