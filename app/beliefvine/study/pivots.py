"""Which questions a choice turns on: those where one expert's answer changes the best option."""

import math
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from beliefvine.analysis.decision.comparison import SEPARATING_ERRORS, Estimated
from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.model.gaps import Gap
from beliefvine.model.model import Model
from beliefvine.progress import tracked
from beliefvine.protocol.questions import question_id
from beliefvine.results.constraints import Check
from beliefvine.results.preference import Appraisal, Preference
from beliefvine.results.reappraisal import Reappraisal
from beliefvine.study.substitutions import Substitutions

_LEAST_SHARE = 0.02


class Flip(Preference):
    """What one answer makes of the choice, while all other questions keep the pool's."""

    codes: tuple[str, ...] = Field(description="Of the experts who gave the answer")
    is_by_limit: bool = Field(
        default=False,
        description="The pool's option breaks a limit, or one that the pool rules out meets them",
    )


class Approach(BaseModel):
    """How near an answer comes to changing the best option."""

    codes: tuple[str, ...]
    share: float = Field(description="Of the way from the pool's numbers to the tipping point")
    toward: str | None = Field(
        description="The option that would take over. Null if the best nears a limit"
    )


class Pivot(BaseModel):
    """One question, and what the experts' disagreement on it does to the choice."""

    question: str
    kind: Literal["marginal", "arc"]
    node: str
    parent: str | None
    is_agreed: bool = Field(default=False, description="The pool has the group's consensus on it")
    flips: list[Flip] = Field(description="The answers that change it beyond the sampling error")
    nearest: Approach | None = Field(description="Of the other answers. Null if none comes nearer")
    unknown: list[Flip] = Field(description="The answers for which it could not be worked out")

    @property
    def is_idle(self) -> bool:
        """Whether every answer was worked out, and none clearly brings a change nearer."""
        return not (self.flips or self.nearest or self.unknown)

    @property
    def rank(self) -> tuple[float, ...]:
        """Broken limits outweigh any stake. Then come the stake, and how near the others come."""
        return (
            bool(self.flips),
            any(each.broken for each in self.flips),
            max((abs(each.loss or 0) for each in self.flips), default=0),
            sum(len(each.codes) for each in self.flips),
            self.nearest.share if self.nearest else 0,
        )


def rank_pivots(reappraisal: Reappraisal, substitutions: Substitutions) -> list[Pivot]:
    """The questions on which experts differ, with those that flip the pool's best option first."""
    answers, reference = substitutions.by_question(), reappraisal.own.best
    pivots = {question: _blank(reappraisal.model, question) for question in answers}
    for each in tracked([each for own in answers.values() for each in own], is_uneven=True):
        pivot = pivots[each.question]
        try:
            appraisal = reappraisal.under(each.applied_to(reappraisal.network))
        except (InvalidInputError, TooWideError) as refusal:
            pivot.unknown.append(Flip(stance="unknown", problem=refusal.message, codes=each.codes))
            continue
        found = appraisal.preference(reference)
        if found.stance == "other" or (found.stance == "no_option" and reference is not None):
            was_out = appraisal.best not in reappraisal.own.comparison.admissible
            is_by_limit = was_out or bool(found.broken)
            pivot.flips.append(Flip(**dict(found), codes=each.codes, is_by_limit=is_by_limit))
            continue
        ways = _approaches(reappraisal.unchanged, appraisal, reference)
        share, toward = max(ways, key=lambda way: way[0], default=(0, None))
        if share > (pivot.nearest.share if pivot.nearest else _LEAST_SHARE):
            pivot.nearest = Approach(codes=each.codes, share=share, toward=toward)
    return sorted(pivots.values(), key=lambda each: each.rank, reverse=True)


def _blank(model: Model, question: Gap) -> Pivot:
    id = question_id(model.by_id[question.node], model.by_id.get(question.parent or ""))
    return Pivot(**dict(question), question=id, flips=[], nearest=None, unknown=[])


def _approaches(
    pooled: Appraisal, own: Appraisal, reference: int | None
) -> Iterator[tuple[float, str | None]]:
    """The share of the way to each tipping point, with the option that would take over there.

    Another option must both meet the limits and be better, so its furthest condition counts. Better
    options come first, as of several that reach a limit at once the best takes over.
    """
    for option in own.ranked:
        checks = list(zip(pooled.checks[option], own.checks[option], strict=True))
        if option == reference:
            yield from ((_to_bound(*each) if each[1].is_met else 1.0, None) for each in checks)
            continue
        if reference is not None and not own.can_beat(option, reference):
            continue
        shares = [1.0 if now.is_met else _to_bound(was, now) for was, now in checks]
        if reference is not None and min(shares, default=1):
            was, now = pooled.gain(option, reference), own.gain(option, reference)
            shares.append(1.0 if now.value > 0 else _share(was.value, now, 0))
        yield min(shares, default=0), own.labels[option]


def _to_bound(was: Check, now: Check) -> float:
    """Chances go by their logarithms."""
    start, end, bound = was.figure.value, now.figure.value, now.constraint.bound
    if start is None or end is None:
        return 0.0
    share = _share(start, Estimated(end, now.figure.error or 0), bound)
    if share and now.figure.is_chance and min(start, end, bound) > 0:
        return math.log(end / start) / math.log(bound / start)
    return share


def _share(start: float, end: Estimated, goal: float) -> float:
    """Of the way to the goal. A move within the sampling error is none."""
    if goal == start or abs(end.value - start) <= SEPARATING_ERRORS * end.error:
        return 0.0
    share = (end.value - start) / (goal - start)
    return share if 0 < share <= 1 else 0.0
