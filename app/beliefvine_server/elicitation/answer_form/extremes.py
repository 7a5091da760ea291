"""The form for the question on joint extremes."""

from typing import Any

from beliefvine.chances import chance_text, read_chance
from beliefvine.protocol.events import Answer
from beliefvine.protocol.questions import ExtremesQuestion
from beliefvine_server.elicitation.answer_form.base import AnswerForm
from beliefvine_server.web.forms import Fields


class ExtremesForm(AnswerForm[ExtremesQuestion]):
    """One box, for a chance."""

    template = "extremes"

    @property
    def boxes(self) -> list[str]:
        return ["chance"]

    def filled_in(self, answer: Answer) -> dict[str, str]:
        is_blank = self.question.change or answer.value is None
        return {} if is_blank else {"chance": chance_text(answer.value or 0)}

    def numbers(self, form: Fields) -> dict[str, Any]:
        return {"value": read_chance(form["chance"], field="chance")}
