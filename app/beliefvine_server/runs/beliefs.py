"""Finished tables: updating them on evidence, and writing them for other tools."""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from beliefvine.discrete import counting
from beliefvine.discrete.comparison import continuous_beliefs, total_variation
from beliefvine.discrete.gates import gate_table
from beliefvine.discrete.junction_tree import JunctionTree
from beliefvine.discrete.network import DiscreteNetwork
from beliefvine.discrete.size import NetworkSize
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.io.tools.discrete import bif, dne, net, tables_json, xdsl
from beliefvine.io.tools.discrete.export import Export
from beliefvine.io.tools.discrete.names import state_labels
from beliefvine.lazy import lazy
from beliefvine.messages import Series
from beliefvine_server.runs.schemas import (
    Belief,
    Beliefs,
    NodeStates,
    ResultFormat,
    StateChoice,
    TablesRequest,
)
from beliefvine_server.runs.tables import FrozenTables

_WRITERS = {
    "json": tables_json.write_json,
    "dne": dne.write_dne,
    "net": net.write_net,
    "xdsl": xdsl.write_xdsl,
    "bif": bif.write_bif,
}


class FinishedTables:
    def __init__(
        self, request: TablesRequest, frozen: FrozenTables, chunks: Iterable[bytes]
    ) -> None:
        self.request, self.frozen = request, frozen
        self._continuous = frozen.thaw()
        parents, cuts = self._continuous.parents, frozen.cuts
        self.size = NetworkSize(parents, cuts)
        self._coverage: dict[str, counting.Coverage] = {}
        if request.method == "quadrature":
            arrays = (np.frombuffer(each, "<f8") for each in chunks)
            tables = dict(zip(parents, arrays, strict=True))
        else:
            total = sum(np.frombuffer(zlib.decompress(each), "<i8") for each in chunks)
            flat = np.split(np.asarray(total), np.cumsum(list(self.size.tables.values()))[:-1])
            counts = {
                node: cells.reshape([cuts[each].states for each in (*parents[node], node)])
                for node, cells in zip(parents, flat, strict=True)
            }
            tables = {}
            for node, each in counts.items():
                if (table := gate_table(self._continuous, cuts, node)) is None:
                    table = counting.counted_table(each)
                    self._coverage[node] = counting.coverage(each)
                tables[node] = table
        self.network = DiscreteNetwork(parents, cuts, tables)

    @lazy
    def _tree(self) -> JunctionTree:
        return JunctionTree(self.network)

    @lazy
    def states(self) -> dict[str, NodeStates]:
        return {
            node: NodeStates(
                states=state_labels(cuts, self.frozen.captions[node].unit),
                cuts=cuts.in_units,
                **(vars(self._coverage[node]) if node in self._coverage else {}),
            )
            for node, cuts in self.network.cuts.items()
        }

    def update(self, choice: StateChoice) -> Beliefs:
        found = self._tree.update(choice.evidence)
        nodes = {
            node: Belief(probabilities=found.probabilities[node].tolist())
            for node in self.network.ids
        }
        beliefs = Beliefs(evidence_probability=min(found.evidence_probability, 1), nodes=nodes)
        if choice.compare:
            try:
                exact = continuous_beliefs(
                    self._continuous, self.network.cuts, choice.evidence, self.request.copula
                )
            except (InvalidInputError, TooLargeError) as refusal:
                beliefs.no_comparison, exact = refusal.message, {}
            for node, probabilities in exact.items():
                nodes[node].continuous = probabilities.tolist()
                nodes[node].distance = total_variation(found.probabilities[node], probabilities)
        return beliefs

    def write(self, format: ResultFormat) -> Iterator[bytes]:
        if format not in _WRITERS:
            raise InvalidInputError(
                "Tables download as {formats}.", formats=Series(_WRITERS), field="format"
            )
        return _WRITERS[format](Export(self.network, self.frozen.name, self.frozen.captions))
