"""The form for an arc."""

from typing import Any, NamedTuple

from beliefvine.charts.slider import Slider
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, Series
from beliefvine.model.editing import arc_place
from beliefvine.protocol.events import Answer, ArcMethodName
from beliefvine.protocol.methods import InfeasibleAnswerError
from beliefvine.protocol.questions import (
    ArcQuestion,
)
from beliefvine.results.typical_cases import dividing_lines, typical_cases
from beliefvine_server.elicitation.answer_form.base import AnswerForm, Preview
from beliefvine_server.web.forms import Fields


class ArcRange(NamedTuple):
    """The feasible answers, and the one that means no further influence, as they are typed."""

    low: float
    high: float
    neutral: float
    slider: Slider


class ArcForm(AnswerForm[ArcQuestion]):
    """One number and a slider, which serve every `ArcMethod`."""

    template = "arc"

    @property
    def boxes(self) -> list[str]:
        return ["value"]

    @property
    def range(self) -> ArcRange | None:
        if (scale := self.question.scale) is None:
            return None
        name, factor = self._offered, self.question.method(self.method).factor
        low, high = (factor * end for end in scale.bounds(name))
        neutral = round(factor * scale.answer(name, 0.0), 6)
        return ArcRange(low, high, neutral, Slider.within(low, high))

    @property
    def is_as_printed(self) -> bool:
        """Whether the questionnaire, which takes parents in the model's order, asks the same."""
        question, conditions = self.question, self.question.method(self.method).conditions
        printed = question.node.parent_ids[: arc_place(question.node, question.parent)]
        asked = [each.id for each in conditions(question.given)]
        return self.method == question.paper_method and set(conditions(printed)) == set(asked)

    def filled_in(self, answer: Answer) -> dict[str, str]:
        question = self.question
        if question.change or answer.value is None:
            return {}
        if answer.method == self.method:
            return {"value": question.method(answer.method).as_typed(answer.value)}
        if question.scale is None or question.rank_correlation is None:
            return {}
        restated = question.scale.answer(self._offered, question.rank_correlation)
        return {"value": question.method(self._offered).as_typed(restated, 3)}

    def numbers(self, form: Fields) -> dict[str, Any]:
        if (scale := self.question.scale) is None:
            return {}
        return {"value": form.arc_answer("value", self._offered, scale.bounds(self._offered))}

    def picture(self, answer: Answer) -> Preview:
        scale, implied = self.question.scale, answer.rank_correlation
        if scale is None or implied is None or self.question.method(answer.method).uses_events:
            return Preview()  # a cloud of typical cases would hold no rare event
        if scale.is_approximate:
            return Preview()
        cases = typical_cases(
            scale, implied, given_above=self.question.method(answer.method).uses_medians
        )
        return Preview(cases=cases, lines=dividing_lines(scale))

    def explained(self, refusal: InvalidInputError) -> Preview:
        if not (self.question.scale and isinstance(refusal, InfeasibleAnswerError)):
            return super().explained(refusal)
        if self.question.scale.is_limited(self._offered):
            return Preview(refusal.message, self.interview.limiting(self.question))
        ends = Message("The very ends would mean a link without any exception.")
        if self.question.scale.family != "normal":
            ends = Message("The kind of link that the team has chosen allows no more.")
        return Preview(Series([refusal.message, ends], " "))

    @property
    def _offered(self) -> ArcMethodName:
        for method in self.question.methods:
            if method == self.method:
                return method
        raise InvalidInputError(
            "This question cannot be answered in that way. Please reload the page."
        )
