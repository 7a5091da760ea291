"""Exact tables for formulas whose inputs have one value in each state, as in a fault tree.

Counting would leave the rows for a coincidence of rare events empty.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from beliefvine.discrete.cuts import Cuts
from beliefvine.formula import FUNCTIONS
from beliefvine.formula.program import Apply
from beliefvine.network.extents import extents
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array

_MOST_CASES = 2**22  # rows times combinations of the trials' results
_MOST_TRIALS = 8


def gate_table(
    network: Network, cuts: Mapping[str, Cuts], node: str, parents: Sequence[str] | None = None
) -> Array | None:
    """A node's table, or None unless it is such a formula and has a result in every row.

    Its `parents` may include inputs that the options taken leave unused.
    """
    if not (formula := network.formulas.get(node)):
        return None
    names = formula.names if parents is None else parents
    inputs = [
        _value_of_each_state(network, cuts[name], name)
        if name in formula.names
        else (0.0,) * cuts[name].states
        for name in names
    ]
    shape = [len(values) for values in inputs if values]
    cases = np.prod(shape, dtype=float) * 2**formula.trials
    if len(shape) < len(inputs) or formula.trials > _MOST_TRIALS or cases > _MOST_CASES:
        return None
    values = dict(zip(names, np.ix_(*map(np.array, inputs)), strict=True))
    # The chance of a trial is the result just before it.
    chances = {
        place - 1: np.empty(0)
        for place, step in enumerate(formula.program)
        if isinstance(step, Apply) and step.function is FUNCTIONS["occurs"]
    }
    table = np.zeros([*shape, cuts[node].states])
    for successes in product([False, True], repeat=formula.trials):
        results = formula.evaluate(
            values,
            network.states,
            network.state_values,
            binary=node in network.binary,
            trials=np.where(successes, np.inf, -np.inf),
            watched=chances,
        )
        if np.isnan(results).any():
            return None
        weight = np.ones(shape)
        for is_success, chance in zip(successes, chances.values(), strict=True):
            share = np.nan_to_num(chance).clip(0, 1)  # an undefined trial has had no effect
            weight = weight * (share if is_success else 1 - share)
        states = np.searchsorted(cuts[node].values, results, side="right")
        table += weight[..., None] * np.equal.outer(states, np.arange(cuts[node].states))
    return table


def _value_of_each_state(network: Network, cuts: Cuts, node: str) -> tuple[float, ...]:
    """As a sample holds them. There are none if a state has several.

    A state that only other options reach gets a value that this one does.
    """
    if node in network.states:
        return tuple(map(float, range(cuts.states)))
    values = tuple(dict.fromkeys(extents(network)[node].values or ()))
    states = np.searchsorted(cuts.values, values, side="right").tolist()
    if not values or len(set(states)) < len(states):
        return ()
    own = dict(zip(states, values, strict=True))
    return tuple(own.get(state, values[0]) for state in range(cuts.states))
