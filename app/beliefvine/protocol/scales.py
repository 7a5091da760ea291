"""The scales of a source's arcs, in the model's order of parents."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from beliefvine.errors import InvalidInputError
from beliefvine.model.gaps import Gap
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.protocol.events import ArcMethodName
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.methods import ARC_METHODS, ArcScale, threshold_scores
from beliefvine.protocol.methods.geometry import Ends
from beliefvine.protocol.mixed import Corner, families_at, invert
from beliefvine.protocol.questions import ArcQuestion

_NO_ROOM = "its answer cannot be kept beside the filled numbers"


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


def as_answered(
    interview: Interview, filled: Opinion, fill: Callable[[Gap], float]
) -> Mapping[str, Mapping[str, float | None]]:
    """An expert's filled arcs in the model's order, with the numbers that give back their answers.

    An arc after one that they skipped was asked without that parent. Putting the parent back in
    its place keeps a normal law, but no other. So the answer is read again there, as are those
    below that node. One that can no longer hold is a gap too, and `fill` gives its number.
    """
    arcs = {node: dict(own) for node, own in filled.arcs.items()}
    changed: set[str] = set()
    for question in interview.arc_questions if interview.model.copulas else ():
        node, parent = question.node, question.parent.id
        place = node.parent_ids.index(parent)
        if question.rank_correlation is None or not interview.has_fixed_order(node):
            continue
        is_moved = place > len(question.given)
        if not (is_moved or (changed and changed & filled.ancestral(node.id).arcs.keys())):
            continue
        scale = scales_of(interview.model, Opinion(interview.marginals, arcs), node, place + 1)[-1]
        number = _read_again(question, scale) if is_moved else _read_in_place(question, scale)
        if number is None:
            number = fill(Gap(kind="arc", node=node.id, parent=parent, note=_NO_ROOM))
        arcs[node.id][parent] = number
        changed.add(node.id)
    return arcs


def _said(question: ArcQuestion) -> tuple[ArcMethodName, float]:
    answer = question.answer
    assert answer
    assert answer.value is not None
    return next(name for name in ARC_METHODS if name == answer.method), answer.value


def _read_in_place(question: ArcQuestion, scale: ArcScale) -> float | None:
    with suppress(InvalidInputError):
        return scale.rank_correlation(*_said(question))
    return None


def _read_again(question: ArcQuestion, scale: ArcScale) -> float | None:
    """The number that an answer implies on a scale that has earlier parents which it leaves out."""
    own, implied, (name, value) = question.scale, question.rank_correlation, _said(question)
    assert own
    assert implied is not None
    if own.is_approximate or scale.is_approximate:
        return None
    if name in ("conditional", "ratio"):  # which would now speak of other parents
        name, value = "unconditional", own.answer("unconditional", implied)
    with suppress(InvalidInputError):
        if name != "exceedance":
            return scale.rank_correlation(name, value)
        named = [each.id for each in (*question.given, question.parent)]
        floors = dict(zip(named, own.thresholds.tolist(), strict=False))
        parents = question.node.parent_ids[: len(scale.cholesky)]
        thresholds = *(floors.get(id, -math.inf) for id in parents), float(own.thresholds[-1])
        return invert(partial(scale.mixed.chance, Corner(thresholds)), value)
    return None
