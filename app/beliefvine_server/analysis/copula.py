"""Does the choice of copula matter here? Frank's answers beside the normal copula's."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from beliefvine import NodeResult
from beliefvine.analysis.rank_correlations import copula_differences
from beliefvine.charts.curves import Curves
from beliefvine.model.outcomes import Mean, Outcome
from beliefvine.model.quantities import Node
from beliefvine.network.evidence import Intervention
from beliefvine.numerics.normal import Array
from beliefvine.results.figures import Figure
from beliefvine.values import DEFAULT_LEVELS
from beliefvine_server.analysis.explorer import Explorer

_MOST_NODES = 20
_MOST_RESOLVED = 3
_RAREST = 1e-3  # below this, the sampled probability of a state is too rough to compare
_MEAN = Outcome(statistics=(Mean(),))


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
        normal, frank = ndtri(np.clip([self.normal, self.frank], _RAREST, 1 - _RAREST))
        return np.abs(frank - normal)


@dataclass(frozen=True)
class FigureShift:
    """A chosen statistic, a formula's chance, or the mean of one that is nearly one value."""

    node: Node
    normal: Figure
    frank: Figure

    @property
    def is_resolved(self) -> bool:
        return None not in (self.normal.value, self.frank.value)

    @property
    def share(self) -> float:
        """The move beyond two standard errors, as a share of the node's 90% range.

        For a chance, or without a range, the move is relative: halving is an eighth of a range.
        """
        normal, frank = (each.value or 0.0 for each in (self.normal, self.frank))
        noise = 2 * math.hypot(self.normal.error or 0, self.frank.error or 0)
        size = max(abs(normal), abs(frank))
        if self.normal.is_chance:
            size = min(size, 1 - min(normal, frank))
        width = 0 if self.normal.is_chance else 3 * (self.normal.spread or 0)
        return max(abs(frank - normal) - noise, 0) / (width or 4 * size or 1)


def _shift(node: Node, is_yes_no: bool, *results: NodeResult) -> Shift | FigureShift:
    """From the result under the normal copula to that under Frank's."""
    if node.states:
        normal, frank = (list(each.probabilities.values()) for each in results)
        return StateShift(node, normal, frank, node.states)
    if is_yes_no or (node.formula and results[0].headline.usual_value is not None):
        return FigureShift(node, *(each.figures(_MEAN)[0] for each in results))
    normal, frank = (each.quantile(DEFAULT_LEVELS).tolist() for each in results)
    return Shift(node, normal, frank)


def _shifts(node: Node, is_yes_no: bool, *results: NodeResult) -> list[Shift | FigureShift]:
    """The usual one, and one for each further statistic that was chosen for an outcome."""
    usual = _shift(node, is_yes_no, *results)
    if not (node.outcome and node.outcome.statistics):
        return [usual]
    stated = usual.normal.statistic if isinstance(usual, FigureShift) else None
    pairs = zip(*(each.figures() for each in results), strict=True)
    return [usual, *(FigureShift(node, *pair) for pair in pairs if pair[0].statistic != stated)]


class CopulaComparison:
    """For all nodes or, of many, those most related to the selected one.

    Rare chances are resolved for the selected node and the first outcomes, which may be `pending`.
    Other nodes have their quick numbers, or else are `left_out`.
    """

    def __init__(self, explorer: Explorer) -> None:
        net, evidence, selected = explorer.net, explorer.evidence, explorer.selected
        self.nodes, model = explorer.related(_MOST_NODES), net.model
        ids = model.outcomes_first(node.id for node in self.nodes)
        # Without evidence, only a formula's distribution depends on the copula.
        moving = [
            id
            for id in ids
            if explorer.is_informed or id in model.formulas
            if not isinstance(evidence.get(id), float | str | Intervention)
        ]
        first = dict.fromkeys([selected.id, *model.outcomes])
        leading = [id for id in first if id not in model.choices][:_MOST_RESOLVED]
        with (
            explorer.pace.resolving(net, evidence, ids) as usual,
            explorer.pace.resolving(net, evidence, ids, "frank") as frank,
        ):
            shifts = [
                shift
                for id in moving
                for shift in _shifts(model.by_id[id], id in model.yes_no, usual[id], frank[id])
            ]
            waiting = {*usual.pending, *frank.pending}.intersection(moving)
        self.shifts = [each for each in shifts if each.is_resolved]
        unresolved = dict.fromkeys(each.node.id for each in shifts if not each.is_resolved)
        self.left_out = [model.by_id[id] for id in unresolved]
        self.pending = leading if waiting.intersection(leading) else []
        self.effective_samples = frank.effective_samples
        self.largest = max(self.shifts, key=lambda shift: shift.share, default=None)
        self.curves: Curves | None = None
        if explorer.has_density:
            self.curves = explorer.curves({"Frank's copula": frank.only(selected.id)[selected.id]})
        before = net.network.taking(explorer.taken)
        difference = copula_differences(before, [node.id for node in self.nodes])
        self.difference: list[list[float]] = difference.tolist()
        self.largest_difference = float(np.nanmax(np.abs(difference), initial=0))
