"""The invariants of every model that is written, whichever edit, import or restore makes it.

A model that is only loaded is left as it is, so that a version keeps its numbers.
"""

from contextlib import suppress

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message
from beliefvine.model.formulas import check_members
from beliefvine.model.framing import Frame, framed, range_in_words
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.model.redefining import about_cases


def admitted(new: Model, old: Model, *, restores: bool = False) -> Model:
    """The `new` model with the invariants enforced on the nodes that differ from `old`.

    Each meaning names the model's cases, each marginal lies within its node's range, and a formula
    in which rounding could decide uses decimal arithmetic. No formula's group has a node whose
    states suggest other numbers than they count as.

    A marginal that cannot fit is refused, unless it was there already or the change `restores` it.
    """
    for id in new.formulas if new.groups else ():
        check_members(new, new.by_id[id])
    changed, undecided = [], new.formulas_left_to_rounding
    for node in new.nodes:
        before = old.by_key.get(node.key)
        if node is before and new.details.meaning == old.details.meaning and not undecided:
            continue
        fitted = node
        if before is None or (before.marginal, before.frame) != (node.marginal, node.frame):
            with suppress(*[InvalidInputError] * restores):
                fitted = within_range(node)
        if (meaning := about_cases(node.meaning, new.details)) != node.meaning:
            fitted = fitted.replace(meaning=meaning)
        if node.id in undecided:
            fitted = fitted.replace(arithmetic="decimal")
        if fitted is not node:
            changed.append(fitted)
    return new.having(*changed) if changed else new


def within_range(node: Node, former: Frame | None = None) -> Node:
    """The node with its marginal fitted to its range and scale, and freed of the `former` ones."""
    if node.marginal is None:
        return node
    try:
        marginal = framed(node.marginal, node.frame, former)
    except InvalidInputError as refusal:
        raise InvalidInputError(
            "The marginal of “{title}” does not fit the node's range, {allowed}. {reason} Change "
            "the marginal or the range.",
            title=node.title,
            allowed=range_in_words(node.frame),
            reason=refusal.message,
        ) from None
    return node if marginal is node.marginal else node.replace(marginal=marginal)


def misfit(node: Node) -> Message | None:
    """Why the marginal cannot fit the node's range, as after a restore or an upgrade, or None."""
    try:
        within_range(node)
    except InvalidInputError as refusal:
        return refusal.message
    return None
