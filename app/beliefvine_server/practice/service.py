"""Writing practice questions, and answering them."""

from collections.abc import Sequence

from beliefvine.errors import ConflictError, NotFoundError, TooLargeError
from beliefvine.protocol.practice import PracticeFields, PracticeQuestion, PracticeResult, Trial
from beliefvine_server.access import Access
from beliefvine_server.edits import require_unreplaced
from beliefvine_server.elicitation.schemas import Submission
from beliefvine_server.elicitation.sitting import Sitting
from beliefvine_server.store.experts import all_expert_records, update_expert
from beliefvine_server.store.models import Change
from beliefvine_server.store.records import ModelRecord, now

MOST_QUESTIONS = 20


def find(record: ModelRecord, number: int) -> PracticeQuestion:
    for question in record.practice or ():
        if question.number == number:
            return question
    raise NotFoundError("There is no such practice question.")


def add(access: Access, fields: PracticeFields) -> PracticeQuestion:
    with access.changing() as change:
        questions = change.record.practice or ()
        if len(questions) >= MOST_QUESTIONS:
            raise TooLargeError("A study can have {most} practice questions.", most=MOST_QUESTIONS)
        new = PracticeQuestion(number=change.revision, **dict(fields))
        _save(change, [*questions, new], f"Added the practice question “{new.label}”")
    return new


def edit(
    access: Access, number: int, fields: PracticeFields, *, replaces: str | None = None
) -> PracticeQuestion:
    """Whoever has answered it has seen the truth, and is not asked again."""
    with access.changing() as change:
        old, new = find(change.record, number), PracticeQuestion(number=number, **dict(fields))
        if new != old:
            require_unreplaced("This practice question", old, replaces)
            questions = [new if each is old else each for each in change.record.practice or ()]
            _save(change, questions, f"Changed the practice question “{new.label}”")
    return new


def delete(access: Access, number: int) -> None:
    with access.changing() as change:
        old = find(change.record, number)
        questions = [each for each in change.record.practice or () if each is not old]
        _save(change, questions, f"Deleted the practice question “{old.label}”")


def _save(change: Change, questions: Sequence[PracticeQuestion], summary: str) -> None:
    change.record.practice = tuple(questions) or None
    change.renew_stamps(())
    change.log(summary)


def trial_of(sitting: Sitting, number: int) -> Trial | None:
    return next((each for each in sitting.trials if each.asked.number == number), None)


def answer(sitting: Sitting, number: int, submission: Submission) -> Trial:
    """An answer is final, as saving it reveals the truth. To repeat it stores nothing."""
    expert = sitting.expert

    def work() -> tuple[Trial, bool]:
        sitting.require_consent()
        if final := trial_of(sitting, number):
            if final.answer.said != submission.said:
                raise ConflictError(
                    "You have answered this practice question, and that answer is final.",
                    changed=True,
                )
            return final, False
        asked = find(sitting.record, number)
        question = asked.put(sitting.interview.model.details)
        if submission.fingerprint is not None:
            question.require_unchanged(submission.fingerprint)
        accepted = question.accept(submission).replace(round=sitting.record.round, at=now())
        by = "the team" if sitting.entered_by else None
        return Trial(asked=asked, answer=accepted.replace(entered_by=by), at=now()), True

    with sitting.saving(work) as (change, (trial, is_new)):
        if is_new:
            update_expert(expert, trials=(*(expert.trials or ()), trial))
            if change:
                change.log(f"Entered a practice answer for {expert.code}")
    return trial


def results(access: Access) -> dict[str, PracticeResult]:
    """By code, of the study's experts who have practised, or had when its version was saved."""
    panel, until = {each.expert.id for each in access.study.interviews}, access.version
    found = {}
    for expert in all_expert_records(access.session, access.record):
        trials = [each for each in expert.trials or () if not until or each.at <= until.at]
        if trials and expert.id in panel:
            today = access.record.practice or ()
            found[expert.code] = PracticeResult.of([each.corrected(today) for each in trials])
    return found
