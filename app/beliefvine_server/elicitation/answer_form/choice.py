"""Which form a question is answered in."""

from collections.abc import Mapping
from typing import Any, cast

from beliefvine.protocol.events import MethodName
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import (
    ArcQuestion,
    ExtremesQuestion,
    QuantileQuestion,
    Question,
    StateQuestion,
)
from beliefvine_server.elicitation.answer_form.arc import ArcForm
from beliefvine_server.elicitation.answer_form.base import AnswerForm
from beliefvine_server.elicitation.answer_form.boards import ChancesForm, RouletteForm
from beliefvine_server.elicitation.answer_form.continuous import PromptedForm
from beliefvine_server.elicitation.answer_form.extremes import ExtremesForm
from beliefvine_server.elicitation.answer_form.states import EventForm, StatesForm

_FORMS: Mapping[type[Question], type[AnswerForm[Any]]] = {
    QuantileQuestion: PromptedForm,
    StateQuestion: StatesForm,
    ArcQuestion: ArcForm,
    ExtremesQuestion: ExtremesForm,
}
_BOARDS: Mapping[MethodName, type[AnswerForm[Any]]] = {
    "roulette": RouletteForm,
    "probabilities": ChancesForm,
}


def form_for(interview: Interview, question: Question, method: str) -> AnswerForm[Any]:
    """The method is as a browser sent it. It is checked where numbers are read by it."""
    name = cast(MethodName, method or question.default_method)
    if isinstance(question, StateQuestion) and question.node.event_state:
        return EventForm(interview, question, name)
    board = _BOARDS.get(name) if isinstance(question, QuantileQuestion) else None
    return (board or _FORMS[type(question)])(interview, question, name)


def opening_method(question: Question, round: int, *, is_from_paper: bool) -> MethodName:
    """The earlier answer's method, or the printed one for whoever types for an expert."""
    answer = question.answer
    wanted = [answer.method] if answer and (answer.round == round or not is_from_paper) else []
    wanted += [question.printed_method] if is_from_paper else []
    return next((each for each in wanted if each in question.methods), question.default_method)
