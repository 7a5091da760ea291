"""Why an answer no longer holds: its question has changed, or what it implies has drifted."""

from collections.abc import Sequence

from beliefvine.messages import Message
from beliefvine.model.quantities import Node, Seed
from beliefvine.model.redefining import with_field
from beliefvine.numerals import show
from beliefvine.protocol.events import Shown

MAX_DRIFT = 0.1


def redefinition(shown: Shown, nodes: Sequence[Node | Seed]) -> Message | None:
    """What has come to mean something else since the question was put."""
    if shown.is_superseded:
        return Message("It was answered on a sheet from before the question changed.")
    for node in nodes:
        then, now = shown.meanings.get(node.key, node.meaning), node.meaning
        if then == now:
            continue
        if now.is_true_value and not then.is_true_value:
            return Message("“{title}” is now asked as one true value.", title=node.title)
        if then.is_true_value and not now.is_true_value:
            return Message("“{title}” is no longer asked as one true value.", title=node.title)
        if then.unit not in (now.unit, node.unit):
            return Message(
                "The unit of “{title}” changed from {old} to {new}.",
                title=node.title,
                old=then.unit or Message("none"),
                new=node.unit or Message("none"),
            )
        if then.edition("unit") != now.edition("unit"):
            return Message("The unit of “{title}” changed.", title=node.title)
        if (then.states, then.edition("states")) != (now.states, now.edition("states")):
            return Message("The states of “{title}” changed.", title=node.title)
        if then.label != now.label:
            return Message("“{title}” was called something else.", title=node.title)
        if then.cases != now.cases:
            return Message("It was about other cases.")
        if (then.wording, then.edition("wording")) != (now.wording, now.edition("wording")):
            return Message("The question about “{title}” was changed.", title=node.title)
        return Message("The definition of “{title}” changed.", title=node.title)
    return None


def events_of(nodes: Sequence[Node]) -> dict[str, int]:
    """Of those that have an event, by key, its place among their states."""
    return {each.key: each.states.index(event) for each in nodes if (event := each.event_state)}


def is_about_the_same(shown: Shown, node: Node) -> bool:
    """Whether nothing but the list of states differs, so that a state's name means what it did."""
    then, now = shown.meanings.get(node.key), node.meaning
    if then is None:
        return False
    if set(shown.states) == set(node.states):  # whatever they were called before they were shown
        then = with_field(then, "states", now.states, now.edition("states"))
    return then.replace(states=now.states) == now


def drift(seen: float | None, implied: float, max_drift: float) -> Message | None:
    """How an arc's conditional rank correlation has moved, if by more than `max_drift`.

    `seen` is the one that the expert was shown, and `implied` what the same answer means now.
    A change of sign counts once either lies beyond half of `max_drift`.
    """
    if seen is None:
        return None
    has_turned = seen * implied < 0 and max(abs(seen), abs(implied)) > max_drift / 2
    if not has_turned and abs(implied - seen) <= max_drift:
        return None
    old, new = (show(round(each, 2) + 0.0) for each in (seen, implied))
    if has_turned:
        return Message(
            "What it builds on has changed, so the same answer now means a link that runs the "
            "other way: {new} in place of {old}.",
            old=old,
            new=new,
        )
    if abs(implied) > abs(seen):
        return Message(
            "What it builds on has changed, so the same answer now means a stronger link: {new} in "
            "place of {old}.",
            old=old,
            new=new,
        )
    return Message(
        "What it builds on has changed, so the same answer now means a weaker link: {new} in place "
        "of {old}.",
        old=old,
        new=new,
    )
