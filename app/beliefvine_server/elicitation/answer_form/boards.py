"""The forms whose boxes are laid out along the expert's own plausible range: chips and chances.

The expert types two limits, and the preview answers with a `Board` for them. The form carries that
board's marks, so an answer is always read against the boxes that were on the screen.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message
from beliefvine.numerals import as_typed, exact, read_number, show, with_unit
from beliefvine.protocol.events import Answer
from beliefvine.protocol.methods.bins import round_edges
from beliefvine.protocol.methods.continuous import Prompt
from beliefvine.protocol.methods.four_point import LIMITS
from beliefvine.protocol.methods.roulette import bin_name, check_edges, whole_chips
from beliefvine_server.elicitation.answer_form.base import Board, Box, Preview
from beliefvine_server.elicitation.answer_form.continuous import (
    ContinuousForm,
    typed_chance,
)
from beliefvine_server.web.forms import Fields


class BoardForm(ContinuousForm):
    """Marks are the values on the axis that make the boxes: the edges of bins, or given values."""

    entry = "board"
    prompts: ClassVar[Sequence[Prompt]] = LIMITS

    @abstractmethod
    def _marks_for(self, low: float, high: float) -> Sequence[float]: ...

    @abstractmethod
    def _marks_of(self, answer: Answer) -> Sequence[float]: ...

    @abstractmethod
    def _boxes(self, marks: Sequence[float]) -> list[Box]:
        """Named by their marks, so that what was typed in one never moves to other values."""

    @abstractmethod
    def _is_begun(self, form: Fields) -> bool:
        """Whether there is enough in the boxes to say what it means."""

    @property
    def boxes(self) -> list[str]:
        return ["marks"]

    @property
    def board(self) -> Board:
        """The one that the screen opens with."""
        return self._board(self._laid(self.prefilled()))

    def prefilled(self) -> Fields:
        fields = super().prefilled()
        try:
            return Fields(fields | self._board(self._wanted(Fields())).fields)
        except InvalidInputError:  # the node's bounds cannot be divided
            return fields

    def preview(self, form: Fields) -> Preview:
        try:
            board = self._board(self._wanted(form))
        except InvalidInputError as refusal:
            return replace(
                self.explained(refusal), board=self._board([]) if form["marks"] else None
            )
        is_new = board.marks != form["marks"]
        shown = Fields(form | board.fields) if is_new else form
        preview = super().preview(shown) if self._is_begun(shown) else Preview()
        return replace(preview, board=board if is_new else None)

    def _board(self, marks: Sequence[float]) -> Board:
        return Board(self.method, " ".join(map(exact, marks)), self._boxes(marks))

    def _wanted(self, form: Fields) -> Sequence[float]:
        """The marks that the form calls for. A limit that is left empty is the node's bound."""
        node, earlier = self.question.node, self.earlier
        if own := form.numbers("own", node.unit):
            check_edges(own, "own")
            return own
        low, high = limits = self._limits(form)
        if earlier and limits in ([None, None], self._limits(Fields(self.restated(earlier)))):
            return self._marks_of(earlier)
        if low is None and (node.scale != "log" or node.low):
            low = node.low
        high = node.high if high is None else high
        return [] if low is None or high is None else self._marks_for(low, high)

    def _limits(self, form: Fields) -> list[float | None]:
        return [self._value(form, name) if form[name].strip() else None for name, *_ in LIMITS]

    def _laid(self, form: Fields) -> list[float]:
        return [read_number(each, decimal=".") for each in form["marks"].split()[:100]]

    def _require_laid(self, form: Fields) -> list[float]:
        if marks := self._laid(form) or list(self._wanted(form)):
            return marks
        raise InvalidInputError("Enter a number.", field="high" if form["low"].strip() else "low")


class RouletteForm(BoardForm):
    def restated(self, answer: Answer) -> dict[str, str]:
        edges = self._marks_of(answer)
        return {"low": as_typed(edges[0]), "high": as_typed(edges[-1])}

    def stated(self, form: Fields) -> dict[str, Any]:
        edges = self._require_laid(form)
        names = [box.name for box in self._boxes(edges)]
        chips = [whole_chips(form.optional_number(name) or 0, name) for name in names]
        return {"edges": edges, "chips": chips}

    def picture(self, answer: Answer) -> Preview:
        total = sum(answer.chips or ())
        tally = Message.plural(
            "You have placed {count} chip.",
            "You have placed {count} chips, so each stands for a chance of about {percent}%.",
            count=total,
            percent=show(100 / total, 2),
        )
        return replace(super().picture(answer), marks=(), words=tally)

    def _marks_for(self, low: float, high: float) -> Sequence[float]:
        return round_edges(self.question.node, low, high, most=12)

    def _marks_of(self, answer: Answer) -> Sequence[float]:
        return answer.edges or ()

    def _boxes(self, marks: Sequence[float]) -> list[Box]:
        earlier, unit = self.earlier, self.question.node.unit
        bins = pairwise(earlier.edges or ()) if earlier else ()
        placed = dict(zip(bins, (earlier and earlier.chips) or (), strict=False))
        return [
            Box(
                f"chips_{exact(low)}_{exact(high)}",
                bin_name(low, high, unit),
                str(placed.get((low, high), 0)),
            )
            for low, high in pairwise(marks)
        ]

    def _is_begun(self, form: Fields) -> bool:
        return any(form[box.name].strip("0 ") for box in self._boxes(self._laid(form)))


class ChancesForm(BoardForm):
    """A box that is left empty leaves its value out."""

    def restated(self, answer: Answer) -> dict[str, str]:
        return {}

    def stated(self, form: Fields) -> dict[str, Any]:
        filled = self._filled(form, self._require_laid(form))
        chances = [form.chance(name) for name in filled]
        return {"values": list(filled.values()), "probabilities": chances}

    def numbers(self, form: Fields) -> dict[str, Any]:
        try:
            return super().numbers(form)
        except InvalidInputError as refusal:
            if (item := refusal.arguments.get("item")) is None:
                raise
            name = list(self._filled(form, self._laid(form)))[item]
            raise InvalidInputError(refusal.message, field=name) from None

    def _filled(self, form: Fields, marks: Sequence[float]) -> dict[str, float]:
        pairs = zip(self._boxes(marks), marks, strict=True)
        return {box.name: value for box, value in pairs if form[box.name].strip()}

    def _marks_for(self, low: float, high: float) -> Sequence[float]:
        return round_edges(self.question.node, low, high, most=8)[1:-1]

    def _marks_of(self, answer: Answer) -> Sequence[float]:
        return answer.values or ()

    def _boxes(self, marks: Sequence[float]) -> list[Box]:
        earlier, unit = self.earlier, self.question.node.unit
        chances = map(typed_chance, (earlier and earlier.probabilities) or ())
        given = dict(zip(self._marks_of(earlier) if earlier else (), chances, strict=False))
        return [
            Box(
                f"below_{exact(value)}",
                Message("Below {value}", value=with_unit(show(value, 12), unit)),
                given.get(value, ""),
            )
            for value in marks
        ]

    def _is_begun(self, form: Fields) -> bool:
        return len({form[name].strip() for name in self._filled(form, self._laid(form))}) > 1
