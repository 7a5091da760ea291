"""A marginal stated as the chances of being below some values."""

from collections.abc import Sequence
from itertools import pairwise

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, Series
from beliefvine.numerals import show, with_unit
from beliefvine.protocol.events import Answer, Judgement
from beliefvine.protocol.methods.continuous import (
    ContinuousMethod,
    Points,
    as_percentage,
    require_share,
)

MOST_VALUES = 50


class ChancesBelow(ContinuousMethod):
    """Each value is the quantile at its chance. A refusal of one chance names it as `item`."""

    title = Message("Chances")
    needs = ("values", "probabilities")

    def points(self, said: Judgement, levels: Sequence[float]) -> Points:
        values, chances = said.values or (), said.probabilities or ()
        if len(chances) != len(values) or len(values) > MOST_VALUES:
            raise InvalidInputError(
                "Give one chance for each value, and at most {most} of them.",
                most=MOST_VALUES,
                field="probabilities",
            )
        for item, chance in enumerate(chances):
            require_share(chance, field="probabilities", item=item)
            if not 0 < chance < 1:
                raise InvalidInputError(
                    "A chance must be above 0% and below 100%. If you are sure, give a chance "
                    "close to that, or leave this value out.",
                    field="probabilities",
                    item=item,
                )
        pairs = pairwise(zip(values, chances, strict=True))
        for item, ((lower, first), (higher, second)) in enumerate(pairs, 1):
            if higher <= lower:
                raise InvalidInputError("Each value must be above the one before.", field="values")
            if second < first:
                raise InvalidInputError(
                    "Whatever is below {lower} is also below {higher}, so this chance must be at "
                    "least {percent}%.",
                    lower=show(lower, 12),
                    higher=show(higher, 12),
                    percent=as_percentage(first),
                    field="probabilities",
                    item=item,
                )
        if len(set(chances)) < 2:
            raise InvalidInputError("Give at least two different chances.", field="probabilities")
        return Points(chances, values)

    def instructions(self, levels: Sequence[float]) -> Sequence[Message]:
        return [Message("For each value, give the chance that it is below that value.")]

    def numbers_in_words(self, answer: Answer, unit: str) -> Message:
        pairs = zip(answer.values or (), answer.probabilities or (), strict=False)
        return Series(
            (
                Message(
                    "{percent}% below {value}",
                    percent=as_percentage(chance),
                    value=with_unit(show(value, 12), unit),
                )
                for value, chance in pairs
            ),
            " · ",
        )
