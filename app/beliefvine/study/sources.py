"""Which of a study's sources have numbers to show."""

from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.protocol.source import Source
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study


def has_answers(study: Study) -> bool:
    return any(each.expert.standing for each in study.panel)


def is_complete(study: Study, source: Source) -> bool:
    """Whether a source gives a whole network, once its gaps are filled as the team chose."""
    try:
        resolve(study, source)
    except (ConflictError, InvalidInputError):
        return False
    return True


def default_source(study: Study) -> Source:
    """The pool once experts have answered or agreed, unless only the team's numbers are whole."""
    is_pooled = (has_answers(study) or study.plenary.standings) and (
        is_complete(study, Source.POOL) or not is_complete(study, Source.TEAM)
    )
    return Source.POOL if is_pooled else Source.TEAM
