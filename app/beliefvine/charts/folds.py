"""Groups that a graph shows as one card or box."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from beliefvine.model.copula_words import copula_name
from beliefvine.model.layout import with_positions
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import Copula

LARGE_GROUP = 10  # from this many nodes on, a group starts folded


class Fold(NamedTuple):
    """The `hidden` nodes of a group of `size`, which are shown as one, in the place of `anchor`."""

    name: str
    size: int
    hidden: list[Node]
    anchor: Node

    @classmethod
    def of(cls, name: str, size: int, hidden: list[Node]) -> "Fold":
        """It takes the place of the most central node, where it covers no other."""
        places = np.array([(n.position.x, n.position.y) for n in hidden if n.position])
        distances = np.round(np.hypot(*(places - places.mean(axis=0)).T))
        return cls(name, size, hidden, hidden[distances.argmin()])

    @property
    def caption(self) -> str:
        hidden = len(self.hidden)
        return f"{hidden:,} nodes" if hidden == self.size else f"{hidden:,} of {self.size:,} nodes"


def folds_of(model: Model, names: Iterable[str], kept: Container[str] = ()) -> list[Fold]:
    """These groups, folded. Outcomes stay in sight, and so do the nodes whose keys are `kept`."""
    placed, folds = with_positions(model).by_id, []
    for name in names:
        members = [placed[id] for id in model.groups[name]]
        hidden = [node for node in members if not (node.outcome or node.key in kept)]
        if len(hidden) > 1:
            folds.append(Fold.of(name, len(members), hidden))
    return folds


def large_groups(model: Model) -> list[str]:
    return [name for name, ids in model.groups.items() if len(ids) >= LARGE_GROUP]


def shared_number(numbers: Sequence[float | None]) -> float | None:
    """What arcs that are drawn as one are labelled with: their number, if all have the same."""
    return numbers[0] if len(set(numbers)) == 1 else None


def copula_mark(copula: Copula) -> str:
    """What an arc's label says of its family, which is nothing for the normal one."""
    return "" if copula == "normal" else copula_name(copula)


def shared_mark(marks: Sequence[str]) -> str:
    """The `copula_mark` of arcs that are drawn as one."""
    return marks[0] if len(set(marks)) == 1 else "mixed copulas"
