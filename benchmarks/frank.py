"""The vine with Frank's copula, beside pyvinecopulib."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyvinecopulib as pv

from beliefvine.inference.infer import infer
from beliefvine.inference.pair_copula.frank import FrankCopula
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.marginals import Uniform
from beliefvine.network.evidence import Interval
from beliefvine.network.network import Network
from benchmarks.harness import Row, network_of, timed

ROOT = Path(__file__).parent.parent
THREADS = 2


def d_vine(size: int, depth: int) -> tuple[Network, Any]:
    """Uniform nodes whose parents are the `depth` before them, and the same vine in the peer."""
    rng = np.random.default_rng(size)
    ranks = [rng.uniform(-0.7, 0.7, size - 1 - tree).tolist() for tree in range(depth)]
    arcs = {
        f"n{node}": {
            f"n{node - 1 - tree}": ranks[tree][node - 1 - tree] for tree in range(min(node, depth))
        }
        for node in range(size)
    }

    def pair(rank: float) -> Any:
        theta = FrankCopula.with_rank_correlation(rank).theta
        return pv.Bicop(family=pv.BicopFamily.frank, parameters=np.array([[theta]]))

    peer = pv.Vinecop.from_structure(
        structure=pv.DVineStructure(list(range(1, size + 1)), depth),
        pair_copulas=[[pair(rank) for rank in tree] for tree in ranks],
    )
    return Network(dict.fromkeys(arcs, Uniform(low=0, high=1)), arcs), peer


def afresh(network: Network) -> Network:
    """A copy whose integrals are still to be done."""
    return Network(dict(zip(network.ids, network.marginals, strict=True)), network.arcs)


def without_integrals(rows: int, depth: int, target: str) -> Row:
    network, peer = d_vine(8, depth)

    def ours(rows: int = rows) -> Any:
        return PairCopulaSampler(afresh(network), {}, random_seed=1).rows(0, rows, threads=THREADS)

    def theirs(rows: int = rows) -> Any:
        return peer.sample(rows, num_threads=THREADS, seeds=[1])

    np.testing.assert_allclose(np.corrcoef(ours(10**5)), np.corrcoef(theirs(20_000).T), atol=0.03)
    arcs = sum(map(len, network.arcs.values()))
    work = f"{rows:,} Frank samples of 8 nodes and {arcs} arcs, without integrals"
    peer_seconds = timed(theirs, 1 if rows > 10**5 else 9, warm=False)
    return Row(work, timed(ours), "pyvinecopulib", peer_seconds, target)


def with_integrals(file: dict[str, Any], name: str) -> Row:
    network = network_of(file)
    seconds = timed(lambda: PairCopulaSampler(afresh(network), {}, random_seed=1).rows(0, 10**5))
    return Row(f"100,000 Frank samples of {name}, integrals included", seconds, target="Under 1 s")


def conditioning() -> Row:
    network = network_of(
        json.loads(
            (ROOT / "app/beliefvine_server/exchange/example_files/alertness.json").read_text()
        )
    )
    evidence = {"fatigue": 60.0, "fitness": Interval(high=50)}
    seconds = timed(lambda: infer(network.under("frank"), evidence).summary([0.05, 0.5, 0.95]))
    work = "Frank mean, sd and quantiles of 8 nodes given a value and an interval"
    return Row(work, seconds, target="Under 150 ms")


def run() -> Iterator[Row]:
    yield without_integrals(10**6, 1, "50×")
    yield without_integrals(10**6, 3, "50×")
    yield without_integrals(1000, 3, "2×")
    _, example, cycle = json.loads((ROOT / "tests/reference/frank.json").read_text())["cases"]
    yield with_integrals(example["network"], "Example 4.2")
    yield with_integrals(cycle["network"], "the five-cycle")
    yield conditioning()
