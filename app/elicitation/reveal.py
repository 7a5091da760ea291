"""What an expert may see of the others: the latest revealed round, with nobody named."""

from collections.abc import Iterable

from app.elicitation.schemas import AnonymousAnswer, Revealed
from app.elicitation.sitting import Sitting
from app.judgement.pooling import Pool, PoolSettings
from app.judgement.questions import ArcQuestion, Question
from app.judgement.spreads import Spread, earlier, spreads
from app.store.studies import load_snapshot, round_records


def revealed(sitting: Sitting, questions: Iterable[Question]) -> list[Revealed]:
    rounds = [
        each for each in round_records(sitting.session, sitting.record) if each.reveals != "nothing"
    ]
    if not rounds:
        return []
    closed, own = rounds[-1], sitting.expert.id
    study = load_snapshot(sitting.session, closed)
    # With equal weights, as any others would give away scores and, through them, realisations.
    then = spreads(Pool(study.model, study.panel, PoolSettings()))
    now, found = Pool(sitting.interview.model, [], PoolSettings()), []
    # Seeds stay hidden, or copying the others would earn their calibration.
    for question in (each for each in questions if each.kind != "seed"):
        parent = question.parent if isinstance(question, ArcQuestion) else None
        spread = earlier(Spread(now, question.node, parent), then)
        if not spread or not spread.stances:
            continue
        # Sorted by value, so that no row can be followed from one question to the next.
        stances = sorted(spread.stances, key=lambda s: (s.values[len(s.values) // 2], *s.values))
        answers = [
            AnonymousAnswer(
                values=each.values,
                is_yours=each.expert.id == own,
                rationale=each.answer.rationale if closed.reveals == "rationales" else "",
            )
            for each in stances
        ]
        found.append(
            Revealed(question=question.id, round=closed.number, answers=answers, pool=spread.pooled)
        )
    return found
