"""Keeping the meaning of an outcome's statistics when its node gets another unit, states or kind.

A statistic, a constraint or a goal follows if it can go on saying the same, and is otherwise
removed. The node stays an outcome, unless it becomes a choice. A new marginal or formula changes
none, as the node is still the same quantity.
"""

from collections.abc import Iterator, Mapping

from beliefvine.messages import Message, Series
from beliefvine.model.outcomes import ChanceBeyond, Constraint, Outcome, Statistic, unsuited
from beliefvine.model.quantities import Node, Seed
from beliefvine.model.redefining import are_renamed


def restated_outcome(
    outcome: Outcome, old: Node, new: Node, *, is_new_unit: bool
) -> Outcome | None:
    """An outcome that was written for the node `old`, in the terms of `new`."""
    if new.options:
        return None
    kept = (restated_statistic(s, old, new, is_new_unit=is_new_unit) for s in outcome.statistics)
    constraints = (
        each.replace(statistic=statistic)
        for each in outcome.constraints
        if not (is_new_unit and is_in_unit(each))
        and (statistic := next(_equivalents(each.statistic, old, new), None))
    )
    return Outcome(
        statistics=tuple(filter(None, kept)),
        goal=None if new.named_states else outcome.goal,
        constraints=tuple(constraints),
    )


def overlaid(old: Outcome | None, sent: Outcome | None) -> Outcome | None:
    """The outcome that was sent, with the `old` goal and constraints unless it gives its own."""
    if not (old and sent):
        return sent or old
    unsent = {"goal", "constraints"} - sent.model_fields_set
    return sent.replace(**{name: getattr(old, name) for name in unsent})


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


def is_in_unit(part: Statistic | Constraint) -> bool:
    """Whether it holds a number in the node's unit."""
    if isinstance(part, Constraint):
        return not isinstance(part.statistic, ChanceBeyond) or is_in_unit(part.statistic)
    return isinstance(part, ChanceBeyond) and not isinstance(part.limit, str)


def note_on_outcome(old: Node, new: Node) -> Message | None:
    """What an outcome lost when it was unmarked, or by a change to other fields of its node."""
    before, after = (each.outcome or Outcome() for each in (old, new))
    notes = []
    if new.outcome and (count := len(before.statistics) - len(after.statistics)) > 0:
        notes.append(
            Message.plural(
                "The outcome “{title}” lost a statistic that was for its former unit or states.",
                "The outcome “{title}” lost {count} statistics that were for its former unit or "
                "states.",
                count=count,
                title=new.title,
            )
        )
    if before.goal and not after.goal:
        notes.append(Message("“{title}” is no longer the objective.", title=new.title))
    if (count := len(before.constraints) - len(after.constraints)) > 0:
        notes.append(
            Message.plural(
                "A limit on “{title}” is gone, and no longer rules options out.",
                "{count} limits on “{title}” are gone, and no longer rule options out.",
                count=count,
                title=new.title,
            )
        )
    return Series(notes, " ") if notes else None


def state_successors(old: Node, new: Node) -> Mapping[str, str]:
    """The states or options that remain, with their new names."""
    before, after = old.states_or_options, new.states_or_options
    if are_renamed(before, after):
        return dict(zip(before, after, strict=True))
    return {state: state for state in before if state in after}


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
    return {state for state, number in node.numbering.items() if (number > value) == upper}
