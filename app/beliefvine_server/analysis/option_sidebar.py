"""Explore's sidebar for a node that depends on an open choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from beliefvine import NodeResult
from beliefvine.charts.curves import Curves
from beliefvine.charts.exceedance import ExceedanceChart
from beliefvine.messages import Message
from beliefvine.network.choices import Combination
from beliefvine.results.exceedance import Exceedance
from beliefvine.results.figures import Figure
from beliefvine.results.side_by_side import curves_together, exceedance_together
from beliefvine_server.analysis.exceedance import SelectedTail
from beliefvine_server.analysis.explorer import Explorer
from beliefvine_server.analysis.options import ByOption, each_option
from beliefvine_server.analysis.sidebar import Sides


class Row(NamedTuple):
    """The selected node's numbers under one option."""

    figures: Sequence[Figure]  # its chosen statistics, or else the usual ones
    sides: Sides | None
    non_finite_share: float
    is_pending: bool
    quick: NodeResult

    @property
    def reasons(self) -> list[Message]:
        """Why any number is absent for good, each reason once."""
        found = (f.reason for f in [*self.figures, *(self.sides or ())] if not f.is_pending)
        return [reason for reason in dict.fromkeys(found) if reason]


@dataclass(frozen=True)
class OptionSidebar:
    rows: ByOption[Row]
    curves: Curves | None  # unless it has states, is yes or no, or has no result at all

    @classmethod
    def of(cls, explorer: Explorer, threshold: float | None) -> "OptionSidebar":
        net, pace, node = explorer.net, explorer.pace, explorer.selected
        id = node.id

        def row(option: Combination) -> Row:
            evidence, sides = {**explorer.evidence, **option}, None
            with pace.resolving(net, evidence, [id]) as result:
                figures, waits = result[id].figures(), bool(result.pending)
            if threshold is not None and explorer.has_curve:
                with pace.resolving(net, evidence, [id], topic=(id, threshold)) as further:
                    sides = Sides.of(further[id], threshold)
            waits |= any(each.is_pending for each in [*figures, *(sides or ())])
            quick = result.quick
            return Row(figures, sides, quick.estimates()[id].non_finite_share, waits, quick[id])

        rows = each_option(explorer.choices_of(id), row)
        drawn = {place: each.quick for place, each in rows.by_place.items() if explorer.has_curve}
        return cls(rows, curves_together(drawn, node.scale) if drawn else None)

    @property
    def is_pending(self) -> bool:
        return any(each.is_pending for each in self.rows.results)

    @property
    def has_density(self) -> bool:
        return self.curves is not None and not self.curves.is_one_value


class OptionTails(NamedTuple):
    """The selected node's exceedance curve under each option."""

    curves: ByOption[Exceedance]
    chart: ExceedanceChart | None

    @classmethod
    def of(cls, tail: SelectedTail) -> "OptionTails":
        curves = each_option(tail.explorer.choices_of(tail.explorer.selected.id), tail.under)
        drawn = curves.by_place
        return cls(curves, exceedance_together(drawn, tail.thresholds) if drawn else None)
