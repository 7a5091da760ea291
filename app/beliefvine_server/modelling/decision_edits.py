"""Edits of a stored model's objective, constraints and groups."""

from beliefvine.model import decision_edits, grouping
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Constraint
from beliefvine.model.quantities import Node, quoted
from beliefvine.numerals import in_full
from beliefvine_server.access import Access
from beliefvine_server.modelling.saving import Applied, current_node, saved
from beliefvine_server.modelling.schemas import ConstraintEdit, GroupEdit, ObjectiveEdit


@saved
def set_objective(access: Access, reference: str, edit: ObjectiveEdit) -> Applied:
    model, node = current_node(access, reference, edit)
    if model.objective:
        current_node(access, model.objective, edit)
    summary = {
        "min": "Set the objective: to minimise {}",
        "max": "Set the objective: to maximise {}",
        None: "Took the goal from {}",
    }[edit.goal]
    return decision_edits.set_objective(model, node, edit.goal), summary.format(quoted(node))


@saved
def add_constraint(access: Access, reference: str, edit: ConstraintEdit) -> Applied:
    model, node = current_node(access, reference, edit)
    summary = f"Added {_limit(model, node, edit.constraint)}"
    return decision_edits.add_constraint(model, node, edit.constraint), summary


@saved
def remove_constraint(access: Access, reference: str, edit: ConstraintEdit) -> Applied:
    model, node = current_node(access, reference, edit)
    summary = f"Deleted {_limit(model, node, edit.constraint)}"
    return decision_edits.remove_constraint(model, node, edit.constraint), summary


@saved
def replace_constraint(
    access: Access, reference: str, edit: ConstraintEdit, new: Constraint
) -> Applied:
    model, node = current_node(access, reference, edit)
    summary = f"Changed {_limit(model, node, new)}, from {in_full(edit.constraint.bound)}"
    return decision_edits.replace_constraint(model, node, edit.constraint, new), summary


@saved
def set_group(access: Access, edit: GroupEdit) -> Applied:
    """Makes these nodes, and no others, the group of this name. None dissolve it."""
    model = access.model
    members = {model.node(each).id for each in edit.nodes}
    moved = sorted(members.symmetric_difference(model.groups.get(edit.name, ())))
    nodes = (current_node(access, id, edit)[1] for id in moved)
    groups = {node.id: edit.name if node.id in members else None for node in nodes}
    verb = "Set" if members else "Dissolved"
    return grouping.regrouped(model, groups), f"{verb} the group “{edit.name}”"


def _limit(model: Model, node: Node, constraint: Constraint) -> str:
    label = constraint.label(node.unit, node.states, is_yes_no=node.id in model.yes_no)
    return f"a limit on {quoted(node)}: {label}"
