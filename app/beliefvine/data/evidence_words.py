"""What data shows about an arc's copula, in plain sentences."""

import math

from beliefvine.fitting.selection import Selection
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.copula_words import copula_sentence, the_copula
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import Copula
from beliefvine.numerals import show

_OVERWHELMING, _NOTABLE_EFFECT = math.log(1e6), 1.5
# The family that has tail dependence in the same corner as each survival copula.
_SAME_CORNER: dict[str, Copula] = {"survival_gumbel": "clayton", "survival_clayton": "gumbel"}


def evidence_in_words(found: Selection, node: Node, parent: Node, place: int) -> Message:
    """`place` is the parent's among the node's parents."""
    present = the_copula(node.parents[place].copula)
    rows = Message(
        "these {count:,} rows, given the earlier parents" if place else "these {count:,} rows",
        count=found.rows,
    )
    if not found.shape:
        nothing = Message(
            "There is no clear evidence against {copula} in {rows}.", copula=present, rows=rows
        )
        return Series([nothing, *_on_worth(found)], " ")
    parts = [_seen(found, node, parent)]
    if found.likeliest:
        ratio = found.log_likelihood_ratio
        odds = Message(
            "{Copula} is {times} times as likely as {present} to give {rows}.",
            Copula=_capitalised(the_copula(found.likeliest)),
            times="over a million" if ratio > _OVERWHELMING else show(_round(math.exp(ratio)), 6),
            present=present,
            rows=rows,
        )
        parts.append(odds)
    if not found.is_clear:
        parts.append(_why_not(found))
    elif node.parents[place].copula != "frank":  # which has the rarest joint extremes at both ends
        parts.append(_what_gets_rarer(found.likeliest, node.parents[place].copula))
    return Series([*parts, *_on_worth(found)], " ")


def _what_gets_rarer(proposed: Copula | None, present: Copula) -> Message:
    return Message(
        {
            "frank": "It makes joint extremes rarer, also far beyond the data.",
            "normal": "It makes joint extremes rarer at the end that {present} ties together.",
        }.get(proposed or "", "At the other end, it makes joint extremes rarer."),
        present=the_copula(present),
    )


def _on_worth(found: Selection) -> list[Message]:
    if found.design_effect < _NOTABLE_EFFECT:
        return []
    return [
        Message(
            "The rows repeat or resemble their neighbours, so they count as about {count:,}.",
            count=round(_round(found.rows / found.design_effect)),
        )
    ]


def _seen(found: Selection, node: Node, parent: Node) -> Message:
    names = {"node": NodeId(node.id), "parent": NodeId(parent.id)}
    match found.shape:
        case "both_tails":
            return Message("Extremes of {node} and {parent} come together at both ends.", **names)
        case "outliers":
            return copula_sentence("frank", node, parent, None)
        case "normal" | "frank" | "gumbel" | "clayton" as family:
            return copula_sentence(family, node, parent, found.rank_correlation)
        case "survival_gumbel" | "survival_clayton" as shape:
            return copula_sentence(_SAME_CORNER[shape], node, parent, found.rank_correlation)
    return Message("The link between {node} and {parent} has an unusual shape.", **names)


def _why_not(found: Selection) -> Message:
    if found.shape == "both_tails":
        return Message(
            "No family has that, so none is proposed, and the model may understate joint extremes."
        )
    if found.shape == "outliers":
        return Message(
            "Outliers in one column would explain that as well, so none is proposed. Check the "
            "most extreme values."
        )
    if found.shape == "other":
        return Message("No family describes it, so none is proposed. Look at a scatter plot.")
    if found.shape in _SAME_CORNER:
        return Message(
            "None is proposed, as the data suits a mirrored copula best, which no arc can have. "
            "{Copula} ties the same extremes, and you can choose it yourself.",
            Copula=_capitalised(the_copula(_SAME_CORNER[found.shape])),
        )
    return Message("Another shape fits about as well, so none is proposed.")


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _round(ratio: float) -> float:
    return float(f"{ratio:.2g}")
