"""How far a study has come, from a blank canvas to an approved version."""

from dataclasses import dataclass

from app.judgement.opinion import Opinion
from app.judgement.resolve import Gap, gaps_of
from app.judgement.unasked import unasked_gaps
from app.review import versions
from app.review.schemas import Version
from app.store.experts import expert_records
from app.web.access import Access


@dataclass(frozen=True)
class Steps:
    asked: list[Gap]  # numbers that the team lacks, and experts are asked for
    unasked: list[Gap]
    experts: int
    submitted: int
    latest: Version | None

    @classmethod
    def of(cls, access: Access, team: Opinion) -> "Steps":
        unasked = unasked_gaps(access.model)
        own = set(unasked)
        experts = [e for e in expert_records(access.session, access.record) if not e.is_excluded]
        return cls(
            asked=[gap for gap in gaps_of(team) if gap not in own],
            unasked=unasked,
            experts=len(experts),
            submitted=sum(each.submitted_at is not None for each in experts),
            latest=next(iter(versions.review(access, latest=1).versions), None),
        )
