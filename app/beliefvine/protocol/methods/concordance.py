"""An arc stated as a probability of concordance.

The answer is the probability that two random cases are in the same order at both ends of the arc.
That is (1 + tau) / 2 for Kendall's tau, or 1/2 + arcsin(rho) / pi under the normal copula.
"""

import math

from beliefvine.messages import Message
from beliefvine.protocol.methods.base import ArcMethod, ArcTerms, Wording
from beliefvine.protocol.methods.geometry import ArcGeometry


class Concordance(ArcMethod):
    title = Message("Comparing pairs")
    is_count = True

    def is_offered(self, geometry: ArcGeometry) -> bool:
        """Two cases cannot differ in a true value."""
        return not geometry.ends.has_true_value

    def from_partial(self, geometry: ArcGeometry, partial: float) -> float:
        return 0.5 + math.asin(geometry.correlation(partial)) / math.pi

    def to_partial(self, geometry: ArcGeometry, answer: float) -> float:
        return geometry.partial(math.sin(math.pi * (answer - 0.5)))

    def from_mixed(self, geometry: ArcGeometry, rank_correlation: float) -> float:
        return (1 + geometry.mixed.kendalls_tau(rank_correlation)) / 2

    def wording(self, arc: ArcTerms) -> Wording:
        premise = Message("Think of 100 pairs of {cases}, picked at random.", cases=arc.cases)
        question = Message(
            "In how many pairs is the one that is higher in “{parent}” also higher in “{child}”?",
            parent=arc.parent.title,
            child=arc.node.title,
        )
        return Wording([premise, question], arc.notes_on_states)

    def with_number(self, number: str) -> Message:
        return Message("{number} of 100 pairs", number=number)
