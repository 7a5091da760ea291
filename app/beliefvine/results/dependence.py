"""Results on how nodes move together: a sensitivity analysis, and a rank correlation matrix."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from beliefvine.analysis.sensitivity import Influence, Sensitivity
from beliefvine.charts.rendering import notebook_html
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.model import Model
from beliefvine.model.option_wording import left_out_remark
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.results.condition import NotATargetError
from beliefvine.tabular import Column, Tabular

_MOST_BARS, _LARGEST_HEAT_MAP, _MOST_NAMED = 15, 40, 8
_NOTICEABLE_TIE = 0.05  # the probability of one value


@dataclass(frozen=True, repr=False)
class SensitivityResult(Tabular, Sensitivity, Mapping[str, Influence]):
    """How strongly a target moves with each other node. `result[id]` is one `Influence`.

    As a table it has a row for each node, by falling correlation ratio. In a notebook it shows
    as a tornado chart.
    """

    model: Model
    target: str
    basis: str
    undecided: tuple[str, ...] = ()  # the nodes that are left out, as they differ by option

    def __getitem__(self, node: str) -> Influence:
        for influence in self.influences:
            if influence.node == node:
                return influence
        raise NotATargetError(node)

    def __iter__(self) -> Iterator[str]:
        return (each.node for each in self.influences)

    def __len__(self) -> int:
        return len(self.influences)

    def to_dict(self) -> dict[str, Column]:
        def numbers(name: str) -> Column:
            return np.array([getattr(each, name) for each in self.influences], dtype=float)

        return {
            "node": [each.node for each in self.influences],
            "label": [self.model.by_id[each.node].title for each in self.influences],
            "rank correlation": numbers("rank_correlation"),
            "correlation ratio": numbers("correlation_ratio"),
            "standard error": numbers("standard_error"),
            "not finite": [each.non_finite for each in self.influences],
            "ancestor": [each.is_ancestor for each in self.influences],
        }

    @property
    def caption(self) -> str:
        reasons = [each.text(self.model.titles.__getitem__) for each in self.reasons]
        parts = [self.basis, left_out_remark(self.model, self.undecided), *reasons]
        return " ".join([*filter(None, parts), f"What moves {self.model.titles[self.target]}:"])

    def _repr_html_(self) -> str:
        return notebook_html("sensitivity", found=self, influences=self.noticeable, most=_MOST_BARS)


@dataclass(frozen=True, repr=False, eq=False)
class RankCorrelations(Tabular):
    """A matrix of Spearman's rank correlations. `result[first, second]` is that of two nodes.

    In a notebook it shows as a heat map.
    """

    nodes: tuple[str, ...]
    matrix: Array  # (nodes, nodes)
    model: Model
    network: Network
    basis: str

    def __getitem__(self, pair: tuple[str, str]) -> float:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise InvalidInputError("A rank correlation is that of two nodes. Give both ids.")
        for node in pair:
            if node not in self.nodes:
                raise NotATargetError(node)
        return float(self.matrix[tuple(map(self.nodes.index, pair))])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype=dtype, copy=copy)

    def to_dict(self) -> dict[str, Column]:
        # With its space, the first name cannot be the id of a node.
        return {"node id": self.nodes, **dict(zip(self.nodes, self.matrix.T, strict=True))}

    @property
    def remark(self) -> str:
        """Which entries are those of a latent variable or are not resolved, if any are."""
        rare = list(compress(self.nodes, map(np.any, np.isnan(self.matrix))))
        unresolved = Message(
            "The correlations among formulas that rarely vary ({rare}) are not resolved.",
            rare=Series(map(NodeId, rare), most=_MOST_NAMED),
        )
        remarks = filter(None, [self._on_ties, unresolved if rare else None])
        return " ".join(each.text(lambda id: self.model.by_id[id].title) for each in remarks)

    @property
    def _on_ties(self) -> Message | None:
        formulas = [id for id in self.nodes if id in self.network.formulas]
        marginals = {id: self.network.marginal(id) for id in self.nodes if id not in formulas}
        tied = [
            id
            for id, marginal in marginals.items()
            if marginal.has_atoms and marginal.ties(least=_NOTICEABLE_TIE).size
        ]
        remark = Message(
            "A node with states or ties ({tied}) counts as its latent variable, the continuous one "
            "behind it, as it does for arcs. But in the row and column of a formula ({formulas}) "
            "it counts by its own values, which usually correlate more weakly."
            if formulas
            else "A node with states or ties ({tied}) counts as its latent variable, the "
            "continuous one behind it, as it does for arcs. Its own values usually correlate more "
            "weakly.",
            tied=Series(map(NodeId, tied), most=_MOST_NAMED),
            formulas=Series(map(NodeId, formulas), most=_MOST_NAMED),
        )
        return remark if tied else None

    @property
    def caption(self) -> str:
        return f"{self.basis} Rank correlations before any evidence. {self.remark}".rstrip()

    def _repr_html_(self) -> str:
        if len(self.nodes) > _LARGEST_HEAT_MAP:
            return super()._repr_html_()
        nodes = [self.model.by_id[id] for id in self.nodes]
        return notebook_html(
            "correlations", caption=self.caption, nodes=nodes, matrix=self.matrix.tolist()
        )
