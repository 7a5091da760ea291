"""One expert's interview: the questions in order, and what their answers amount to."""

from collections.abc import Mapping, Sequence

from beliefvine.errors import ConflictError, InvalidInputError, NotFoundError
from beliefvine.languages import speaking
from beliefvine.lazy import lazy
from beliefvine.marginals import Distribution
from beliefvine.messages import Message
from beliefvine.model.editing import check_order
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node, Seed
from beliefvine.network.vine import Vine
from beliefvine.protocol.events import Answer, Expert, Reordering
from beliefvine.protocol.methods import ArcScale, ArcTerms, Wording, stated_median, threshold_scores
from beliefvine.protocol.methods.extremes import TAILS
from beliefvine.protocol.methods.geometry import Ends
from beliefvine.protocol.mixed import families_at, is_mixed
from beliefvine.protocol.questions import (
    ArcQuestion,
    ExtremesQuestion,
    QuantileQuestion,
    Question,
    Reply,
    StateQuestion,
    question_id,
)
from beliefvine.protocol.staleness import MAX_DRIFT


class FixedOrderError(ConflictError):
    """An expert asked for their own order of parents where only the model's will do."""


class Interview:
    """The questions to one expert: seeds, then marginals, then arcs, parents before children.

    What an answer implies is derived afresh from the answers before it. An arc without a usable
    answer counts as zero, or as the `filler` has it, and what is not asked takes the team's number.
    """

    def __init__(
        self,
        model: Model,
        expert: Expert,
        filler: Opinion | None = None,
        max_drift: float = MAX_DRIFT,
    ) -> None:
        self.model, self.expert, self._filler, self._max_drift = model, expert, filler, max_drift
        self._latest, self._orders = expert.latest_answers, expert.parent_orders

    def filled_from(self, filler: Opinion) -> "Interview":
        """The interview in which unanswered arcs take the numbers of `filler`."""
        return Interview(self.model, self.expert, filler, self._max_drift)

    @lazy
    def marginal_questions(self) -> list[QuantileQuestion | StateQuestion]:
        """The questions about seeds, and then those about the nodes' marginals."""
        asked: list[Node | Seed] = [*self.model.seeds]
        asked += [node for node in self.model.parents_first if node.ask.marginal]
        return [
            StateQuestion(node, self.model.details, self._latest)
            if isinstance(node, Node) and node.states
            else QuantileQuestion(node, self.model.details, self._latest)
            for node in asked
            if self.expert.is_assigned(node.key)
        ]

    @lazy
    def marginals(self) -> dict[str, Distribution]:
        team = {n.id: n.marginal for n in self.model.nodes if n.marginal and not n.ask.marginal}
        own = [question for question in self.marginal_questions if question.kind == "marginal"]
        return team | {question.node.id: question.marginal for question in own if question.marginal}

    @lazy
    def arc_questions(self) -> list[ArcQuestion]:
        vine = Vine(list(self.model.by_id))
        medians = {
            self.model.by_id[id].key: stated_median(each) for id, each in self.marginals.items()
        }
        questions: list[ArcQuestion] = []
        attached: dict[str, dict[str, float]] = {}
        for node in self.model.parents_first:
            order = [parent.id for parent in self.parent_order(node)]
            try:
                of_all, obstacle = vine.parent_basis(node.id, order).cholesky, None
            except InvalidInputError as refusal:
                obstacle = refusal.message
            is_singular = obstacle is not None
            values = [] if node.ask.arcs else [arc.rank_correlation or 0.0 for arc in node.parents]
            given: list[Node] = []
            asked = node.parent_ids if self.has_fixed_order(node) else order
            for parent in map(self.model.node, asked if self._asks_arcs(node) else ()):
                scale = None
                if not obstacle:
                    cholesky, ids = of_all, [each.id for each in (*given, parent)]
                    if ids != order[: len(ids)]:  # a skipped arc follows only those that are not
                        cholesky = vine.parent_basis(node.id, ids).cholesky
                    thresholds = threshold_scores([*given, parent, node], self.marginals)
                    families = families_at(self.model, node, ids, attached)
                    scale = ArcScale(cholesky, values, thresholds, Ends.of(parent, node), families)
                cases = self.model.details.cases_in_words
                terms = ArcTerms(node, parent, tuple(given), medians, cases)
                question = ArcQuestion(
                    self.model, terms, scale, obstacle, self._latest, self._max_drift
                )
                questions.append(question)
                if question.state != "skipped":
                    given.append(parent)
                    if (number := self._number_for(question)) is not None:
                        values.append(number)
                    elif not obstacle:
                        obstacle = Message(
                            "It builds on the answer about “{title}”.", title=parent.title
                        )
            if self._filler and node.ask.arcs and len(values) < len(order):
                borrowed = list(self._filler.restatable(node.id, order).values())[len(values) :]
                values = values + [value or 0.0 for value in borrowed]
            if not is_singular:
                vine.attach(node.id, order[: len(values)], values)
                attached[node.id] = dict(zip(order, values, strict=False))
        return questions

    def _number_for(self, question: ArcQuestion) -> float | None:
        """The conditional rank correlation of an arc, on which later questions build."""
        return question.rank_correlation

    @lazy
    def dependence_questions(self) -> list[ArcQuestion | ExtremesQuestion]:
        """Each arc, followed by any on its joint extremes unless the expert has skipped it."""
        questions: list[ArcQuestion | ExtremesQuestion] = []
        for arc in self.arc_questions:
            questions.append(arc)
            if arc.own.extremes and arc.state != "skipped":
                is_asked = (arc.node, arc.parent) in self.model.extremes_asked
                questions += [
                    ExtremesQuestion(arc, tail, self._latest) for tail in TAILS if is_asked
                ]
        return questions

    @property
    def questions(self) -> list[Question]:
        return [*self.marginal_questions, *self.dependence_questions]

    @lazy
    def opinion(self) -> Opinion:
        asked: dict[str, dict[str, float | None]] = {
            node.id: dict.fromkeys(parent.id for parent in self.parent_order(node))
            for node in self.model.nodes
            if node.ask.arcs
        }
        for question in self.arc_questions:
            asked[question.node.id][question.parent.id] = question.rank_correlation
        arcs = {**Opinion.of_team(self.model).arcs, **asked}
        return Opinion(self.marginals, arcs, self.model.copulas)

    def left_in(self, round: int) -> list[Question]:
        """The questions still to do. A later round asks to revise or confirm each answer."""
        return [question for question in self.questions if not question.is_done_in(round)]

    def find(self, id: str) -> Question | None:
        is_of_arc = id.startswith(("arc-", "extremes-"))
        return (self._arcs_by_id if is_of_arc else self._marginals_by_id).get(id)

    def question(self, id: str) -> Question:
        if question := self.find(id):
            return question
        raise NotFoundError("This question is not asked of this expert.")

    @lazy
    def _marginals_by_id(self) -> Mapping[str, Question]:
        return {question.id: question for question in self.marginal_questions}

    @lazy
    def _arcs_by_id(self) -> Mapping[str, Question]:
        return {question.id: question for question in self.dependence_questions}

    def _asks_arcs(self, node: Node) -> bool:
        return node.ask.arcs and self.expert.is_assigned(node.key)

    def has_fixed_order(self, node: Node) -> bool:
        """Whether its arcs are asked in the model's order, as another would be another law."""
        return is_mixed(self.model, node)

    def parent_order(self, node: Node) -> list[Node]:
        """The expert's own order, then any new parents, then those that they do not know about."""
        parents = [self.model.by_id[parent] for parent in node.parent_ids]
        if not node.ask.arcs:
            return parents
        own = () if self.has_fixed_order(node) else self._orders.get(node.key, ())

        def place(parent: Node) -> tuple[bool, int]:
            answer = self._latest.get(question_id(node, parent))
            skipped = answer is not None and not answer.has_numbers
            return skipped, own.index(parent.key) if parent.key in own else len(own)

        return sorted(parents, key=place)

    def asked_node(self, id_or_key: str) -> Node:
        node = self.model.node(id_or_key)
        if not (self._asks_arcs(node) and node.parents):
            raise NotFoundError("The arcs of this node are not asked.")
        return node

    def limiting(self, question: ArcQuestion) -> list[ArcQuestion]:
        """The arcs that set a question's range: its node's earlier ones, then those upstream."""
        if not question.given:
            return []
        lines = [
            set(self.opinion.ancestral(each.id).arcs) for each in (*question.given, question.parent)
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

    def can_reorder(self, node: Node) -> bool:
        return len(node.parents) > 1 and not self.has_fixed_order(node)

    def needs_order(self, node: Node) -> bool:
        return self.can_reorder(node) and node.key not in self._orders

    def accept(self, question: Question, reply: Reply) -> Answer:
        """The answer to store. One to an arc also fixes the order that it was given in."""
        with speaking(self.model.details.language):  # in which its wording was seen
            answer = question.accept(reply)
        if not isinstance(question, ArcQuestion):
            return answer
        order = [parent.key for parent in self.parent_order(question.node)]
        order.remove(question.parent.key)
        order.insert(len(question.given) if reply.has_numbers else len(order), question.parent.key)
        return answer.replace(order=tuple(order))

    def accept_order(self, node: Node, order: Sequence[str]) -> Reordering:
        """The event to store for a new order of a node's parents, given by their ids."""
        check_order(node, order)
        if self.has_fixed_order(node) and list(order) != list(node.parent_ids):
            raise FixedOrderError(
                "The team has fixed the order of the influences on “{title}”.", title=node.title
            )
        keys = tuple(self.model.by_id[parent].key for parent in order)
        with speaking(self.model.details.language):
            return Reordering(node=node.key, order=keys, wording=str(order_wording(node)))


def order_wording(node: Node) -> Wording:
    question = Message("What influences “{title}” most?", title=node.title)
    return Wording([question], [Message("Put the strongest influence first.")])
