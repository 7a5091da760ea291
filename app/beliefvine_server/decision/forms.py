"""The forms in which editors state the objective, the constraints and the groups."""

import re
from typing import NamedTuple

from beliefvine.errors import InvalidInputError, NotFoundError
from beliefvine.messages import NodeId
from beliefvine.model.model import Model
from beliefvine.model.outcomes import ChanceBeyond, Constraint, Mean, Statistic, not_a_chance
from beliefvine.model.quantities import Node
from beliefvine.network.choices import undecided_formulas
from beliefvine.numerals import read_number
from beliefvine.results.decision_wording import is_chance, statistic_of
from beliefvine_server.modelling.outcome_form import read_percentiles
from beliefvine_server.web.forms import Fields


class Bounded(NamedTuple):
    """A statistic of a node, on which a constraint can be put."""

    model: Model
    node: Node
    statistic: Statistic

    @property
    def label(self) -> str:
        words = statistic_of(self.model, self.node.id, self.statistic)
        return words[0].upper() + words[1:]

    @property
    def unit(self) -> str:
        return "" if is_chance(self.model, self.node.id, self.statistic) else self.node.unit


def undecided(model: Model) -> list[Node]:
    """The formulas that depend on choices: outcomes first, and then effects before their causes."""
    found = undecided_formulas(model.spelt_out, model.choices)
    ids = (node.id for node in reversed(model.parents_first) if node.id in found)
    return list(map(model.node, model.outcomes_first(ids)))


def stored_constraints(model: Model) -> list[tuple[Bounded, Constraint]]:
    return [
        (Bounded(model, model.by_id[id], each.statistic), each)
        for id, constraints in model.constraints.items()
        for each in constraints
    ]


def read_new_constraint(model: Model, form: Fields) -> tuple[Node, Constraint]:
    if (node := model.by_key.get(form["of"])) is None or node not in undecided(model):
        raise InvalidInputError("Choose what to put a limit on.", field="of")
    statistic = _read_statistic(model, node, form["statistic"].strip())
    return node, read_constraint(Bounded(model, node, statistic), form)


def _read_statistic(model: Model, node: Node, text: str) -> Statistic:
    """From nothing or `mean`, from `P95`, or from `above 500`."""
    field = "statistic"
    if text.lower() in ("", "chance" if node.id in model.yes_no else "mean"):
        return Mean()
    if node.id in model.yes_no:
        raise InvalidInputError(
            "{node} is yes or no, so a limit is on its chance. Leave this empty.",
            node=NodeId(node.id),
            field=field,
        )
    if beyond := re.fullmatch(r"(?i)(?:chance )?(above|below)(.+)", text):
        limit = read_number(beyond[2], unit=node.unit, field=field)
        return ChanceBeyond.parse({beyond[1].lower(): limit})
    if re.fullmatch(r"[Pp] ?\d[\d.,]*", text) and len(found := read_percentiles(text, field)) == 1:
        return found[0]
    raise InvalidInputError(
        "Type a percentile such as P95, or a value such as “above 500”. For the mean, leave this "
        "empty.",
        field=field,
    )


def read_stored_constraint(model: Model, form: Fields) -> tuple[Bounded, Constraint]:
    for bounded, each in stored_constraints(model):
        if (bounded.node.key, each.model_dump_json()) == (form["of"], form["stored"]):
            return bounded, each
    raise NotFoundError("There is no such limit. It may have been changed or deleted.")


def read_constraint(bounded: Bounded, form: Fields) -> Constraint:
    side = "at_least" if form["side"] == "at_least" else "at_most"
    bound = form.number("bound", bounded.unit)
    if is_chance(bounded.model, bounded.node.id, bounded.statistic) and not 0 <= bound <= 1:
        raise InvalidInputError("This is not saved: {why}.", why=not_a_chance(bound), field="bound")
    return Constraint.parse({"statistic": bounded.statistic, side: bound})


def read_members(model: Model, form: Fields) -> list[str]:
    if members := [node.id for node in model.nodes if form[f"member-{node.key}"]]:
        return members
    raise InvalidInputError("Tick the nodes that one study would find out together.")
