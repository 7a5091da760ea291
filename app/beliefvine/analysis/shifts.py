"""How far each input moves given an event."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from beliefvine.inference.infer import Inference
from beliefvine.messages import Message

_NO_SD = Message("It has no finite standard deviation to measure by, so compare its medians.")
_FIXED = Message("It is observed or constant, so it cannot move.")


@dataclass(frozen=True)
class Shift:
    """An input before and given the event. States count as their numbers, or else from 0."""

    mean_before: float | None
    mean_given: float | None
    median_before: float | None
    median_given: float | None
    shift: float | None  # of the mean, in standard deviations from before the event
    standard_error: float | None  # of the shift
    reason: Message | None  # why there is no shift
    is_ancestor: bool = True  # of the event; otherwise it only moves with it

    @property
    def is_still(self) -> bool:
        """Whether the event cannot move it."""
        return self.reason == _FIXED or self.shift == self.standard_error == 0

    @property
    def spread(self) -> float:
        """What sets the medians' digits: the standard deviation, or else how far they move."""
        if self.shift and self.mean_given is not None and self.mean_before is not None:
            return (self.mean_given - self.mean_before) / self.shift
        before, given = self.median_before, self.median_given
        return 0 if before is None or given is None else given - before


def shifts(
    before: Inference, given: Inference, names: Sequence[str], connected: Container[str]
) -> dict[str, Shift]:
    """The shifts, the greatest first. Only the `connected` nodes can have one."""
    prior = _statistics(before, names)
    moved = _statistics(given, [name for name in names if name in connected])

    def shift(name: str) -> Shift:
        mean, sd, median, error = prior[name]
        mean_given, _, median_given, error_given = moved.get(name, prior[name])
        centres = _known(mean), _known(mean_given), _known(median), _known(median_given)
        if not sd > 0 or math.isnan(mean_given):
            reason = _FIXED if sd == 0 else given.why_absent(name) if sd > 0 else None
            return Shift(*centres, None, None, reason or _NO_SD)
        error = math.hypot(error, error_given) if name in moved else 0.0
        return Shift(*centres, (mean_given - mean) / sd, error / sd, None)

    found = {name: shift(name) for name in names}
    return dict(sorted(found.items(), key=lambda item: -abs(item[1].shift or 0)))


def _known(number: float) -> float | None:
    return None if math.isnan(number) else number


def _statistics(inference: Inference, names: Sequence[str]) -> dict[str, list[float]]:
    """Each node's mean, standard deviation, median, and the standard error of its mean."""
    if not names:
        return {}
    summary = inference.only(*names).summary([0.5])
    errors = [(each and each.standard_error) or 0 for each in map(inference.sampling, names)]
    table = np.column_stack([summary.mean, summary.sd, summary.quantiles, errors])
    return dict(zip(names, table.tolist(), strict=True))
