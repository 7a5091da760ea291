"""Ordinal, empirical and formula nodes, batches and sensitivity."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import count

import numpy as np
from py_banshee.prediction import inference

from beliefvine.analysis.sensitivity import sensitivity
from beliefvine.inference.batch import condition_batch
from beliefvine.inference.infer import infer
from beliefvine.marginals import Empirical, Ordinal
from beliefvine.network.evidence import Interval
from beliefvine.network.network import Network
from beliefvine.protocol.methods import ArcScale
from beliefvine.values import DEFAULT_LEVELS
from benchmarks.harness import Row, network_of, random_file, timed

_ROWS, _PEER_ROWS = 1000, 50
_YES_OR_NO = Ordinal(states=("no", "yes"), probabilities=(0.6, 0.4))


def batch() -> Row:
    """The peer loops over rows, so it is timed on some of them."""
    file, peers = random_file(50, seed=5)
    network, observed = network_of(file), [1, 12, 25, 33, 47]
    values = np.transpose([peers[node].rvs(_ROWS, random_state=node) for node in observed])
    rows = [dict(zip(map("n{}".format, observed), row, strict=True)) for row in values.tolist()]
    matrix = network.rank_correlations()

    def theirs() -> None:
        with redirect_stdout(io.StringIO()):
            inference(
                observed,
                values[:_PEER_ROWS],
                matrix,
                [],
                Output="mean",
                empirical_data=False,
                distributions=[peer.dist.name for peer in peers],
                parameters=[list(peer.args) for peer in peers],
            )

    return Row(
        f"Mean, sd and quantiles of 50 nodes for {_ROWS:,} rows of five values",
        timed(lambda: condition_batch(network, rows)),
        f"py-banshee `inference`, means only, scaled from {_PEER_ROWS} rows",
        timed(theirs, 1, warm=False) * _ROWS / _PEER_ROWS,
        "300×",
    )


def batch_of_states(base: Network) -> Iterator[Row]:
    marginals = dict(zip(base.ids, base.marginals, strict=True))
    marginals |= dict.fromkeys(["n3", "n8"], _YES_OR_NO)
    network, rng = (
        Network(marginals, base.arcs, {"cost": "n10 * n20 + n3"}),
        np.random.default_rng(1),
    )
    rows = [
        {"n1": rng.uniform(1, 4), "n3": float(rng.integers(2)), "n8": float(rng.integers(2))}
        for _ in range(_ROWS)
    ]
    for work, targets in [("50 nodes", network.ids), ("50 nodes and a formula", network.all_ids)]:
        seconds = timed(lambda of=targets: condition_batch(network, rows, of), 1, warm=False)
        yield Row(f"{work} for {_ROWS:,} rows of a value and two states", seconds)


def data(base: Network) -> Row:
    columns = np.random.default_rng(1).lognormal(size=(50, 100_000)).tolist()

    def cold() -> None:
        marginals = {n: Empirical(values=c) for n, c in zip(base.ids, columns, strict=True)}
        infer(Network(marginals, base.arcs), {"n1": 2.0}).summary(DEFAULT_LEVELS)

    return Row(
        "Validate and condition 50 nodes of 100,000 values each", timed(cold, 3), target="1 s"
    )


def states(base: Network, observed: int) -> Row:
    network = Network(dict.fromkeys(base.ids, _YES_OR_NO), base.arcs)
    evidence = dict.fromkeys(base.ids[:observed], "yes")
    seconds = timed(lambda: infer(network, evidence).summary(DEFAULT_LEVELS), 3)
    return Row(f"50 binary nodes given {observed} states", seconds)


def formulas(base: Network) -> Iterator[Row]:
    marginals = dict(zip(base.ids, base.marginals, strict=True))
    network = Network(marginals, base.arcs, {"cost": "n10 * n20 + exp(n40)"})
    rare = {"cost": Interval(low=float(infer(network, {}, ["cost"]).quantiles([0.99])[0, 0]))}
    for work, evidence in [("a value", {"n1": 2.0}), ("the formula's top 1%", rare)]:
        seconds = timed(lambda seen=evidence: infer(network, seen).summary(DEFAULT_LEVELS), 1)
        yield Row(f"50 nodes and a formula given {work}", seconds)
    yield Row("Sensitivity to 50 nodes", timed(lambda: sensitivity(infer(network, {}), "cost"), 3))


def exceedance() -> Row:
    cholesky, thresholds = np.linalg.cholesky(0.3 + 0.7 * np.eye(4)), [0.8, 0, -0.5, 0.3, 0.4]
    answers = count(0.7, 1e-3)  # a new one each time, as they are cached
    seconds = timed(
        lambda: ArcScale(cholesky, [0.5, -0.3, 0.4], thresholds).rank_correlation(
            "exceedance", next(answers)
        )
    )
    return Row("An exceedance answer about the fourth parent, with state boundaries", seconds)


def run() -> Iterator[Row]:
    base = network_of(random_file(50, seed=6)[0])
    yield batch()
    yield from batch_of_states(base)
    yield data(base)
    yield states(base, 2)
    yield states(base, 10)
    yield states(base, 30)
    yield from formulas(base)
    yield exceedance()
