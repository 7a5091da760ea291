"""Erasing an expert's identity: their name, also where people typed it."""

import re
from collections.abc import Iterator, Sequence
from uuid import UUID

from sqlalchemy import select

from app.elicitation.experts import find_expert
from app.review.schemas import Erased, Erasure, Mention
from app.store.experts import update_expert
from app.store.records import AnswerRecord, CommentRecord, ExpertRecord, VerdictRecord, now
from app.store.scrubbing import scrub_after_commit
from app.store.studies import lock_experts
from app.web.access import Access

# A letter or digit of a script that has spaces between its words.
_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\U0010ffff]"
Passage = AnswerRecord | CommentRecord | VerdictRecord


def _pattern(spellings: Sequence[str]) -> re.Pattern[str]:
    """Any of them as whole words, in any case and with any spacing. The longest wins."""

    def whole(spelling: str) -> str:
        before = f"(?<!{_LETTER})" if re.match(_LETTER, spelling[0]) else ""
        after = f"(?!{_LETTER})" if re.match(_LETTER, spelling[-1]) else ""
        return before + r"\s+".join(map(re.escape, spelling.split())) + after

    longest_first = sorted((each.strip() for each in spellings), key=len, reverse=True)
    return re.compile(f"({'|'.join(map(whole, longest_first))})", re.IGNORECASE)


def _passages(access: Access) -> Iterator[tuple[str, str, Passage]]:
    """All free text that is not part of the model: where it is, what it says, and its row."""
    session, own = access.session, {"model_id": access.record.id}
    answers = select(ExpertRecord, AnswerRecord).filter_by(**own).join(AnswerRecord)
    for expert, answer in session.execute(answers.order_by(AnswerRecord.id)):
        yield f"A rationale of {expert.code}", answer.data.get("rationale", ""), answer
    for comment in session.scalars(select(CommentRecord).filter_by(**own).order_by("number")):
        yield f"A comment by {comment.author}", comment.text, comment
    for verdict in session.scalars(select(VerdictRecord).filter_by(**own).order_by("id")):
        yield f"A note on version {verdict.version}", verdict.note, verdict


def erase(access: Access, expert_id: UUID, erasure: Erasure) -> Erased:
    """Rounds and versions hold no names or texts of their own, so this reaches them too."""
    change = None if erasure.preview else access.change()
    everyone = lock_experts(change) if change else ()
    expert = find_expert(access, expert_id, removed_too=True)
    pattern, code = _pattern(erasure.spellings or [expert.name]), f"Expert {expert.code}"
    found = [(where, text, row) for where, text, row in _passages(access) if pattern.search(text)]
    if change:
        for _, text, row in found:
            _rewrite(row, pattern.sub(code, text))
        for each in everyone:
            update_expert(each)
        update_expert(expert, name=code, token_digest=None, erased_at=now())
        passages = f", also in {len(found):,} of the texts that people typed" if found else ""
        scrub_after_commit(access.session)
        change.log(f"Erased the identity of {expert.code}{passages}")
    mentions = [Mention(where=where, parts=pattern.split(text)) for where, text, _ in found]
    return Erased(replacement=code, mentions=mentions)


def _rewrite(row: Passage, text: str) -> None:
    if isinstance(row, AnswerRecord):
        row.data = {**row.data, "rationale": text}
    elif isinstance(row, CommentRecord):
        row.text = text
    else:
        row.note = text
