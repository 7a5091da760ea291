"""Keeping formulas unambiguous when they are written, and when they are exported."""

import re
from collections.abc import Mapping

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.formula import Formula, parse_formula
from beliefvine.formula.chances import check_constant_chances, nodes_as_chances, with_chances_as
from beliefvine.formula.commas import comma_readings, with_commas_spaced
from beliefvine.formula.restating import restated, uses_as_number
from beliefvine.formula.tokens import FormulaError
from beliefvine.marginals.state_values import values_named_by
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model.grouping import members_taken
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.model.rewriting import counting, first_few
from beliefvine.numerals import exact, in_percent

_LEADING_NUMBER = re.compile(r"[<>≤≥=~€$£ ]*([-−]?\d+(?:[.,]\d+)?)")
_TRUTH_VALUES = {"no": 0.0, "false": 0.0, "off": 0.0, "yes": 1.0, "true": 1.0, "on": 1.0}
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
    check_members(model, node)
    for used in (model.by_id[id] for id in formula.names if id in model.by_id):
        if _has_misleading_states(used, formula, model.by_id) and uses_as_number(formula, used.id):
            raise _which_numbers(node.formula, used)
    check_constant_chances(formula)
    for token in nodes_as_chances(formula):
        if in_percent(model.by_id[token.text].unit):
            raise _which_chance(formula, token.text)


def check_members(model: Model, node: Node) -> None:
    """Refuse a formula's group if a node in it would count as other numbers than it suggests."""
    for member in members_taken(model, node):
        if member.states and _has_misleading_states(member, model.spelt_out[node.id], model.by_id):
            raise FormulaError(
                "The formula of {user} takes the group of {node}, whose states are not plain "
                "numbers in order, so it would count as {numbers}. Give it a number in a formula "
                "of its own, and put that in the group.",
                user=NodeId(node.id),
                node=NodeId(member.id),
                numbers=counting(member),
            )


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
        explicit = _has_misleading_states(anew, parse_formula(formula), nodes)
        plain = restated(parse_formula(text), used.id, old, new, explicit=explicit)
        if plain is None:
            raise InvalidInputError(
                "A formula is too long to spell out how it counts the states of {node}. "
                "Split it over several formula nodes.",
                node=NodeId(used.id),
            )
        text = plain
    return text


def _suggested_numbers(node: Node) -> dict[str, float]:
    """The number that a name starts with, or that an option such as `yes` stands for."""
    truths = {x: _TRUTH_VALUES[x.lower()] for x in node.options or () if x.lower() in _TRUTH_VALUES}
    found = ((state, _LEADING_NUMBER.match(state)) for state in node.states_or_options)
    return truths | {s: float(x[1].replace(",", ".").replace("−", "-")) for s, x in found if x}


def _has_misleading_states(node: Node, formula: Formula, nodes: Mapping[str, Node]) -> bool:
    """Whether it counts as its position, while names such as `3 or more` suggest other numbers.

    For an option, so does the same name in another node that the formula uses as a number.
    """
    if node.state_values:
        return False
    counted, suggestions = node.numbering, [_suggested_numbers(node)]
    if node.options:
        others = (nodes[id] for id in formula.names if id in nodes and nodes[id].states_or_options)
        suggestions += (each.numbering for each in others if uses_as_number(formula, each.id))
    return any(counted.get(name, x) != x for each in suggestions for name, x in each.items())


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
    if is_plain and len(named := _suggested_numbers(used)) == len(used.states_or_options):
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
        numbers=counting(used),
        id=id,
        state=used.states_or_options[-1],
        field="formula",
    )
