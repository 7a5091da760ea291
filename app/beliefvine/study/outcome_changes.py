"""How the outcomes' statistics differ between two studies."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.outcome_edits import differ_in_unit, restated_statistic, state_successors
from beliefvine.model.outcomes import Outcome, Statistic
from beliefvine.model.quantities import Node
from beliefvine.network.choices import Combination
from beliefvine.results.figures import Figure, statistics_of
from beliefvine.results.summaries import if_any
from beliefvine.study.sides import OptionPair, Side

Movement = Literal["higher", "lower", "within_error", "same"]
Asked = Statistic | str  # a statistic, or a state whose chance is wanted

_STANDARD_ERRORS = 2
_ROUNDING = 1e-9


class FigureChange(BaseModel):
    """One statistic on both sides. It is null on a side that cannot state it."""

    label: str
    before: Figure | None
    after: Figure | None
    movement: Movement | None = Field(
        description="`within_error` is by at most two standard errors of the difference. Null if a "
        "number is absent, or the two are in different units"
    )


class OutcomeSide(BaseModel):
    unit: str = ""
    problem: Message | None = Field(default=None, description="Why it lacks numbers")


class OfOption(BaseModel):
    choices: Annotated[dict[str, str], if_any("The option, of a node that depends on choices")] = {}
    option: Annotated[str | None, if_any("The same in words")] = None


class OutcomeChange(OfOption):
    """An outcome on both sides. One that depends on choices has this for each option."""

    key: str
    title: str
    before: OutcomeSide = OutcomeSide()
    after: OutcomeSide = OutcomeSide()
    figures: list[FigureChange] = Field(
        default=[],
        description="Those that are chosen now, and then any that only the earlier side chose",
    )
    problem: Message | None = Field(default=None, description="If its numbers took too long")

    @property
    def has_moved(self) -> bool:
        return any(each.movement in ("higher", "lower") for each in self.figures)

    @property
    def stated(self) -> list[Figure]:
        return [side for each in self.figures for side in (each.before, each.after) if side]

    @property
    def is_pending(self) -> bool:
        return any(each.is_pending for each in self.stated)

    @property
    def reasons(self) -> list[Message]:
        """Why any number is absent for good, each reason once."""
        found = (each.reason for each in self.stated if not each.is_pending)
        return [reason for reason in dict.fromkeys(found) if reason]


def outcome_keys(old: Model, new: Model) -> list[str]:
    """Of the nodes that are outcomes on either side, with those of the later side first."""
    return list(dict.fromkeys(model.by_id[id].key for model in (new, old) for id in model.outcomes))


def outcome_change(key: str, option: OptionPair, before: Side, after: Side) -> OutcomeChange:
    """Both sides state the same statistics, so that a newly chosen one is no new result."""
    old, new = before.model.by_key.get(key), after.model.by_key.get(key)
    pairs: list[tuple[Asked | None, Asked | None]]
    pairs = [(_restated(each, new, old), each) for each in _asked(after.model, new)]
    if not pairs or (old and old.outcome and old.outcome.statistics):
        pairs += [(each, _restated(each, old, new)) for each in _asked(before.model, old)]
    pairs = list(dict.fromkeys(pairs))
    was, earlier = _stated(before, key, option.before, [each for each, _ in pairs if each])
    now, later = _stated(after, key, option.after, [each for _, each in pairs if each])
    shares_unit = bool(old and new and not differ_in_unit(old, new))
    sides = ((earlier.get(first), later.get(second)) for first, second in pairs)
    return OutcomeChange(
        key=key,
        choices=option.choices,
        option=option.label,
        title=(new or before.model.by_key[key]).title,
        before=was,
        after=now,
        figures=[change for each in sides for change in _changes(*each, shares_unit=shares_unit)],
    )


def _asked(model: Model, node: Node | None) -> Sequence[Asked]:
    if not (node and node.outcome):
        return ()
    return statistics_of(model, node.id, node.outcome) or node.states


def _restated(asked: Asked, own: Node | None, other: Node | None) -> Asked | None:
    """The same in the terms of the other side's node, if it can be said there."""
    if not (own and other):
        return None
    if isinstance(asked, str):
        return state_successors(own, other).get(asked)
    return restated_statistic(asked, own, other, is_new_unit=differ_in_unit(own, other))


def _stated(
    side: Side, key: str, option: Combination | None, asked: Sequence[Asked]
) -> tuple[OutcomeSide, dict[Asked | None, Figure]]:
    if isinstance(result := side.result_of(key, option), Message):
        return OutcomeSide(problem=result), {}
    node, found = side.model.by_key[key], dict[Asked | None, Figure]()
    try:
        for each in asked:
            if not isinstance(each, str):
                (found[each],) = result[node.id].figures(each)
            elif each not in found:
                found.update(zip(node.states, result[node.id].figures(Outcome()), strict=True))
    except InvalidInputError as refusal:  # a formula without any finite result
        return OutcomeSide(problem=refusal.message), {}
    return OutcomeSide(unit=node.unit), found


def _changes(
    before: Figure | None, after: Figure | None, *, shares_unit: bool
) -> Iterator[FigureChange]:
    if before and after and before.is_chance != after.is_chance:  # one side is true or false
        yield from _changes(None, after, shares_unit=False)
        yield from _changes(before, None, shares_unit=False)
    elif either := after or before:
        is_comparable = shares_unit or either.is_chance
        moved = movement(before, after) if before and after and is_comparable else None
        yield FigureChange(label=either.label, before=before, after=after, movement=moved)


def movement(before: Figure, after: Figure) -> Movement | None:
    """The errors count as independent. Where both sides share their points, that is cautious."""
    if before.value is None or after.value is None:
        return None
    noise = _ROUNDING * (0 if after.is_chance else after.spread or 0)
    if math.isclose(before.value, after.value, rel_tol=_ROUNDING, abs_tol=noise):
        return "same"
    error = math.hypot(before.error or 0, after.error or 0)
    is_proven = after.is_chance and 0 in (before.value, after.value)  # one side is impossible
    if not is_proven and abs(after.value - before.value) <= _STANDARD_ERRORS * error:
        return "within_error"
    return "higher" if after.value > before.value else "lower"
