"""What rests on a quantity's meaning: experts' answers, scenarios and the team's numbers."""

from collections.abc import Container, Iterable

from beliefvine.errors import ConflictError
from beliefvine.model.editing import numbers_in_unit
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node, Seed
from beliefvine.model.redefining import reworded
from beliefvine.protocol.events import Answer
from beliefvine.protocol.source import Source
from beliefvine.study.consensus import Consensus
from beliefvine_server.access import Access
from beliefvine_server.store.records import ChangeRecord


def answers_on(access: Access, quantities: Iterable[Node | Seed]) -> list[Answer | Consensus]:
    """The experts' latest answers and consensus on any of these, in the meaning that it has now."""
    meanings = {each.key: each.meaning for each in quantities}
    study = access.study
    latest = (answer for each in study.interviews for answer in each.expert.latest_answers.values())
    said: list[Answer | Consensus] = [*(a for a in latest if a.has_numbers), *study.consensus]
    return [
        answer
        for answer in said
        if any(meanings.get(key) == then for key, then in answer.shown.meanings.items())
    ]


def count_scenarios_on(access: Access, quantities: Iterable[Node | Seed]) -> int:
    """How many scenarios have evidence in the present unit or states of any of these."""
    scenarios = access.study_for(Source.TEAM).scenarios
    terms = {(each.key, each.meaning.terms) for each in quantities}
    return sum(not terms.isdisjoint(each.units.items()) for each in scenarios)


def count_scenarios_losing(access: Access, choice: Node, options: Container[str]) -> int:
    """How many scenarios take an option that a choice has, and that is not among `options`."""
    lost = [own for option, own in choice.lasting_options.items() if option not in options]
    scenarios = access.study_for(Source.TEAM).scenarios if lost else ()
    return sum(each.evidence.get(choice.key) in lost for each in scenarios)


def check_undo(access: Access, now: Model, undone: Model, revision: int) -> None:
    """Refuses to bring earlier words back to answers or numbers given under later ones."""
    pairs = [
        (each, then)
        for key, each in now.quantities.items()
        if (then := undone.quantities.get(key)) and reworded(each, then)
    ]
    renamed = [each for each, then in pairs if each.meaning == then.meaning]
    if now.details.cases != undone.details.cases and now.details.meaning == undone.details.meaning:
        renamed += now.nodes
    earlier = access.session.get_one(ChangeRecord, (access.record.id, revision))
    answers = answers_on(access, renamed) if renamed else []
    is_answered = any(answer.at and answer.at > earlier.at for answer in answers)
    is_renumbered = any(
        each.revision > revision and getattr(each, name) == getattr(then, name) != 0
        for each, then in pairs
        if each.meaning.unit != then.meaning.unit and each.unit and then.unit
        for name in numbers_in_unit(each)
    )
    if is_answered or is_renumbered:
        raise ConflictError(
            "“{summary}” cannot be undone, as numbers were given in its words since. "
            "Edit the words instead.",
            summary=earlier.summary,
        )
