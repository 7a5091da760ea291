"""Keeping the results of formulas when a node's states change, or a choice's options."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.formula import parse_formula
from beliefvine.formula.options import with_options_quoted
from beliefvine.formula.restating import restated, uses_as_number
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node
from beliefvine.model.redefining import are_renamed
from beliefvine.numerals import exact

# Under other states, formulas are rewritten to keep their results, or their text stays as it is.
FormulaChoice = Literal["rewrite", "as_written"]

_MOST_NAMED = 5


def rewritten_users(
    model: Model, old: Node, new: Node, choice: FormulaChoice | None, *, wording_only: bool
) -> dict[str, str]:
    """The formulas that use a node, by id, rewritten for its new id or states.

    A mere change of order is followed at once. Any other that would change a result is asked about.
    """
    if (old.id, old.states_or_options, old.state_values) == (
        new.id,
        new.states_or_options,
        new.state_values,
    ):
        return {}
    texts = {id: text for id, text in model.formulas.items() if old.id in parse_formula(text).names}
    if old.options and new.options:
        gone = {option: x for option, x in old.numbering.items() if option not in new.options}
        texts = {id: with_options_quoted(parse_formula(t), old.id, gone) for id, t in texts.items()}
    is_renamed = are_renamed(old.states_or_options, new.states_or_options)
    names = (
        dict(zip(old.states_or_options, new.states_or_options, strict=True)) if is_renamed else {}
    )
    if old.options and new.options and not is_renamed:
        refuse_lost_options(texts, old, new.options)
    if not (wording_only or choice):
        _ask_about_names(texts, old, names)
    texts = {
        id: parse_formula(text).with_states_renamed(old.id, names) for id, text in texts.items()
    }
    if choice != "as_written":
        takers = [id for id in model.formulas if old.group in model.by_id[id].inputs]
        texts = _with_results_kept(texts, takers, old, new, names, is_wanted=choice == "rewrite")
    return {id: parse_formula(text).renamed({old.id: new.id}) for id, text in texts.items()}


def refuse_lost_options(texts: Mapping[str, str], node: Node, kept: Sequence[str]) -> None:
    """Refuse formulas, by id, that name other options of a choice than those `kept`."""
    for id, text in texts.items():
        for used, option, _ in parse_formula(text).states:
            if used == node.id and option not in kept:
                raise InvalidInputError(
                    "The formula of {user} names the option {option}. Change it first or, to "
                    "rename the option, leave the others as they are.",
                    user=NodeId(id),
                    option=Quoted(option),
                    field="options",
                )


def note_on_options(nodes: Iterable[Node], old: Node, new: Node) -> Message | None:
    """Says which of these nodes' formulas were written without a new option of a choice.

    It falls into their `otherwise`. One that only calculates with options that are numbers is safe.
    """
    known = old.lasting_options.values()
    added = [option for option, own in new.lasting_options.items() if known and own not in known]

    def overlooks(node: Node) -> bool:
        if node.formula is None or new.id not in node.inputs:
            return False
        text = with_options_quoted(parse_formula(node.formula), new.id, new.numbering)
        named = {each.name for each in parse_formula(text).states if each.node == new.id}
        return bool(named or not new.state_values) and not named.issuperset(added)

    if not (users := added and [node.title for node in nodes if overlooks(node)]):
        return None
    return Message.plural(
        "The formula of {users} was written without {options}. Check what it gives there.",
        "The formulas of {users} were written without {options}. Check what they give there.",
        count=len(users),
        users=some_titles(users),
        options=some_titles(added),
    )


def _ask_about_names(texts: Mapping[str, str], node: Node, names: Mapping[str, str]) -> None:
    for id, text in texts.items():
        for used, state, _ in parse_formula(text).states:
            if used == node.id and names.get(state, state) != state:
                raise AmbiguityError(
                    "{node} would have no {kind} {state}, which the formula of {user} names. Is "
                    "the {kind} {successor} to take its place? If not, change the formula first.",
                    {Message("Use the new names in formulas"): {"formulas": "rewrite"}},
                    node=NodeId(node.id),
                    state=Quoted(state),
                    user=NodeId(id),
                    successor=Quoted(names[state]),
                    kind=Message("option") if node.options else Message("state"),
                    field=_listing_field(node),
                )


def _with_results_kept(
    texts: Mapping[str, str],
    takers: Sequence[str],
    old: Node,
    new: Node,
    names: Mapping[str, str],
    *,
    is_wanted: bool,
) -> dict[str, str]:
    """The `takers` of the node's group do not name it, so they cannot be rewritten for it."""
    kept = {id: rewritten(text, old, new, names) for id, text in texts.items()}
    if rewritten(old.id, old, new, names) != old.id:
        kept |= dict.fromkeys(takers)
    changed = [NodeId(id) for id, text in kept.items() if text is None or text != texts[id]]
    possible = {id: text for id, text in kept.items() if text is not None}
    can_rewrite = len(possible) == len(kept)
    is_reordered = set(old.states_or_options) == set(new.states_or_options) and old.unit == new.unit
    if can_rewrite and (not changed or is_reordered or is_wanted):
        return possible
    raise AmbiguityError(
        Message.plural(
            "This changes the results of the formula of {users}. There {node} counted as {old}, "
            "and would count as {new}.",
            "This changes the results of the formulas of {users}. There {node} counted as {old}, "
            "and would count as {new}.",
            count=len(changed),
            users=first_few(changed),
            node=NodeId(old.id),
            old=counting(old),
            new=counting(new),
        ),
        ({Message("Rewrite to keep the results"): {"formulas": "rewrite"}} if can_rewrite else {})
        | {Message("Let the results change"): {"formulas": "as_written"}},
        field=_listing_field(new),
    )


def _listing_field(node: Node) -> str:
    return "options" if node.options else "states"


def rewritten(
    formula: str, old: Node, new: Node, names: Mapping[str, str] | None = None
) -> str | None:
    """A formula that keeps its results under a node's new states, or None if none would."""
    if (old.states_or_options, old.state_values) == (new.states_or_options, new.state_values):
        return formula
    if old.states_or_options and new.states_or_options:
        before = {(names or {}).get(state, state): x for state, x in old.numbering.items()}
        after = new.numbering
        is_quantity = old.state_values and new.state_values
        if not (is_quantity or before.keys() & after.keys()):
            return None if uses_as_number(parse_formula(formula), old.id) else formula
        return restated(parse_formula(formula), old.id, before, after)
    # A change of kind. A quantity stays one if numbers name its states, and so does an event that
    # becomes a formula or was one. A node without any numbers yet has no meaning to lose.
    ordinal, other = (old, new) if old.states_or_options else (new, old)
    is_blank = not (old.states_or_options or old.marginal or old.unit)
    if ordinal.state_values or other.formula or is_blank:
        return formula
    return None if uses_as_number(parse_formula(formula), old.id) else formula


def counting(node: Node) -> Message:
    """The numbers that a node stands for in a formula."""
    if node.state_values:
        return first_few([exact(value) for value in node.state_values])
    if not node.states_or_options:
        return Message("its own value")
    return first_few(
        [
            Message("{number} for {state}", number=n, state=state)
            for n, state in enumerate(node.states_or_options)
        ]
    )


def first_few(items: Sequence[object]) -> Message:
    named = Series(items[:_MOST_NAMED])
    return Message("{items} and so on", items=named) if len(items) > _MOST_NAMED else named
