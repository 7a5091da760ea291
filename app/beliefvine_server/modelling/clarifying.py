"""What the pages ask an editor before an edit that costs answers, scenarios or numbers."""

from collections.abc import Sequence
from typing import Any

from beliefvine.errors import AmbiguityError
from beliefvine.marginals import Ordinal
from beliefvine.messages import Message, Series
from beliefvine.model.editing import formulas_in_unit, is_new_unit, numbers_in_unit
from beliefvine.model.outcome_edits import is_in_unit
from beliefvine.model.quantities import Node, Seed, quoted
from beliefvine.model.ranges import proposed_bounds
from beliefvine.model.redefining import Rewording, are_renamed, differs, reworded
from beliefvine.protocol.questions import question_id
from beliefvine.study.field_changes import field_name
from beliefvine_server.access import Access
from beliefvine_server.modelling.resting import (
    answers_on,
    count_scenarios_losing,
    count_scenarios_on,
)
from beliefvine_server.modelling.schemas import ArcWordingEdit, DetailsEdit, NodeEdit, SeedEdit

_NUMBERS = {"low": "the lower bound", "high": "the upper bound"}
_LOSSES = _NUMBERS | {"outcome": "the outcome's limits"}


def ask_about_wording(access: Access, old: Node | Seed, edit: NodeEdit | SeedEdit) -> None:
    """Asks whether new words are a new meaning, if anything rests on the old one."""
    edit.require_current(access, quoted(old), old.key, old.revision)
    if "wording_only" not in edit.model_fields_set:
        changes = edit.changes()
        ask_about_rewordings(access, [Rewording(old, old.replace(**changes), changes)])


def ask_about_rewordings(access: Access, edits: Sequence[Rewording]) -> None:
    """One question for all of these, with all that a new meaning would cost."""
    concerned, in_new_terms = list[Node | Seed](), list[Node | Seed]()
    changed, lost, formulas, scenarios = list[str](), list[str](), set[str](), 0
    for old, new, given in (
        each for each in edits if are_renamed(each.old.states, each.new.states)
    ):
        fields = reworded(old, new)
        concerned += [old] * bool(fields)
        in_new_terms += [old] * bool({"unit", "states"} & set(fields))
        numbers = _numbers_at_stake(old) if is_new_unit(old, new.unit) else []
        lost += [_LOSSES.get(name, f"the {name}") for name in numbers if name not in given]
        if isinstance(old, Node) and isinstance(new, Node):
            formulas |= {each.id for each in formulas_in_unit(access.model, old, new)}
            if new.options != old.options and are_renamed(old.options or (), new.options or ()):
                fields.append("options")
                scenarios += count_scenarios_losing(access, old, new.options or ())
        changed += fields
    scenarios += count_scenarios_on(access, in_new_terms) if in_new_terms else 0
    changed, lost = list(dict.fromkeys(changed)), list(dict.fromkeys(lost))
    answers = len(answers_on(access, concerned)) if concerned else 0
    effects = _on_answers(answers)
    if scenarios:
        effects.append(
            Message.plural(
                "{count:,} scenario must be saved again",
                "{count:,} scenarios must be saved again",
                count=scenarios,
            )
        )
    if lost:
        effects.append(Message("you enter {numbers} again", numbers=Series(lost, last=" and ")))
    if formulas:
        effects.append(
            Message.plural(
                "you convert {count:,} formula",
                "you convert {count:,} formulas",
                count=len(formulas),
            )
        )
    if effects:
        field = changed[0] if changed[0] in edits[0].given else "id"
        raise _wording_question(list(map(field_name, changed)), effects, field)


def ask_about_arc_wording(access: Access, node: Node, parent: Node, edit: ArcWordingEdit) -> None:
    edit.require_current(access, quoted(node), node.key, node.revision)
    if "wording_only" in edit.model_fields_set or edit.wording == node.arc_wording(parent).wording:
        return
    interviews = *access.study.interviews, access.study.plenary.interview
    asked = (each.find(question_id(node, parent)) for each in interviews)
    count = sum(bool(q and q.answer and q.answer.has_numbers and not q.change) for q in asked)
    if effects := _on_answers(count):
        raise _wording_question([field_name("wording")], effects, "wording")


