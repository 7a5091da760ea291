"""What rests on a quantity's meaning: experts' answers, and scenarios."""

from collections.abc import Iterable

from app.judgement.answers import Answer
from app.judgement.model import Node, Seed
from app.web.access import Access


def answers_on(access: Access, quantities: Iterable[Node | Seed]) -> list[Answer]:
    """Each expert's latest answers that are about any of these, in the meaning that it has now."""
    meanings = {each.key: each.meaning for each in quantities}
    return [
        answer
        for interview in access.study.interviews
        for answer in {each.question: each for each in interview.expert.standing}.values()
        if (answer.value, answer.values) != (None, None)
        and any(meanings.get(key) == then for key, then in answer.shown.meanings.items())
    ]


def count_scenarios_on(access: Access, quantity: Node | Seed) -> int:
    """Those whose evidence is in its unit or states."""
    scenarios = access.study_for("model").scenarios
    return sum(each.units.get(quantity.key) == quantity.meaning.terms for each in scenarios)
