"""Pooling the experts' arcs, by the weighted mean of their correlation matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.validation import d_calibration
from beliefvine.messages import NodeId
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.numerics.normal import Array, spearman_from_pearson
from beliefvine.protocol.interview import Interview


@dataclass(frozen=True)
class ArcPool:
    """The pool's conditional rank correlations.

    Experts order a node's parents in their own ways, so their arcs cannot be averaged as they
    are. The product-moment correlations of the normal scores can, and each arc is read off those.
    """

    interviews: Sequence[Interview]
    weights: Array  # (experts,), not normalised

    def shares(self, node: Node) -> Array:
        """Weights (arcs, experts), normalised over those who answered an arc and all before it."""
        known = [each.opinion.known_prefix(node.id, node.parent_ids) for each in self.interviews]
        raw = self.weights * (np.arange(len(node.parents))[:, None] < np.array(known))
        return raw / np.maximum(raw.sum(axis=1, keepdims=True), 1e-300)

    def rank_correlations(self, node: Node) -> dict[str, float | None]:
        """The node's arcs by parent, with None for one on which nobody has a share."""
        arcs: dict[str, float | None] = dict.fromkeys(node.parent_ids)
        shares = self.shares(node)
        counted = np.flatnonzero(shares[0]).tolist()
        names = [node.id, *node.parent_ids]
        matrices = [self.interviews[place].opinion.vine.correlations(names) for place in counted]
        for place, (parent, row) in enumerate(zip(node.parent_ids, shares, strict=True)):
            if row.any():
                mean = np.tensordot(row[counted], matrices, 1)
                number = _last_arc(node, mean[: place + 2, : place + 2])
                (arcs[parent],) = self.interviews[0].opinion.without_noise([number])
        return arcs

    def distance_from_mean(self, asked: Sequence[Node], pooled: Opinion) -> float | None:
        """The largest difference between the rank correlations of the pool and of the mean matrix.

        They differ because a mean of whole matrices need not have the graph's independences. The
        mean is over the experts who answered all arcs of `asked`. Without any, this is None.
        """
        is_complete = np.all([self.shares(node)[-1] > 0 for node in asked], axis=0)
        if not is_complete.any():
            return None
        ids, weights = list(pooled.arcs), self.weights * is_complete
        mean = sum(
            weight / weights.sum() * each.opinion.vine.correlations(ids)
            for weight, each in zip(weights, self.interviews, strict=True)
            if weight
        )
        own = pooled.vine.correlations(ids)
        return float(np.abs(spearman_from_pearson(mean) - spearman_from_pearson(own)).max())


def _last_arc(node: Node, matrix: Array) -> float:
    """The conditional rank correlation of the first and the last variable, given those between."""
    try:
        weight, residual = np.linalg.cholesky(np.roll(matrix, -1, axis=(0, 1)))[-1, -2:]
    except np.linalg.LinAlgError:
        raise InvalidInputError(
            "The arcs of {id} cannot be pooled, because answers are so close to ±1.",
            id=NodeId(node.id),
        ) from None
    return float(spearman_from_pearson(weight / np.hypot(weight, residual)))


def d_calibration_scores(
    model: Model, interviews: Sequence[Interview], known: Sequence[Node]
) -> Array:
    """Each expert's dependence calibration, from 0 to 1, on nodes whose arcs the team knows.

    It compares their rank correlation matrix of those nodes and their parents with the team's.
    It is NaN for an expert who has not answered all those arcs.
    """
    scores = np.full(len(interviews), np.nan)
    if names := list(dict.fromkeys(id for node in known for id in (*node.parent_ids, node.id))):
        truth = spearman_from_pearson(Opinion.of_team(model).vine.correlations(names))
        for place, opinion in enumerate(each.opinion for each in interviews):
            if all(None not in opinion.arcs[node.id].values() for node in known):
                own = spearman_from_pearson(opinion.vine.correlations(names))
                scores[place] = d_calibration(truth, own)
    return scores
