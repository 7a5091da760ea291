"""The form for an ordinal node."""

from decimal import Decimal
from typing import Any

from beliefvine.chances import RARE, chance_text, is_round, read_chance, read_ratio
from beliefvine.messages import Message, Phrase
from beliefvine.numerals import as_typed, show
from beliefvine.protocol.events import Answer
from beliefvine.protocol.questions import (
    StateQuestion,
)
from beliefvine_server.elicitation.answer_form.base import AnswerForm, Preview
from beliefvine_server.web.forms import Fields

_RARE = RARE / 10  # from which a share is shown as a ratio


class StatesForm(AnswerForm[StateQuestion]):
    """A count out of 100 for each state, or a ratio such as "1 in 5000" for a rare one."""

    template = "states"

    @property
    def boxes(self) -> list[str]:
        return [f"value{place}" for place in range(len(self.question.node.states))]

    def filled_in(self, answer: Answer) -> dict[str, str]:
        shares = self.question.shares_by_state()
        rare = [share for share in shares if share and share <= _RARE]
        # The others are shown as shares of the rest if that is how they were typed.
        rest = 1 - sum(rare)
        is_of_rest = all(is_round(share / rest, 6) for share in shares if share and share > _RARE)

        def typed(share: float | None) -> str:
            if share is None:
                return ""
            if share in rare or isinstance(chance_text(share), Phrase):
                return chance_text(share)
            return as_typed(float(f"{100 * share / (rest if is_of_rest else 1):.12g}"))

        return dict(zip(self.boxes, map(typed, shares), strict=False))

    def numbers(self, form: Fields) -> dict[str, Any]:
        return {"values": form.shares(len(self.boxes))}

    def so_far(self, form: Fields, filled: list[str]) -> Preview:
        total = round(100 * sum(map(form.share, filled)), 9)
        if total > 100 + 100 * RARE * any(read_ratio(form[name]) for name in filled):
            return Preview(
                Message(
                    "These already add up to {total}, and must add up to 100.", total=show(total, 9)
                )
            )
        rest = show(max(100 - total, 0), 9)
        return Preview(words=Message("That leaves {rest} of 100 for the empty boxes.", rest=rest))


class EventForm(AnswerForm[StateQuestion]):
    """One box, for the chance of a yes/no node's event."""

    template = "event"

    @property
    def boxes(self) -> list[str]:
        return ["chance"]

    @property
    def _place(self) -> int:
        node = self.question.node
        return node.states.index(node.event_state)

    def filled_in(self, answer: Answer) -> dict[str, str]:
        shares = self.question.shares_by_state()
        share = shares[self._place] if shares else None
        return {} if share is None else {"chance": chance_text(share)}

    def numbers(self, form: Fields) -> dict[str, Any]:
        chance = read_chance(form["chance"], field="chance")
        values = [float(1 - Decimal(repr(chance)))] * 2
        values[self._place] = chance
        return {"values": values}
