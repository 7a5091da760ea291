"""Reviewers' verdicts, and the rules by which a version is approved or objected to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field

from beliefvine.io.native.fields import Count, Moment, Words
from beliefvine.io.native.fingerprint import digest, digest_without_answers
from beliefvine.io.native.snapshot import Snapshot
from beliefvine.protocol.source import Source
from beliefvine.study.pooling import PoolSettings
from beliefvine.values import Value

Decision = Literal["approved", "changes_requested"]
State = Literal["saved", "in_review", "changes_requested", "approved"]


class Verdict(Value):
    """A reviewer's decision on a version."""

    author: Words
    verdict: Decision
    note: Words
    at: Moment
    version: Count
    lapsed_at: Moment | None = Field(
        default=None,
        description="Of an objection whose author was no longer a reviewer when another approved",
    )


def standing(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Each reviewer's latest verdict, unless it has lapsed. `verdicts` are oldest first."""
    latest = {each.author: each for each in verdicts}
    return [each for each in latest.values() if not each.lapsed_at]


def objections(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The requests for changes that still stand."""
    return [each for each in standing(verdicts) if each.verdict == "changes_requested"]


def approval_state(verdicts: Iterable[Verdict], *, is_requested: bool) -> State:
    """A version is approved once a reviewer has approved it, while no other objects to it."""
    if decisions := {each.verdict for each in standing(verdicts)}:
        return "changes_requested" if "changes_requested" in decisions else "approved"
    return "in_review" if is_requested else "saved"


@dataclass(frozen=True)
class Outline:
    """What it takes to tell quickly whether two snapshots of a study hold the same.

    They do if their frames are equal and each respondent's replies are too. Fingerprints cannot
    tell, as they change whenever an answer is confirmed or saved again.
    """

    frame: str  # a digest of all but what the experts said
    lengths: dict[Source, int]  # of the respondents' logs
    staleness: str  # a digest of what else decides whether an answer is stale

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        respondents = snapshot.respondents
        pool = snapshot.pool if respondents else PoolSettings()
        has_pooled_curves = len(respondents) > 1 and any(
            node.ask.marginal and not node.states for node in snapshot.nodes
        )
        scenarios = sorted(snapshot.scenarios, key=lambda each: each.name)
        agreed = {key for each in snapshot.consensus for key in each.shown.meanings}
        bare = snapshot.replace(
            nodes=[n if n.key in agreed else n.replace(meaning=None) for n in snapshot.nodes],
            seeds=[each.replace(meaning=None) for each in snapshot.seeds],
            experts=[
                each.replace(answers=1, assigned=each.assigned and sorted(each.assigned))
                for each in respondents
            ],
            fills={source: fill for source, fill in snapshot.fills.items() if fill.plain()},
            pool=pool if has_pooled_curves else pool.replace(curve="mixture"),
            scenarios=[each.replace(number=0) for each in scenarios],
        )
        meanings = [each.meaning for each in (*snapshot.nodes, *snapshot.seeds)]
        return cls(
            digest_without_answers(bare),
            {Source.of_expert(each.id): each.answers for each in respondents},
            digest([meanings, snapshot.max_drift]),
        )

    def is_like(self, other: Self, reply_alike: Callable[[Source], bool]) -> bool:
        """`reply_alike` compares one expert's replies, and is called only where that is needed."""
        if self == other or self.frame != other.frame:
            return self == other
        likeliest_first = sorted(self.lengths, key=lambda e: self.lengths[e] == other.lengths[e])
        return all(map(reply_alike, likeliest_first))
