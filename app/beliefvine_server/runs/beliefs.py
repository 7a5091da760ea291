"""Finished tables: updating them on evidence, and writing them for other tools."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from beliefvine.discrete import counting
from beliefvine.discrete.choices import table_parents, without_choices
from beliefvine.discrete.comparison import continuous_beliefs, total_variation
from beliefvine.discrete.gates import gate_table
from beliefvine.discrete.junction_tree import JunctionTree
from beliefvine.discrete.network import DiscreteNetwork, StateEvidence, allowed_states
from beliefvine.discrete.size import NetworkSize
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.io.tools.discrete import bif, dne, net, tables_json, xdsl
from beliefvine.io.tools.discrete.export import Export
from beliefvine.io.tools.discrete.names import state_labels
from beliefvine.messages import Quoted, Series
from beliefvine.network.actions import taken_in
from beliefvine.network.choices import Combination
from beliefvine_server.runs.schemas import (
    Belief,
    Beliefs,
    NodeStates,
    ResultFormat,
    StateChoice,
    TablesRequest,
)
from beliefvine_server.runs.tables import FrozenTables, counts_in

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
        self._continuous = network = frozen.thaw().under(self.request.copula)
        parents, cuts = table_parents(network), frozen.cuts
        self.size = NetworkSize(parents, cuts)
        # Of each counted node, by the options of its own choices.
        self._coverage = defaultdict[str, dict[tuple[str, ...], counting.Coverage]](dict)
        self._latest: tuple[Combination, JunctionTree] | None = None
        if request.method == "quadrature":
            arrays = (np.frombuffer(each, "<f8") for each in chunks)
            tables = dict(zip(network.ids, arrays, strict=True))
        else:
            parts, inputs = defaultdict(list), without_choices(parents, network.choices)
            for taken, node, counts in counts_in(chunks, network, cuts):
                if (table := gate_table(network.taking(taken), cuts, node, inputs[node])) is None:
                    table = counting.counted_table(counts)
                    self._coverage[node][self._own(node, taken)] = counting.coverage(counts)
                parts[node].append(table)
            tables = {node: np.stack(each) for node, each in parts.items()}
        self.network = DiscreteNetwork(parents, cuts, tables)

    def _own(self, node: str, taken: Combination) -> tuple[str, ...]:
        return tuple(taken[choice] for choice in self._continuous.undecided.get(node, ()))

    def _tree(self, taken: Combination) -> JunctionTree:
        if (latest := self._latest) is None or latest[0] != taken:
            latest = self._latest = taken, JunctionTree(self.network.taking(taken))
        return latest[1]

    def states(self, taken: Combination | None = None) -> dict[str, NodeStates]:
        """With how well the sample filled each table, or its part for one combination."""
        found = {}
        for node, cuts in self.network.cuts.items():
            own = self._coverage.get(node, {})
            parts = [
                each for key, each in own.items() if not taken or key == self._own(node, taken)
            ]
            found[node] = NodeStates(
                states=state_labels(cuts, self.frozen.captions[node].unit),
                cuts=() if cuts.is_choice else cuts.in_units,
                is_choice=cuts.is_choice,
                empty_rows=sum(each.empty_rows for each in parts),
                thin_rows=sum(each.thin_rows for each in parts),
                unseen_states=sorted({state for each in parts for state in each.unseen_states}),
            )
        return found

    def taken_in(self, evidence: StateEvidence) -> dict[str, str]:
        """The option of each choice that the evidence allows only one of."""
        allowed = allowed_states(self.network.cuts, evidence)
        return {
            choice: options[allowed[choice][0]]
            for choice, options in self.network.choices.items()
            if len(allowed.get(choice, ())) == 1
        }

    def update(self, choice: StateChoice) -> Beliefs:
        taken = self.taken_in(choice.evidence)
        evidence = {node: each for node, each in choice.evidence.items() if node not in taken}
        found = self._tree(taken).update(evidence)
        nodes = {
            node: Belief(probabilities=found.probabilities[node].tolist())
            for node in self.network.tables
        }
        beliefs = Beliefs(evidence_probability=min(found.evidence_probability, 1), nodes=nodes)
        if choice.compare:
            try:
                exact = continuous_beliefs(
                    self._continuous.taking(taken), self.network.cuts, evidence
                )
            except (InvalidInputError, TooLargeError) as refusal:
                beliefs.no_comparison, exact = refusal.message, {}
            for node, probabilities in exact.items():
                nodes[node].continuous = probabilities.tolist()
                nodes[node].distance = total_variation(found.probabilities[node], probabilities)
        return beliefs

    def write(self, format: ResultFormat, options: Mapping[str, str]) -> Iterator[bytes]:
        """A choice with one of the `options` leaves the file, whose title then names that.

        The title also names any copulas other than the normal one.
        """
        if format not in _WRITERS:
            raise InvalidInputError(
                "Tables download as {formats}.", formats=Series(_WRITERS), field="format"
            )
        for node in options.keys() - self.network.choices:
            raise InvalidInputError("There is no choice {name}.", name=Quoted(node), field="option")
        taken, captions = taken_in(self._continuous, options), self.frozen.captions
        words = ", ".join(f"{captions[node].title}: {option}" for node, option in taken.items())
        words = "; ".join(filter(None, [words, self.frozen.note.removesuffix(".")]))
        name = f"{self.frozen.name} ({words})" if words else self.frozen.name
        return _WRITERS[format](Export(self.network.taking(taken), name, captions))
