"""The erasure of one expert, and its preview."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import undefer

from beliefvine.io.native.fingerprint import take_fingerprint
from beliefvine_server.access import Access
from beliefvine_server.elicitation.experts import find_expert
from beliefvine_server.names import Name, NameMatcher, terms_of
from beliefvine_server.review.erasure.cells import Cell, Cells, with_dependants, write
from beliefvine_server.review.erasure.redaction import Redaction
from beliefvine_server.review.schemas import Erased, Erasure, Mention
from beliefvine_server.store.attachments import attachment_records
from beliefvine_server.store.experts import update_expert
from beliefvine_server.store.names import names_of
from beliefvine_server.store.records import (
    AnswerRecord,
    ExpertRecord,
    MemberRecord,
    UserRecord,
    VersionRecord,
)
from beliefvine_server.store.scrubbing import scrub_after_commit
from beliefvine_server.store.studies import load_log, lock_experts


class _People(NamedTuple):
    names: Sequence[Name]
    members: Sequence[str]  # their addresses

    @classmethod
    def of(cls, access: Access) -> "_People":
        team = select(UserRecord.email).join(MemberRecord).filter_by(model_id=access.record.id)
        emails = access.session.scalars(team.order_by(UserRecord.email)).all()
        return cls(names_of(access.session, access.record), emails)


class _Plan:
    """What an erasure would write. It is made before the lock, and `update`d under it."""

    def __init__(self, access: Access, code: str, spellings: Sequence[str]) -> None:
        self._code, self.people = code, _People.of(access)
        self._cells = Cells(access.session, access.record.id)
        names = [*self.people.names, *(Name.phrase(code, each) for each in spellings)]
        self._matcher = NameMatcher(names, terms_of(access.model))
        self._redaction = Redaction(self._matcher, code, access.model, self.people.members)
        self._texts: dict[Cell, list[str]] = {}
        self.changes: dict[Cell, dict[str, Any]] = {}
        self.update()

    def update(self) -> None:
        """Works out only the cells that are new, or have changed."""
        known, redaction = self._texts, self._redaction
        self._texts = {
            cell: known[cell] if cell in known else redaction.read(cell.column, cell.value)
            for cell in self._cells
        }
        self.changes = {
            cell: self.changes.get(cell)
            or with_dependants(cell, redaction.redacted(cell.column, cell.value))
            for cell, texts in self._texts.items()
            if texts
        }

    def mentions(self) -> list[Mention]:
        """Each text once, where it first occurs."""
        places: dict[str, str] = {}
        for cell, texts in self._texts.items():
            for text in texts:
                places.setdefault(text, cell.where)
        return [Mention(where=where, parts=self._parts(text)) for text, where in places.items()]

    def _parts(self, text: str) -> list[str]:
        cuts = [at for each in self._redaction.mentions(text) for at in (each.start, each.end)]
        return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]

    def kept(self) -> list[str]:
        """Where the name is also somebody else's, or something else's."""
        spelt = {name.words for name in self.people.names if name.code == self._code} - {()}
        twins = {name.code for name in self.people.names if name.words in spelt} - {self._code}
        terms = self._matcher.terms & {word for words in spelt for word in words}
        return [
            *(
                f"{address} is on the team, and so stays as the author of their edits, comments "
                "and verdicts. If that is this expert, first remove them from the team."
                for address in self.people.members
                if self._redaction.mentions(address)
            ),
            *(
                f"{code} has or had the same name. If that is the same person, erase {code} too."
                for code in sorted(twins)
            ),
            *(
                f"“{word.title()}” is also a word of this model, and is replaced only where it "
                "reads as a person. To replace it everywhere, give it as a spelling."
                for word in sorted(terms)
                if not self._redaction.mentions(word)
            ),
        ]


def erase(access: Access, expert_id: UUID, erasure: Erasure) -> Erased:
    """Every answer keeps its state, and every version and round its numbers and approvals."""
    expert = find_expert(access, expert_id, removed_too=True)
    plan, replacement = _Plan(access, expert.code, erasure.spellings), f"Expert {expert.code}"
    if not erasure.preview:
        with access.changing() as change:
            everyone = lock_experts(change)
            if _People.of(access) == plan.people:
                plan.update()
            else:
                plan = _Plan(access, expert.code, erasure.spellings)
            found = len(plan.mentions())
            passages = f", also in {found:,} of the texts that people typed" if found else ""
            # Before the writing, or the entry would record what the texts were.
            change.log(f"Erased the identity of {expert.code}{passages}")
            write(access.session, plan.changes)
            change.renew_stamps(everyone)
            erased_at = access.record.updated_at
            update_expert(
                expert, name=replacement, former_names=None, token_digest=None, erased_at=erased_at
            )
            if any(cell.table in (AnswerRecord, VersionRecord) for cell in plan.changes):
                _renew_fingerprints(access, everyone)
            scrub_after_commit(access.session)
    kept = plan.kept()
    if attachment_records(access.session, access.record):
        kept.append(
            "Attached pictures and PDFs are neither searched nor rewritten. If one names this "
            "expert, purge it under Experts, Briefing."
        )
    return Erased(replacement=replacement, mentions=plan.mentions(), kept=kept)


def _renew_fingerprints(access: Access, experts: Sequence[ExpertRecord]) -> None:
    """They cover the texts that were rewritten. Each version keeps its rule."""
    stored = select(VersionRecord).filter_by(model_id=access.record.id).options(undefer("*"))
    if versions := access.session.scalars(stored.execution_options(populate_existing=True)).all():
        logs = {each.id: load_log(access.session, each) for each in experts}
        for each in versions:
            renewed = take_fingerprint(each.snapshot, each.source, logs, like=each.fingerprint)
            each.fingerprint = renewed
