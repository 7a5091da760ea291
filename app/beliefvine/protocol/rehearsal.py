"""The interview of no expert, in which the team can see any question as it will be put."""

from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from beliefvine.errors import RefusalError
from beliefvine.marginals import Ordinal
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.numerals import rounded
from beliefvine.protocol.events import Answer, Expert
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import ArcQuestion, ExtremesQuestion, Reply, question_id

_SOME_LINK, _SOME_CHANCE = 0.4, 0.01


def rehearsal(model: Model, id: str = "") -> Interview:
    """An interview with just the answers that the question `id` builds on.

    Those are the team's own numbers, or else made up. A continuous node without a marginal stays
    unanswered, so that the question says "its median" where an expert would see their own.
    """
    interview = Interview(model, Expert(UUID(int=0), "", ""))
    asked = interview.find(id)
    arc = asked.arc if isinstance(asked, ExtremesQuestion) else asked
    if not isinstance(arc, ArcQuestion):
        return interview
    answers = _marginal_answers(interview, [*arc.given, arc.parent, arc.node])
    interview = Interview(model, interview.expert.followed_by(answers))
    before = arc.given if arc is asked else (*arc.given, arc.parent)
    for parent, own in zip(before, arc.node.parents, strict=False):
        value = _SOME_LINK if own.rank_correlation is None else own.rank_correlation
        earlier = interview.question(question_id(arc.node, parent))
        with suppress(RefusalError):  # the question then says what it waits for
            answer = interview.accept(earlier, Reply(method="conditional", value=value))
            interview = Interview(model, interview.expert.followed_by([answer]))
    return interview


def _marginal_answers(interview: Interview, nodes: list[Node]) -> Iterator[Answer]:
    for node in nodes:
        question = interview.find(question_id(node))
        if question and node.states:
            yield question.accept(Reply(method="probabilities", values=_shares(node)))
        elif question and node.marginal:
            values = node.marginal.quantile(interview.model.details.levels).tolist()
            with suppress(RefusalError):
                yield question.accept(Reply(method="quantiles", values=_tidied(values)))


def _shares(node: Node) -> tuple[float, ...]:
    if isinstance(node.marginal, Ordinal):
        return node.marginal.probabilities
    if event := node.event_state:
        return tuple(_SOME_CHANCE if each == event else 1 - _SOME_CHANCE for each in node.states)
    return (1 / len(node.states),) * len(node.states)


def _tidied(values: list[float]) -> tuple[float, ...]:
    return tuple(rounded(value, spread=values[-1] - values[0]) for value in values)
