"""Does the choice of copula matter here? Frank's answers beside the normal copula's."""

from dataclasses import dataclass

import numpy as np

from app.analysis import service
from app.analysis.explorer import Explorer
from app.charts.curves import Curves, overlaid
from app.engine.inference import infer
from app.judgement.model import Node
from app.values import DEFAULT_LEVELS

_MOST_NODES = 20


@dataclass(frozen=True)
class Shift:
    node: Node
    normal: list[float]
    frank: list[float]

    @property
    def share(self) -> float:
        """The largest move of a quantile, as a share of the 90% range under the normal copula."""
        moved = float(np.abs(np.subtract(self.frank, self.normal)).max())
        return moved / (self.normal[-1] - self.normal[0] or moved or 1)


class CopulaComparison:
    """For all nodes or, of many, those most related to the selected one."""

    def __init__(self, explorer: Explorer) -> None:
        network, evidence, selected = (
            explorer.resolved.network,
            explorer.evidence,
            explorer.selected,
        )
        self.nodes = explorer.related(_MOST_NODES)
        ids = [node.id for node in self.nodes]
        frank = infer(network, evidence, ids, "frank")
        self.approach, self.effective_samples = frank.approach, frank.effective_samples
        normal = infer(network, evidence, ids)
        rows = zip(
            self.nodes,
            *(each.quantiles(DEFAULT_LEVELS).tolist() for each in (normal, frank)),
            strict=True,
        )
        self.shifts = [Shift(*row) for row in rows if row[1][0] < row[1][-1] and not row[0].states]
        self.largest = max(self.shifts, key=lambda shift: shift.share, default=None)
        self.shares = [
            (node, *(each.probabilities(node.id).tolist() for each in (normal, frank)))
            for node in self.nodes
            if node.states
        ]
        self.curves: Curves | None = None
        if not selected.states:
            others = {"Frank's copula": frank.only(selected.id)}
            self.curves = overlaid(explorer.curves, *explorer.focus, others)
        difference = service.rank_matrix(network, ids, "frank") - service.rank_matrix(network, ids)
        self.difference: list[list[float]] = difference.tolist()
        self.largest_difference = float(np.abs(difference).max())
