"""One expert's interview: the questions in order, and what their answers amount to."""

from collections.abc import Sequence
from functools import cached_property

from app.engine.marginals import Distribution
from app.engine.vine import Vine
from app.errors import InvalidInputError, NotFoundError
from app.judgement.answers import Answer, Expert, Shown
from app.judgement.editing import check_order
from app.judgement.methods import ArcScale
from app.judgement.model import Model, Node
from app.judgement.opinion import Opinion
from app.judgement.questions import ArcQuestion, MarginalQuestion, Question, Reply, arc_question_id
from app.judgement.wording import order_wording, quoted
from app.numerals import rounded


class Interview:
    """Marginals come first, then arcs, parents before children.

    Every answer is derived afresh from those before it. An arc without a usable answer counts as
    zero, and what is not asked takes the team's number.
    """

    def __init__(self, model: Model, expert: Expert) -> None:
        self.model, self.expert = model, expert
        self._latest = {answer.question: answer for answer in expert.answers}
        # The expert's latest order of each node's parents. All by key.
        self._orders = {a.question.split("-")[1]: a.order for a in expert.answers if a.order}

    @cached_property
    def marginal_questions(self) -> list[MarginalQuestion]:
        return [
            MarginalQuestion(node, self.model.details, self._latest)
            for node in self.model.parents_first
            if node.ask.marginal
        ]

    @cached_property
    def marginals(self) -> dict[str, Distribution]:
        team = {n.id: n.marginal for n in self.model.nodes if n.marginal and not n.ask.marginal}
        return team | {q.node.id: q.marginal for q in self.marginal_questions if q.marginal}

    @cached_property
    def arc_questions(self) -> list[ArcQuestion]:
        vine = Vine(list(self.model.by_id))
        medians = {self.model.by_id[id].key: _median(each) for id, each in self.marginals.items()}
        questions: list[ArcQuestion] = []
        for node in self.model.parents_first:
            parents = self.parent_order(node)
            order = [parent.id for parent in parents]
            try:
                cholesky, obstacle = vine.parent_basis(node.id, order).cholesky, None
            except InvalidInputError as refusal:
                obstacle = str(refusal)
            is_singular = obstacle is not None
            ranks = [] if node.ask.arcs else [arc.rank_correlation or 0.0 for arc in node.parents]
            given: list[Node] = []
            for place, parent in enumerate(parents if node.ask.arcs else ()):
                scale = None
                if not obstacle:
                    if place > len(given):  # a skipped arc follows only those that are not
                        ids = [each.id for each in (*given, parent)]
                        cholesky = vine.parent_basis(node.id, ids).cholesky
                    scale = ArcScale(cholesky, ranks)
                question = ArcQuestion(
                    node,
                    parent,
                    given=given,
                    scale=scale,
                    obstacle=obstacle,
                    medians=medians,
                    details=self.model.details,
                    latest=self._latest,
                )
                questions.append(question)
                if question.state != "skipped":
                    given.append(parent)
                    if question.rank is not None:
                        ranks.append(question.rank)
                    elif not obstacle:
                        obstacle = f"It builds on the answer about {quoted(parent)}."
            if not is_singular:
                vine.attach(node.id, order[: len(ranks)], ranks)
        return questions

    @property
    def questions(self) -> list[Question]:
        return [*self.marginal_questions, *self.arc_questions]

    @cached_property
    def opinion(self) -> Opinion:
        asked: dict[str, dict[str, float | None]] = {}
        for question in self.arc_questions:
            asked.setdefault(question.node.id, {})[question.parent.id] = question.rank
        return Opinion(self.marginals, {**Opinion.of_team(self.model).arcs, **asked})

    def question(self, question_id: str) -> Question:
        is_arc = question_id.startswith("arc-")
        for question in self.arc_questions if is_arc else self.marginal_questions:
            if question.id == question_id:
                return question
        raise NotFoundError("This question is not asked. The team may have removed it.")

    def parent_order(self, node: Node) -> list[Node]:
        """The expert's own order, then any new parents, then those that they do not know about."""
        parents = [self.model.by_id[parent] for parent in node.parent_ids]
        if not node.ask.arcs:
            return parents
        own = self._orders.get(node.key, ())

        def rank(parent: Node) -> tuple[bool, int]:
            answer = self._latest.get(arc_question_id(node, parent))
            skipped = answer is not None and answer.method == "unknown"
            return skipped, own.index(parent.key) if parent.key in own else len(own)

        return sorted(parents, key=rank)

    def asked_node(self, id_or_key: str) -> Node:
        node = self.model.node(id_or_key)
        if not (node.ask.arcs and node.parents):
            raise NotFoundError("The arcs of this node are not asked.")
        return node

    def limiting(self, question: ArcQuestion) -> list[ArcQuestion]:
        """The arcs that set a question's range: its node's earlier ones, then those upstream."""
        if not question.given:
            return []
        lines = [
            set(self.opinion.around(each.id).arcs) for each in (*question.given, question.parent)
        ]
        # Only a line of descent that two of the parents share makes them dependent.
        shared = {node for line in lines if sum(bool(line & o) for o in lines) > 1 for node in line}
        earlier = self.arc_questions[: self.arc_questions.index(question)]
        return [
            other
            for other in reversed(earlier)
            if other.node.id in shared
            or (other.node is question.node and other.parent in question.given)
        ]

    def has_ordered(self, node: Node) -> bool:
        return node.key in self._orders

    def accept(self, question: Question, reply: Reply) -> Answer:
        """The answer to store. One to an arc also fixes the order that it was given in."""
        answer = question.accept(reply)
        if not isinstance(question, ArcQuestion):
            return answer
        order = [parent.key for parent in self.parent_order(question.node)]
        order.remove(question.parent.key)
        order.insert(
            len(order) if reply.method == "unknown" else len(question.given), question.parent.key
        )
        return answer.replace(order=tuple(order))

    def accept_order(self, node: Node, order: Sequence[str]) -> Answer:
        check_order(node, order)
        return Answer(
            question=f"order-{node.key}",
            method="order",
            order=tuple(self.model.by_id[parent].key for parent in order),
            shown=Shown(wording=order_wording(node)),
        )


def _median(marginal: Distribution) -> float:
    """The median as a question states it: as the expert gave it, or else to sensible digits."""
    given = dict(zip(getattr(marginal, "levels", ()), getattr(marginal, "values", ()), strict=True))
    if 0.5 in given:
        return given[0.5]
    lower, median, upper = marginal.value([-0.5, 0, 0.5]).tolist()
    return rounded(median, spread=upper - lower)
