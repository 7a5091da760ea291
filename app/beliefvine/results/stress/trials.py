"""A node's statistics under one choice of families, and how far they are from those as modelled."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from beliefvine.analysis.stress.bearing import Link
from beliefvine.inference.infer import Inference
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Outcome
from beliefvine.results.figures import Figure, figures
from beliefvine.results.resolution import Resolution

_BEYOND_DOUBT = 3  # standard errors, as many pairs are compared
# Of a node's standard deviation, or of the smaller of a chance and its complement.
_PRECISION = 0.02
_RAREST = 1e-300


@dataclass(frozen=True)
class Trial:
    """A node's statistics under some families. It has no `figures` if it could not be computed.

    A family that was meant for all arcs may have been too wide for that. The arcs that are `left`
    then kept their own, and `problem` says why.
    """

    figures: tuple[Figure, ...] = ()
    problem: Message | None = None
    left: tuple[Link, ...] = ()
    precision: Annotated[float, Field(exclude=True)] = _PRECISION  # where no error is stated

    @classmethod
    def of(cls, model: Model, inference: Inference, node: str, outcome: Outcome) -> "Trial":
        found = tuple(figures(model, Resolution(inference), node, outcome))
        noise = _BEYOND_DOUBT / math.sqrt(inference.effective_samples or math.inf)
        is_stated = all(each.error for each in found)
        return cls(found, precision=_PRECISION if is_stated else max(_PRECISION, noise))

    def value(self, place: int) -> float | None:
        return self.figures[place].value if self.figures else None


@dataclass(frozen=True)
class Move:
    """One statistic, from its value as modelled to that in a trial. Both are known."""

    modelled: Figure
    moved: Figure
    start: float
    end: float
    precision: float

    @classmethod
    def of(cls, modelled: Trial, other: Trial, place: int) -> "Move | None":
        start, end = modelled.value(place), other.value(place)
        if start is None or end is None:
            return None
        precision = max(modelled.precision, other.precision)
        return cls(modelled.figures[place], other.figures[place], start, end, precision)

    @property
    def difference(self) -> float:
        """The new value less that as modelled."""
        return self.end - self.start

    @property
    def error(self) -> float:
        """The standard error of the difference."""
        return math.hypot(self.modelled.error or 0, self.moved.error or 0)

    @property
    def is_clear(self) -> bool:
        """Whether the difference exceeds what the computation's errors could make."""
        noise = _BEYOND_DOUBT * self.error
        rounding = 1e-9 * max(abs(self.start), abs(self.end)) * (not self.modelled.is_chance)
        return abs(self.difference) > max(noise, self.precision * self._scale, rounding)

    @property
    def size(self) -> float:
        """In standard deviations, for a chance those of a normal score. It is 0 unless clear."""
        if not self.is_clear:
            return 0.0
        if not self.modelled.is_chance:
            return abs(self.difference) / self._scale
        start, end = ndtri(np.clip([self.start, self.end], _RAREST, math.nextafter(1, 0)))
        return abs(float(end - start))

    @property
    def is_of_the_opposite(self) -> bool:
        """Whether `factor` compares the chances that the event does not happen, as it is likely."""
        return self.modelled.is_chance and min(self.start, self.end) > 0.5

    @property
    def factor(self) -> float | None:
        """The new chance over that as modelled, if neither is 0. Other statistics have none."""
        start, end = self.start, self.end
        if self.is_of_the_opposite:
            start, end = 1 - start, 1 - end
        return end / start if self.modelled.is_chance and min(start, end) > 0 else None

    @property
    def _scale(self) -> float:
        if self.modelled.is_chance:
            return min(max(self.start, self.end), 1 - min(self.start, self.end))
        return self.modelled.spread or max(abs(self.start), abs(self.end))
