"""Answers that were changed after their experts could have seen the others' in the room."""

from dataclasses import dataclass

from beliefvine.protocol.events import Answer, Expert
from beliefvine.protocol.questions import Question
from beliefvine.study.study import Study


@dataclass(frozen=True)
class AfterReveal:
    """An expert's current answer that followed a reveal, and their last one before any."""

    expert: Expert
    question: Question
    before: Answer | None
    after: Answer


def answers_after_reveal(study: Study) -> list[AfterReveal]:
    """Those of the panel, other than the ones that only repeat what was said before."""
    found = []
    for interview in study.panel:
        expert = interview.expert
        answers = (each for each in expert.standing if isinstance(each, Answer))
        own = {each.question: each for each in answers if not each.is_after_reveal}
        for id, after in expert.latest_answers.items():
            before = own.get(id)
            is_new = after.is_after_reveal and (before is None or before.said != after.said)
            if is_new and (question := interview.find(id)):
                found.append(AfterReveal(expert, question, before, after))
    return found
