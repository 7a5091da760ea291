"""The hybrid method's tables and updates, beside pyAgrum."""

import gzip
import json
from collections.abc import Iterator
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyagrum

from beliefvine.discrete.cuts import cut_points
from beliefvine.discrete.junction_tree import JunctionTree
from beliefvine.discrete.network import DiscreteNetwork
from beliefvine.discrete.quadrature import check_tractable, exact_table
from beliefvine.inference.gaussian.sampling import GaussianSampler
from beliefvine.io.formats import read_files
from beliefvine.io.tables.samples import write_sample
from beliefvine.network.network import Network
from benchmarks.harness import Row, network_of, random_file, timed

ALERTNESS = (
    Path(__file__).parents[1] / "app/beliefvine_server/exchange/example_files/alertness.json"
)
PAPERS_SAMPLE = 800_000


def discretise(network: Network) -> DiscreteNetwork:
    cuts = cut_points(network)
    check_tractable(network, cuts)
    tables = {node: exact_table(network, cuts, node) for node in network.ids}
    return DiscreteNetwork(network.arcs, cuts, tables)


def in_pyagrum(network: DiscreteNetwork) -> Any:
    peer = pyagrum.BayesNet()
    for node, cuts in network.cuts.items():
        peer.add(pyagrum.RangeVariable(node, node, 0, cuts.states - 1))
    for node, parents in network.parents.items():
        for parent in reversed(parents):  # pyAgrum's first parent changes fastest
            peer.addArc(parent, node)
        peer.cpt(node).fillWith(network.tables[node].ravel().tolist())
    return peer


def tables(network: Network, target: str) -> Row:
    """pyAgrum is handed the sample as states, so drawing and binning it are not in its time."""
    exact = discretise(network)
    peer, sample = (
        in_pyagrum(exact),
        GaussianSampler(network, {}, random_seed=1).rows(0, PAPERS_SAMPLE),
    )
    states = [np.digitize(sample[i], exact.cuts[node].values) for i, node in enumerate(exact.ids)]
    with TemporaryDirectory() as folder:
        file = Path(folder) / "sample.csv"
        file.write_bytes(b"".join(write_sample(exact.ids, [np.array(states, float)], "csv")))

        def theirs() -> Any:
            learner = pyagrum.BNLearner(str(file), peer)
            learner.useSmoothingPrior(1e-9)
            return learner.learnParameters(peer.dag())

        learned, seconds = theirs(), timed(theirs, 3, warm=False)
    error = max(
        np.abs(learned.cpt(node).reorganize(peer.cpt(node).names).toarray() - table).max()
        for node, table in exact.tables.items()
    )
    return Row(
        f"Tables of {len(exact.ids)} nodes with ten states",
        timed(lambda: discretise(network)),
        f"pyAgrum learning from {PAPERS_SAMPLE:,} samples (largest error {error:.2f})",
        seconds,
        target,
    )


def update(network: Network, target: str) -> Row:
    """Both keep their compiled tree, and each update observes two other nodes."""
    discrete, rng = discretise(network), np.random.default_rng(3)
    tree, peer = JunctionTree(discrete), in_pyagrum(discrete)
    engine = pyagrum.LazyPropagation(peer)
    cases = [
        {str(node): int(rng.integers(10)) for node in rng.choice(network.ids, 2, replace=False)}
        for _ in range(20)
    ]
    ours_next, theirs_next = cycle(cases).__next__, cycle(cases).__next__

    def ours() -> Any:
        return tree.update({node: [state] for node, state in ours_next().items()}).probabilities

    def theirs() -> Any:
        engine.setEvidence(theirs_next())
        engine.makeInference()
        return [engine.posterior(node) for node in network.ids]

    for _ in cases:
        expected = [posterior.toarray() for posterior in theirs()]
        np.testing.assert_allclose(list(ours().values()), expected, atol=1e-12)
    seconds, peer_seconds = (
        timed(lambda work=work: [work() for _ in cases], 5) / len(cases) for work in (ours, theirs)
    )
    work = f"One update, all posteriors of {len(network.ids)} nodes"
    return Row(work, seconds, "pyAgrum `LazyPropagation`", peer_seconds, target)


def layered(size: int) -> Network:
    """Each node has two parents among the five before it, so that the cliques fit the limit."""
    file, rng = random_file(size, seed=size, parents=2)[0], np.random.default_rng(size)
    for place, node in enumerate(file["nodes"]):
        near = rng.permutation(range(max(place - 5, 0), place))
        for arc, parent in zip(node["parents"], near, strict=False):
            arc["id"] = f"n{parent}"
    return network_of(file)


def importing(name: str) -> Row:
    """A published network that pgmpy ships, from its BIF file to every node's marginal."""
    content = gzip.decompress((files("pgmpy.utils") / f"example_models/{name}.bif.gz").read_bytes())
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "network.bif").write_bytes(content)

        def theirs() -> list[Any]:
            engine = pyagrum.LazyPropagation(network := pyagrum.loadBN(str(path)))
            return [engine.posterior(node) for node in network.nodes()]

        seconds = timed(lambda: read_files([(path.name, path.read_bytes())]))
        work = f"Importing `{name}`, {len(theirs())} nodes with their marginals"
        return Row(work, seconds, "pyAgrum", timed(theirs), "2×")


def run() -> Iterator[Row]:
    alertness = network_of(json.loads(ALERTNESS.read_text()))
    yield tables(alertness, "20×")
    yield update(alertness, "2×")
    yield update(layered(30), "2×")
    yield importing("alarm")
    yield importing("hepar2")
