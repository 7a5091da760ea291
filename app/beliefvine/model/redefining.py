"""Telling a rewording from a change of meaning, which makes answers stale."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from beliefvine.model.meaning import Meaning
from beliefvine.model.model import CasesMeaning, Details
from beliefvine.model.names import id_for
from beliefvine.model.quantities import Node, Seed

Words = str | tuple[str, ...]


class Rewording(NamedTuple):
    """An edit that may be of wording only, with the names of the fields that it gives."""

    old: Node | Seed
    new: Node | Seed
    given: Collection[str]


def reworded(old: Node | Seed, new: Node | Seed) -> list[str]:
    """The fields of a meaning whose words differ. A first label that spells the id does not."""
    before, after = _wording(old), _wording(new)
    fields = [field for field in before if differs(before[field], after[field])]
    spells_id = not old.label and id_for(new.label.lower(), ()) == old.id.lower()
    return [field for field in fields if not (field == "label" and new.label and spells_id)]


def redefined(old: Node | Seed, new: Node | Seed, fields: Collection[str]) -> Meaning:
    """The meaning of `old`, with these fields redefined as `new` words them."""
    meaning, before, after = old.meaning, _wording(old), _wording(new)
    for field in fields:
        meant = getattr(meaning, field)
        was_reworded = meant is not None and differs(meant, before[field])
        meaning = with_field(meaning, field, after[field], meaning.edition(field) + was_reworded)
    if isinstance(new, Node):  # which no rewording can bridge
        meaning = meaning.replace(is_true_value=new.is_true_value or None)
    if new.states and "unit" in fields:  # 10 and 20 are other states in km than in m
        meaning = with_field(meaning, "states", new.states, meaning.edition("states") + 1)
    return meaning


def options_meant(old: Node, new: Node, *, wording_only: bool) -> tuple[str, ...] | None:
    """The lasting names of the options of `new`. Those that stay, or are reworded, keep theirs."""
    if not new.options:
        return None
    if wording_only and are_renamed(old.options or (), new.options):
        return old.meaning.options
    lasting = old.lasting_options
    for option in (each for each in new.options if each not in lasting):
        names = chain([option], (f"{option} ({number})" for number in count(2)))
        lasting[option] = next(name for name in names if name not in lasting.values())
    return tuple(lasting[option] for option in new.options)


def with_cases_redefined(old: Details, new: Details) -> Details:
    if not differs(old.cases, new.cases):
        return new
    meant = old.meaning
    edition = meant.edition + differs(meant.cases, old.cases) if meant else 0
    return new.replace(meaning=CasesMeaning(cases=new.cases, edition=edition))


def about_cases(meaning: Meaning, details: Details) -> Meaning:
    """A node's meaning, with the model's current meaning of its cases. A true value has none."""
    meant = None if meaning.is_true_value else details.meaning
    return with_field(meaning, "cases", meant and meant.cases, meant.edition if meant else 0)


def differs(before: Words, after: Words) -> bool:
    """Whether two wordings differ in more than spacing."""
    if isinstance(before, str) and isinstance(after, str):
        return before.split() != after.split()
    return before != after


def are_renamed(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether `new` at most renames the `old` states, and moves, adds or drops none."""
    pairs = zip(old, new, strict=False)
    return len(old) == len(new) and all(now == was or now not in old for was, now in pairs)


def _wording(quantity: Node | Seed) -> Mapping[str, Words]:
    return {
        "label": quantity.title,
        "unit": quantity.unit,
        "description": quantity.description,
        "states": quantity.states,
        "wording": quantity.wording or "",
    }


def with_field(meaning: Meaning, field: str, words: Any, edition: int) -> Meaning:
    editions = {**(meaning.editions or {}), field: edition}
    counted = {name: count for name, count in sorted(editions.items()) if count}
    return meaning.replace(**{field: words, "editions": counted or None})
