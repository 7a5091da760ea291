"""A sample of a network with choices: the same cases under every option."""

from typing import NamedTuple

import numpy as np

from beliefvine.inference.infer import sampler
from beliefvine.inference.monte_carlo.streams import BlockSampler
from beliefvine.network.actions import acted, open_choices, taken_in
from beliefvine.network.choices import Combination, combinations, undecided_refusal
from beliefvine.network.evidence import Evidence
from beliefvine.network.graph import topological_order
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array


class Variate(NamedTuple):
    """What one column of a sample holds: a node, under options of the open choices that it uses."""

    node: str
    choices: Combination


def variates(network: Network, evidence: Evidence) -> list[Variate]:
    """The choices that the evidence takes, and then all other nodes, with each of their options."""
    after = acted(network, evidence)[0]
    return [
        Variate(node, each)
        for node in (*taken_in(network, evidence), *network.ids, *network.written)
        for each in combinations({id: after.choices[id] for id in after.undecided.get(node, ())})
    ]


def variate_sampler(network: Network, evidence: Evidence, random_seed: int) -> BlockSampler:
    """A sampler whose draws have a row for each of the `variates`."""
    kind = _OptionSampler if network.choices else sampler
    return kind(network, evidence, random_seed)


class _OptionSampler(BlockSampler):
    """It draws under the first options, and evaluates the undecided formulas under the others.

    Evidence on an undecided formula is refused, as other cases would fit it under each option.
    """

    def __init__(self, network: Network, evidence: Evidence, random_seed: int) -> None:
        after, observed = acted(network, evidence)
        self._open = after
        for node in filter(after.undecided.__contains__, observed):
            raise undecided_refusal(node, after.undecided[node]).within(
                "{reason} A sample has the same cases under every option, and so cannot be drawn "
                "to fit this node."
            )
        first = {id: own[0] for id, own in open_choices(after, {}, after.undecided).items()}
        self._first = sampler(after.taking(first), observed, random_seed)
        super().__init__(self._first.network, random_seed)
        self.observed, self.block_rows = self._first.observed, self._first.block_rows
        self._rows = {
            (node, *choices.values()): row
            for row, (node, choices) in enumerate(variates(network, evidence))
        }
        self._positions = [
            network.choices[id].index(option) for id, option in taken_in(network, evidence).items()
        ]
        inputs = {id: after.undecided.keys() & after.written[id].names for id in after.undecided}
        self._undecided = [
            (node, first | each, after.taking(first | each))
            for node in topological_order(inputs)
            for each in combinations({id: after.choices[id] for id in after.undecided[node]})
        ]

    @property
    def width(self) -> int:
        return len(self._rows)

    def draw(self, rng: np.random.Generator) -> Array:
        return self._first.draw(rng)

    def write_values(self, scores: Array, out: Array) -> None:
        self._first.write_values(scores, first := np.empty((self._first.width, out.shape[1])))
        out[: len(self._positions)] = np.reshape(self._positions, (-1, 1))
        for node in self._open.all_ids:
            out[self._row(node, {})] = first[self.network.place(node)]
        for node, taken, network in self._undecided:
            values = {name: out[self._row(name, taken)] for name in network.formulas[node].names}
            out[self._row(node, taken)] = network.evaluate(node, values, scores)

    def _row(self, node: str, taken: Combination) -> int:
        return self._rows[node, *(taken[id] for id in self._open.undecided.get(node, ()))]
