"""Reversing an arc of a stored model, and saying which of the experts' answers that costs."""

from collections.abc import Iterator

from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node, quoted
from beliefvine.model.reversing import with_arc_reversed
from beliefvine.protocol.questions import question_id
from beliefvine_server.access import Access
from beliefvine_server.data.cost import stale_questions
from beliefvine_server.modelling.saving import Applied, current_node, saved
from beliefvine_server.modelling.schemas import Edited
from beliefvine_server.modelling.selection_schemas import Reversal


def reverse_arc(access: Access, reference: str, parent_reference: str, edit: Reversal) -> Edited:
    old = access.model
    node, parent = old.node(reference), old.node(parent_reference)
    edited = _reversed(access, node.key, parent.key, edit)
    notices = [edited.notice, *_on_answers(access, old, node, parent)]
    return edited.model_copy(update={"notice": " ".join(map(str, notices))})


@saved
def _reversed(access: Access, key: str, parent_key: str, edit: Reversal) -> Applied:
    (model, node), (_, parent) = (current_node(access, each, edit) for each in (key, parent_key))
    model, notes = with_arc_reversed(model, node, parent, edit.keep)
    return model, f"Reversed the arc from {quoted(parent)} to {quoted(node)}", *notes


def _on_answers(access: Access, old: Model, node: Node, parent: Node) -> Iterator[Message]:
    if titles := stale_questions(access, old):
        yield Message(
            "The answers to ask again are about {questions}.", questions=some_titles(titles)
        )
    study, gone = access.study, question_id(node, parent)
    answers = (each.expert.latest_answers.get(gone) for each in study.panel if node.ask.arcs)
    if count := sum(answer.has_numbers for answer in answers if answer):
        yield Message.plural(
            "{count:,} answer about the arc in its old direction no longer counts.",
            "{count:,} answers about the arc in its old direction no longer count.",
            count=count,
        )
    if node.ask.arcs and any(each.question == gone for each in study.consensus):
        yield Message("The consensus on that arc no longer counts.")
