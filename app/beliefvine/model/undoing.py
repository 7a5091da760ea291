"""Keeping the meaning of formulas, limits and numbers when an earlier edit is undone."""

from collections.abc import Callable

from beliefvine.errors import ConflictError
from beliefvine.marginals.state_values import values_named_by
from beliefvine.messages import Quoted
from beliefvine.model.editing import numbers_in_unit
from beliefvine.model.grouping import members_taken
from beliefvine.model.model import Model
from beliefvine.model.outcome_edits import differ_in_unit, restated_outcome
from beliefvine.model.quantities import Node, Seed
from beliefvine.model.rewriting import rewritten


def with_formulas_kept(
    current: Model, undone: Model, revision: int, former: Callable[[Model], dict[str, Node]]
) -> Model:
    """The model `undone`, which lacks the edit `revision`, with formulas that keep their meaning.

    `former` gives a model's nodes by key, with the ids and states that they had before that edit.
    """
    if revalued := _revalued(current, undone):
        undone = undone.having(*revalued)
    formulas = [node for node in undone.nodes if node.formula is not None]
    earlier = former(undone) if formulas else {}
    kept = []
    for node in formulas:
        now = current.by_key.get(node.key)
        inputs = [undone.by_id[id] for id in node.inputs if id not in undone.groups]
        if now and now.formula == node.formula:
            # Unless it was written since, it goes back to what it meant before.
            known = current.by_key if now.revision > revision else {}
        else:
            known = earlier
            _require_same_nodes(node, undone, earlier)
        text = node.formula
        for used in inputs:
            text = text and rewritten(text, known.get(used.key, used).replace(id=used.id), used)
        for used in members_taken(undone, node):
            meant = known.get(used.key, used).replace(id=used.id)
            text = text if rewritten(used.id, meant, used) == used.id else None
        if text is None:
            raise ConflictError(
                "The formula of “{title}” was written for other states of the nodes that it uses, "
                "and would now mean something else.",
                title=node.title,
            )
        kept += [node.replace(formula=text)] if text != node.formula else []
    return undone.having(*kept) if kept else undone


def check_outcomes_kept(
    current: Model, undone: Model, revision: int, former: Callable[[Model], dict[str, Node]]
) -> None:
    """Refuse an undo that leaves a limit in another unit, or other states, than it was set in."""
    for node in undone.nodes:
        now = current.by_key.get(node.key)
        if not (now and now.revision > revision and node.outcome):
            continue
        meant = now if now.outcome == node.outcome else former(undone).get(node.key, node)
        is_new_unit = differ_in_unit(meant, node)
        if restated_outcome(node.outcome, meant, node, is_new_unit=is_new_unit) != node.outcome:
            raise ConflictError(
                "A limit of “{title}” was set for another unit or other states, and would now mean "
                "something else.",
                title=node.title,
            )


def check_numbers_kept(
    current: Model, undone: Model, revision: int, former: Callable[[Model], dict[str, Node | Seed]]
) -> None:
    """Refuse an undo that brings back a bound, marginal or realisation into a later unit."""
    for key, each in undone.quantities.items():
        if not (now := current.quantities.get(key)) or now.revision <= revision:
            continue
        comes_back = any(
            getattr(each, n) not in (0, getattr(now, n)) for n in numbers_in_unit(each)
        )
        if comes_back and differ_in_unit(former(undone).get(key, each), each):
            raise ConflictError(
                "The numbers of “{title}” that this would bring back were given in another unit. "
                "Undo the change of unit first, or type them anew.",
                title=each.title,
            )


def _require_same_nodes(formula: Node, undone: Model, earlier: dict[str, Node]) -> None:
    keys = {node.id: key for key, node in earlier.items()}
    for id in formula.inputs:
        if keys.get(id) != (None if id in undone.groups else undone.by_id[id].key):
            raise ConflictError(
                "The formula of “{title}” used another node under the id {id}, and would now mean "
                "something else.",
                title=formula.title,
                id=Quoted(id),
            )


def _revalued(current: Model, undone: Model) -> list[Node]:
    """Nodes whose states came back without their values."""
    return [
        node.replace(state_values=values_named_by(node.states_or_options, node.unit))
        for node in undone.nodes
        if (now := current.by_key.get(node.key))
        and now.states_or_options != node.states_or_options
        and now.state_values
        and now.state_values == node.state_values
    ]
