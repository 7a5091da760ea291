"""The pair-copula vine, beside pyvinecopulib."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pyvinecopulib as pv

from beliefvine.inference.infer import infer
from beliefvine.inference.pair_copula.correlations import vine_rank_correlations
from beliefvine.inference.pair_copula.families import PairCopula, pair_copula
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.inference.pair_copula.vine import planned_cells
from beliefvine.marginals import Uniform
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Evidence, Interval
from beliefvine.network.network import Network
from benchmarks.harness import Row, net_of, network_of, random_file, timed

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "app/beliefvine_server/exchange/example_files"
THREADS = 2


def d_vine(size: int, depth: int, families: Sequence[Copula]) -> tuple[Network, Any]:
    """Uniform nodes whose parents are the `depth` before them, and the same vine in the peer."""
    rng, turns = np.random.default_rng(size), cycle(families)
    trees = [
        [pair_copula(next(turns), rank) for rank in rng.uniform(-0.7, 0.7, size - 1 - tree)]
        for tree in range(depth)
    ]
    pairs = {
        f"n{node}": {
            f"n{node - 1 - tree}": trees[tree][node - 1 - tree] for tree in range(min(node, depth))
        }
        for node in range(size)
    }
    arcs = {n: {p: each.rank_correlation for p, each in own.items()} for n, own in pairs.items()}
    copulas = {n: {p: each.family for p, each in own.items()} for n, own in pairs.items()}
    peer = pv.Vinecop.from_structure(
        structure=pv.DVineStructure(list(range(1, size + 1)), depth),
        pair_copulas=[list(map(in_peer, tree)) for tree in trees],
    )
    return Network(dict.fromkeys(arcs, Uniform(low=0, high=1)), arcs, copulas=copulas), peer


def in_peer(copula: PairCopula) -> Any:
    """The parent is the peer's first variable, which a rotation by 90 degrees reflects."""
    sign = np.sign(copula.rank_correlation)
    if copula.family in ("gumbel", "clayton"):
        rotation, parameter = 90 if sign < 0 else 0, copula.parameter
    else:
        rotation, parameter = 0, sign * copula.parameter
    family = getattr(pv.BicopFamily, copula.family.replace("normal", "gaussian"))
    return pv.Bicop(family=family, rotation=rotation, parameters=np.array([[parameter]]))


def afresh(network: Network) -> Network:
    """A copy that is still to be planned, and whose integrals are still to be done."""
    return network.with_copulas(network.copulas)


def without_integrals(rows: int, depth: int, families: Sequence[Copula], target: str) -> Row:
    network, peer = d_vine(8, depth, families)

    def ours(rows: int = rows) -> Any:
        return PairCopulaSampler(afresh(network), {}, random_seed=1).rows(0, rows, threads=THREADS)

    def theirs(rows: int = rows) -> Any:
        return peer.sample(rows, num_threads=THREADS, seeds=[1])

    # Skewed scores tell a copula from its rotations.
    np.testing.assert_allclose(
        np.corrcoef(ours(10**5) ** 4), np.corrcoef(theirs(50_000).T ** 4), atol=0.025
    )
    arcs, names = sum(map(len, network.arcs.values())), " and ".join(map(str.title, families))
    work = f"{rows:,} samples of 8 nodes and {arcs} {names} arcs, without integrals"
    peer_seconds = timed(theirs, 1 if rows > 10**5 else 9, warm=False)
    return Row(work, timed(ours), "pyvinecopulib", peer_seconds, target)


def with_integrals(file: dict[str, Any], name: str, family: Copula) -> Row:
    network = network_of(file).under(family)
    seconds = timed(lambda: PairCopulaSampler(afresh(network), {}, random_seed=1).rows(0, 10**5))
    work = f"100,000 {family.title()} samples of {name}, integrals included"
    return Row(work, seconds, target="Under 1 s")


