"""The team's side: inviting experts, assigning their questions and following their progress.

The log names experts by their codes, so that an expert's identity lives in one place.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args
from uuid import UUID

from sqlalchemy import select

from beliefvine.errors import AmbiguityError, InvalidInputError, NotFoundError
from beliefvine.io.tables.expert_list import PerLine, read_expert_list
from beliefvine.messages import Message, Series
from beliefvine.protocol.consent import consent_state, may_be_named
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import State
from beliefvine.study.participation import Part, left_unweighted
from beliefvine_server.access import Access
from beliefvine_server.elicitation.schemas import ExpertEdit, IfUnweighted, Invitation, Progress
from beliefvine_server.elicitation.sitting import Sitting
from beliefvine_server.store import credentials
from beliefvine_server.store.experts import (
    add_experts,
    expert_records,
    load_interviews,
    update_expert,
)
from beliefvine_server.store.models import Change
from beliefvine_server.store.records import ExpertRecord, now


def find_expert(access: Access, expert_id: UUID, *, removed_too: bool = False) -> ExpertRecord:
    access.require_current()
    query = select(ExpertRecord).filter_by(id=expert_id, model_id=access.record.id)
    if expert := access.session.scalar(query if removed_too else query.filter_by(deleted_at=None)):
        return expert
    raise NotFoundError("There is no such expert.")


def names_in(access: Access, pasted: str, per_line: PerLine = None) -> list[str]:
    """The names in a pasted list, none of which may be on the panel yet."""
    names = read_expert_list(pasted, per_line)
    counts = Counter(
        each.casefold()
        for each in [*names, *(e.name for e in expert_records(access.session, access.record))]
    )
    if repeated := [name for name in names if counts[name.casefold()] > 1]:
        raise InvalidInputError(
            "{name} would be on the panel twice. For the same person, issue a new link. "
            "For another, tell the names apart.",
            name=repeated[0],
            field="names",
        )
    return names


def invite(access: Access, *, names: Sequence[str], address: str) -> list[Invitation]:
    with access.changing() as change:
        experts = add_experts(change, names, access.settings.max_experts)
        change.log(f"Invited {', '.join(expert.code for expert in experts)}")
        return [_new_link(expert, address) for expert in experts]


def reissue_link(access: Access, *, expert_id: UUID, address: str) -> Invitation:
    with access.changing() as change:
        expert = find_expert(access, expert_id)
        change.log(f"Issued a new link for {expert.code}")
        return _new_link(expert, address)


def revoke_link(access: Access, *, expert_id: UUID) -> None:
    with access.changing() as change:
        expert = find_expert(access, expert_id)
        expert.token_digest = None
        change.log(f"Revoked the link of {expert.code}")


def edit_expert(access: Access, *, expert_id: UUID, edit: ExpertEdit) -> None:
    def work() -> tuple[dict[str, Any], list[Part]]:
        values = edit.model_dump(exclude_unset=True, include={"is_excluded", "assigned"})
        after = replace(interview_of(access, expert_id).expert, **values)
        if edit.assigned is not None:
            values["assigned"] = [access.model.quantity(name).key for name in edit.assigned]
            after = replace(after, assigned=frozenset(values["assigned"]))
        return values, left_unweighted(access.study, after)

    with access.changing_after(work, reads_experts=True) as (change, (values, lost)):
        expert, done = find_expert(access, expert_id), []
        if "name" in edit.model_fields_set and edit.name != expert.name:
            former_names = [*(expert.former_names or ()), expert.name]
            update_expert(expert, name=edit.name, former_names=former_names)
            done.append("renamed")
        if values.get("is_excluded", expert.is_excluded) != expert.is_excluded:
            done.append("excluded" if edit.is_excluded else "included")
        if values.get("assigned", expert.assigned) != expert.assigned:
            done.append("chose the questions of")
        change.note_expert(expert, **values)
        update_expert(expert, **values)
        _settle_weights(change, lost, edit.if_unweighted)
        if done:
            change.log(f"{str(Series(done, last=' and ')).capitalize()} {expert.code}")


def remove_expert(
    access: Access, *, expert_id: UUID, if_unweighted: IfUnweighted | None = None
) -> None:
    def work() -> list[Part]:
        after = replace(interview_of(access, expert_id).expert, is_excluded=True)
        return left_unweighted(access.study, after)

    with access.changing_after(work, reads_experts=True) as (change, lost):
        expert = find_expert(access, expert_id)
        change.note_expert(expert, is_removed=True)
        expert.token_digest, expert.deleted_at = None, now()
        _settle_weights(change, lost, if_unweighted)
        change.log(f"Removed {expert.code}")


def _settle_weights(change: Change, lost: Sequence[Part], choice: IfUnweighted | None) -> None:
    """Ask what to do about the parts of the pool that `change` leaves without weights, or do it."""
    if not lost or choice == "empty":
        return
    if choice is None:
        raise AmbiguityError(
            "None of the other experts who answered the {parts} has a weight, so the pool would "
            "have no {either}.",
            {
                Message("Give the others equal weights"): {"if_unweighted": "equal"},
                Message("Leave the pool empty"): {"if_unweighted": "empty"},
            },
            parts=Series(lost, last=" and "),
            either=Series(lost, " or "),
        )
    settings = {"marginals": "weights", "arcs": "dependence"}
    change.record.pool = change.record.pool | {settings[part]: "equal" for part in lost}
    change.record.pool_revision = change.revision


def interview_of(access: Access, expert_id: UUID) -> Interview:
    return load_interviews(access.session, access.record, [find_expert(access, expert_id)])[0]


def progress(access: Access) -> list[Progress]:
    access.require_current()
    records = expert_records(access.session, access.record)
    interviews, model = load_interviews(access.session, access.record, records), access.model
    text = access.record.consent_text
    return [
        Progress(
            id=record.id,
            name=record.name,
            code=record.code,
            source=interview.expert.source,
            has_link=record.token_digest is not None,
            consent=consent_state(record.consents, text),
            may_be_named=may_be_named(record.consents, text),
            practice=Sitting(access.session, record, access.record).practice_result,
            is_excluded=record.is_excluded,
            assigned=record.assigned
            and [each.id for key, each in model.quantities.items() if key in record.assigned],
            questions={
                **dict.fromkeys(get_args(State), 0),
                **Counter(question.state for question in interview.questions),
            },
            this_round=len(interview.questions) - len(interview.left_in(access.record.round)),
            has_begun=any(each.round == access.record.round for each in interview.expert.standing),
            active_at=record.active_at,
            submitted_at=record.submitted_at,
        )
        for record, interview in zip(records, interviews, strict=True)
    ]


def _new_link(expert: ExpertRecord, address: str) -> Invitation:
    invitation = new_invitation(expert, address)
    expert.token_digest = credentials.digest(invitation.token)
    return invitation


def new_invitation(expert: ExpertRecord, address: str) -> Invitation:
    """The token is in the fragment, which browsers send to no server, proxy or Referer."""
    token = credentials.new_token()
    link = f"{address}/interview/{expert.id}#{token}"
    return Invitation(id=expert.id, name=expert.name, token=token, link=link)
