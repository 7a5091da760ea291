"""A node's headline in Explore: on its card, or beside its headlines under other conditions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from beliefvine import ConditionResult
from beliefvine.charts.axis import Axis
from beliefvine.charts.curves import Curves
from beliefvine.charts.ranges import range_axis
from beliefvine.model.outcomes import Mean, Outcome
from beliefvine.model.quantities import Node
from beliefvine.network.network import Network
from beliefvine.results.figures import Figure
from beliefvine.results.headlines import Headline

_LEAST_ON_LINEAR_AXIS = 0.02


@dataclass(frozen=True)
class Card:
    headline: Headline
    curves: Curves | None  # unless it has states, is yes or no, or nearly always has one value
    is_measured: bool  # with an error, so that it keeps a distribution
    chance: Figure | None = None  # of a yes/no formula
    chance_before: Figure | None = None  # if there is any evidence
    waits_for_before: bool = False
    shares_before: Sequence[float] = ()  # of an ordinal node's states

    @property
    def is_pending(self) -> bool:
        return self.headline.is_pending or self.waits_for_before

    @property
    def rarest_state(self) -> int:
        """Before the evidence. Of two states, this is taken to be the event."""
        return _rarest(self.shares_before)


def _rarest(shares: Sequence[float]) -> int:
    return min(reversed(range(len(shares))), key=shares.__getitem__)


@dataclass(frozen=True)
class Lead:
    """The one figure that stands for a node under an option. It is the same statistic under all."""

    figure: Figure
    is_pending: bool  # even if it has a rough value meanwhile
    is_finite: bool  # in all cases


def leads(network: Network, result: ConditionResult) -> dict[str, Lead]:
    """Each target's first chosen statistic, the chance of its rarest state, or else its mean."""

    def lead(id: str) -> Lead:
        own, chosen = result[id], result.model.outcomes.get(id, Outcome()).statistics[:1]
        if id in network.states and not chosen:
            figure = own.figures(Outcome())[_rarest(network.ordinal(id).probabilities)]
        else:
            (figure,) = own.figures(Outcome(statistics=chosen or (Mean(),)))
        is_finite = not (own.sampling and own.sampling.non_finite)
        return Lead(figure, figure.is_pending or id in result.pending, is_finite)

    return {id: lead(id) for id in result}


def headline_axis(node: Node, headlines: Iterable[Headline]) -> Axis | None:
    """An axis for their chances or their ranges. There is none where it would show nothing."""
    headlines = list(headlines)
    if any(each.kind == "chance" for each in headlines):
        chances = [chance for each in headlines if (chance := each.figures[0].value)]
        if not chances or min(chances) >= _LEAST_ON_LINEAR_AXIS:
            return Axis(0, 1) if chances else None
        return Axis(min(chances) / 3, min(3 * max(chances), 1), is_log=True)
    usual = {each.usual_value for each in headlines}
    if node.states or (node.formula and len(usual) == 1 and None not in usual):
        return None
    rows = [[x for x in each.estimate.quantiles if x is not None] for each in headlines]
    return range_axis(node, rows)
