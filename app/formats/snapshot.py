"""A study at one moment, which is how closed rounds and versions are kept.

Answers are only ever appended, so a snapshot holds how many each expert had given. It names nobody.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from pydantic import NonNegativeInt

from app.judgement.answers import Answer, Expert
from app.judgement.interview import Interview
from app.judgement.model import Details, Model, Node, Seed
from app.judgement.pooling import PoolSettings
from app.judgement.scenarios import SavedScenario
from app.judgement.study import Fill, Study
from app.values import Value


class Member(Value):
    id: UUID
    code: str
    answers: NonNegativeInt
    assigned: tuple[str, ...] | None = None
    is_excluded: bool
    has_submitted: bool


class Snapshot(Value):
    details: Details
    nodes: tuple[Node, ...]
    seeds: tuple[Seed, ...]
    experts: tuple[Member, ...]
    fills: dict[str, Fill]
    pool: PoolSettings
    scenarios: tuple[SavedScenario, ...]
    round: int

    def study(self, names: Mapping[UUID, str], answers: Mapping[UUID, Sequence[Answer]]) -> Study:
        model = Model(self.details, [*self.nodes, *self.seeds])
        experts = [
            Expert(
                each.id,
                names[each.id],
                each.code,
                tuple(answers[each.id][: each.answers]),
                None if each.assigned is None else frozenset(each.assigned),
                each.is_excluded,
                each.has_submitted,
            )
            for each in self.experts
        ]
        interviews = tuple(Interview(model, expert) for expert in experts)
        return Study(model, interviews, self.fills, self.pool, self.scenarios, self.round)


def fingerprint(snapshot: Mapping[str, Any]) -> str:
    """The same for two snapshots unless something that a reviewer would judge differs."""
    trivial = ("position", "revision", "has_submitted")
    parts = {
        name: [{k: v for k, v in each.items() if k not in trivial} for each in part]
        if name in ("nodes", "seeds", "experts")
        else part
        for name, part in snapshot.items()
    }
    parts["experts"] = [each for each in parts["experts"] if each["answers"]]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
