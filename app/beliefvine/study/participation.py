"""Who takes part in a pool: who counts, whose answers are left out, and who has work left."""

from collections.abc import Collection, Container, Iterable, Iterator
from itertools import compress
from typing import Literal, Self
from uuid import UUID

import numpy as np
from pydantic import BaseModel, Field

from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.messages import Message
from beliefvine.model.quantities import quoted
from beliefvine.numerics.normal import Array
from beliefvine.protocol.events import Expert
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import ArcQuestion, Question, question_id
from beliefvine.scoring.scores import Mask
from beliefvine.study.pooling import Pool, with_asked_arcs
from beliefvine.study.study import Study

Part = Literal["marginals", "arcs"]


class OfExpert(BaseModel):
    id: UUID
    name: str
    code: str

    @classmethod
    def of(cls, expert: Expert, **fields: object) -> Self:
        return cls(id=expert.id, name=expert.name, code=expert.code, **fields)


class LeftOut(OfExpert):
    """An answer that the pool cannot use, whatever weight its expert has."""

    question: str
    title: str
    state: Literal["stale", "waiting", "after_gap"] = Field(
        description="`after_gap` is a good answer on an arc, from someone who has none on an "
        "earlier arc of its node"
    )
    reason: Message


def omission(interview: Interview, question: Question) -> LeftOut | None:
    """Why the pool cannot use an answer, or None if it can or there is none."""
    if question.answer and question.state in ("stale", "waiting"):
        why: dict[str, object] = {"state": question.state, "reason": question.cause or Message("")}
    elif reason := _after_gap(interview, question):
        why = {"state": "after_gap", "reason": reason}
    else:
        return None
    return LeftOut.of(interview.expert, question=question.id, title=question.title, **why)


def _after_gap(interview: Interview, question: Question) -> Message | None:
    """The pool's arc is conditional on the node's earlier arcs, so an answer needs those too."""
    if isinstance(question, ArcQuestion) and question.rank_correlation is not None:
        parents = question.node.parent_ids
        known = interview.opinion.known_prefix(question.node.id, parents)
        if known < parents.index(question.parent.id):
            return Message(
                "The pool's arc builds on that from {gap}, where they have no usable answer.",
                gap=quoted(interview.model.by_id[parents[known]]),
            )
    return None


def omissions(pool: Pool) -> list[LeftOut]:
    """All answers that the pool cannot use, by expert and in the order of the interview."""
    return [out for each in pool.interviews for q in each.questions if (out := omission(each, q))]


def contributors(pool: Pool, agreed: Container[str] = ()) -> dict[Part, Mask]:
    """Who has a share in any pooled marginal, and who in any pooled arc, but for the `agreed` ones.

    Seeds stand in for the marginals only while nobody has answered anything else.
    """
    model = pool.model
    nodes = (n for n in model.nodes if n.ask.marginal and question_id(n) not in agreed)
    marginals = _with_share(pool, (pool.marginals.shares(node) for node in nodes))
    rows = (
        row
        for node in with_asked_arcs(model)
        for parent, row in zip(node.parent_ids, pool.arcs.shares(node), strict=True)
        if question_id(node, model.by_id[parent]) not in agreed
    )
    arcs = _with_share(pool, rows)
    questions = (question for each in pool.interviews for question in each.questions)
    if not any(each.kind != "seed" and each.state == "answered" for each in questions):
        marginals = _with_share(pool, map(pool.marginals.shares, pool.model.seeds))
    return {"marginals": marginals, "arcs": arcs}


def _with_share(pool: Pool, shares: Iterable[Array]) -> Mask:
    """Who has any of the shares. Nobody has, under a weighting that cannot be worked out."""
    nobody = np.zeros(len(pool.interviews))
    try:
        return sum(shares, nobody) > 0
    except ConflictError:
        return nobody > 0


def unweighted(pool: Pool) -> list[Part]:
    """The parts that experts have answered, but none who has a weight."""
    if (equal := pool.equally_weighted) is pool:
        return []
    counts, answered = contributors(pool), contributors(equal)
    return [part for part in counts if answered[part].any() and not counts[part].any()]


