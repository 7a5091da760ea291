"""The form for an ordinal node."""

from typing import Any

from beliefvine.messages import Message
from beliefvine.numerals import exact, show
from beliefvine.protocol.events import Answer
from beliefvine.protocol.questions import (
    StateQuestion,
)
from beliefvine_server.elicitation.answer_form.base import AnswerForm, Preview
from beliefvine_server.web.forms import Fields


class StatesForm(AnswerForm[StateQuestion]):
    template = "states"

    @property
    def boxes(self) -> list[str]:
        return [f"value{place}" for place in range(len(self.question.node.states))]

    def filled_in(self, answer: Answer) -> dict[str, str]:
        return {
            name: "" if share is None else exact(float(f"{100 * share:.12g}"))
            for name, share in zip(self.boxes, self.question.shares_by_state(), strict=False)
        }

    def numbers(self, form: Fields) -> dict[str, Any]:
        return {"values": form.shares(len(self.boxes))}

    def so_far(self, form: Fields, filled: list[str]) -> Preview:
        total = round(sum(form.number(name, "%") for name in filled), 9)
        if total > 100:
            return Preview(
                Message(
                    "These already add up to {total}, and must add up to 100.", total=show(total, 9)
                )
            )
        rest = show(100 - total, 9)
        return Preview(words=Message("That leaves {rest} of 100 for the empty boxes.", rest=rest))
