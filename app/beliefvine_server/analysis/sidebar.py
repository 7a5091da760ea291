"""What Explore's sidebar shows: the outcomes, and the selected node in full."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from beliefvine import NodeResult
from beliefvine.charts.curves import Curves
from beliefvine.messages import Message
from beliefvine.model.outcomes import ChanceBeyond, Outcome
from beliefvine.network.evidence import Evidence
from beliefvine.results.figures import Figure
from beliefvine.results.headlines import Headline
from beliefvine.results.summaries import NodeSummary
from beliefvine_server.analysis.cards import Lead
from beliefvine_server.analysis.explorer import LEVELS, Explorer
from beliefvine_server.analysis.options import ByOption
from beliefvine_server.analysis.schemas import ExpertResult
from beliefvine_server.analysis.service import ExpertResults

_MOST_OUTCOMES = 5
_NEARLY_CERTAIN = math.nextafter(1, 0)


class Sides(NamedTuple):
    """The chances on the two sides of a threshold, or those of yes and of no."""

    above: Figure
    at_most: Figure

    @classmethod
    def of(cls, node: NodeResult, threshold: float, upper: Figure | None = None) -> "Sides":
        """The smaller chance is computed directly, as a difference from 1 would lose its digits.

        `upper` is the chance above the threshold, if that is known already.
        """

        def figure(statistic: ChanceBeyond) -> Figure:
            return node.figures(Outcome(statistics=(statistic,)))[0]

        upper = upper or figure(ChanceBeyond(above=threshold))
        if upper.value is not None and upper.value <= 0.5:
            return cls(upper, _complement(upper))
        lower = figure(ChanceBeyond(below=math.nextafter(threshold, sys.float_info.max)))
        if lower.value is not None and lower.value <= 0.5:
            return cls(_complement(lower), lower)
        # A side that is not resolved is not impossible, so the other is not certain.
        return cls(*(_uncertain(each) for each in (upper, lower)))


def _complement(chance: Figure) -> Figure:
    assert chance.value is not None
    rest = replace(chance, value=1 - chance.value)
    return _uncertain(rest) if chance.value else rest


def _uncertain(chance: Figure) -> Figure:
    return replace(chance, value=_NEARLY_CERTAIN) if chance.value == 1 else chance


class Column(NamedTuple):
    """The selected node's numbers under one set of evidence."""

    summary: NodeSummary
    headline: Headline
    sides: Sides | None
    is_pending: bool

    @property
    def spread(self) -> float | None:
        """The interquartile range, which sets the digits of the quantiles."""
        _, lower, _, upper, _ = self.summary.quantiles
        return None if lower is None or upper is None else upper - lower

    @property
    def figures(self) -> Sequence[Figure]:
        return [*self.headline.figures, *(self.sides or ())]


@dataclass(frozen=True)
class Sidebar:
    columns: list[Column]  # before and, if there is any, given the evidence
    curves: Curves | None  # unless it has states, or is yes or no
    experts: list[ExpertResult]

    @classmethod
    def of(cls, explorer: Explorer, threshold: float | None, experts: ExpertResults) -> "Sidebar":
        net, pace, id = explorer.net, explorer.pace, explorer.selected.id
        is_yes_no = id in net.model.yes_no
        threshold = 0.5 if is_yes_no else threshold

        def column(evidence: Evidence) -> Column:
            sides = None
            with pace.resolving(net, evidence, [id]) as result:
                summary, headline = result.summaries(LEVELS)[id], result.headlines()[id]
                waits = bool(result.pending)
            if threshold is not None:
                with pace.resolving(net, evidence, [id], topic=(id, threshold)) as further:
                    yes = result[id].figures(Outcome())[0] if is_yes_no else None
                    sides = Sides.of(further[id], threshold, yes)
                waits |= any(each.is_pending for each in sides)
            return Column(summary, headline, sides, waits)

        before = column(explorer.taken)
        return cls(
            [before, column(explorer.evidence)] if explorer.is_informed else [before],
            explorer.curves_beside(experts) if explorer.has_curve else None,
            [expert for expert, _ in experts],
        )

    @property
    def is_pending(self) -> bool:
        return any(each.is_pending for each in self.columns)

    @property
    def reasons(self) -> list[Message]:
        """Why any number is absent for good, each reason once."""
        found = [each.summary.reason for each in self.columns if not each.is_pending]
        found += [f.reason for each in self.columns for f in each.figures if not f.is_pending]
        return [reason for reason in dict.fromkeys(found) if reason]


def leading_outcomes(explorer: Explorer) -> dict[str, Headline | ByOption[Lead]]:
    """The first few outcomes, unless the selected node is the only one."""
    ids = [id for id in explorer.model.outcomes if id not in explorer.undefined][:_MOST_OUTCOMES]
    if ids in ([], [explorer.selected.id]):
        return {}
    found: dict[str, Headline | ByOption[Lead]] = {**explorer.leads(ids)}
    if decided := [id for id in ids if id not in found]:
        with explorer.pace.resolving(explorer.net, explorer.evidence, decided) as result:
            found |= result.headlines()
    return {id: found[id] for id in ids}