def require_weights(pool: Pool, changed: Collection[str]) -> None:
    """Refuses settings under which no expert has a weight, or the weights cannot be worked out.

    Marginals and arcs are each judged only if one of their settings is among the `changed`, so
    that one can be put right while the other is not.
    """
    for_arcs = {"dependence", "manual_dependence", "known"}
    if set(changed) - for_arcs and _has_no_marginals(pool):
        raise InvalidInputError("This gives every expert a weight of zero for the marginals.")
    if set(changed) & for_arcs and pool.interviews and not pool.arcs.weights.any():
        raise InvalidInputError("This gives every expert a weight of zero for the arcs.")


def _has_no_marginals(pool: Pool) -> bool:
    """Whether experts gave quantiles, or else probabilities of states, and none has a weight."""
    if pool.marginals.scoring.assessments.answered.any():
        return not pool.marginals.decision_maker.weights.any()
    return "marginals" in unweighted(pool)


def left_unweighted(study: Study, changed: Expert) -> list[Part]:
    """The parts that would become `unweighted` if one of the study's experts were `changed`.

    Only exclusion and assignment can do that, and only under unequal weights. In other cases no
    pool is worked out. An expert who is to be removed is passed as excluded.
    """
    was = study.interview(changed.source).expert
    is_same = (was.is_excluded, was.assigned) == (changed.is_excluded, changed.assigned)
    if is_same or study.pool.equally_weighted is study.pool:
        return []
    interviews = tuple(
        Interview(study.model, changed) if each.expert is was else each for each in study.interviews
    )
    after = Study(study.model, interviews, settings=study.settings, round=study.round)
    lost = unweighted(after.pool)
    before = unweighted(study.pool) if lost else []
    return [part for part in lost if part not in before]


def awaited(pool: Pool, agreed: Container[str] = ()) -> list[Expert]:
    """The experts who have not submitted, and have work left that can move the pool.

    An answer to one of the `agreed` questions cannot.
    """
    is_under_way = any(
        each.expert.has_submitted or _has_answered_in_person(each.expert, pool.round)
        for each in pool.interviews
    )
    return [
        each.expert
        for each, kinds in zip(pool.interviews, _weighted_kinds(pool), strict=True)
        if not each.expert.has_submitted
        and any(
            question.kind in kinds and question.id not in agreed
            for question in _work_left(each, pool.round, is_under_way)
        )
    ]


def _has_answered_in_person(expert: Expert, round: int) -> bool:
    """Whether the expert, and not the team on their behalf, answered anything in a round."""
    return any(answer.round == round and not answer.entered_by for answer in expert.standing)


def _work_left(interview: Interview, round: int, is_under_way: bool) -> list[Question]:
    """The questions that an expert is still expected to answer or confirm.

    Closing a round gives nobody work until someone takes up the next one. Answers that the team
    entered for an expert need no confirming.
    """
    expert, left = interview.expert, interview.left_in(round)
    rounds = {answer.round for answer in expert.standing}
    if rounds and round not in rounds:
        return left if is_under_way else []
    if _has_answered_in_person(expert, round):
        return left
    return [question for question in left if question.state not in ("answered", "skipped")]


def _weighted_kinds(pool: Pool) -> Iterator[set[str]]:
    """For each expert, the kinds of question on which an answer of theirs can move the pool."""
    everyone = np.ones(len(pool.interviews), dtype=bool)
    try:
        marginals = pool.marginals.weights > 0
        arcs = pool.arcs.weights > 0
    except ConflictError:  # the scores that they rest on are still to come
        marginals = arcs = everyone
    if pool.settings.dependence == "d_calibration":
        arcs = everyone  # their answers make their weight
    asks_nodes = any(node.ask.marginal for node in pool.model.nodes) or with_asked_arcs(pool.model)
    seeds = everyone if pool.settings.rests_on_seeds else marginals & (not asks_nodes)
    for weighted in zip(seeds, marginals, arcs, strict=True):
        yield set(compress(("seed", "marginal", "arc"), weighted))
