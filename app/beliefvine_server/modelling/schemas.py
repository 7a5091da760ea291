from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field, model_validator

from beliefvine.languages import language_codes
from beliefvine.marginals import Marginal, Scale
from beliefvine.messages import Message, Series
from beliefvine.model.asking import EVENT, NATURE, WORDING, Nature, OwnWording
from beliefvine.model.dossiers import Dossier
from beliefvine.model.model import DetailsFields, LanguageCode, OpeningMethod
from beliefvine.model.names import Id, Options, States
from beliefvine.model.outcomes import Constraint, Goal, Outcome
from beliefvine.model.quantities import COPULA, Ask, Node, NodeFields, Position, Seed, SeedFields
from beliefvine.model.rewriting import FormulaChoice
from beliefvine.network.copulas import Copula
from beliefvine.protocol.events import ArcMethodName
from beliefvine.values import DEFAULT_LEVELS, Levels, Line, Name, Number, Printable, Text, Value
from beliefvine_server.access import Role
from beliefvine_server.edits import Edit


def _offered(code: str | None) -> str | None:
    if code and code not in language_codes():
        codes = Series(language_codes(), last=" and ")
        raise ValueError(Message("this server has the languages {codes}", codes=codes))
    return code


class DetailsEdit(Edit):
    name: Name = "-"
    description: Text = ""
    cases: Name = "-"
    levels: Levels = DEFAULT_LEVELS
    dossier: Dossier = None
    language: Annotated[LanguageCode, AfterValidator(_offered)] = None
    answer_method: OpeningMethod = None
    wording_only: bool = Field(
        default=False, description="A new word for cases then leaves experts' answers valid"
    )


class NewNode(NodeFields):
    id: Id = Field(default="", description="By default made from the label")


class NewSeed(SeedFields):
    id: Id = Field(default="", description="By default made from the label")


class _QuantityEdit(Edit):
    id: Id = ""
    label: Line = ""
    unit: Line = ""
    description: Text = ""
    dossier: Dossier = None
    low: Number | None = None
    high: Number | None = None
    scale: Scale = "linear"
    unbounded: bool | None = Field(
        default=None, description="True says that, where no bound is set, it may pass 0 and 100%"
    )
    wording: OwnWording = Field(default=None, description=f"{WORDING}. Null takes it away")
    wording_only: bool = Field(
        default=False,
        description="A new label, unit, description, wording or name of a state or option then "
        "leaves experts' answers, scenarios and the team's numbers as they are",
    )


class NodeEdit(_QuantityEdit):
    marginal: Marginal | None = Field(
        default=None, description="Null takes the team's distribution away"
    )
    ask: Ask = Ask(marginal=True, arcs=True)
    states: States = Field(
        default=(), description="From low to high. An empty list makes the node continuous"
    )
    formula: Printable | None = Field(default=None, description="It replaces marginal and parents")
    options: Options | None = Field(
        default=None,
        description="They make it a choice, and replace marginal, parents, formula and outcome. "
        "Null makes a choice continuous",
    )
    nature: Nature | None = Field(
        default=None,
        description=f"{NATURE}. A change to or from `true_value` makes its answers stale",
    )
    event: Name | None = Field(default=None, description=EVENT)
    group: Name | None = Field(default=None, description="Null takes it out of its group")
    outcome: Outcome | None = Field(
        default=None,
        description="`{}` marks it as an outcome, and null takes the mark away. Its `goal` and "
        "`constraints` stay unless they are sent, and a goal replaces any other objective. If this "
        "is not sent, a new unit or new states remove whatever cannot keep its meaning",
    )
    formulas: FormulaChoice | None = Field(
        default=None,
        description="Where new states or options would change the results of formulas that use "
        "the node: `rewrite` them to keep their results, or leave them `as_written`. Otherwise "
        "that is asked. A new unit needs `as_written`, as formulas are not converted",
    )


class SeedEdit(_QuantityEdit):
    realisation: Number | None = Field(
        default=None, description="The true value. Null takes it away"
    )


class ObjectiveEdit(Edit):
    goal: Goal | None


class ConstraintEdit(Edit):
    constraint: Constraint


class GroupEdit(Edit):
    name: Name
    nodes: tuple[Line, ...]


class NewArc(Edit):
    parent: Line
    copula: Copula = Field(default="normal", description=COPULA)


class ArcEdit(Edit):
    method: ArcMethodName = "conditional"
    value: Number | None = Field(
        default=None,
        description="By that method, with 70 in 100 as 0.7. Null takes the number away",
    )
    copula: Copula = Field(default="normal", description=COPULA)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.model_fields_set.isdisjoint({"value", "copula"}):
            raise ValueError("send a value, a copula or both")
        return self


class ArcWordingEdit(Edit):
    wording: OwnWording = Field(
        description="It comes before the standard question, which says what number to give. Null "
        "takes it away"
    )
    wording_only: bool = Field(default=False, description="Answers about the arc then stay valid")


class ParentOrder(Edit):
    order: tuple[Line, ...] = Field(description="The ids of all its parents")


class Layout(Value):
    positions: dict[Line, Position] | None = Field(
        default=None, description="By node id. Automatic if absent"
    )


class Edited(BaseModel):
    revision: int = Field(
        description="The model's new revision. It also names this edit for `undo`"
    )
    summary: str
    nodes: list[Node | Seed] = Field(description="The nodes or seeds that were added or changed")
    notice: str | None = Field(
        default=None,
        description="How many of the experts' answers it made stale, and what outcomes lost, if "
        "anything",
    )


class ArcStatement(BaseModel):
    parent: str
    given: list[str] = Field(description="The parents before it")
    copula: Copula = Field(description=COPULA)
    wording: dict[ArcMethodName, str]
    units: dict[ArcMethodName, str] = Field(description="Of the number that the wording asks for")
    answers: dict[ArcMethodName, float] = Field(
        description="The team's number by each method, if any"
    )
    bounds: dict[ArcMethodName, tuple[float, float]] = Field(
        description="By method, the open range of feasible numbers"
    )
    only_conditional: Message | None = Field(
        description="Why no other method is offered, if the parents are too wide to convert one"
    )
    attained: float | None = Field(
        description="With states or ties, the plain rank correlation that the values have. Null "
        "after the first parent, if an arc of another family than the normal lies above the node"
    )


class ModelListing(BaseModel):
    id: UUID
    name: str
    description: str
    nodes: int
    experts: int
    role: Role
    awaits_you: bool = Field(description="You are a reviewer, and owe a version your verdict")
    updated_at: datetime


class ModelState(DetailsFields):
    id: UUID
    revision: int = Field(description="Send it with an edit")
    round: int = Field(description="The number of the open round")
    nodes: tuple[Node, ...]
    seeds: tuple[Seed, ...]
