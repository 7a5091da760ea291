from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field

from beliefvine.io.native.review import Decision, State, Verdict
from beliefvine.messages import Message
from beliefvine.protocol.source import Source
from beliefvine.results.figures import Figure
from beliefvine.results.summaries import if_any
from beliefvine.study.difference import Difference
from beliefvine.study.field_changes import FieldChange
from beliefvine.study.outcome_changes import OfOption, OutcomeChange
from beliefvine.study.recommendation_change import RecommendationChange
from beliefvine.values import Email, Line, Name, Text, Value, not_blank
from beliefvine_server.access import Role

Remark = Annotated[Text, AfterValidator(not_blank)]


class NewMember(Value):
    email: Email
    role: Literal["editor", "reviewer"]


class RoleChange(Value):
    role: Role = Field(description="Making someone the owner makes you an editor")


class Member(BaseModel):
    id: UUID
    email: str
    role: Role
    is_invited: bool = Field(default=False, description="They have not used their link yet")
    is_disabled: bool = Field(default=False, description="Their account is, so they cannot sign in")


class MemberInvitation(BaseModel):
    id: UUID
    link: str = Field(description="Shown only once. It works once, within seven days")


class HistoryEntry(BaseModel):
    revision: int
    author: str
    at: datetime
    summary: str
    fields: list[FieldChange]
    has_more_fields: bool = Field(description="It changed more than the 100 that are listed")
    can_undo: bool


class Deleted(BaseModel):
    kind: Literal["node", "seed", "expert"]
    id: str = Field(description="A node's or seed's key, or an expert's id")
    name: str
    deleted_at: datetime


class NewVersion(Value):
    name: Name
    source: Source | None = Field(
        default=None,
        description="Whose numbers are reviewed and reported. By default the pool once experts "
        "have answered, unless only the team's numbers give results",
    )


class NewVerdict(Value):
    verdict: Decision
    note: Text = Field(default="", description="Needed when asking for changes")


class Version(BaseModel):
    number: int
    name: str
    author: str
    at: datetime
    source: Source = Field(description="Whose numbers are reviewed and reported")
    state: State
    verdicts: list[Verdict] = Field(description="Oldest first. Each reviewer's latest counts")
    objections: list[Verdict] = Field(
        description="Requests for changes that stand, also on versions that hold the same"
    )
    is_current: bool = Field(description="Nothing that a reviewer would judge has changed since")


class Review(BaseModel):
    approved: int | None = Field(description="The latest approved version")
    is_unreviewed: bool = Field(
        description="The current model is no approved version, or an objection to it stands"
    )
    versions: list[Version] = Field(description="Newest first")


class Comparison(Value):
    since: int = Field(description="The earlier version")
    source: Source = Source.TEAM
    node: Line | None = Field(default=None, description="Whose distribution to compare")


class Effect(BaseModel):
    unit: str = ""
    quantiles: list[float | None] | None = Field(default=None, description="At 5%, 50% and 95%")
    states: tuple[str, ...] = ()
    probabilities: list[float | None] | None = Field(
        default=None, description="Of an ordinal's states"
    )
    is_yes_no: bool = Field(default=False, description="It is a formula that is true or false")
    figures: list[Figure] = Field(
        default=[], description="The chance of such a formula, or the mean of a skewed node"
    )
    problem: Message | None = None


class OptionEffect(OfOption):
    before: Effect
    after: Effect


class Compared(Difference):
    outcomes: list[OutcomeChange] = Field(
        default=[], description="Of either side, without evidence. Those that moved come first"
    )
    before: Effect | None = None
    after: Effect | None = None
    by_option: Annotated[
        list[OptionEffect] | None, if_any("In place of those two, if the node depends on choices")
    ] = None
    recommendation: Annotated[
        RecommendationChange | None, if_any("If either side has a choice and an objective")
    ] = None
    awaits_recommendation: bool = Field(default=False, exclude=True)

    @property
    def is_pending(self) -> bool:
        """Whether any number waits for the methods for rare events."""
        if self.awaits_recommendation:
            return True
        effects = [each for each in (self.before, self.after) if each]
        effects += [side for each in self.by_option or () for side in (each.before, each.after)]
        figures = [figure for each in effects for figure in each.figures]
        return any(each.is_pending for each in figures) or any(o.is_pending for o in self.outcomes)


class NewComment(Value):
    text: Remark
    node: Line | None = Field(default=None, description="Absent for the model as a whole")
    parent: Line | None = Field(default=None, description="For the arc from it to the node")
    thread: int | None = Field(default=None, description="To reply in")


class Resolution(Value):
    is_resolved: bool


class Correction(Value):
    text: Remark


class Comment(BaseModel, from_attributes=True):
    number: int
    author: str
    text: str = Field(description="Empty if it was withdrawn")
    at: datetime
    edited_at: datetime | None = Field(description="When it was last corrected, or withdrawn")


class Thread(BaseModel):
    id: int
    node: str | None = Field(description="Its key. Null for the model as a whole")
    parent: str | None = Field(description="For an arc, its parent's key")
    about: str
    version: int | None = Field(description="That it is about. Null for the model between versions")
    resolved_by: str | None
    comments: list[Comment]


class Erasure(Value):
    spellings: tuple[Name, ...] = Field(
        default=(),
        max_length=20,
        description="What to replace besides their name and its parts, such as a nickname",
    )
    preview: bool = Field(default=False, description="Only find the mentions, and change nothing")


class Mention(BaseModel):
    where: str = Field(description="The first place that holds the text")
    parts: list[str] = Field(description="The text as it was. Every second part is a spelling")


class Erased(BaseModel):
    replacement: str = Field(description="What stands for their name")
    mentions: list[Mention]
    kept: list[str] = Field(default=[], description="Where the name stays, as another's own")
