"""An arc stated as a conditional probability of exceedance.

The answer is P(node above its median | this parent and all earlier ones above theirs). Under the
normal copula, that is a ratio of two orthant probabilities.
"""

from collections.abc import Sequence

import numpy as np

from beliefvine.messages import Message
from beliefvine.numerics.orthant import LARGEST_DIMENSION, orthant_probability
from beliefvine.protocol.methods.base import ArcMethod, ArcTerms, Help, Item, Wording
from beliefvine.protocol.methods.conditions import asking, being_high
from beliefvine.protocol.methods.geometry import ArcGeometry
from beliefvine.protocol.mixed import Corner

_RAREST_CONDITION = 1e-7
ON_PAPER = (Message("Medians are those that you gave above."),)


class Exceedance(ArcMethod):
    title = Message("Out of 100")
    is_count = uses_medians = True

    def is_offered(self, geometry: ArcGeometry) -> bool:
        return (
            len(geometry.thresholds) <= LARGEST_DIMENSION
            and bool(np.isfinite(geometry.thresholds).all())
            and geometry.chance_of_high_parents > _RAREST_CONDITION
        )

    def from_partial(self, geometry: ArcGeometry, partial: float) -> float:
        together = orthant_probability(geometry.correlations(partial), geometry.thresholds)
        return max(0.0, min(1.0, together / geometry.chance_of_high_parents))

    def from_mixed(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        return geometry.mixed.chance(Corner(tuple(geometry.thresholds.tolist())), rank_correlation)

    def conditions(self, given: Sequence[Item]) -> Sequence[Item]:
        return given

    def wording(self, arc: ArcTerms) -> Wording:
        given = [being_high(each, arc) for each in (*arc.given, arc.parent)]
        return asking(being_high(arc.node, arc), given, arc.cases)

    def help(self, arc: ArcTerms, geometry: ArcGeometry) -> Help | None:
        named = (*self.conditions(arc.given), arc.parent, arc.node)
        if all(each.states or each.key in arc.medians for each in named):
            return None
        return Help([Message("The median is the middle value: higher and lower are as likely.")])

    def notes_on_paper(self, arc: ArcTerms) -> Sequence[Message]:
        if not arc.given:
            even = Message("50 means no influence, unless a median equals another of your numbers.")
            return even, *ON_PAPER
        return (
            Message("Your previous answer again means no further influence."),
            *ON_PAPER,
            Message("If you left an earlier influence on it open, leave this open too."),
        )

    def with_number(self, number: str) -> Message:
        return Message("{number} of 100", number=number)
