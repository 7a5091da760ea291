"""The table of how right, how honest and how quick the answers to generated problems are."""

import sys
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.rare.problems import FAMILIES, problems
from benchmarks.rare.trial import Trial, attempt

_HEADER = (
    "| Family | Problems | Within two errors | Worst factor | Unresolved | Median error "
    f"| Median time | Longest |\n|{'---|' * 8}"
)
_MOST_LISTED = 10


def _row(label: str, trials: Sequence[Trial]) -> str:
    resolved = [each for each in trials if each.is_resolved]
    seconds = [each.seconds for each in trials]
    cells = (
        label,
        str(len(trials)),
        f"{sum(each.is_covered for each in trials) / len(trials):.0%}",
        f"{max(each.factor for each in resolved):.3f}" if resolved else "",
        f"{1 - len(resolved) / len(trials):.0%}",
        f"{median(each.miss for each in resolved):.2%}" if resolved else "",
        f"{median(seconds):.2f} s",
        f"{max(seconds):.2f} s",
    )
    return f"| {' | '.join(cells)} |"


def _worst(trials: Sequence[Trial]) -> Iterator[str]:
    resolved = [each for each in trials if each.is_resolved]
    lists = {
        "Furthest off": sorted(resolved, key=lambda each: -each.factor),
        "Most errors off": sorted(resolved, key=lambda each: -each.errors_off),
        "Slowest": sorted(trials, key=lambda each: -each.seconds),
        "Unresolved": [each for each in trials if not each.is_resolved],
    }
    for title, listed in lists.items():
        if listed:
            yield f"\n{title}:\n"
            yield from (f"- {each}" for each in listed[:_MOST_LISTED])


def run(seed: int, count: int, families: Sequence[str] | None, *, verbose: bool) -> Iterator[str]:
    families, trials = families or tuple(FAMILIES), []
    for problem in problems(seed, count, families):
        trials.append(attempt(problem))
        if verbose:
            print(trials[-1], file=sys.stderr)
    yield _HEADER
    for family in families:
        if own := [each for each in trials if each.problem.family == family]:
            yield _row(f"`{family}`", own)
    yield _row(f"All, with seed {seed}", trials)
    yield from _worst(trials)
