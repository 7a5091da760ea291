"""Evidence that is saved under a name."""

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.observations import checked_evidence
from beliefvine.model.quantities import Node
from beliefvine.network.actions import option_named
from beliefvine.network.evidence import (
    Evidence,
    Interval,
    Intervention,
    Observation,
    by_position,
    by_value,
    ends_of,
    not_a_state,
)
from beliefvine.values import Name, Value


class SavedScenario(Value):
    """Named evidence by the nodes' keys, with the units that its numbers are in.

    A state is kept by its position, so that it follows a change of wording. An option is kept by
    its lasting name, so that it also outlasts a new order, and other options' coming and going.
    """

    number: int
    name: Name
    evidence: dict[str, Observation]
    units: dict[str, str]

    @classmethod
    def of(cls, number: int, name: str, model: Model, evidence: Evidence) -> "SavedScenario":
        evidence = checked_evidence(model, evidence)
        nodes = [model.by_id[id] for id in evidence]
        return cls(
            number=number,
            name=name,
            evidence={node.key: _as_kept(node, evidence[node.id]) for node in nodes},
            units={node.key: node.meaning.terms for node in nodes},
        )

    def evidence_in(self, model: Model) -> Evidence:
        """The evidence by id, unless an observed node is gone or has come to mean another thing."""
        for key, unit in self.units.items():
            if key not in model.by_key:
                raise InvalidInputError("It observes a node that has been deleted.")
            if (node := model.by_key[key]).meaning.terms != unit:
                raise InvalidInputError(
                    "It was saved when {id} had another unit, or other states.", id=NodeId(node.id)
                )
        nodes = [model.by_key[key] for key in self.evidence]
        named = {node.id: _as_named(node, self.evidence[node.key]) for node in nodes}
        return checked_evidence(model, named)  # a measured formula may have become yes/no


def _as_kept(node: Node, seen: Observation) -> Observation:
    if node.options:
        return node.lasting_options[option_named(node.id, node.options, node.state_values, seen)]
    if isinstance(seen, Intervention):
        return Intervention.parse({"set": _as_kept(node, seen.set)})
    if not node.states:
        if isinstance(seen, str):
            raise not_a_state(node.id, seen)
        return seen
    seen = by_position(node.id, seen, node.state_values)
    if isinstance(seen, str):
        chosen = [place for place, state in enumerate(node.states) if state == seen.strip()]
    else:
        low, high = ends_of(seen)
        chosen = [place for place in range(len(node.states)) if low <= place <= high]
    if not chosen:
        raise InvalidInputError(
            "Evidence on {node}: there is no such state. It has {states}.",
            node=NodeId(node.id),
            states=Series(node.states),
        )
    if not isinstance(seen, Interval) or len(chosen) == 1:
        return float(chosen[0])
    return Interval(
        low=None if seen.low is None else chosen[0], high=None if seen.high is None else chosen[-1]
    )


def _as_named(node: Node, seen: Observation) -> Observation:
    if node.options or isinstance(seen, str):
        return _option(node, seen)
    if isinstance(seen, Intervention):
        return Intervention.parse({"set": _as_named(node, seen.set)})
    if isinstance(seen, float) and seen in range(len(node.states)):
        return node.states[int(seen)]
    return by_value(seen, node.state_values)


def _option(node: Node, kept: Observation) -> str:
    if not isinstance(kept, str):
        raise InvalidInputError("It was saved before {id} became a choice.", id=NodeId(node.id))
    for option, lasting in node.lasting_options.items():
        if lasting == kept:
            return option
    raise InvalidInputError(
        "It takes an option that {id} no longer has, {option}.",
        id=NodeId(node.id),
        option=Quoted(kept),
    )
