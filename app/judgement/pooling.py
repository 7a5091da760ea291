"""The pool of several experts' opinions."""

from collections.abc import Sequence

import numpy as np

from app.engine.marginals import Distribution, Mixture
from app.engine.normal import Array, rank_from_rho
from app.errors import InvalidInputError
from app.judgement.model import Model, Node
from app.judgement.opinion import Opinion


def pool(model: Model, opinions: Sequence[Opinion]) -> Opinion:
    """Each question is pooled, with equal weights, over those who have a usable answer to it."""
    team = Opinion.of_team(model)
    marginals = {
        node.id: _pool_marginal(node, opinions) if node.ask.marginal else node.marginal
        for node in model.nodes
    }
    return Opinion(
        {node: marginal for node, marginal in marginals.items() if marginal},
        {
            node.id: _pool_arcs(node, opinions) if node.ask.arcs else team.arcs[node.id]
            for node in model.nodes
        },
    )


def _pool_marginal(node: Node, opinions: Sequence[Opinion]) -> Distribution | None:
    parts = [opinion.marginals[node.id] for opinion in opinions if node.id in opinion.marginals]
    if len(parts) < 2:
        return parts[0] if parts else None
    return Mixture.of(parts, [1 / len(parts)] * len(parts))


def _pool_arcs(node: Node, opinions: Sequence[Opinion]) -> dict[str, float | None]:
    """Arc m comes from the mean correlation matrix of those who answered arcs 1 to m."""
    order = node.parent_ids
    matrices = [
        (known, opinion.vine.correlations([node.id, *order]))
        for opinion in opinions
        if (known := opinion.known_prefix(node.id, order))
    ]
    arcs: dict[str, float | None] = dict.fromkeys(order)
    for place, parent in enumerate(order):
        if counted := [matrix for known, matrix in matrices if known > place]:
            arcs[parent] = _last_arc(node, np.mean(counted, axis=0)[: place + 2, : place + 2])
    return arcs


def _last_arc(node: Node, matrix: Array) -> float:
    """The rank correlation of the first and the last variable, given those between."""
    try:
        weight, left = np.linalg.cholesky(np.roll(matrix, -1, axis=(0, 1)))[-1, -2:]
    except np.linalg.LinAlgError:
        raise InvalidInputError(
            f"The arcs of '{node.id}' cannot be pooled, because answers are so close to ±1."
        ) from None
    return float(rank_from_rho(weight / np.hypot(weight, left)))
