"""The forms for a continuous node or a seed: what they share, and the one with fixed prompts."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, cast

from beliefvine.chances import RARE, chance_text, read_ratio
from beliefvine.charts.curves import LARGE_BINS
from beliefvine.errors import InvalidInputError
from beliefvine.model.ranges import Statement, natural_limits
from beliefvine.numerals import as_typed
from beliefvine.protocol.events import Answer
from beliefvine.protocol.methods.continuous import Prompt, PromptedMethod
from beliefvine.protocol.questions import QuantileQuestion, Reply, statement
from beliefvine.results.curves import marginal_curves
from beliefvine_server.elicitation.answer_form.base import AnswerForm, Preview
from beliefvine_server.web.forms import Fields


class ContinuousForm(AnswerForm[QuantileQuestion]):
    """Its screen includes the template that `entry` names."""

    template = "marginal"
    entry: ClassVar[str]

    @abstractmethod
    def stated(self, form: Fields) -> dict[str, Any]:
        """What was typed, as the fields that the method needs."""

    @abstractmethod
    def restated(self, answer: Answer) -> dict[str, str]:
        """The fields for an earlier answer to the same question, by the same method."""

    @property
    def earlier(self) -> Answer | None:
        """The answer to start from. Another method's numbers were never said in this way."""
        answer = None if self.question.change else self.question.answer
        return answer if answer and answer.method == self.method else None

    def filled_in(self, answer: Answer) -> dict[str, str]:
        if not self.earlier:
            return {}
        return self.restated(answer) | {
            f"can_pass_{end}": "true" if can_pass else "false"
            for end, can_pass in (answer.can_pass or {}).items()
        }

    def numbers(self, form: Fields) -> dict[str, Any]:
        fields, method = self.stated(form), self.question.method(self.method)
        points = method.points(Reply.parse({"method": self.method, **fields}), self.question.levels)
        can_pass = {
            end: form[f"can_pass_{end}"] == "true"
            for end, limit in natural_limits(self.question.node.unit).items()
            if form[f"can_pass_{end}"] and not Statement(points.values).allows(end, limit)
        }
        return fields | {"can_pass": can_pass or None}

    def picture(self, answer: Answer) -> Preview:
        marginal = self.question.distribution(answer)
        curves = marginal_curves(marginal, self.question.node.scale, LARGE_BINS)
        return Preview(curves=curves.with_needles(), marks=statement(answer).values)

    def explained(self, refusal: InvalidInputError) -> Preview:
        return Preview(refusal.message, box=refusal.arguments.get("field"))

    def _as_typed(self, value: float) -> str:
        is_rare = self.question.node.is_chance and 0 < value < RARE
        return text if is_rare and read_ratio(text := chance_text(value)) else as_typed(value)

    def _value(self, form: Fields, name: str) -> float:
        node = self.question.node
        ratio = read_ratio(form[name], field=name) if node.is_chance else None
        return form.number(name, node.unit) if ratio is None else ratio


class PromptedForm(ContinuousForm):
    """The prompts of any `PromptedMethod`."""

    entry = "prompts"

    @property
    def prompts(self) -> Sequence[Prompt]:
        return self._method.prompts(self.question.levels)

    @property
    def boxes(self) -> list[str]:
        return [prompt.name for prompt in self.prompts]

    def restated(self, answer: Answer) -> dict[str, str]:
        numbers = self._method.to_prompts(answer, self.question.levels)
        return {
            name: (typed_chance if is_chance else self._as_typed)(numbers[name])
            for name, _, _, is_chance in self.prompts
            if name in numbers
        }

    def stated(self, form: Fields) -> dict[str, Any]:
        return self._method.from_prompts(
            {
                name: form.chance(name) if is_chance else self._value(form, name)
                for name, _, _, is_chance in self.prompts
            }
        )

    @property
    def _method(self) -> PromptedMethod:
        return cast(PromptedMethod, self.question.method(self.method))


def typed_chance(chance: float) -> str:
    """The inverse of `Fields.chance`."""
    percentage = float(f"{100 * chance:.15g}")
    return as_typed(percentage) + ("%" if percentage < 1 else "")
