"""The sources that a model offers, and the one that a page opens on."""

from sqlalchemy import select

from beliefvine.protocol.source import Source
from beliefvine.study.sources import default_source
from beliefvine_server.access import Access
from beliefvine_server.store.experts import expert_records
from beliefvine_server.store.records import VersionRecord


def source_names(access: Access) -> dict[Source, str]:
    if access.version:
        experts, rounds = (
            [(each.expert.id, each.expert.name) for each in access.study.interviews],
            access.study.round,
        )
    else:
        experts = [(each.id, each.name) for each in expert_records(access.session, access.record)]
        rounds = access.record.round
    return {
        Source.TEAM: "The team's numbers",
        **({Source.POOL: "The pool of experts"} if experts or _has_consensus(access) else {}),
        **{Source.of_round(n): f"The pool of round {n}" for n in range(1, rounds)},
        **{Source.of_expert(id): name for id, name in experts},
    }


def _has_consensus(access: Access) -> bool:
    return bool(access.study_for(Source.TEAM).consensus)


def _source_in_review(access: Access) -> Source | None:
    """The source of the version that a reviewer was last asked to judge, while the model has it."""
    if access.role != "reviewer":
        return None
    source = access.session.scalar(
        select(VersionRecord.source)
        .filter_by(model_id=access.record.id)
        .where(VersionRecord.review_requested_at.is_not(None))
        .order_by(VersionRecord.review_requested_at.desc())
        .limit(1)
    )
    return source if source in source_names(access) else None


def opening_source(access: Access) -> Source:
    """What a page opens on, and what a version is reviewed and reported with."""
    named = access.version.source if access.version else _source_in_review(access)
    return named or default_source(access.study)
