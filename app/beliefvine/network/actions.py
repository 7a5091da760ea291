"""Actions: the part of the evidence that changes a network, where observations only inform it."""

from collections.abc import Iterable

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted, Series
from beliefvine.network.evidence import Evidence, Intervention, Observation, as_observed
from beliefvine.network.interventions import intervened
from beliefvine.network.network import Network


def acted(network: Network, evidence: Evidence) -> tuple[Network, Evidence]:
    """The network after the evidence's actions, and the observations that are left.

    The two belong together, as a node that is set is among the observations of that network.
    """
    if Intervention in map(type, evidence.values()):
        network, evidence = intervened(network, evidence)
    if not (taken := taken_in(network, evidence)):
        return network, evidence
    return network.taking(taken), {n: seen for n, seen in evidence.items() if n not in taken}


def taken_in(network: Network, evidence: Evidence) -> dict[str, str]:
    """The option of each choice that the evidence names, in the order of the choices."""
    return {
        choice: option_named(choice, options, network.option_values.get(choice), evidence[choice])
        for choice, options in network.choices.items()
        if choice in evidence
    }


def open_choices(
    network: Network, evidence: Evidence, nodes: Iterable[str]
) -> dict[str, tuple[str, ...]]:
    """The choices without an option taken on which any of these nodes depends, with their options.

    Where an observed formula depends on a choice, so does every node.
    """
    if not network.choices:
        return {}
    network, observed = acted(network, evidence)
    used = {choice for node in (*nodes, *observed) for choice in network.undecided.get(node, ())}
    return {choice: tuple(options) for choice, options in network.choices.items() if choice in used}


def option_named(
    choice: str, options: Iterable[str], values: Iterable[float] | None, given: Observation
) -> str:
    """An option by its name or, if numbers name the options, by its number."""
    options, given = list(options), as_observed(given)
    if isinstance(given, str) and given.strip() in options:
        return given.strip()
    for option, value in zip(options, values or (), strict=False):
        if value == given:
            return option
    raise InvalidInputError(
        "{node} is a choice, so name one of its options: {options}.",
        node=NodeId(choice),
        options=Series(map(Quoted, options), last=" or ", most=10),
    )
