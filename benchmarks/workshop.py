"""A workshop: fitting families, cross-validating weights, the roulette and the room."""

from collections.abc import Iterator

from beliefvine.fitting.quantile_fits import fit_quantiles
from benchmarks.harness import Row, timed


def fit_rows() -> Iterator[Row]:
    seconds = timed(lambda: fit_quantiles([0.25, 0.5, 0.75], [12, 20, 34], low=0, high=100))
    yield Row("Fitting seven families to three quartiles", seconds)


def run() -> Iterator[Row]:
    yield from fit_rows()
