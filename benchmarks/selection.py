"""How often fitting proposes a family for an arc, in tables that are drawn from known copulas."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.special import ndtr

from beliefvine.fitting.arcs import implied_correlations
from beliefvine.fitting.node_vine import complete_rows, select_copulas
from beliefvine.fitting.selection import Selection
from beliefvine.numerics.normal import Array
from tests.copula_data import COARSENINGS, copula_pair, normal_series, with_outliers

TAUS = 0.15, -0.35, 0.7
ROWS = 100, 300, 1000, 3000
REPEATS = 200
# A node whose three parents depend on each other, with weak and strong arcs of either sign.
ARCS = {"a": {}, "b": {"a": 0.6}, "c": {"b": -0.4}, "d": {"a": 0.9, "b": -0.5, "c": 0.15}}
TABLES_BY_ROWS = {40: 100, 300: 70, 3000: 35}
# Normal pairs with the flaws of real tables, by their rows and seed.
FLAWED: dict[str, Callable[[int, int], Array]] = {
    "a series, with autocorrelation 0.9": partial(normal_series, 0.5, 0.9),
    "a series, with autocorrelation 0.98": partial(normal_series, 0.5, 0.98),
    "each row five times": lambda n, seed: np.tile(normal_series(0.5, 0, n // 5, seed), (5, 1)),
    "3% outliers": lambda n, seed: with_outliers(copula_pair("normal", 0.3, n, seed), 0.03, seed),
}


def _line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _table(header: list[str], lines: Iterable[str]) -> Iterator[str]:
    yield from ("", _line(*header), "|---" * len(header) + "|")
    yield from lines


def _of_pairs(name: str, tau: float, rows: int, kind: str = "continuous") -> list[Selection]:
    repeats = REPEATS if kind == "continuous" else REPEATS // 4
    tables = (COARSENINGS[kind](copula_pair(name, tau, rows, seed)) for seed in range(repeats))
    return [select_copulas(each, "y", {"y": ["x"]}, {})["x"] for each in tables]


def _power(family: str, tau: float, rows: int, kind: str = "continuous") -> str:
    found = _of_pairs(family, tau, rows, kind)
    return f"{np.mean([each.is_clear and each.likeliest == family for each in found]):.0%}"


def _false_rate(kind: str, rows: int) -> str:
    factor = np.linalg.cholesky(implied_correlations(ARCS, list(ARCS)))
    parents, rng = {node: list(own) for node, own in ARCS.items()}, np.random.default_rng(rows)

    def table() -> Array | None:
        u = ndtr(rng.standard_normal((rows, 4)) @ factor.T)
        if kind == "5% missing":
            u[rng.random(u.shape) < 0.05] = np.nan
        elif kind == "mixed":
            kinds = "yes or no", "zero-inflated", "continuous", "five states"
            u = np.column_stack([COARSENINGS[k](x) for k, x in zip(kinds, u.T, strict=True)])
        else:
            u = COARSENINGS[kind](u)
        return complete_rows(u, rows)

    tables = (each for _ in range(TABLES_BY_ROWS[rows]) if (each := table()) is not None)
    arcs = (select_copulas(each, "d", parents, {}).values() for each in tables)
    return f"{np.mean([[arc.is_clear for arc in each] for each in arcs]):.1%}"


def _flawed_rate(flaw: str, rows: int) -> str:
    tables = (FLAWED[flaw](rows, seed) for seed in range(REPEATS))
    found = (select_copulas(each, "y", {"y": ["x"]}, {})["x"] for each in tables)
    return f"{np.mean([each.is_clear for each in found]):.1%}"


def _outcomes(name: str, rows: int) -> str:
    found = [each for tau in TAUS for each in _of_pairs(name, tau, rows)]
    counts = Counter(each.likeliest if each.is_clear else bool(each.shape) for each in found)
    kinds = "frank", "gumbel", "clayton", True, False
    return _line(name, f"{rows:,}", *(f"{counts[kind] / len(found):.0%}" for kind in kinds))


def run() -> Iterator[str]:
    sizes = [f"{rows:,} rows" for rows in ROWS]
    yield from _table(
        ["Drawn from", "Kendall's τ", *sizes],
        (
            _line(family, tau, *(_power(family, tau, rows) for rows in ROWS))
            for family, tau in product(("gumbel", "clayton", "frank"), TAUS)
        ),
    )
    yield from _table(
        ["Both columns, 3,000 rows, τ = 0.35", "gumbel", "clayton", "frank"],
        (
            _line(kind, *(_power(f, 0.35, 3000, kind) for f in ("gumbel", "clayton", "frank")))
            for kind in ("rounded", "five states", "zero-inflated", "censored")
        ),
    )
    yield from _table(
        ["Normal data", *(f"{rows:,} rows" for rows in TABLES_BY_ROWS)],
        (
            _line(kind, *(_false_rate(kind, rows) for rows in TABLES_BY_ROWS))
            for kind in (*COARSENINGS, "mixed", "5% missing")
        ),
    )
    yield from _table(
        ["A normal pair", *sizes],
        (_line(flaw, *(_flawed_rate(flaw, rows) for rows in ROWS)) for flaw in FLAWED),
    )
    yield from _table(
        ["Drawn from", "Rows", "frank", "gumbel", "clayton", "Unclear", "Nothing seen"],
        (_outcomes(*each) for each in product(("student", "survival_gumbel"), (300, 3000))),
    )
