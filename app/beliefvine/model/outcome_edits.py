"""Keeping the meaning of an outcome's statistics when its node gets another unit, states or kind.

A statistic follows if it can go on saying the same, and is otherwise removed. The node stays an
outcome. A new marginal or formula changes none, as the node is still the same quantity.
"""

from collections.abc import Iterator, Mapping

from beliefvine.messages import Message
from beliefvine.model.meanings import are_renamed
from beliefvine.model.outcomes import ChanceBeyond, Outcome, Statistic, unsuited
from beliefvine.model.quantities import Node, Seed


def restated_outcome(outcome: Outcome, old: Node, new: Node, *, is_new_unit: bool) -> Outcome:
    """An outcome that was written for the node `old`, in the terms of `new`."""
    kept = (restated_statistic(s, old, new, is_new_unit=is_new_unit) for s in outcome.statistics)
    return Outcome(statistics=tuple(filter(None, kept)))


def restated_statistic(
    statistic: Statistic, old: Node, new: Node, *, is_new_unit: bool
) -> Statistic | None:
    if is_new_unit and is_in_unit(statistic):
        return None
    return next(_equivalents(statistic, old, new), None)


def differ_in_unit(one: Node | Seed, other: Node | Seed) -> bool:
    """Whether a quantity's unit has another meaning at two times. A first unit only names it."""
    meant = {(each.meaning.unit, each.meaning.edition("unit")) for each in (one, other)}
    return len(meant) > 1 and bool(one.unit and other.unit)


def is_in_unit(statistic: Statistic) -> bool:
    return isinstance(statistic, ChanceBeyond) and not isinstance(statistic.limit, str)


def note_on_outcome(old: Node, new: Node) -> Message | None:
    """Says so if a change to other fields of a node has removed statistics of its outcome."""
    before, after = (len(each.outcome.statistics) if each.outcome else 0 for each in (old, new))
    if after >= before:
        return None
    return Message.plural(
        "The outcome “{title}” lost a statistic that was for its former unit or states.",
        "The outcome “{title}” lost {count} statistics that were for its former unit or states.",
        count=before - after,
        title=new.title,
    )


def state_successors(old: Node, new: Node) -> Mapping[str, str]:
    """The states that remain, with their new names."""
    if are_renamed(old.states, new.states):
        return dict(zip(old.states, new.states, strict=True))
    return {state: state for state in old.states if state in new.states}


def _equivalents(statistic: Statistic, old: Node, new: Node) -> Iterator[Statistic]:
    """Those that suit `new`, and count the same of the states that it shares with `old`."""
    if not isinstance(statistic, ChanceBeyond):
        if not unsuited(statistic, new.named_states):
            yield statistic
        return
    names = state_successors(old, new)
    counted = {names[state] for state in _passing(statistic, old) if state in names}
    candidates = [statistic]
    if isinstance(statistic.limit, str):
        limit = names.get(statistic.limit)
        sides = sorted(("above", "below"), key=lambda side: side != statistic.side)
        candidates = [ChanceBeyond.parse({side: limit}) for side in sides if limit and counted]
    for each in candidates:
        is_suited = not unsuited(each, new.named_states)
        if is_suited and _passing(each, new).intersection(names.values()) == counted:
            yield each


def _passing(chance: ChanceBeyond, node: Node) -> set[str]:
    value, upper = chance.threshold(node.states)
    numbered = zip(node.states, node.state_values or range(len(node.states)), strict=True)
    return {state for state, number in numbered if (number > value) == upper}
