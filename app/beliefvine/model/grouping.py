"""Edits of groups, and what they mean for the formulas that take a group whole."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from beliefvine.errors import InvalidInputError
from beliefvine.formula.groups import groups_in, with_groups_renamed
from beliefvine.messages import Message, NodeId, Quoted
from beliefvine.model.model import Model
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node


def regrouped(model: Model, groups: Mapping[str, str | None]) -> Model:
    """The model with these nodes, by id, each in the group of that name or in none."""
    moved = (Node.parse(dict(model.by_id[id]) | {"group": name}) for id, name in groups.items())
    return model.having(*with_groups_followed(model, moved))


def with_groups_followed(model: Model, changed: Iterable[Node]) -> list[Node]:
    """The `changed` nodes, and the formulas of any group that they rename by all taking a new name.

    They must not leave a formula with an empty group in any other way.
    """
    nodes = {node.key: node for node in changed}
    if all(node.group == model.by_key.get(key, node).group for key, node in nodes.items()):
        return list(nodes.values())
    after = model.by_key | nodes
    remaining, names = {node.group for node in after.values()}, new_names(model.by_key, after)
    for node in after.values():
        if node.formula and (gone := set(groups_in(node.formula, model.groups)) - remaining):
            for name in sorted(gone - names.keys()):
                raise emptied(name, node)
            nodes[node.key] = node.replace(formula=with_groups_renamed(node.formula, names))
    return list(nodes.values())


def new_names(before: Mapping[str, Node], after: Mapping[str, Node]) -> dict[str, str]:
    """The groups whose nodes all took one new name, with that name. The nodes are by key."""
    now = defaultdict(set)
    for key, node in before.items():
        now[node.group].add(after[key].group)
    remaining = {node.group for node in after.values()}
    return {
        name: new
        for name, (new, *others) in now.items()
        if name and name not in remaining and new and not others and new not in now
    }


def emptied(group: str, user: Node) -> InvalidInputError:
    return InvalidInputError(
        "The formula of {user} takes the group {name}, which would have no nodes left. Change "
        "the formula first.",
        user=NodeId(user.id),
        name=Quoted(group),
        field="group",
    )


def members_taken(model: Model, node: Node) -> list[Node]:
    """The nodes that a formula takes through its groups."""
    names = groups_in(node.formula, model.groups) if node.formula else ()
    return [model.by_id[id] for name in names for id in model.groups[name]]


def notes_on_members(old: Model, new: Model) -> Iterator[Message]:
    """Says which nodes have come into a formula, or left it, because their group changed."""
    for node in new.nodes if old.groups or new.groups else ():
        if not (node.formula and (was := old.by_key.get(node.key))):
            continue
        before, after = members_taken(old, was), members_taken(new, node)
        is_renamed = any(new.by_key.get(each.key, each).group != each.group for each in before)
        if was.formula != node.formula and not is_renamed:
            continue  # it was written anew
        if joined := _titles_outside(after, before):
            yield Message(
                "The formula of “{title}” now includes {nodes}.", title=node.title, nodes=joined
            )
        if left := _titles_outside(before, after):
            yield Message(
                "The formula of “{title}” no longer includes {nodes}.", title=node.title, nodes=left
            )


def _titles_outside(nodes: Iterable[Node], others: Iterable[Node]) -> str:
    keys = {node.key for node in others}
    titles = [node.title for node in nodes if node.key not in keys]
    return some_titles(titles) if titles else ""
