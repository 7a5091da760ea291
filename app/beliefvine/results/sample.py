"""The columns of a sample: their names, and how their states are written."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from beliefvine.inference.option_sampler import variates
from beliefvine.model.option_wording import column_name
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.tabular import Column


class SampleColumns(NamedTuple):
    """A choice that is taken counts as a node with states."""

    names: Sequence[str]
    states: Mapping[str, Sequence[str]]
    state_values: Mapping[str, Sequence[float]]

    @classmethod
    def of(cls, network: Network, evidence: Evidence) -> "SampleColumns":
        return cls(
            [column_name(*each) for each in variates(network, evidence)],
            {**network.states, **network.choices},
            network.state_values | network.option_values,
        )

    def filled(self, sample: Array) -> dict[str, Column]:
        """From a sample with a row for each column, which holds a state as its position."""
        return {name: self._shown(name, row) for name, row in zip(self.names, sample, strict=True)}

    def _shown(self, name: str, row: Array) -> Column:
        if name in self.state_values:
            return np.take(self.state_values[name], row.astype(np.intp))
        if name in self.states:
            return np.array(self.states[name], dtype=object)[row.astype(np.intp)]
        return row
