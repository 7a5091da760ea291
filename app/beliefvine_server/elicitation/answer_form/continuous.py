"""The form for a continuous node or a seed."""

from collections.abc import Sequence
from typing import Any

from beliefvine.charts.curves import LARGE_BINS
from beliefvine.errors import InvalidInputError
from beliefvine.marginals import bounds_on_scale
from beliefvine.model.ranges import Statement, natural_limits
from beliefvine.numerals import exact, show
from beliefvine.protocol.events import Answer
from beliefvine.protocol.methods import ContinuousMethod
from beliefvine.protocol.methods.continuous import Prompt
from beliefvine.protocol.questions import (
    QuantileQuestion,
    Reply,
    statement,
)
from beliefvine.results.curves import marginal_curves
from beliefvine_server.elicitation.answer_form.base import AnswerForm, Preview
from beliefvine_server.web.forms import Fields


class QuantilesForm(AnswerForm[QuantileQuestion]):
    """The prompts of any `ContinuousMethod`."""

    template = "marginal"

    @property
    def prompts(self) -> Sequence[Prompt]:
        return self._method.prompts(self.question.levels)

    @property
    def boxes(self) -> list[str]:
        return [prompt.name for prompt in self.prompts]

    def filled_in(self, answer: Answer) -> dict[str, str]:
        if self.question.change or answer.method != self.method:
            return {}
        numbers = self._method.to_prompts(answer, self.question.levels)
        return {name: exact(number) for name, number in numbers.items()} | {
            f"can_pass_{end}": "true" if can_pass else "false"
            for end, can_pass in (answer.can_pass or {}).items()
        }

    def numbers(self, form: Fields) -> dict[str, Any]:
        typed = {
            name: self._quantile(form, name) if unit is None else form.number(name, unit)
            for name, _, _, unit in self.prompts
        }
        fields = self._method.from_prompts(typed)
        points = self._method.points(
            Reply.parse({"method": self.method, **fields}), self.question.levels
        )
        can_pass = {
            end: form[f"can_pass_{end}"] == "true"
            for end, limit in natural_limits(self.question.node.unit).items()
            if form[f"can_pass_{end}"] and not Statement(points.values).allows(end, limit)
        }
        return fields | {"can_pass": can_pass or None}

    @property
    def _method(self) -> ContinuousMethod:
        return self.question.method(self.method)

    def picture(self, answer: Answer) -> Preview:
        marginal = self.question.distribution(answer)
        curves = marginal_curves(marginal, self.question.node.scale, LARGE_BINS)
        return Preview(curves=curves, marks=statement(answer).values)

    def _quantile(self, form: Fields, name: str) -> float:
        """People give a bound itself for "next to nothing", and need to hear what to type."""
        node = self.question.node
        value, limits = form.number(name, node.unit), natural_limits(node.unit)
        said = {end: limits[end] for end in limits if form[f"can_pass_{end}"] == "false"}
        low, high = bounds_on_scale(*node.frame)
        if value in (low, said.get("low")):
            raise InvalidInputError(
                "It is always above {bound}. If you think that it can come that far, type a value "
                "just above it, and say so in your reason.",
                bound=show(value, 12),
                field=name,
            )
        if value in (high, said.get("high")):
            raise InvalidInputError(
                "It is always below {bound}. If you think that it can come that far, type a value "
                "just below it, and say so in your reason.",
                bound=show(value, 12),
                field=name,
            )
        return value
