"""Events: a yes/no formula that is true, or one state of a node with two."""

import re
from dataclasses import dataclass

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import Inference
from beliefvine.inference.posterior import Chance
from beliefvine.messages import NodeId, Quoted
from beliefvine.network.evidence import Evidence
from beliefvine.network.extents import extents, yes_no
from beliefvine.network.network import Network

# Names of states which say that something happens or goes wrong, and which say that it does not.
_HAPPENS = re.compile(r"yes|true|1|present|occur(s|red)|fail(s|ed|ure)?|broken|faulty?|error")
_DOES_NOT = re.compile(r"no(ne|t)?( .*)?|false|0|absent|ok|work(s|ing)|succe(ss|eds)|holds|intact")


@dataclass(frozen=True)
class Event:
    """That a node takes one of its two values."""

    network: Network
    node: str
    position: int  # of the state; for a formula, its value

    @property
    def complement(self) -> "Event":
        return Event(self.network, self.node, 1 - self.position)

    @property
    def state(self) -> str | None:
        states = self.network.states.get(self.node)
        return states[self.position] if states else None

    @property
    def evidence(self) -> Evidence:
        return {self.node: self.state or float(self.position)}

    def chance(self, inference: Inference) -> Chance:
        threshold, is_above = self._side
        return inference.chance(self.node, threshold, upper=is_above)

    def share(self, inference: Inference) -> float:
        """Its chance from the distribution function, which is quick but misses a rare event."""
        threshold, is_above = self._side
        below = inference.only(self.node).cdf(np.array([[threshold]])).item()
        return 1 - below if is_above else below

    @property
    def _side(self) -> tuple[float, bool]:
        """A threshold between the node's values, and whether the event lies above it."""
        values = self.network.state_values.get(self.node, (0, 1))
        return sum(values) / 2, values[self.position] == max(values)


def is_two_valued(network: Network, node: str) -> bool:
    """Whether it has two states, or is a formula that can only be 0 or 1."""
    if node in network.formulas:
        return node in yes_no(network) or extents(network)[node].values == (0, 1)
    return len(network.states.get(node, ())) == 2


def named_event(network: Network, node: str) -> Event | None:
    """The event that a two-valued node stands for, if the names of its states tell."""
    if node in network.formulas:
        return Event(network, node, 1)
    first, second = (
        bool(_HAPPENS.fullmatch(state)) - bool(_DOES_NOT.fullmatch(state))
        for state in map(str.casefold, network.states[node])
    )
    return None if first == second else Event(network, node, int(second > first))


def event_of(network: Network, node: str, state: str | None = None) -> Event:
    """The event of this `state`. Without one, it is the named event, or else the rarer state."""
    network.place(node)
    if not is_two_valued(network, node):
        raise InvalidInputError(
            "{node} is not an event. Choose a yes/no formula, such as a comparison with a limit, "
            "or a node with two states.",
            node=NodeId(node),
            field="event",
        )
    if state is None:
        if named := named_event(network, node):
            return named
        first, second = network.ordinal(node).probabilities
        return Event(network, node, int(second <= first))
    if state not in (states := network.states.get(node, ())):
        raise InvalidInputError(
            "{node} has no state {state}.",
            node=NodeId(node),
            state=Quoted(str(state)),
            field="state",
        )
    return Event(network, node, states.index(state))
