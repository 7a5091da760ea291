"""What an expert may see of the others: the latest revealed round, with nobody named."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from beliefvine.protocol.consent import has_declined
from beliefvine.protocol.questions import Question
from beliefvine.study.panel_answers import answers_by_question, in_earlier_round
from beliefvine.study.pooling import Pool, PoolSettings
from beliefvine_server.elicitation.schemas import AnonymousAnswer, Revealed
from beliefvine_server.elicitation.sitting import Sitting
from beliefvine_server.names import SOMEONE, NameMatcher, terms_of
from beliefvine_server.store.experts import all_expert_records
from beliefvine_server.store.names import names_of
from beliefvine_server.store.studies import load_snapshot, round_records

_CODE = r"\b(?:[Ee]xpert )?(E\d+)\b"


def _anonymiser(sitting: Sitting) -> Callable[[str], str]:
    """Takes out names, and codes too: signed with one, an expert's answers could be followed."""
    names, terms = names_of(sitting.session, sitting.record), [*terms_of(sitting.interview.model)]
    matcher = NameMatcher(names, terms)
    codes = {name.code for name in names} - set(re.findall(_CODE, " ".join(terms)))

    def without_code(found: re.Match[str]) -> str:
        return SOMEONE if found[1] in codes or found[0] != found[1] else found[0]

    return cache(lambda text: re.sub(_CODE, without_code, matcher.replace(text, lambda _: SOMEONE)))


def anonymous_order(values: Sequence[float]) -> tuple[float, ...]:
    """By what answers say, ties too, so that no row can be followed to the next question."""
    return values[len(values) // 2], *values


def _pool_to_show(sitting: Sitting, closed: Pool) -> Pool:
    """A closed round's pool, without the experts who have withdrawn since.

    It is the mixture, as in the room. It has equal weights, as any others would give away scores
    and, through them, realisations.
    """
    everyone = all_expert_records(sitting.session, sitting.record)
    gone = {each.id for each in everyone if has_declined(each.consents)}
    staying = [each for each in closed.interviews if each.expert.id not in gone]
    return Pool(closed.model, staying, PoolSettings(curve="mixture"), closed.round)


def revealed(sitting: Sitting, questions: Iterable[Question]) -> list[Revealed]:
    rounds = [
        each for each in round_records(sitting.session, sitting.record) if each.reveals != "nothing"
    ]
    if not rounds:
        return []
    closed, own = rounds[-1], sitting.expert.id
    study = load_snapshot(sitting.session, closed)
    then = answers_by_question(_pool_to_show(sitting, study.pool))
    now, found = answers_by_question(Pool(sitting.interview.model, [], PoolSettings())), []
    shown = _anonymiser(sitting) if closed.reveals == "rationales" else lambda _: ""
    # Seeds stay hidden, or copying the others would earn their calibration.
    for question in (each for each in questions if each.kind != "seed"):
        panel_answers = in_earlier_round(now[question.id], then)
        if not panel_answers or not panel_answers.usable:
            continue
        answers = [
            AnonymousAnswer(
                values=each.values,
                is_yours=each.expert.id == own,
                rationale=shown(each.answer.rationale),
            )
            for each in panel_answers.usable
        ]
        answers.sort(key=lambda a: (anonymous_order(a.values), a.rationale))
        found.append(
            Revealed(
                question=question.id,
                round=closed.number,
                answers=answers,
                pool=panel_answers.pooled,
                is_approximate=panel_answers.is_approximate,
            )
        )
    return found
