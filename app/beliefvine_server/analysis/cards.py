"""What a node's card in Explore shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from beliefvine.charts.curves import Curves
from beliefvine.results.headlines import Headline


@dataclass(frozen=True)
class Card:
    headline: Headline
    curves: Curves | None = None  # unless it has states, is yes or no, or nearly always one value
    before: Headline | None = None  # of a yes/no formula, if there is any evidence
    shares_before: Sequence[float] | None = None  # of an ordinal node's states

    @property
    def is_pending(self) -> bool:
        return self.headline.is_pending or bool(self.before and self.before.is_pending)

    @property
    def usual_value(self) -> float | None:
        """The value that it has in at least nine of ten cases, if there is one."""
        low, *_, high = self.headline.estimate.quantiles
        return low if low == high else None

    @property
    def rarest_state(self) -> int:
        """Before the evidence. Of two states, this is taken to be the event."""
        shares = self.shares_before or ()
        return min(reversed(range(len(shares))), key=shares.__getitem__)
