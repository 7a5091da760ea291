"""The optional question on whether the extremes of an arc's two ends come together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.messages import Message
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine.protocol.events import Answer, MethodName
from beliefvine.protocol.methods import Wording
from beliefvine.protocol.methods.extremes import JOINT_EXTREME, LEVELS, JointExtreme, Tail
from beliefvine.protocol.mixed import Corner
from beliefvine.protocol.questions.arcs import ArcQuestion
from beliefvine.protocol.questions.base import Kind, Question, Reply, question_id
from beliefvine.protocol.staleness import redefinition

_NAMES: dict[Tail, Message] = {"high": Message("high extremes"), "low": Message("low extremes")}


class ExtremesQuestion(Question):
    """The chance that the node is in its `tail`, if the parent is in the tail that goes with it.

    Which of the parent's tails that is follows from the expert's answer about the `arc`, for which
    the question therefore waits.
    """

    node: Node

    def __init__(self, arc: ArcQuestion, tail: Tail, latest: Mapping[str, Answer]) -> None:
        self.arc, self.tail, self.node, self.parent = arc, tail, arc.node, arc.parent
        self.id = question_id(arc.node, arc.parent, tail)
        self.answer = answer = latest.get(self.id)
        if answer and answer.has_numbers:
            self.change = self._change_since(answer)
        if answer and not answer.has_numbers:
            self.state = "skipped"
        elif not self.methods:
            self.state, self.cause = "waiting", self.obstacle
        elif answer:
            self.state, self.cause = "stale" if self.change else "answered", self.change

    @property
    def kind(self) -> Kind:
        return "extremes"

    @property
    def title(self) -> str:
        return f"{self.arc.title} ({_NAMES[self.tail]})"

    @property
    def obstacle(self) -> Message:
        return Message("It builds on the answer about “{title}”.", title=self.arc.title)

    @property
    def parent_tail(self) -> Tail:
        is_falling = (self.arc.rank_correlation or 0) < 0
        return "high" if (self.tail == "high") != is_falling else "low"

    @property
    def methods(self) -> Sequence[MethodName]:
        return () if self.arc.rank_correlation is None else ("extremes",)

    @property
    def default_method(self) -> MethodName:
        return "extremes"

    def method(self, name: MethodName) -> JointExtreme:
        if name != "extremes":
            raise InvalidInputError(
                "This question cannot be answered by {name}.", name=name, field="method"
            )
        return JOINT_EXTREME

    def wording(self, method: MethodName) -> Wording:
        return self.method(method).wording(self.arc.terms, self.tail, self.parent_tail)

    @property
    def printed_wording(self) -> Wording:
        return JOINT_EXTREME.for_either_sign(self.arc.terms, self.tail)

    def _substance(self, method: MethodName | None) -> dict[str, Any]:
        tails = (self.node, self.tail), (self.parent, self.parent_tail)
        return {
            "thresholds": {each.key: LEVELS[tail] for each, tail in tails},
            "meanings": {each.key: each.meaning for each, _ in tails},
        }

    def accept(self, reply: Reply) -> Answer:
        if reply.has_numbers and not self.methods:
            raise ConflictError("This question has to wait. {reason}", reason=self.obstacle)
        answer = self._answer(reply)
        if answer.value is not None and not 0 <= answer.value <= 1:
            raise InvalidInputError("A chance lies between 0 and 1, or 100%.", field="value")
        return answer

    def feedback(self, answer: Answer) -> Message | None:
        if answer.value is None:
            return None
        if answer.value < 0.0095:
            return Message("This means that the one extreme makes the other less likely.")
        if answer.value <= 0.0105:
            return Message("This means that the one extreme says nothing about the other.")
        if answer.value < 0.25:
            return Message(
                "This means that the one extreme makes the other likelier, but mostly comes alone."
            )
        if answer.value <= 0.5:
            return Message("This means that these extremes often come together.")
        return Message("This means that these extremes mostly come together.")

    def implied(self) -> dict[Copula, float]:
        """The answer under each copula for this arc, at the expert's own rank correlations."""
        scale, number = self.arc.scale, self.arc.rank_correlation
        assert scale
        assert number is not None
        ends = ndtri([LEVELS[self.parent_tail], LEVELS[self.tail]]).tolist()
        thresholds = (*[-np.inf] * len(scale.earlier), *ends)
        corner = Corner(thresholds, self.tail == "high", self.parent_tail == "high")
        return {family: scale.under(family).chance(corner, number) for family in COPULAS}

    def _change_since(self, answer: Answer) -> Message | None:
        if cause := redefinition(answer.shown, [self.node, self.parent]):
            return cause
        then = answer.shown.thresholds.get(self.parent.key)
        if self.methods and then not in (None, LEVELS[self.parent_tail]):
            return Message("The link between the two now runs the other way.")
        return None
