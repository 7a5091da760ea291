"""Does the choice of copula matter here? Frank's answers beside the normal copula's."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from beliefvine import NodeResult
from beliefvine.charts.curves import Curves
from beliefvine.model.quantities import Node
from beliefvine.numerics.normal import Array
from beliefvine.values import DEFAULT_LEVELS
from beliefvine_server.analysis.explorer import Explorer

_MOST_NODES = 20
_MOST_RESOLVED = 3


@dataclass(frozen=True)
class Shift:
    """A node's median and 90% range under the two copulas."""

    node: Node
    normal: list[float]
    frank: list[float]

    @property
    def is_resolved(self) -> bool:
        return not np.isnan([self.normal, self.frank]).any()

    @property
    def share(self) -> float:
        """The largest move of a quantile, as a share of the 90% range under the normal copula."""
        moved = float(np.abs(np.subtract(self.frank, self.normal)).max())
        return moved / (self.normal[-1] - self.normal[0] or moved or 1)


@dataclass(frozen=True)
class StateShift(Shift):
    """The two lists are the probabilities of `states`."""

    states: tuple[str, ...]
    rarest: ClassVar[float] = 1e-3  # below this, a sampled probability is too rough to compare

    @property
    def state(self) -> int:
        """The one that moves most, or the rarer of two that move alike."""
        tied = np.flatnonzero(self._moves >= self._moves.max() * (1 - 1e-6))
        return int(min(tied, key=self.normal.__getitem__))

    @property
    def share(self) -> float:
        """That move, as a share of the 90% range of a normal score."""
        return float(self._moves.max() / (2 * ndtri(0.95)))

    @property
    def _moves(self) -> Array:
        """In normal scores, so that a rare state counts when its chance is multiplied."""
        normal, frank = ndtri(np.clip([self.normal, self.frank], self.rarest, 1 - self.rarest))
        return np.abs(frank - normal)


@dataclass(frozen=True)
class ChanceShift(StateShift):
    """Of a yes/no formula, whose chance is resolved however rare it is."""

    rarest: ClassVar[float] = 1e-15


def _shift(node: Node, is_yes_no: bool, *results: NodeResult) -> Shift:
    """From the result under the normal copula to that under Frank's."""
    if node.states:
        normal, frank = (list(each.probabilities.values()) for each in results)
        return StateShift(node, normal, frank, node.states)
    if is_yes_no:
        normal, frank = ([each.chance().value] for each in results)
        return ChanceShift(node, normal, frank, ("yes",))
    normal, frank = (each.quantile(DEFAULT_LEVELS).tolist() for each in results)
    return Shift(node, normal, frank)


class CopulaComparison:
    """For all nodes or, of many, those most related to the selected one.

    Rare chances are resolved for the selected node and the first outcomes, which may be `pending`.
    Other nodes with numbers that would take longer are `left_out`.
    """

    def __init__(self, explorer: Explorer) -> None:
        net, evidence, selected = explorer.net, explorer.evidence, explorer.selected
        self.nodes, model = explorer.related(_MOST_NODES), net.model
        ids = model.outcomes_first(node.id for node in self.nodes)
        # Without evidence, only a formula's distribution depends on the copula.
        moving = [
            id
            for id in ids
            if (evidence or id in model.formulas) and not isinstance(evidence.get(id), float | str)
        ]
        leading = [*dict.fromkeys([selected.id, *model.outcomes])][:_MOST_RESOLVED]
        with (
            explorer.pace.resolving(net, evidence, ids) as usual,
            explorer.pace.resolving(net, evidence, ids, "frank") as frank,
        ):
            shifts = [
                _shift(model.by_id[id], id in model.yes_no, usual[id], frank[id]) for id in moving
            ]
            waiting = {*usual.pending, *frank.pending}.intersection(moving)
        self.shifts = [each for each in shifts if each.is_resolved and each.node.id not in waiting]
        self.left_out = [each.node for each in shifts if each not in self.shifts]
        self.pending = leading if waiting.intersection(leading) else []
        self.effective_samples = frank.effective_samples
        self.largest = max(self.shifts, key=lambda shift: shift.share, default=None)
        self.curves: Curves | None = None
        if explorer.has_curve:
            self.curves = explorer.curves({"Frank's copula": frank.only(selected.id)[selected.id]})
        ids = [node.id for node in self.nodes]
        normal = net.rank_correlations(ids).matrix
        difference = net.rank_correlations(ids, copula="frank").matrix - normal
        self.difference: list[list[float]] = difference.tolist()
        self.largest_difference = float(np.nanmax(np.abs(difference), initial=0))
