"""Keeping formulas unambiguous when they are written, and when a node's states change.

A choice's options are to formulas what states are.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.formula import Formula, parse_formula
from beliefvine.formula.chances import check_constant_chances, nodes_as_chances, with_chances_as
from beliefvine.formula.commas import comma_readings, with_commas_spaced
from beliefvine.formula.options import with_options_quoted
from beliefvine.formula.restating import restated, uses_as_number
from beliefvine.formula.tokens import FormulaError
from beliefvine.marginals.state_values import values_named_by
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model.meanings import are_renamed
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.numerals import exact, in_percent

# Under other states, formulas are rewritten to keep their results, or their text stays as it is.
FormulaChoice = Literal["rewrite", "as_written"]

_LEADING_NUMBER = re.compile(r"[<>≤≥=~€$£ ]*([-−]?\d+(?:[.,]\d+)?)")
_MOST_NAMED = 5
_AS_IT_IS = "1 * {}"  # a node in percent whose number is meant as a chance


def check_written(model: Model, node: Node) -> None:
    """Ask about whatever has several readings in a formula that has just been written.

    A chance that cannot be one is refused.
    """
    if node.formula is None:
        return
    formula = parse_formula(node.formula)
    if doubt := comma_readings(formula):
        typed, readings = doubt
        *numbers, _ = readings
        raise AmbiguityError(
            "Is {typed} the number {numbers}, or separate arguments? Write {numbers}, or put a "
            "space after the comma.",
            {label: {"formula": text} for label, text in readings.items()},
            typed=Quoted(typed),
            numbers=Series(numbers, " or "),
            field="formula",
        )
    for used in (model.by_id[id] for id in formula.names):
        if _has_misleading_states(used) and uses_as_number(formula, used.id):
            raise _which_numbers(node.formula, used)
    check_constant_chances(formula)
    for token in nodes_as_chances(formula):
        if in_percent(model.by_id[token.text].unit):
            raise _which_chance(formula, token.text)


def check_file(model: Model) -> None:
    """Refuse a file with an ambiguous formula, as nobody can be asked which reading is meant."""
    for node in model.nodes:
        try:
            check_written(model, node)
        except (AmbiguityError, FormulaError) as question:
            raise InvalidInputError(
                "Formula of {node}: {reason}",
                node=NodeId(node.id),
                reason=question.message,
                field="formula",
            ) from None


def portable(formula: str, nodes: Mapping[str, Node]) -> str:
    """A stored formula in a form that means the same if it is written anew, with its nodes."""
    plain = parse_formula(for_named_values(with_commas_spaced(formula), nodes))
    return with_chances_as(plain, _AS_IT_IS, lambda id: id in nodes and in_percent(nodes[id].unit))


def for_named_values(formula: str, nodes: Mapping[str, Node]) -> str:
    """A formula with the same results once these nodes' states take the values they spell."""
    text = formula
    for used in (
        nodes[id]
        for id in parse_formula(formula).names
        if id in nodes and nodes[id].states_or_options
    ):
        anew = used.replace(state_values=values_named_by(used.states_or_options, used.unit))
        old, new = used.numbering, anew.numbering
        plain = restated(
            parse_formula(text), used.id, old, new, explicit=_has_misleading_states(anew)
        )
        if plain is None:
            raise InvalidInputError(
                "A formula is too long to spell out how it counts the states of {node}. "
                "Split it over several formula nodes.",
                node=NodeId(used.id),
            )
        text = plain
    return text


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
        texts = _with_results_kept(texts, old, new, names, is_wanted=choice == "rewrite")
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
    texts: Mapping[str, str], old: Node, new: Node, names: Mapping[str, str], *, is_wanted: bool
) -> dict[str, str]:
    kept = {id: rewritten(text, old, new, names) for id, text in texts.items()}
    changed = [NodeId(id) for id in texts if kept[id] != texts[id]]
    possible = {id: text for id, text in kept.items() if text is not None}
    can_rewrite = len(possible) == len(texts)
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
            old=_counting(old),
            new=_counting(new),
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


def _counting(node: Node) -> Message:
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


def _leading_numbers(node: Node) -> dict[str, float]:
    found = ((state, _LEADING_NUMBER.match(state)) for state in node.states_or_options)
    return {s: float(x[1].replace(",", ".").replace("−", "-")) for s, x in found if x}


def _has_misleading_states(node: Node) -> bool:
    """Whether it counts as its position, while names such as `3 or more` suggest other numbers."""
    counted = node.numbering
    suggested = {} if node.state_values else _leading_numbers(node)
    return any(counted[state] != number for state, number in suggested.items())


def _which_chance(formula: Formula, id: str) -> AmbiguityError:
    readings = {Message("Divide it by 100"): "{} / 100", Message("Take it as it is"): _AS_IT_IS}
    return AmbiguityError(
        "{node} is in percent, but 'occurs' takes a chance from 0 to 1. Write {id} / 100, or "
        "1 * {id} if its number is that chance.",
        {
            label: {"formula": with_chances_as(formula, pattern, id.__eq__)}
            for label, pattern in readings.items()
        },
        node=NodeId(id),
        id=id,
        field="formula",
    )


def _which_numbers(formula: str, used: Node) -> AmbiguityError:
    counted, id = used.numbering, used.id
    readings = {
        Message("By its position"): restated(
            parse_formula(formula), id, counted, counted, explicit=True
        )
    }
    is_plain = not any(re.search(r"\d[ ,.']\d{3}", state) for state in used.states_or_options)
    if is_plain and len(named := _leading_numbers(used)) == len(used.states_or_options):
        label = Message("As {numbers}", numbers=first_few([exact(each) for each in named.values()]))
        readings[label] = restated(parse_formula(formula), id, named, counted, explicit=True)
    return AmbiguityError(
        "What number does {node} stand for? Its options are not plain numbers in order, so it "
        'would count as {numbers}. Compare it with an option, as in {id} == "{state}".'
        if used.options
        else "What number does {node} stand for? Its states are not plain numbers in order, so it "
        'would count as {numbers}. Compare it with a state, as in {id} >= "{state}", or write '
        "position({id}).",
        {label: {"formula": text} for label, text in readings.items() if text},
        node=NodeId(id),
        numbers=_counting(used),
        id=id,
        state=used.states_or_options[-1],
        field="formula",
    )
