"""How far a study has come, from a blank canvas to an approved version."""

from dataclasses import dataclass

from beliefvine.model.gaps import Gap, gaps_of, unasked_gaps
from beliefvine.model.opinion import Opinion
from beliefvine_server.access import Access
from beliefvine_server.review import versions
from beliefvine_server.review.schemas import Version
from beliefvine_server.store.experts import expert_records
from beliefvine_server.store.history import notes_on_import


@dataclass(frozen=True)
class Steps:
    asked: list[Gap]  # numbers that the team lacks, and experts are asked for
    unasked: list[Gap]
    experts: int
    submitted: int
    latest: Version | None
    import_notes: str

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
            import_notes=notes_on_import(access.session, access.record),
        )
