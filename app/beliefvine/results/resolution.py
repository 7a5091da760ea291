"""Which nodes get the methods for rare events, and why a number is absent."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from beliefvine.inference.infer import Inference
from beliefvine.lazy import lazy
from beliefvine.messages import Message, NodeId
from beliefvine.model.model import Model

MOST_UNNAMED = 12


def known(number: float | None) -> float | None:
    """None in place of NaN."""
    return None if number is None or math.isnan(number) else number


@dataclass(frozen=True)
class Resolution:
    """An inference in which only some nodes get the methods for rare events, which are slow."""

    inference: Inference
    resolved: Container[str] | None = None  # None for all nodes
    is_by_default: bool = False  # whether a node would be resolved if it were named

    @classmethod
    def of(cls, inference: Inference, nodes: Container[str]) -> "Resolution":
        return cls(inference.resolving(nodes), nodes)

    @classmethod
    def unnamed(cls, model: Model, inference: Inference) -> "Resolution":
        """Where no target was named: the outcomes, and `MOST_UNNAMED` more.

        Pending nodes come first, then formulas, and effects before their causes.
        """
        targets, formulas = set(inference.targets) - model.outcomes.keys(), model.formulas
        if len(targets) <= MOST_UNNAMED or not (formulas or inference.approach == "importance"):
            return cls(inference)
        pending = cls.of(inference, ()).pending
        others = [node.id for node in reversed(model.parents_first) if node.id in targets]
        others.sort(key=lambda node: (node not in pending, node not in formulas))
        resolved = {*model.outcomes, *others[:MOST_UNNAMED]}
        return cls(inference.resolving(resolved), resolved, is_by_default=True)

    def only(self, *targets: str) -> "Resolution":
        return replace(self, inference=self.inference.only(*targets))

    @lazy
    def pending(self) -> frozenset[str]:
        """The targets whose moments or states' probabilities wait for the slow methods."""
        if self.resolved is None:
            return frozenset()
        return frozenset(self.inference.without(self.inference.faults).pending)

    def leaves_out(self, node: str) -> bool:
        """Whether its rare chances and far quantiles would need methods that it does not get."""
        if self.resolved is None or node in self.resolved:
            return False
        return self.inference.sampling(node) is not None

    def why_absent(self, node: str, levels: Sequence[float] = ()) -> Message:
        """Why its moments, its states' probabilities, or its quantiles at `levels` are NaN."""
        if node in self.pending or (levels and self.leaves_out(node)):
            return self.why_left_out(node)
        return self.inference.why_absent(node, levels) or Message(
            "The tails of {node} are too heavy for a mean or a standard deviation.",
            node=NodeId(node),
        )

    def why_left_out(self, node: str) -> Message:
        return Message(
            "The rare values of {node} were not worked out. Name it as a target, or mark it as an "
            "outcome."
            if self.is_by_default
            else "The rare values of {node} have not been worked out yet.",
            node=NodeId(node),
        )
