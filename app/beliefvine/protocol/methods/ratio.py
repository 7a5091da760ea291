"""An arc stated as the ratio of its unconditional rank correlation to that of the first arc."""

from collections.abc import Sequence

from beliefvine.messages import Message
from beliefvine.numerals import show
from beliefvine.numerics.normal import pearson_from_spearman, spearman_from_pearson
from beliefvine.protocol.methods.base import ArcMethod, ArcTerms, Help, Item, Wording
from beliefvine.protocol.methods.geometry import ArcGeometry
from beliefvine.protocol.methods.rank_correlation import rank_correlation_help

_WEAKEST_FIRST_ARC = 1e-6


class Ratio(ArcMethod):
    title = Message("Ratio to the first influence")

    def is_offered(self, geometry: ArcGeometry) -> bool:
        return bool(geometry.earlier) and abs(geometry.earlier[0]) > _WEAKEST_FIRST_ARC

    def from_partial(self, geometry: ArcGeometry, partial: float) -> float:
        return float(spearman_from_pearson(geometry.correlation(partial))) / geometry.earlier[0]

    def to_partial(self, geometry: ArcGeometry, answer: float) -> float:
        return geometry.partial(float(pearson_from_spearman(answer * geometry.earlier[0])))

    def from_mixed(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        return geometry.mixed.spearmans_rho(rank_correlation) / geometry.earlier[0]

    def conditions(self, given: Sequence[Item]) -> Sequence[Item]:
        return given[:1]

    def wording(self, arc: ArcTerms) -> Wording:
        question = Message(
            "How strong is the link of “{child}” with “{parent}”, compared with its link with "
            "“{first}”?",
            child=arc.node.title,
            parent=arc.parent.title,
            first=arc.given[0].title,
        )
        note = Message(
            "Answer 1 for as strong, 0.5 for half as strong, and a negative number if it works "
            "the other way. This is the ratio of their rank correlations."
        )
        return Wording([question], [note, *arc.notes_on_states])

    def help(self, arc: ArcTerms, geometry: ArcGeometry) -> Help:
        first = Message(
            "For “{first}”, your answer came to {number}.",
            first=arc.given[0].title,
            number=show(geometry.earlier[0], 2),
        )
        general = rank_correlation_help(arc)
        return general._replace(sentences=[*general.sentences, first])

    def with_number(self, number: str) -> Message:
        return Message("{number} (ratio to the first influence)", number=number)