def bridged(size: int) -> Network:
    """Six normal blocks with three parents a node, which Gumbel arcs join into a chain."""
    block = network_of(random_file(size // 6, seed=1)[0]).arcs
    arcs = {
        f"b{b}{node}": {f"b{b}{parent}": rank for parent, rank in own.items()}
        for b in range(6)
        for node, own in block.items()
    }
    copulas: dict[str, dict[str, Copula]] = {}
    for b in range(1, 6):
        node, parent = f"b{b}n{len(block) // 3}", f"b{b - 1}n{len(block) - 1}"
        arcs[node][parent], copulas[node] = 0.6, {parent: "gumbel"}
    return Network(dict.fromkeys(arcs, Uniform(low=0, high=1)), arcs, copulas=copulas)


def large_networks() -> Iterator[Row]:
    small, large = bridged(204), bridged(2004)
    for network in small, large:
        work = f"Planning {len(network.ids):,} nodes with five Gumbel arcs"
        yield Row(work, timed(partial(planned_cells, network), 3))
    work = "The rank correlations of 204 nodes with five Gumbel arcs"
    yield Row(work, timed(lambda: vine_rank_correlations(small), 1, warm=False))


def conditioning() -> Row:
    network = network_of(json.loads((EXAMPLES / "alertness.json").read_text()))
    evidence = {"fatigue": 60.0, "fitness": Interval(high=50)}
    seconds = timed(lambda: infer(network.under("frank"), evidence).summary([0.05, 0.5, 0.95]))
    work = "Frank mean, sd and quantiles of 8 nodes given a value and an interval"
    return Row(work, seconds, target="Under 150 ms")


def large_conditioning() -> Iterator[Row]:
    """Each time from a new network, whose marginals are of seven families."""
    shape = bridged(204)
    marginals = dict(zip(shape.ids, network_of(random_file(204, seed=2)[0]).marginals, strict=True))

    def at(node: str, score: float) -> float:
        return float(marginals[node].value(np.array(score)))

    scores = np.random.default_rng(20).standard_normal(20).tolist()
    cases: dict[str, Evidence] = {
        "a value at the top": {"b0n0": at("b0n0", 2)},
        "a value at the bottom": {"b5n33": at("b5n33", 2)},
        "a Gumbel arc's child at its 10⁻⁶ level": {"b5n11": at("b5n11", 4.75)},
        "20 scattered values": {n: at(n, z) for n, z in zip(shape.ids[5::10], scores, strict=True)},
        "two intervals and a value": {
            "b1n11": Interval(low=at("b1n11", 3)),
            "b4n20": Interval(high=at("b4n20", -1)),
            "b2n15": at("b2n15", 1),
        },
    }

    def summary(evidence: Evidence) -> object:
        network = Network(marginals, shape.arcs, copulas=shape.copulas)
        return infer(network, evidence).summary([0.05, 0.5, 0.95])

    for name, evidence in cases.items():
        work = f"Mean, sd and quantiles of 204 nodes with five Gumbel arcs, given {name}"
        yield Row(work, timed(partial(summary, evidence)), target="Under 300 ms")


def stress_tests() -> Iterator[Row]:
    """Each from a new network, with five arcs tried singly."""

    def whole(file: dict[str, Any]) -> object:
        return net_of(file).stress_test().arcs()

    estuary = json.loads((EXAMPLES / "estuary.json").read_text())
    yield Row("The stress test of the estuary's two outcomes", timed(partial(whole, estuary), 3))
    standard = {"family": "normal", "mean": 0, "sd": 1}
    tree: list[dict[str, Any]] = [{"id": "x0", "marginal": standard}]
    for n in range(1, 71):
        parent = {"id": f"x{(n - 1) // 2}", "rank_correlation": 0.5}
        tree.append({"id": f"x{n}", "marginal": standard, "parents": [parent]})
    top = {"id": "top", "formula": " + ".join(n["id"] for n in tree) + " > 110", "outcome": {}}
    seconds = timed(partial(whole, {"nodes": [*tree, top]}), 1, warm=False)
    yield Row("The stress test of a chance of 10⁻¹⁰ on which 70 arcs bear", seconds)


def run() -> Iterator[Row]:
    for depth in 1, 3:
        yield without_integrals(10**6, depth, ["gumbel", "clayton"], "3×")
        yield without_integrals(10**6, depth, ["frank"], "50×")
    yield without_integrals(1000, 3, ["frank"], "2×")
    _, example, five = json.loads((ROOT / "tests/reference/frank.json").read_text())["cases"]
    for family in "frank", "gumbel":
        yield with_integrals(example["network"], "Example 4.2", family)
        yield with_integrals(five["network"], "the five-cycle", family)
    yield from large_networks()
    yield conditioning()
    yield from large_conditioning()
    yield from stress_tests()
