"""Points of the unit interval that keep their digits next to 1 as well as next to 0."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from beliefvine.inference.pair_copula.families.elementary import expm1, log1p
from beliefvine.inference.pair_copula.families.hazards import scores_of
from beliefvine.lazy import lazy
from beliefvine.numerics.normal import Array

_SMALLEST = 1e-300
_LARGEST_HAZARD = -np.log(_SMALLEST)


class Uniforms:
    """An array of uniforms `u`, in the form that each family computes with.

    A form is derived when it is first asked for, so a chain of arcs of one family converts
    nothing. Only a score can be nearer than 1e-300 to either end.
    """

    @classmethod
    def of_scores(cls, scores: ArrayLike) -> Self:
        return cls._of(scores=np.asarray(scores, dtype=float))

    @classmethod
    def of_odds(cls, odds: Array) -> Self:
        return cls._of(odds=odds.clip(_SMALLEST, 1 / _SMALLEST))

    @classmethod
    def of_hazards(cls, hazards: Array) -> Self:
        return cls._of(hazards=hazards.clip(_SMALLEST, _LARGEST_HAZARD))

    @classmethod
    def of_tails(cls, tails: Array, is_high: NDArray[np.bool_]) -> Self:
        """From the distance to the nearer end."""
        return cls._of(odds=_odds(tails, is_high))

    @classmethod
    def _of(cls, **forms: "Array | Uniforms") -> Self:
        found = cls()
        vars(found).update(forms)
        return found

    @lazy
    def scores(self) -> Array:
        """`Φ⁻¹(u)`."""
        if "odds" not in vars(self):
            return scores_of(self.hazards)
        odds = self.odds
        return np.copysign(ndtri(np.minimum(odds, 1) / (1 + odds)), 1 - odds)

    @lazy
    def odds(self) -> Array:
        """`(1 - u) / u`."""
        if "hazards" in vars(self):
            return expm1(self.hazards)
        return _odds(ndtr(-np.abs(self.scores)), self.scores > 0)

    @lazy
    def hazards(self) -> Array:
        """`-ln u`."""
        return log1p(self.odds)

    @lazy
    def below(self) -> Array:
        """`u`."""
        return 1 / (1 + self.odds)

    @property
    def above(self) -> Array:
        """`1 - u`."""
        return self.odds / (1 + self.odds)

    def reflected(self) -> "Uniforms":
        """The uniforms `1 - u`. Reflecting those again converts nothing."""
        return self._mirror

    @lazy
    def _mirror(self) -> "Uniforms":
        known = vars(self)
        forms = {"scores": -self.scores} if "scores" in known else {}
        if "odds" in known or "hazards" in known:
            forms["odds"] = 1 / self.odds
        # A copy, as a cycle of references would hold the arrays until it is collected.
        return self._of(**forms, _mirror=self._of(**known))


def _odds(tails: Array, is_high: NDArray[np.bool_]) -> Array:
    tails, ends = np.maximum(tails, _SMALLEST), is_high.astype(float)
    return (tails + (ends - 1)) / (ends - tails)
