"""The plain words for an arc's copula, which say in which corner extremes come together.

Gumbel's copula always concerns the child's high extremes, and Clayton's its low ones. The sign of
the rank correlation says which of the parent's extremes they come with.
"""

from collections.abc import Iterable
from typing import Literal

from beliefvine.messages import Message
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import Copula

End = Literal["high", "low"]

_CHILD_ENDS: dict[Copula, End] = {"gumbel": "high", "clayton": "low"}
_OTHER_END: dict[End, End] = {"high": "low", "low": "high"}
_WITHOUT_CORNER: dict[Copula, str] = {
    "normal": "extremes sometimes come together",
    "frank": "extremes rarely come together",
}


def copula_name(copula: Copula) -> str:
    """As in a table: "normal" or "Gumbel"."""
    return copula if copula == "normal" else copula.title()


def the_copula(copula: Copula) -> str:
    """As in a sentence: "the normal copula" or "Gumbel's copula"."""
    return "the normal copula" if copula == "normal" else f"{copula_name(copula)}'s copula"


def corner(copula: Copula, rank_correlation: float) -> tuple[End, End] | None:
    """The ends of the child and of the parent that have tail dependence, if any have."""
    if not rank_correlation or not (end := _CHILD_ENDS.get(copula)):
        return None
    return end, end if rank_correlation > 0 else _OTHER_END[end]


def copula_label(copula: Copula, rank_correlation: float | None = None) -> str:
    """A few words that name no node, such as "high extremes come together".

    Where the sign is not known, or arcs of either sign are meant, they are those of a rising arc.
    """
    match corner(copula, rank_correlation or 1):
        case None:
            return _WITHOUT_CORNER[copula]
        case own, parents if own == parents:
            return f"{own} extremes come together"
        case own, parents:
            return f"{own} extremes come with the parent's {parents} ones"


def common_label(copula: Copula, rank_correlations: Iterable[float]) -> str:
    """The `copula_label` that is true at each of these numbers, whose signs may differ."""
    label, *others = {copula_label(copula, each) for each in rank_correlations}
    return f"{_CHILD_ENDS[copula]} extremes come with the parent's extremes" if others else label


def copula_sentence(
    copula: Copula, node: Node, parent: Node, rank_correlation: float | None
) -> Message:
    """What a family says of these two nodes. It holds for either sign, and for None."""
    titles = {"node": node.title, "parent": parent.title}
    if copula == "normal":
        return Message(
            "Extremes of “{node}” and “{parent}” sometimes come together, and less often the rarer "
            "they are.",
            **titles,
        )
    if copula == "frank":
        return Message("Extremes of “{node}” and “{parent}” rarely come together.", **titles)
    own = _extreme(node, _CHILD_ENDS[copula])
    if not (ends := corner(copula, rank_correlation or 0)):
        return Message(
            "The link is strongest at {own}, which comes with an extreme of “{parent}”.",
            own=own,
            parent=parent.title,
        )
    return Message(
        "The link is strongest where {own} comes with {other}.",
        own=own,
        other=_extreme(parent, ends[1]),
    )


def _extreme(node: Node, end: End) -> Message:
    if node.states:
        state = node.states[-1 if end == "high" else 0]
        return Message("“{title}” being “{state}”", title=node.title, state=state)
    if end == "high":
        return Message("a very high “{title}”", title=node.title)
    return Message("a very low “{title}”", title=node.title)
