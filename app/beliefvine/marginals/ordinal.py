"""The marginal of a node with named, ordered states."""

from collections import Counter
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from beliefvine.marginals.atoms import MOST_STATES, Cells, WithAtoms, thresholds
from beliefvine.messages import Message, Quoted
from beliefvine.numerics.normal import Array
from beliefvine.values import Name, Number


@lru_cache(maxsize=4096)
def _cuts(probabilities: tuple[float, ...]) -> Array:
    cuts = thresholds(np.divide(probabilities, sum(probabilities)))
    cuts.flags.writeable = False
    return cuts


class Ordinal(WithAtoms):
    """Named `states`, from low to high, with `probabilities` that add up to 1.

    As in the ordered probit model, each state is an interval of a latent normal score. The value
    of a state, as `cdf` takes it and `quantile` gives it, is its position from 0.
    """

    family: Literal["ordinal"] = "ordinal"
    states: Annotated[tuple[Name, ...], Field(min_length=2, max_length=MOST_STATES)]
    probabilities: Annotated[
        tuple[Annotated[Number, Field(ge=0)], ...], Field(max_length=MOST_STATES)
    ]

    def _check(self) -> None:
        ((state, count),) = Counter(self.states).most_common(1)
        if count > 1:
            raise ValueError(Message("the state {state} is given twice", state=Quoted(state)))
        if len(self.probabilities) != len(self.states):
            raise ValueError(
                Message(
                    "{needed} probabilities are needed, not {given}",
                    needed=len(self.states),
                    given=len(self.probabilities),
                )
            )
        if not abs((total := sum(self.probabilities)) - 1) <= 1e-6 + 1e-15:
            raise ValueError(
                Message("the probabilities must add up to 1, not {total:.9g}", total=total)
            )

    def _check_spread(self) -> None:
        """One state may be certain."""

    @property
    def support(self) -> tuple[float, float]:
        possible = [state for state, share in enumerate(self.probabilities) if share]
        return float(possible[0]), float(possible[-1])

    @property
    def cuts(self) -> Array:
        """The normal scores between the states. An impossible state lies between two equal ones."""
        return _cuts(self.probabilities)

    @property
    def boundary(self) -> int:
        """The number of states below the cut that is nearest to the median, or the lower of two."""
        distance = np.abs(self.cuts)
        return int(np.argmax(distance <= distance.min() + 1e-9)) + 1

    @property
    def threshold(self) -> float:
        """The normal score at the `boundary`, which is infinite if one state is certain."""
        return float(self.cuts[self.boundary - 1])

    def score_below(self, value: ArrayLike) -> Array:
        return self._score(np.ceil(value) - 1.0)

    def is_tied(self, value: ArrayLike) -> NDArray[np.bool_]:
        return np.isin(value, np.flatnonzero(self.probabilities))

    def ties(self, least: float) -> Array:
        levels = (np.cumsum([0, *self.probabilities]) / sum(self.probabilities)).clip(0, 1)
        return np.array([levels[:-1], levels[1:]])

    def cells(self, span: tuple[float, float] | None = None) -> Cells:
        count = len(self.states)
        return Cells(self.cuts, np.arange(count, dtype=float), np.zeros(count))

    def _value(self, z: Array) -> Array:
        # A level that equals a cumulative probability but for rounding belongs to the lower state.
        if len(cuts := self.cuts + 1e-12) == 1:
            return 1.0 - (z <= cuts[0])
        return np.searchsorted(cuts, z).astype(float)

    def _score(self, x: Array) -> Array:
        edges = np.array([-np.inf, *self.cuts, np.inf])
        return edges[np.searchsorted(np.arange(len(self.states)), x, side="right")]
