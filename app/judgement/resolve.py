"""A study seen through one source: a complete network, or the list of what is missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from app.engine.network import Network
from app.errors import ConflictError
from app.judgement.model import Model
from app.judgement.opinion import Opinion
from app.judgement.pooling import pool
from app.judgement.study import Fill, Study
from app.values import Value

_GAPS_NAMED = 12


class Gap(Value):
    kind: Literal["marginal", "arc"]
    node: str
    parent: str | None = None

    def __str__(self) -> str:
        if self.parent:
            return f"the arc from '{self.parent}' to '{self.node}'"
        return f"the marginal of '{self.node}'"


class IncompleteError(ConflictError):
    def __init__(self, gaps: Sequence[Gap]) -> None:
        named = "; ".join(map(str, gaps[:_GAPS_NAMED]))
        more = f"; and {len(gaps) - _GAPS_NAMED:,} more" if len(gaps) > _GAPS_NAMED else ""
        super().__init__(
            f"This source has no usable number for {named}{more}. Supply them, or choose how to "
            "fill the gaps."
            if gaps
            else "This model has no nodes yet.",
            gaps=[gap.plain() for gap in gaps],
        )
        self.gaps = gaps


class Filled(Gap):
    """A gap, and where its number came from."""

    filled_from: Literal["model", "pool", "independence"]


@dataclass(frozen=True)
class Resolved:
    model: Model
    source: str
    network: Network  # in the model's node and parent order
    filled: tuple[Filled, ...]


def gaps_of(opinion: Opinion) -> list[Gap]:
    return [
        *(
            Gap(kind="marginal", node=node)
            for node in opinion.arcs
            if node not in opinion.marginals
        ),
        *(
            Gap(kind="arc", node=node, parent=parent)
            for node, parents in opinion.arcs.items()
            for parent, rank in parents.items()
            if rank is None
        ),
    ]


def resolve(study: Study, source: str) -> Resolved:
    model, fill = study.model, study.fills.get(source, Fill())

    @cache
    def opinion_of(name: str) -> Opinion:
        if name == "model":
            return Opinion.of_team(model)
        if name == "pool":
            others = [each for each in study.interviews if each.expert.source != source]
            return pool(model, [other.opinion for other in others])
        if name == "independence":
            return Opinion({}, {n.id: dict.fromkeys(n.parent_ids, 0.0) for n in model.nodes})
        return study.interview(name).opinion

    own = opinion_of(source)
    marginals, arcs = dict(own.marginals), {node: dict(each) for node, each in own.arcs.items()}
    filled, missing = [], []
    for gap in gaps_of(own):
        filler = fill.arcs if gap.parent else fill.marginals
        if filler and not gap.parent and gap.node in opinion_of(filler).marginals:
            marginals[gap.node] = opinion_of(filler).marginals[gap.node]
        elif filler and gap.parent and (rank := _borrow(opinion_of(filler), own, gap)) is not None:
            arcs[gap.node][gap.parent] = rank
        else:
            missing.append(gap)
            continue
        filled.append(Filled(**dict(gap), filled_from=filler))
    if missing or not model.nodes:
        raise IncompleteError(missing)

    whole = Opinion(marginals, arcs)
    in_order = Opinion({}, {n.id: whole.reordered(n.id, n.parent_ids) for n in model.nodes})
    network = Network({node.id: marginals[node.id] for node in model.nodes}, in_order.with_zeros)
    return Resolved(model, source, network, tuple(filled))


def _borrow(filler: Opinion, own: Opinion, gap: Gap) -> float | None:
    """The filler's number for an arc, restated for the parents that precede it in `own`."""
    order = list(own.arcs[gap.node])
    return filler.reordered(gap.node, order)[gap.parent or ""]
