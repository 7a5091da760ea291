"""The results of fitting a model to data, and of testing it against them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from beliefvine.fitting.copulas import CopulaFit
from beliefvine.fitting.selection import Shape
from beliefvine.fitting.structure import Reason, Suggestion
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.copula_words import the_copula
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import Copula
from beliefvine.tabular import Column, Tabular

# What a fit does about copulas: nothing, report the proposals, or take all that can be taken.
CopulaPolicy = Literal["keep", "propose", "take"]

_MOST_NAMED, _MOST_NOTES = 4, 8


def some_nodes(nodes: Sequence[Node]) -> Message:
    """A few nodes by name, or the number of many."""
    if len(nodes) > _MOST_NAMED:
        return Message("{count:,} nodes", count=len(nodes))
    return Series([NodeId(node.id) for node in nodes], last=" and ")


def first_few(notes: list[Message]) -> list[Message]:
    """The first of some notes of one kind, and then how many more there are."""
    if (rest := len(notes) - _MOST_NOTES) > 0:
        return [*notes[:_MOST_NOTES], Message("The same goes for {count:,} more.", count=rest)]
    return notes


class FittedArc(BaseModel):
    parent: str
    child: str
    rank_correlation: float = Field(description="Given the child's earlier parents")
    copula: Copula = Field(
        default="normal",
        description="The family under which it was fitted. It is left out where it is `normal`",
        exclude_if=lambda copula: copula == "normal",
    )
    with_other_ties: float | None = Field(
        default=None, description="Under the other treatment of ties, where that differs"
    )


class ArcEvidence(BaseModel):
    """What the data shows about an arc's copula, given the child's earlier parents."""

    parent: str
    child: str
    copula: Copula = Field(description="The family that the arc had, which is what was tested")
    verdict: Literal["proposed", "unclear", "consistent", "untested"] = Field(
        description="With `unclear`, the data departs from `copula`, and no family clearly fits"
    )
    proposed: Copula | None = None
    shape: Shape | None = Field(default=None, description="What the data is most like instead")
    rank_correlation: float | None = Field(default=None, description="In the rows that were used")
    log_likelihood_ratio: float | None = Field(
        default=None, description="Of the likeliest family to `copula`, where it is clearly ahead"
    )
    rows: int = Field(default=0, description="Complete ones. Of a large table, a random part")
    in_words: Message
    obstacle: Message | None = Field(default=None, description="Why it cannot be taken")
    is_taken: bool = False

    @property
    def family(self) -> Copula:
        """The arc's, once any proposal is taken."""
        return self.proposed or self.copula


class CopulaEvidence(Tabular, BaseModel):
    """For each arc, whether the data clearly calls for another family of copulas."""

    arcs: list[ArcEvidence] = []

    def having(self, verdict: str) -> list[ArcEvidence]:
        return [arc for arc in self.arcs if arc.verdict == verdict]

    @property
    def proposals(self) -> list[ArcEvidence]:
        return self.having("proposed")

    @property
    def notes(self) -> list[Message]:
        """On the proposals that are not taken, and the arcs that are unclear or untested."""
        left = [arc for arc in self.proposals if not arc.is_taken]
        kinds = left, self.having("unclear"), self.having("untested")
        return [note for arcs in kinds for note in first_few(list(map(_note, arcs)))]

    def to_dict(self) -> dict[str, Column]:
        names = "parent", "child", "copula", "verdict", "proposed", "rows"
        return {name: [getattr(arc, name) for arc in self.arcs] for name in names}

    @property
    def caption(self) -> str:
        return " ".join(str(arc.in_words) for arc in self.arcs if arc.shape)


def _note(arc: ArcEvidence) -> Message:
    return Message(
        "The arc from {parent} to {child} keeps {copula}, though the data calls for {other}. {why}"
        if arc.proposed
        else "The arc from {parent} to {child} keeps {copula}, which was not tested. {why}"
        if arc.verdict == "untested"
        else "The arc from {parent} to {child} keeps {copula}, though the data differs. {why}",
        parent=NodeId(arc.parent),
        child=NodeId(arc.child),
        copula=the_copula(arc.copula),
        other=the_copula(arc.family),
        why=arc.obstacle or arc.in_words,
    )


@dataclass(frozen=True)
class Fit:
    """A model in which the `nodes` have new numbers."""

    model: Model
    nodes: list[Node]
    notes: list[Message]
    families: dict[str, str] = field(default_factory=dict)  # of the new marginals, by node id
    arcs: list[FittedArc] = field(default_factory=list)
    evidence: CopulaEvidence = field(default_factory=CopulaEvidence)


class SearchOmission(BaseModel):
    """What the search for arcs did not try, or found and does not suggest."""

    reason: Literal["unusable_column", "no_column", "no_node"] | Reason
    nodes: list[str] = Field(default=[], description="Of an arc: its parent and its child")
    columns: list[str] = Field(default=[], description="Those without a node")
    in_words: Message


@dataclass(frozen=True)
class Search:
    """The arcs that the data calls for, strongest first, and what the search left out."""

    arcs: list[Suggestion]
    left_out: list[SearchOmission]

    @property
    def notes(self) -> list[Message]:
        """The first few omissions for each reason."""
        by_reason: dict[str, list[Message]] = {}
        for each in self.left_out:
            by_reason.setdefault(each.reason, []).append(each.in_words)
        return [note for notes in by_reason.values() for note in first_few(notes)]


class Finding(BaseModel):
    """A parametric bootstrap test of one assumption, at the 5% level."""

    score: float = Field(description="The d-calibration, which is 1 for full agreement")
    band: tuple[float, float] = Field(description="Holds 90% of the scores if the assumption holds")
    p_value: float
    verdict: Literal["consistent", "rejected"]
    in_words: Message


class Validated(Tabular, BaseModel):
    """Whether the arcs' copulas, and then the graph, agree with the data."""

    copula: Finding
    graph: Finding
    is_normal: bool = Field(description="Whether all the arcs that were tested are normal")
    rows: int = Field(description="Of a large table, a random part is used")
    nodes: list[str]
    left_out: list[str] = Field(description="Nodes that cannot be tested, and their descendants")
    notes: list[Message] = Field(description="Why, if it is not that they lack data")

    def to_dict(self) -> dict[str, Column]:
        findings = self.copula, self.graph
        return {
            "assumption": ["normal copula" if self.is_normal else "copulas", "graph"],
            "score": [each.score for each in findings],
            "p value": [each.p_value for each in findings],
            "verdict": [each.verdict for each in findings],
        }

    @property
    def caption(self) -> str:
        return " ".join(map(str, [self.copula.in_words, self.graph.in_words, *self.notes]))


class CopulaComparison(Tabular, BaseModel):
    """How near each copula family comes to the data of two nodes. This is not a test."""

    fits: list[CopulaFit] = Field(description="By rising Cramér-von Mises statistic")
    in_words: Message
    arc: ArcEvidence | None = Field(
        default=None, description="The test of the arc between them, if it can be fitted"
    )

    def to_dict(self) -> dict[str, Column]:
        names = "family", "rotation", "statistic"
        return {name: [getattr(each, name) for each in self.fits] for name in names}

    @property
    def caption(self) -> str:
        return str(self.in_words)
