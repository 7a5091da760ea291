"""Limits on the size of a model, which a server sets. By default only seeds have one."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from beliefvine.errors import TooLargeError
from beliefvine.messages import NodeId
from beliefvine.model.model import Model

MOST_SEEDS = 1000


@dataclass(frozen=True)
class Limits:
    max_nodes: int = sys.maxsize
    max_parents: int = sys.maxsize
    max_experts: int = sys.maxsize


def check_model_size(model: Model, limits: Limits) -> None:
    check_size([(node.id, len(node.parents)) for node in model.nodes], limits)
    if len(model.seeds) > MOST_SEEDS:
        raise TooLargeError("A model may have {most:,} seeds.", most=MOST_SEEDS)


def check_experts(count: int, most: int) -> None:
    if count > most:
        raise TooLargeError("A model may have {most:,} experts.", most=most)


def check_node_count(count: int, limits: Limits) -> None:
    if count > limits.max_nodes:
        raise TooLargeError(
            "A model may have {most:,} nodes, and this has {count:,}.",
            most=limits.max_nodes,
            count=count,
        )


def check_size(parent_counts: Sequence[tuple[object, int]], limits: Limits) -> None:
    """Refuse a model past the limits before it is built, from each node's id and parent count."""
    check_node_count(len(parent_counts), limits)
    for node, count in parent_counts:
        if count > limits.max_parents:
            raise TooLargeError(
                "A node may have {most} parents, and {id} has {count:,}.",
                most=limits.max_parents,
                id=NodeId(node),
                count=count,
            )
