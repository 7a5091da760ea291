"""Decisions: their speed beside nested Monte Carlo, and their accuracy on generated problems."""

from collections.abc import Iterator

from benchmarks.decision import accuracy, speed
from benchmarks.decision.problems import FAMILIES, problems
from benchmarks.serving import served

_SEED, _EACH = 5, 6


def run() -> Iterator[object]:
    with served() as analyst:
        yield from speed.rows(analyst)
    yield ""
    generated = problems(_SEED, _EACH * len(FAMILIES))
    yield from accuracy.summary([x for each in generated for x in accuracy.figures(each)])
