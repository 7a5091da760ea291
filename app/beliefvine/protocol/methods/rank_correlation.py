"""An arc stated as a rank correlation: over all cases, or given the earlier parents."""

from collections.abc import Sequence

from beliefvine.messages import Message
from beliefvine.numerics.normal import pearson_from_spearman, spearman_from_pearson
from beliefvine.protocol.methods.base import ArcMethod, ArcTerms, Help, Item, Wording, titles
from beliefvine.protocol.methods.geometry import ArcGeometry


def rank_correlation_help(arc: ArcTerms) -> Help:
    if arc.has_true_value:
        sentence = Message(
            "It measures a link. It is 1 if one can only turn out high when the other does, 0 if "
            "learning one tells you nothing about the other, and −1 if one can only turn out high "
            "when the other turns out low."
        )
    else:
        sentence = Message(
            "It measures a link. It is 1 if the two always rise together, 0 if they are unrelated, "
            "and −1 if one always falls as the other rises."
        )
    return Help([sentence], title=Message("What is a rank correlation?"))


def _in_uncertainty(arc: ArcTerms) -> Message:
    return Message(
        "Over all the ways that things may turn out, what is the rank correlation between "
        "“{child}” and “{parent}”?",
        child=arc.node.title,
        parent=arc.parent.title,
    )


class Unconditional(ArcMethod):
    title = Message("Rank correlation")

    def from_partial(self, geometry: ArcGeometry, partial: float) -> float:
        return float(spearman_from_pearson(geometry.correlation(partial)))

    def to_partial(self, geometry: ArcGeometry, answer: float) -> float:
        return geometry.partial(float(pearson_from_spearman(answer)))

    def from_mixed(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        return geometry.mixed.spearmans_rho(rank_correlation)

    def wording(self, arc: ArcTerms) -> Wording:
        if arc.has_true_value:
            return Wording([_in_uncertainty(arc)], arc.notes_on_states)
        question = Message(
            "Over all {cases}, what is the rank correlation between “{child}” and “{parent}”?",
            cases=arc.cases,
            child=arc.node.title,
            parent=arc.parent.title,
        )
        return Wording([question], arc.notes_on_states)

    def help(self, arc: ArcTerms, geometry: ArcGeometry) -> Help:
        return rank_correlation_help(arc)

    def notes_on_paper(self, arc: ArcTerms) -> Sequence[Message]:
        return rank_correlation_help(arc).sentences

    def with_number(self, number: str) -> Message:
        return Message("{number} (rank correlation)", number=number)


class Conditional(ArcMethod):
    """The arc's own number, which is taken without conversion."""

    title = Message("Conditional rank correlation")
    is_direct = True

    def from_partial(self, geometry: ArcGeometry, partial: float) -> float:
        return float(spearman_from_pearson(partial))

    def from_mixed(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        return rank_correlation

    def answer(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        return rank_correlation

    def rank_correlation(self, geometry: ArcGeometry, answer: float) -> float:
        return answer

    def conditions(self, given: Sequence[Item]) -> Sequence[Item]:
        return given

    def wording(self, arc: ArcTerms) -> Wording:
        if not arc.given:
            return Unconditional().wording(arc)
        if arc.has_true_value or any(each.is_true_value for each in arc.given):
            known = Message("Suppose that you knew {given}.", given=titles(arc.given))
            return Wording([known, _in_uncertainty(arc)], arc.notes_on_states)
        question = Message(
            "Among {cases} that are alike in {given}, what is the rank correlation between "
            "“{child}” and “{parent}”?",
            cases=arc.cases,
            given=titles(arc.given),
            child=arc.node.title,
            parent=arc.parent.title,
        )
        return Wording([question], arc.notes_on_states)

    def help(self, arc: ArcTerms, geometry: ArcGeometry) -> Help:
        return rank_correlation_help(arc)

    def with_number(self, number: str) -> Message:
        return Message("{number} (conditional rank correlation)", number=number)
