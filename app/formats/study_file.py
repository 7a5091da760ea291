"""A whole study as JSON, which is how a closed round is kept. It names nobody."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from app.judgement.answers import Answer, Expert
from app.judgement.interview import Interview
from app.judgement.model import Details, Model, Node, Seed
from app.judgement.pooling import PoolSettings
from app.judgement.study import Fill, Study
from app.values import Value


class _Expert(Value):
    id: UUID
    code: str
    answers: tuple[Answer, ...]
    assigned: frozenset[str] | None = None
    is_excluded: bool
    has_submitted: bool


class _StudyFile(Value):
    format: int = 1
    details: Details
    nodes: tuple[Node, ...]
    seeds: tuple[Seed, ...]
    experts: tuple[_Expert, ...]
    fills: dict[str, Fill]
    pool: PoolSettings


def write_study(study: Study) -> dict[str, Any]:
    model = study.model
    experts = [
        {f: getattr(each.expert, f) for f in _Expert.model_fields} for each in study.interviews
    ]
    return _StudyFile.model_construct(
        details=model.details,
        nodes=model.nodes,
        seeds=model.seeds,
        experts=tuple(_Expert(**fields) for fields in experts),
        fills=dict(study.fills),
        pool=study.settings,
    ).plain()


def read_study(document: Any, names: Mapping[UUID, str]) -> Study:
    file = _StudyFile.model_validate(document)
    model = Model(file.details, [*file.nodes, *file.seeds])
    experts = [Expert(name=names.get(each.id, each.code), **dict(each)) for each in file.experts]
    return Study(model, tuple(Interview(model, each) for each in experts), file.fills, file.pool)
