"""The chance that one end of an arc is extreme if the other is. It sets no number."""

from typing import ClassVar, Literal, get_args

from beliefvine.chances import chance_text
from beliefvine.messages import Message, Series
from beliefvine.model.quantities import Node, Seed
from beliefvine.protocol.events import Answer, Shown
from beliefvine.protocol.methods.base import AnswerMethod, ArcTerms, Wording

Tail = Literal["high", "low"]
TAILS: tuple[Tail, ...] = get_args(Tail)
LEVELS: dict[Tail, float] = {"high": 0.99, "low": 0.01}  # of the quantiles that extremes lie beyond


class JointExtreme(AnswerMethod):
    title = Message("Joint extremes")
    needs: ClassVar[tuple[str, ...]] = ("value",)

    def wording(self, arc: ArcTerms, tail: Tail, parent_tail: Tail) -> Wording:
        heading = [_supposing(arc.parent, parent_tail), _asking(arc.node, tail)]
        if not (arc.node.is_true_value and arc.parent.is_true_value):
            heading.insert(
                0, Message("Think of one of the {cases}, picked at random.", cases=arc.cases)
            )
        scale = Message(
            "If the two were unrelated, the chance would be 1 in 100. If these extremes always "
            "came together, it would be 100%."
        )
        return Wording(heading, [scale], is_list=True)

    def for_either_sign(self, arc: ArcTerms, tail: Tail) -> Wording:
        """For paper and sheets, which cannot know what the expert will say of the arc."""
        rising = self.wording(arc, tail, tail)
        otherwise = Message(
            "If you think that higher “{parent}” goes with lower “{child}”, suppose the opposite "
            "extreme of “{parent}”.",
            parent=arc.parent.title,
            child=arc.node.title,
        )
        return rising._replace(notes=[otherwise, *rising.notes])

    def in_words(self, answer: Answer, terms: Shown | Node | Seed) -> Message:
        return Series([chance_text(answer.value or 0)])


def _supposing(node: Node, tail: Tail) -> Message:
    title = node.title
    if node.is_true_value and tail == "high":
        return Message(
            "Suppose that “{title}” turns out so high that you had given this only 1 chance in "
            "100.",
            title=title,
        )
    if node.is_true_value:
        return Message(
            "Suppose that “{title}” turns out so low that you had given this only 1 chance in 100.",
            title=title,
        )
    if tail == "high":
        return Message("Suppose that “{title}” is among its highest 1 in 100.", title=title)
    return Message("Suppose that “{title}” is among its lowest 1 in 100.", title=title)


def _asking(node: Node, tail: Tail) -> Message:
    title = node.title
    if node.is_true_value and tail == "high":
        return Message(
            "What is then the chance that “{title}” is so high that you had given this only 1 "
            "chance in 100?",
            title=title,
        )
    if node.is_true_value:
        return Message(
            "What is then the chance that “{title}” is so low that you had given this only 1 "
            "chance in 100?",
            title=title,
        )
    if tail == "high":
        return Message(
            "What is then the chance that “{title}” is among its highest 1 in 100?", title=title
        )
    return Message(
        "What is then the chance that “{title}” is among its lowest 1 in 100?", title=title
    )


JOINT_EXTREME = JointExtreme()
