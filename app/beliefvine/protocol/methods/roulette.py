"""A marginal stated as chips in bins, which SHELF calls roulette."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, Series
from beliefvine.numerals import show, with_unit
from beliefvine.protocol.events import Answer, Judgement
from beliefvine.protocol.methods.continuous import ContinuousMethod, Points

MOST_BINS, MOST_CHIPS = 50, 1000
_TAIL = 0.005  # the most that the curve leaves beyond the outermost chips, on either side


class Roulette(ContinuousMethod):
    """The share of the chips below an edge is the chance of being below it."""

    title = Message("Chips in bins")
    needs = ("edges", "chips")
    on_axis = "edges"

    def points(self, said: Judgement, levels: Sequence[float]) -> Points:
        """No curve reaches 0 or 1, so a point just inside each outer edge stands for that edge.

        It is where the bin's chips put it if they are spread evenly.
        """
        edges, chips = said.edges or (), said.chips or ()
        _check(edges, chips)
        filled = [place for place, count in enumerate(chips) if count]
        edges, chips = edges[filled[0] : filled[-1] + 2], chips[filled[0] : filled[-1] + 1]
        if len(chips) == 1:  # which has no inner edge, and so is halved
            edges, chips = (edges[0], edges[0] / 2 + edges[1] / 2, edges[1]), (1, 1)
        total = sum(chips)
        shares = [below / total for below in accumulate(chips[:-1])]
        lower, first = _tail(edges[0], edges[1], chips[0] / total)
        upper, last = _tail(edges[-1], edges[-2], chips[-1] / total)
        return Points([lower, *shares, 1 - upper], [first, *edges[1:-1], last])

    def instructions(self, levels: Sequence[float]) -> Sequence[Message]:
        return [
            Message(
                "Spread about 20 chips over the bins. The likelier a bin, the more chips it gets."
            )
        ]

    def numbers_in_words(self, answer: Answer, unit: str) -> Message:
        return Series(
            (
                Message.plural(
                    "{count} chip on {bin}",
                    "{count} chips on {bin}",
                    count=count,
                    bin=bin_name(*bin, unit),
                )
                for bin, count in zip(
                    pairwise(answer.edges or ()), answer.chips or (), strict=False
                )
                if count
            ),
            " · ",
        )


def bin_name(low: float, high: float, unit: str) -> Message:
    return Message("{low} to {high}", low=show(low, 12), high=with_unit(show(high, 12), unit))


def whole_chips(count: float, field: str = "chips") -> int:
    if not 0 <= count <= MOST_CHIPS or count % 1:
        raise InvalidInputError(
            "A bin takes a whole number of chips, from 0 to {most}.", most=MOST_CHIPS, field=field
        )
    return int(count)


def check_edges(edges: Sequence[float], field: str = "edges") -> None:
    if not 1 <= len(edges) - 1 <= MOST_BINS:
        raise InvalidInputError("There must be 1 to {most} bins.", most=MOST_BINS, field=field)
    if any(second <= first for first, second in pairwise(edges)):
        raise InvalidInputError("Each value must be above the one before.", field=field)


def _check(edges: Sequence[float], chips: Sequence[int]) -> None:
    check_edges(edges)
    if len(chips) != len(edges) - 1:
        raise InvalidInputError(
            "Give one number of chips for each bin. There is one bin fewer than there are edges.",
            field="chips",
        )
    if not sum(map(whole_chips, chips)):
        raise InvalidInputError("There are no chips yet. Put some in the bins.", field="chips")


def _tail(outer: float, inner: float, share: float) -> tuple[float, float]:
    """A small chance, and the value in an outermost bin that leaves it outside."""
    chance = min(_TAIL, share / 10)
    return chance, outer + (inner - outer) * chance / share
