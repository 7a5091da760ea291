"""What experts say of an arc's joint extremes, beside what each copula implies."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from pydantic import BaseModel, Field, computed_field

from beliefvine.errors import ConflictError
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.methods.extremes import TAILS, Tail
from beliefvine.protocol.questions import ExtremesQuestion, question_id
from beliefvine.study.panel_answers import ExtremesAnswers, PanelAnswers
from beliefvine.study.participation import LeftOut, OfExpert
from beliefvine.study.pooling import Pool
from beliefvine.tabular import Table


class TailChance(BaseModel):
    """The chance that the node is in its outer 1%, if the parent is in the 1% that goes with it."""

    said: float
    implied: dict[Copula, float] = Field(
        description="If the arc had each copula, at the expert's own rank correlations"
    )
    rationale: str = ""


class Stance(BaseModel):
    tails: dict[Tail, TailChance] = Field(description="Those of the node that were answered")

    @computed_field(description="By least squares on the arcsine scale, over these answers")  # type: ignore[prop-decorator]
    @property
    def nearest(self) -> Copula:
        """On that scale, a judged share is about equally precise at any size."""

        def distance(family: Copula) -> float:
            pairs = [(each.said, each.implied[family]) for each in self.tails.values()]
            return round(float(np.sum(np.diff(np.arcsin(np.sqrt(pairs))) ** 2)), 12)

        return min(COPULAS, key=distance)


class ExpertExtremes(Stance, OfExpert):
    rank_correlation: float = Field(description="Their conditional one for this arc")


class JointExtremes(BaseModel):
    node: str
    parent: str
    copula: Copula = Field(description="The one that the arc has")
    experts: list[ExpertExtremes] = Field(description="Those with a usable answer")
    pool: Stance | None = Field(
        description="The means of both kinds of chance, under the weights for arcs. Null if nobody "
        "with a weight has answered"
    )
    is_approximate: bool = Field(
        description="What is implied takes the node's parents for jointly normal, as the arcs "
        "between them are too many to wait for"
    )
    left_out: list[LeftOut]


def joint_extremes(pool: Pool) -> list[JointExtremes]:
    """For each arc about whose extremes experts are asked, in the order of the interview."""
    return [_of_arc(pool, node, parent) for node, parent in pool.model.extremes_asked]


def _of_arc(pool: Pool, node: Node, parent: Node) -> JointExtremes:
    experts = [found for each in pool.interviews if (found := _of_expert(each, node, parent))]
    answers = [ExtremesAnswers(pool, node, parent, tail) for tail in TAILS]
    pooled = {}
    with suppress(ConflictError):  # there are no weights yet
        pooled = {each.tail: _pooled(each, experts) for each in answers if each.pooled}
    return JointExtremes(
        node=node.id,
        parent=parent.id,
        copula=pool.model.copulas.get(node.id, {}).get(parent.id, "normal"),
        experts=experts,
        pool=Stance(tails=pooled) if pooled else None,
        is_approximate=PanelAnswers(pool, node, parent).is_approximate,
        left_out=[out for each in answers for out in each.omissions],
    )


def _of_expert(interview: Interview, node: Node, parent: Node) -> ExpertExtremes | None:
    tails, number = {}, None
    for tail in TAILS:
        found = interview.find(question_id(node, parent, tail))
        if isinstance(found, ExtremesQuestion) and found.answer and found.state == "answered":
            said, rationale = found.answer.value, found.answer.rationale
            tails[tail] = TailChance(said=said, implied=found.implied(), rationale=rationale)
            number = found.arc.rank_correlation
    return (
        ExpertExtremes.of(interview.expert, tails=tails, rank_correlation=number) if tails else None
    )


def _pooled(answers: ExtremesAnswers, experts: Sequence[ExpertExtremes]) -> TailChance:
    own = [each.tails[answers.tail] for each in experts if answers.tail in each.tails]
    rows = [[each.said, *map(each.implied.__getitem__, COPULAS)] for each in own]
    said, *implied = np.average(rows, axis=0, weights=answers.weights).clip(0, 1).tolist()
    return TailChance(said=said, implied=dict(zip(COPULAS, implied, strict=True)))


def joint_extremes_table(pool: Pool) -> Table:
    """A row for each arc, expert and tail, and for their pool."""
    rows = [
        (arc.parent, arc.node, who, tail, chance.said, *chance.implied.values(), stance.nearest)
        for arc in joint_extremes(pool)
        for who, stance in [*((each.code, each) for each in arc.experts), ("pool", arc.pool)]
        if stance
        for tail, chance in stance.tails.items()
    ]
    names = "parent", "node", "expert", "tail", "said", *COPULAS, "nearest"
    return Table(
        {name: [row[place] for row in rows] for place, name in enumerate(names)},
        "The chance that the node is in its outer 1% if the parent is: as said, and under each "
        "copula at the expert's own rank correlation.",
    )
