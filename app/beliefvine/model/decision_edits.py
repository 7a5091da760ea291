"""Edits of what a model says of its decision: the objective and the constraints.

Both belong to outcomes, so a node that gets either is marked as one, and stays one.
"""

from typing import Any

from beliefvine.errors import InvalidInputError, NotFoundError
from beliefvine.messages import Message, NodeId
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Constraint, Goal, Mean, Outcome, not_a_chance
from beliefvine.model.quantities import Node


def set_objective(model: Model, node: Node, goal: Goal | None) -> Model:
    """The model with this node as its one objective or, without a goal, no longer as that."""
    if goal is None:
        return without_objective(model) if model.objective == node.id else model
    return without_objective(model).having(_with_outcome(node, goal=goal))


def without_objective(model: Model) -> Model:
    if model.objective is None:
        return model
    return model.having(_with_outcome(model.by_id[model.objective], goal=None))


def add_constraint(model: Model, node: Node, constraint: Constraint) -> Model:
    constraints = (*model.constraints.get(node.id, ()), constraint)
    edited = model.having(_with_outcome(node, constraints=constraints))
    check_constraints(edited)
    return edited


def remove_constraint(model: Model, node: Node, constraint: Constraint) -> Model:
    own = _constraints_with(model, node, constraint)
    return model.having(_with_outcome(node, constraints=[c for c in own if c != constraint]))


def replace_constraint(model: Model, node: Node, old: Constraint, new: Constraint) -> Model:
    """The new one takes the place of the old."""
    constraints = [new if each == old else each for each in _constraints_with(model, node, old)]
    edited = model.having(_with_outcome(node, constraints=constraints))
    check_constraints(edited)
    return edited


def _constraints_with(model: Model, node: Node, constraint: Constraint) -> tuple[Constraint, ...]:
    if constraint not in (own := model.constraints.get(node.id, ())):
        raise NotFoundError("{node} has no such limit.", node=NodeId(node.id))
    return own


def check_constraints(model: Model) -> None:
    """Refuse a bound on a yes/no formula's chance that is none, as it would rule nothing out.

    An edit of one node can make another yes/no, so this is for the whole model.
    """
    for id, each in _on_means(model):
        if not 0 <= each.bound <= 1 and id in model.yes_no:
            raise InvalidInputError(
                "{node} would be yes or no, and {reason}.",
                node=NodeId(id),
                reason=not_a_chance(each.bound),
                field="at_least" if each.at_most is None else "at_most",
            )


def notes_on_constraints(old: Model, new: Model) -> list[Message]:
    """Says so where a constraint on a chance has become one on a mean, or the other way round."""
    notes = []
    for id, each in _on_means(new):
        node, is_yes_no = new.by_id[id], id in new.yes_no
        was = old.by_key.get(node.key)
        if was and each in old.constraints.get(was.id, ()) and is_yes_no != (was.id in old.yes_no):
            notes.append(
                Message(
                    "Check the limit on “{title}”, which was “{before}” and is now “{after}”.",
                    title=node.title,
                    before=each.label(was.unit, is_yes_no=not is_yes_no),
                    after=each.label(node.unit, is_yes_no=is_yes_no),
                )
            )
    return notes


def _on_means(model: Model) -> list[tuple[str, Constraint]]:
    own = model.constraints.items()
    return [
        (id, c) for id, constraints in own for c in constraints if isinstance(c.statistic, Mean)
    ]


def _with_outcome(node: Node, **fields: Any) -> Node:
    return Node.parse(dict(node) | {"outcome": dict(node.outcome or Outcome()) | fields})
