"""What a way to answer provides: its wording, and the conversion of an answer into numbers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from scipy.optimize import brentq

from beliefvine.chances import chance_text, is_round
from beliefvine.inference.pair_copula.families import STRONGEST_ARC
from beliefvine.messages import Message, Series
from beliefvine.model.model import Details
from beliefvine.model.quantities import Node, Seed
from beliefvine.numerals import as_typed, show
from beliefvine.numerics.normal import pearson_from_spearman, spearman_from_pearson
from beliefvine.protocol.events import Answer, Shown
from beliefvine.protocol.methods.geometry import ArcGeometry
from beliefvine.protocol.mixed import invert

Item = TypeVar("Item")


class Wording(NamedTuple):
    """The sentences of a question. As text, it is what an answer is stored with.

    `heading` ends in the question itself, and `notes` follow it. A screen gives each sentence of
    the heading a line if it `is_list`. The team's `own` words come before all that.
    """

    heading: Sequence[Message]
    notes: Sequence[Message] = ()
    is_list: bool = False
    own: str | None = None

    @property
    def lines(self) -> list[str]:
        return list(map(str, self.heading))

    def __str__(self) -> str:
        return " ".join([*filter(None, [self.own]), *self.lines, *map(str, self.notes)])


class Help(NamedTuple):
    """An explanation of the terms in a question. A screen folds it away if it has a title."""

    sentences: Sequence[Message]
    title: Message | None = None


class AnswerMethod(ABC):
    """A way to answer. It `needs` some fields of a `Judgement`, and `allows` others."""

    title: ClassVar[Message]
    needs: ClassVar[tuple[str, ...]]
    allows: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def in_words(self, answer: Answer, terms: Shown | Node | Seed) -> Message:
        """What the expert said, in the unit and the states of `terms`."""


class MarginalMethod(AnswerMethod):
    """A way to state the distribution of one node or seed."""

    @abstractmethod
    def wording(self, quantity: Node | Seed, details: Details) -> Wording: ...


class ArcTerms(NamedTuple):
    """What a question about the arc from `parent` to `node` speaks of.

    `given` are the parents before it. `medians` has, by key, those that are known: for an ordinal
    node, the number of its states that count as low.
    """

    node: Node
    parent: Node
    given: Sequence[Node]
    medians: Mapping[str, float]
    cases: str

    @property
    def has_true_value(self) -> bool:
        return self.node.is_true_value or self.parent.is_true_value

    @property
    def notes_on_states(self) -> list[Message]:
        """For a method that treats both ends of the arc as continuous."""
        has_states = self.node.states or self.parent.states
        return [Message("Think of states as steps on a smooth scale.")] if has_states else []


def titles(nodes: Sequence[Node]) -> Message:
    """Their titles in quotation marks, as a list within a sentence."""
    return Series([Message("“{text}”", text=each.title) for each in nodes], last=" and ")


class ArcMethod(AnswerMethod):
    """A way to state an arc's strength, as one number that is monotone in the arc.

    `partial` is the arc's partial correlation between normal scores, from -1 to 1. It serves where
    all copulas that bear on the arc are normal, and `from_mixed` does elsewhere.
    """

    needs: ClassVar[tuple[str, ...]] = ("value",)
    is_count: ClassVar[bool] = False  # asked as a count out of 100, and stored as a probability
    uses_medians: ClassVar[bool] = False  # it is about the cases above the nodes' medians
    uses_events: ClassVar[bool] = False  # it is about the events of yes/no nodes
    is_direct: ClassVar[bool] = False  # it is the arc's own number, which no other arc limits

    @abstractmethod
    def wording(self, arc: ArcTerms) -> Wording: ...

    @abstractmethod
    def from_partial(self, geometry: ArcGeometry, partial: float) -> float:
        """The answer that a partial correlation implies."""

    def to_partial(self, geometry: ArcGeometry, answer: float) -> float:
        """The inverse of `from_partial`, by Brent's method unless it has a closed form."""
        return brentq(lambda x: self.from_partial(geometry, x) - answer, -1, 1, xtol=1e-14)

    @abstractmethod
    def from_mixed(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        """The answer that a conditional rank correlation implies under the `mixed` arc."""

    def ends(self, geometry: ArcGeometry) -> list[float]:
        """The answers for the strongest falling and the strongest rising arc."""
        if geometry.families:
            return [self.from_mixed(geometry, end) for end in (-STRONGEST_ARC, STRONGEST_ARC)]
        return [self.from_partial(geometry, end) for end in (-1.0, 1.0)]

    def answer(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        if geometry.families:
            return self.from_mixed(geometry, rank_correlation)
        return self.from_partial(geometry, float(pearson_from_spearman(rank_correlation)))

    def rank_correlation(self, geometry: ArcGeometry, answer: float) -> float:
        if geometry.families:
            return invert(lambda each: self.from_mixed(geometry, each), answer)
        return float(spearman_from_pearson(self.to_partial(geometry, answer)))

    def is_offered(self, geometry: ArcGeometry) -> bool:
        return True

    def conditions(self, given: Sequence[Item]) -> Sequence[Item]:
        """Those of the earlier parents that the question speaks of."""
        return ()

    def asked(self, arc: ArcTerms) -> Node:
        """The end of the arc whose count or chance is asked."""
        return arc.node

    def unit(self, arc: ArcTerms) -> Message | str:
        """What stands behind the number that is asked."""
        if not self.is_count:
            return ""
        return "%" if self.asked(arc).is_true_value else Message("of 100")

    def help(self, arc: ArcTerms, geometry: ArcGeometry) -> Help | None:
        return None

    def notes_on_paper(self, arc: ArcTerms) -> Sequence[Message]:
        """What a printed questionnaire says in place of a screen's slider and hints."""
        return ()

    @property
    def factor(self) -> int:
        """From an answer as it is stored to the number that is asked."""
        return 100 if self.is_count else 1

    def as_typed(self, answer: float, digits: int = 12) -> str:
        """An answer as one would type it in reply to the wording."""
        number = float(f"{answer * self.factor:.{digits}g}")
        if self.is_count and 0 < number < 1:
            return chance_text(answer) if _is_one_in_many(answer) else f"{as_typed(number)}%"
        return as_typed(number)

    def in_words(self, answer: Answer, terms: Shown | Node | Seed) -> Message:
        value, meanings = answer.value or 0, answer.shown.meanings.values()
        is_chance = _is_one_in_many(value) or any(each.is_true_value for each in meanings)
        if self.uses_medians and is_chance:
            return Series([chance_text(value)])
        return self.with_number(show(self.factor * value, 12))

    @abstractmethod
    def with_number(self, number: str) -> Message:
        """An answer in words, given the number that was asked."""


def _is_one_in_many(chance: float) -> bool:
    """Whether "1 in N" says it exactly, and better than a count out of 100."""
    return 0 < chance <= 0.001 and is_round(1 / chance, 4)
