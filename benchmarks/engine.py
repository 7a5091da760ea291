"""The engine in process, beside py-banshee and plain NumPy."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from py_banshee.prediction import inference
from py_banshee.rankcorr import bn_rankcorr
from scipy.special import ndtr

from app.engine.conditioning import Posterior
from app.engine.network import Network
from app.engine.sampling import Sampler
from benchmarks.harness import Row, network_of, random_file, timed


def correlation_matrix(size: int, target: str) -> Row:
    network = network_of(random_file(size, seed=size)[0])
    marginals = dict(zip(network.ids, network.marginals, strict=True))
    parents = [[network.index(parent) for parent in arcs] for arcs in network.arcs.values()]
    ranks = [list(arcs.values()) for arcs in network.arcs.values()]

    def ours() -> Any:
        return Network(marginals, network.arcs).rank_correlations()

    def theirs() -> Any:
        return bn_rankcorr(parents, ranks, list(network.ids), is_data=False)

    np.testing.assert_allclose(ours(), theirs(), atol=1e-9)
    work = f"Correlation matrix, {size} nodes"
    return Row(work, timed(ours, 25), "py-banshee `bn_rankcorr`", timed(theirs, 3), target)


def banshee_inference(network: Network, peers: list[Any], evidence: dict[str, float]) -> float:
    matrix = network.rank_correlations()

    def theirs() -> None:
        with redirect_stdout(io.StringIO()):
            inference(
                [network.index(node) for node in evidence],
                list(evidence.values()),
                matrix,
                [],
                Output="mean",
                empirical_data=False,
                distributions=[peer.dist.name for peer in peers],
                parameters=[list(peer.args) for peer in peers],
            )

    return timed(theirs, 5)


def two_values(peers: list[Any]) -> dict[str, float]:
    return {
        f"n{place}": float(peers[place].ppf(p)) for place, p in [(1, 0.9), (len(peers) // 2, 0.2)]
    }


def conditioning(size: int, target: str) -> Row:
    file, peers = random_file(size, seed=size + 1)
    network, evidence = network_of(file), two_values(peers)
    ours = timed(lambda: Posterior(network, evidence).summary([0.05, 0.5, 0.95]), 99)
    work = f"Mean, sd and quantiles of {size} nodes given two values"
    return Row(
        work, ours, "py-banshee `inference`", banshee_inference(network, peers, evidence), target
    )


def numpy_sampling(network: Network, peers: list[Any], rows: int) -> float:
    factor = np.linalg.cholesky(network.vine.correlations(network.ids))

    def theirs() -> Any:
        scores = factor @ np.random.default_rng(1).standard_normal((len(peers), rows))
        return [peer.ppf(ndtr(row)) for peer, row in zip(peers, scores, strict=True)]

    return timed(theirs, 3)


def sampling(size: int, rows: int, target: str) -> Row:
    file, peers = random_file(size, seed=size + 2)
    network = network_of(file)
    scores = np.random.default_rng(2).standard_normal((size, min(rows, 100_000)))
    values = network.tables.values(np.arange(size), scores)
    error = max(
        np.abs(peer.ppf(ndtr(z)) - x).max() / peer.std()
        for peer, z, x in zip(peers, scores, values, strict=True)
    )
    ours = timed(lambda: Sampler(network, {}, seed=1).rows(0, rows))
    work = f"{rows:,} samples of {size} nodes (largest error {error:.0e} sd)"
    return Row(work, ours, "NumPy with SciPy's `ppf`", numpy_sampling(network, peers, rows), target)


def run() -> Iterator[Row]:
    yield correlation_matrix(200, "300×")
    yield correlation_matrix(10, "2×")
    yield conditioning(200, "100×")
    yield conditioning(10, "2×")
    yield sampling(8, 10**6, "10×")
    yield sampling(200, 50_000, "2×")
    yield sampling(8, 1000, "2×")
