"""The forms in which editors state the objective, the constraints and the groups."""

from collections.abc import Iterator
from typing import NamedTuple

from beliefvine.errors import InvalidInputError, NotFoundError
from beliefvine.formula import parse_formula
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Constraint, Mean, Statistic, not_a_chance
from beliefvine.model.quantities import Node
from beliefvine.network.choices import undecided_formulas
from beliefvine.results.decision_wording import is_chance, statistic_of
from beliefvine_server.web.forms import Fields


class Bounded(NamedTuple):
    """A statistic of a node, on which a constraint can be put."""

    model: Model
    node: Node
    statistic: Statistic

    @property
    def name(self) -> str:
        """What stands for it in a form."""
        return f"{self.node.key} {self.statistic.model_dump_json(exclude_none=True)}"

    @property
    def label(self) -> str:
        words = statistic_of(self.model, self.node.id, self.statistic)
        return words[0].upper() + words[1:]

    @property
    def unit(self) -> str:
        return "" if is_chance(self.model, self.node.id, self.statistic) else self.node.unit


def undecided(model: Model) -> list[Node]:
    """The formulas that depend on choices: outcomes first, and then effects before their causes."""
    formulas = {id: parse_formula(text) for id, text in model.formulas.items()}
    found = undecided_formulas(formulas, model.choices)
    ids = (node.id for node in reversed(model.parents_first) if node.id in found)
    return list(map(model.node, model.outcomes_first(ids)))


def boundable(model: Model) -> Iterator[Bounded]:
    """The mean and the chosen statistics of each formula that a choice affects, events first."""
    for node in sorted(undecided(model), key=lambda node: node.id not in model.yes_no):
        chosen = node.outcome.statistics if node.outcome else ()
        yield from (Bounded(model, node, each) for each in dict.fromkeys([Mean(), *chosen]))


def stored_constraints(model: Model) -> list[tuple[Bounded, Constraint]]:
    return [
        (Bounded(model, model.by_id[id], each.statistic), each)
        for id, constraints in model.constraints.items()
        for each in constraints
    ]


def read_new_constraint(model: Model, form: Fields) -> tuple[Node, Constraint]:
    for each in boundable(model):
        if each.name == form["of"]:
            return each.node, read_constraint(each, form)
    raise InvalidInputError("Choose what to put a limit on.", field="of")


def read_stored_constraint(model: Model, form: Fields) -> tuple[Bounded, Constraint]:
    for bounded, each in stored_constraints(model):
        if (bounded.name, each.model_dump_json()) == (form["of"], form["stored"]):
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
