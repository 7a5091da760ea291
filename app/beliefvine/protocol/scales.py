"""The scales of a source's arcs, in the model's order of parents."""

import math
from contextlib import suppress
from functools import partial

from beliefvine.errors import InvalidInputError
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.methods import ARC_METHODS, ArcScale, threshold_scores
from beliefvine.protocol.methods.geometry import Ends
from beliefvine.protocol.mixed import Corner, families_at, invert
from beliefvine.protocol.questions import ArcQuestion


def scales_of(
    model: Model, opinion: Opinion, node: Node, count: int | None = None
) -> list[ArcScale]:
    """The scales of the node's first `count` arcs. A missing number counts as zero."""
    ids = node.parent_ids[:count]
    arcs = {id: opinion.arcs[node.id][id] for id in ids}
    above = Opinion({}, {**opinion.arcs, node.id: arcs}).ancestral(node.id)
    thresholds = threshold_scores([*(model.by_id[id] for id in ids), node], opinion.marginals)
    cholesky = above.vine.parent_basis(node.id, list(ids)).cholesky
    values = [value or 0.0 for value in arcs.values()]
    return [
        ArcScale(
            cholesky,
            values[:place],
            thresholds,
            Ends.of(model.by_id[id], node),
            families_at(model, node, ids[: place + 1], opinion.arcs),
        )
        for place, id in enumerate(ids)
    ]


def as_answered(interview: Interview, filled: Opinion) -> Opinion:
    """An expert's filled arcs in the model's order, with the numbers that give back their answers.

    An arc after one that they skipped was asked without that parent. Putting the parent back in
    its place keeps a normal law, but no other, so the answer is read again there. One that the
    filled number leaves no room for keeps its restated number.
    """
    arcs = {node: dict(own) for node, own in filled.arcs.items()}
    for question in interview.arc_questions if interview.model.copulas else ():
        node, place = question.node, question.node.parent_ids.index(question.parent.id)
        is_moved = place > len(question.given) and interview.has_fixed_order(node)
        if is_moved and question.rank_correlation is not None:
            now = Opinion(interview.marginals, arcs)
            scale = scales_of(interview.model, now, node, place + 1)[-1]
            with suppress(InvalidInputError):
                arcs[node.id][question.parent.id] = _read_again(question, scale)
    return Opinion(filled.marginals, arcs, filled.copulas)


def _read_again(question: ArcQuestion, scale: ArcScale) -> float:
    """The number that an answer implies on a scale that has earlier parents which it leaves out."""
    own, answer, implied = question.scale, question.answer, question.rank_correlation
    assert own
    assert answer
    assert implied is not None
    name = next(name for name in ARC_METHODS if name == answer.method)
    if name in ("conditional", "ratio"):  # which would now speak of other parents
        name = "unconditional"
    value = own.answer(name, implied)
    if name != "exceedance":
        return scale.rank_correlation(name, value)
    named = [each.id for each in (*question.given, question.parent)]
    parents = question.node.parent_ids[: len(scale.cholesky)]
    floors = dict(zip(named, own.thresholds.tolist(), strict=False))
    corner = Corner((*(floors.get(id, -math.inf) for id in parents), float(own.thresholds[-1])))
    return invert(partial(scale.mixed.chance, corner), value)
