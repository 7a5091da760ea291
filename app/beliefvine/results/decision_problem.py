"""What a caller asks of a decision, checked and completed from the model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted
from beliefvine.model.decision_edits import add_constraint
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Goal
from beliefvine.network.actions import acted
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.results.arguments import as_ids
from beliefvine.results.constraints import Constraints
from beliefvine.results.outcome_arguments import as_constraints

GroupsLike = Mapping[str, str | Iterable[str]]

MOST_GROUPS = 50


@dataclass(frozen=True)
class Problem:
    """A decision problem: what to aim for, what to keep to, and what might be found out at once."""

    objective: str
    goal: Goal
    constraints: Constraints
    groups: Mapping[str, tuple[str, ...]]


def as_problem(
    model: Model,
    network: Network,
    evidence: Evidence,
    objective: str | None,
    goal: Goal | None,
    constraints: Mapping[str, Any] | None,
    groups: GroupsLike | None,
) -> Problem:
    """The model's own stands in for each part that is None."""
    after, _ = acted(network, evidence)
    if not model.choices:
        raise InvalidInputError("The model has no choice, so there is nothing to decide.")
    if not after.choices:
        raise InvalidInputError(
            "The evidence takes an option of every choice, so there is nothing left to decide.",
            field="evidence",
        )
    if (objective := model.objective if objective is None else objective) is None:
        raise InvalidInputError(
            "Name an objective: the formula whose mean is to be least or greatest.",
            field="objective",
        )
    (objective,) = as_ids(model, [objective])
    if goal is None and objective in model.outcomes:
        goal = model.outcomes[objective].goal
    if goal is None or goal not in get_args(Goal):
        raise InvalidInputError(
            "The goal for {node} must be 'min' or 'max'.", node=NodeId(objective), field="goal"
        )
    limits = model.constraints if constraints is None else _constraints(model, constraints)
    return Problem(objective, goal, limits, _groups(model, after, groups))


def _constraints(model: Model, given: Mapping[str, Any]) -> Constraints:
    """They pass the checks that the model's own have passed."""
    if not isinstance(given, Mapping):
        raise InvalidInputError(
            'The constraints are a dictionary such as {{"flood": {{"at_most": 1e-5}}}}.',
            field="constraints",
        )
    found = {
        node: tuple(dict.fromkeys(as_constraints(given[node]))) for node in as_ids(model, given)
    }
    for node, own in found.items():
        try:
            for each in own:
                add_constraint(model, model.by_id[node].replace(outcome=None), each)
        except InvalidInputError as refusal:
            raise refusal.within(
                "The limit on {node}: {reason}", node=NodeId(node), field="constraints"
            ) from None
    return found


def _groups(model: Model, network: Network, given: GroupsLike | None) -> dict[str, tuple[str, ...]]:
    """Of the model's own groups, only the nodes count that can be known before choosing."""
    knowable = set(network.all_ids)
    if given is None:
        own = {
            name: tuple(filter(knowable.__contains__, ids)) for name, ids in model.groups.items()
        }
        return {name: ids for name, ids in own.items() if ids}
    if not isinstance(given, Mapping) or len(given) > MOST_GROUPS:
        raise InvalidInputError(
            "The groups are a dictionary from at most {most} names to lists of nodes.",
            most=MOST_GROUPS,
            field="groups",
        )
    groups = {str(name): as_ids(model, ids) for name, ids in given.items()}
    for name, ids in groups.items():
        if name in model.by_id or not ids:
            raise InvalidInputError(
                "The group {name} needs at least one node, and a name that is no node's id.",
                name=Quoted(name),
                field="groups",
            )
        for node in set(ids) - knowable:
            raise InvalidInputError(
                "{node}, in the group {name}, is a choice or depends on one, so it cannot be "
                "found out before choosing.",
                node=NodeId(node),
                name=Quoted(name),
                field="groups",
            )
    return groups
