"""A node's change of kind, among continuous, ordinal, formula and choice."""

from collections.abc import Mapping, Sequence
from typing import Any

from beliefvine.marginals import Distribution, Ordinal
from beliefvine.model.quantities import Ask, Node, states_of
from beliefvine.model.redefining import are_renamed


def change_of_kind(node: Node, changes: Mapping[str, Any]) -> dict[str, Any]:
    """What has to go, or to follow, when a node gets a formula, options, a marginal or states."""
    if changes.get("formula") is not None or changes.get("options"):
        gone = ["marginal", "formula", "options", "state_values", "outcome"]
        gone += ["nature", "event", "wording"]
        if changes.get("options"):
            gone += ["group", "low", "high", "unbounded"]
        unasked = Ask(marginal=False, arcs=False)
        return dict.fromkeys(gone) | {"parents": (), "states": (), "ask": unasked}
    implied: dict[str, Any] = {}
    if marginal := changes.get("marginal"):
        implied["states"] = states_of(marginal)
    elif (states := changes.get("states", node.states)) != node.states:
        implied["marginal"] = _restated(node.marginal, states)
    if node.event:
        implied |= _with_event(node, implied.get("states", changes.get("states", node.states)))
    if not node.is_variable and (implied or ("options" if node.options else "formula") in changes):
        implied |= {"formula": None, "options": None, "ask": Ask(marginal=not marginal, arcs=False)}
    return implied | {"state_values": None, "outcome": None}  # until the new states are known


def _with_event(node: Node, states: Sequence[str]) -> dict[str, str | None]:
    """The event follows its state into a new order, and stays put under a new name."""
    if len(states) == 2 and node.event in states:
        return {}
    names = dict(zip(node.states, states, strict=True)) if are_renamed(node.states, states) else {}
    return {"event": names.get(node.event or "")}


def _restated(marginal: Distribution | None, states: Sequence[str]) -> Ordinal | None:
    """Probabilities follow their states into a new order, and stay put under new names."""
    if not isinstance(marginal, Ordinal) or len(states) != len(marginal.states):
        return None
    old = dict(zip(marginal.states, marginal.probabilities, strict=True))
    if set(states) == set(old):
        return Ordinal(states=tuple(states), probabilities=tuple(old[each] for each in states))
    return marginal.replace(states=states) if are_renamed(marginal.states, states) else None
