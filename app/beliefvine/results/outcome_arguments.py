"""Checks of the statistics and constraints that a caller passes in Python."""

import re
from collections.abc import Iterable, Mapping

from beliefvine.errors import InvalidInputError
from beliefvine.model.model import Model
from beliefvine.model.outcomes import ChanceBeyond, Constraint, Mean, Outcome, Percentile, Statistic
from beliefvine.results.arguments import as_ids, as_number, is_boolean, shown
from beliefvine.values import Value

_StatisticLike = Statistic | str | Mapping[str, float | str]
OutcomeLike = Outcome | bool | _StatisticLike | Iterable[_StatisticLike]


def as_outcome(given: object) -> Outcome | None:
    """From `True` for the usual statistics, or from those such as `["P80", {"above": 30}]`."""
    if given is None or isinstance(given, Outcome):
        return given
    if is_boolean(given):
        return Outcome() if given else None
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping | Value):
        return Outcome.parse({"statistics": [_statistic(each) for each in given]})
    return as_outcome([given])


def as_outcomes(model: Model, given: object) -> dict[str, Outcome]:
    """What to state of some nodes, by default the outcomes. A dictionary may choose statistics."""
    if not (ids := as_ids(model, model.outcomes if given is None else given)):
        raise InvalidInputError(
            "The model has no outcomes, so name a target." if given is None else "Name a target.",
            field="targets",
        )
    chosen = given if isinstance(given, Mapping) else {}
    return {id: as_outcome(chosen.get(id)) or model.outcomes.get(id, Outcome()) for id in ids}


def as_constraints(given: object) -> tuple[Constraint, ...]:
    """From one or more such as `{"at_most": 1e-5}` or `{"statistic": "P95", "at_least": 0}`."""
    if isinstance(given, Constraint):
        return (given,)
    if isinstance(given, Mapping):
        read = {"statistic": _statistic, "at_most": as_number, "at_least": as_number}
        return (Constraint.parse({name: read.get(name, str)(x) for name, x in given.items()}),)
    if isinstance(given, Iterable) and not isinstance(given, str | Value):
        return tuple(constraint for each in given for constraint in as_constraints(each))
    raise InvalidInputError(
        'A constraint is a dictionary such as {{"at_most": 1e-5}}, and not {given}.',
        given=shown(given),
        field="constraints",
    )


def _statistic(given: object) -> object:
    if isinstance(given, Mean | Percentile | ChanceBeyond):
        return given
    if isinstance(given, str) and given.lower() == "mean":
        return Mean()
    if isinstance(given, str) and re.fullmatch(r"[Pp]\d+(\.\d+)?", given):
        return {"kind": "percentile", "level": float(f"{given[1:]}e-2")}
    if isinstance(given, Mapping) and list(given) in (["above"], ["below"]):
        ((side, limit),) = given.items()
        return {"kind": "chance", side: limit if isinstance(limit, str) else as_number(limit)}
    raise InvalidInputError(
        'A statistic is "mean", a percentile such as "P80", or one limit such as {{"above": 30}}, '
        "and not {given}.",
        given=shown(given),
        field="outcome",
    )
