"""Time multiplied by squared error, from the true errors of repeated runs."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from unittest import mock

from benchmarks.rare.problems.problem import Problem
from benchmarks.rare.trial import Trial, attempt


@dataclass(frozen=True)
class Runs:
    seconds: float  # the median
    error: float  # the root mean square, relative to the truth

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Runs":
        return cls(
            statistics.median(each.seconds for each in trials),
            math.sqrt(statistics.fmean(each.miss**2 for each in trials)),
        )

    def seconds_for(self, error: float) -> float:
        """The time that this error would take, if the squared error fell in proportion to time."""
        return self.seconds * (self.error / error) ** 2

    def __str__(self) -> str:
        return f"{self.error:.2%} in {1000 * self.seconds:.0f} ms"


def repeated(run: Callable[[int], Trial], seconds: float, least: int, first_seed: int = 1) -> Runs:
    """Runs with one random seed after another, until there are `least` and the time is up."""
    trials, end = [], time.perf_counter() + seconds
    while len(trials) < least or time.perf_counter() < end:
        trials.append(run(first_seed + len(trials)))
    return Runs.of(trials)


def reseeded(problem: Problem, random_seed: int) -> Trial:
    with mock.patch("beliefvine.inference.infer.RANDOM_SEED", random_seed):
        return attempt(problem)