def ask_about_nature(access: Access, node: Node, edit: NodeEdit) -> None:
    """Asks before a node that has answers becomes a true value, or ceases to be one."""
    is_new = node.replace(**edit.changes()).is_true_value != node.is_true_value
    is_open = is_new and "wording_only" not in edit.model_fields_set
    if is_open and (effects := _on_answers(len(answers_on(access, [node])))):
        raise AmbiguityError(
            "This changes what the questions about it mean, so {effect}.",
            {Message("Change it"): {"wording_only": False}},
            effect=effects[0],
            field="nature",
        )


def ask_about_cases(access: Access, edit: DetailsEdit) -> None:
    model = access.model
    is_new = differs(model.details.cases, edit.changes().get("cases", model.details.cases))
    is_open = is_new and "wording_only" not in edit.model_fields_set
    varying = [node for node in model.nodes if not node.is_true_value]
    if is_open and (effects := _on_answers(len(answers_on(access, varying)))):
        raise _wording_question(["word for cases"], effects, "cases")


def _on_answers(count: int) -> list[Message]:
    effect = Message.plural(
        "{count:,} answer will be asked again", "{count:,} answers will be asked again", count=count
    )
    return [effect] if count else []


def _numbers_at_stake(quantity: Node | Seed) -> list[str]:
    """The numbers that a new unit would remove, but for bounds that the old unit proposed."""
    bounds = quantity.low, quantity.high
    is_proposed = isinstance(quantity, Node) and bounds == proposed_bounds(
        quantity.title, quantity.unit
    )
    names = [name for name in numbers_in_unit(quantity) if not (is_proposed and name in _NUMBERS)]
    outcome = quantity.outcome if isinstance(quantity, Node) else None
    parts = (*outcome.statistics, *outcome.constraints) if outcome else ()
    return [*names, "outcome"] if any(map(is_in_unit, parts)) else names


def _wording_question(what: list[str], effects: list[Message], field: str) -> AmbiguityError:
    return AmbiguityError(
        "Is this change of the {what} wording only? If it has a new meaning, {effects}.",
        {
            Message("Wording only"): {"wording_only": True},
            Message("New meaning"): {"wording_only": False},
        },
        what=Series(what, last=" and "),
        effects=Series(effects, last=" and "),
        field=field,
    )


def probabilities_for(node: Node, states: Sequence[str], choice: str) -> dict[str, Any]:
    """The marginal to send with other states, if the team's probabilities cannot just follow.

    `choice` is `keep` or `clear`, once the editor has been asked.
    """
    old = node.marginal
    do_follow = set(states) == set(node.states) or are_renamed(node.states, states)
    if not isinstance(old, Ordinal) or do_follow or choice == "clear":
        return {}
    shares = dict(zip(old.states, old.probabilities, strict=True))
    kept = [shares.get(state, 0.0) for state in states]
    is_whole = not any(share for state, share in shares.items() if state not in states)
    total = sum(kept)
    if choice == "keep" and total:
        probabilities = kept if is_whole else [share / total for share in kept]
        return {"marginal": Ordinal.parse({"states": states, "probabilities": probabilities})}
    keeping = Message("Keep them" if is_whole else "Scale the rest up to 100%")
    if added := [f"“{state:.40}”" for state in states if state not in shares]:
        keeping = Message(
            "Keep them, with 0% for {added}"
            if is_whole
            else "Scale the rest up to 100%, with 0% for {added}",
            added=Series(added, last=" and "),
        )
    choices = {keeping: {"probabilities": "keep"}} if total else {}
    raise AmbiguityError(
        "The team's probabilities are for the earlier states. What should become of them?",
        {**choices, Message("Clear them"): {"probabilities": "clear"}},
        field="states",
    )
