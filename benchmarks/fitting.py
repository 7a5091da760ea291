"""From a CSV file of 100,000 rows and 50 columns to a validated model."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle

import numpy as np
import pyvinecopulib as pv

from beliefvine.data.arcs import propose_copulas
from beliefvine.data.matching import Matching
from beliefvine.fitting.arcs import conditional_rank_correlations
from beliefvine.fitting.copulas import compare_copulas
from beliefvine.fitting.correlations import normal_score_correlations
from beliefvine.fitting.marginals import fit_marginal
from beliefvine.fitting.node_vine import select_copulas
from beliefvine.fitting.structure import suggest_arcs
from beliefvine.fitting.validation import validate
from beliefvine.inference.gaussian.sampling import GaussianSampler
from beliefvine.io.tables.columns import Spelling
from beliefvine.io.tables.data_table import DataTable, read_data
from beliefvine.io.tables.frames import read_frame
from beliefvine.network.copulas import COPULAS
from benchmarks.harness import Row, net_of, random_file, timed
from benchmarks.serving import served
from tests.copula_data import mixed_sample
from tests.servers import ok
from tests.tables import side_by_side

ROWS, COLUMNS = 100_000, 50


def _row(work: str, task: Callable[[], object], target: str = "") -> Row:
    return Row(work, timed(task, 3, warm=False), target=target)


def _over_http(content: bytes, parents: dict[str, list[str]]) -> Iterator[Row]:
    graph = {"nodes": [{"id": n, "parents": [{"id": p} for p in parents[n]]} for n in parents]}
    with served() as analyst:
        api, models = analyst.api, []

        def fit(marginal: str) -> None:
            models.append(model := analyst.model(graph))
            number = ok(api.post(f"{model}/data", files={"file": ("data.csv", content)}))["number"]
            ok(analyst.edit("POST", model, f"/data/{number}/marginals", marginal=marginal))
            ok(analyst.edit("POST", model, f"/data/{number}/arcs"))

        for marginal in ("fitted", "empirical"):
            work = f"Over HTTP: upload {len(content) / 1e6:.0f} MB, {marginal} marginals, and arcs"
            yield _row(work, partial(fit, marginal), "5 s")
        units = (f"u{number}" for number in count())
        yield _row(
            "· reading that model and saving an edit",
            lambda: ok(analyst.edit("PATCH", models[-1], "/nodes/n3", unit=next(units))),
        )


def _selection(rows: int, size: int = 8, depth: int = 2) -> Row:
    """The peer is given the vine's structure and the same four families. Both use one thread."""
    names, families = [f"n{place}" for place in range(size)], cycle(COPULAS)
    parents = {name: names[:place][::-1][:depth] for place, name in enumerate(names)}
    arcs = {node: dict(zip(own, (0.6, 0.5), strict=False)) for node, own in parents.items()}
    copulas = {node: {parent: next(families) for parent in own} for node, own in parents.items()}
    sample = mixed_sample(arcs, copulas, rows)
    table = np.column_stack(list(sample.values()))

    def ours() -> int:
        right = 0
        for node in names[1:]:
            data = np.column_stack([sample[name] for name in (*parents[node], node)])
            for parent, each in select_copulas(data, node, parents, {}).items():
                right += (each.likeliest if each.is_clear else "normal") == copulas[node][parent]
        return right

    def theirs() -> object:
        kinds = pv.BicopFamily
        controls = pv.FitControlsVinecop(
            family_set=[kinds.gaussian, kinds.frank, kinds.gumbel, kinds.clayton], trunc_lvl=depth
        )
        structure = pv.DVineStructure(list(range(1, size + 1)), depth)
        return pv.Vinecop.from_data(pv.to_pseudo_obs(table), controls, structure=structure)

    total = sum(map(len, parents.values()))
    work = f"Select the copulas of {total} arcs from {rows:,} rows ({ours()} right)"
    return Row(work, timed(ours, 5), "pyvinecopulib", timed(theirs, 3, warm=False), "2×")


def run() -> Iterator[Row]:
    net = net_of(random_file(COLUMNS, seed=1)[0])
    network = net.network
    names, parents = network.ids, {node: list(arcs) for node, arcs in network.arcs.items()}
    file = io.BytesIO()
    sample = GaussianSampler(network, {}, random_seed=1).rows(0, ROWS).T
    np.savetxt(file, sample, "%.6g", ",", header=",".join(names), comments="")

    def read() -> DataTable:
        return read_data("data.csv", file.getvalue(), 50_000_000)

    def fit() -> float:
        data = side_by_side(read(), names)
        for column in data.T:
            fit_marginal(column, "fitted")
        found = normal_score_correlations(data, names)
        arcs = conditional_rank_correlations(found.matrix, names, parents, found.rows)
        return max(abs(arcs[n][p] - network.arcs[n][p]) for n in names for p in parents[n])

    size = f"{ROWS:,} rows of {COLUMNS} columns"
    yield _row(f"Read {size}", read, "2 s")
    yield _row(f"Read them, fit marginals and arcs (largest error {fit():.3f})", fit, "5 s")
    yield from _over_http(file.getvalue(), parents)
    data = side_by_side(read(), names)
    graded = np.floor(2 * (data - data.mean(axis=0)) / data.std(axis=0))
    found = normal_score_correlations(data, names)
    yield _row(
        f"Latent correlations of {size}, tied", lambda: normal_score_correlations(graded, names)
    )
    yield _row(f"Suggest arcs for {COLUMNS} columns", lambda: suggest_arcs(found, {}))
    yield _row("Validate the copula and the graph", lambda: validate(data, names, parents))
    yield _row("The same, all columns tied", lambda: validate(graded, names, parents))
    yield _row("Compare copulas for a pair", lambda: compare_copulas(*data.T[:2], names[:2]))
    for work, columns in (
        (f"Weigh the copulas of {COLUMNS} columns", data),
        ("The same, all columns tied", graded),
    ):
        table = read_frame(dict(zip(names, columns.T, strict=True)), Spelling())
        yield _row(work, partial(propose_copulas, Matching(net.model, table)))
    yield from map(_selection, (2000, 20_000))
