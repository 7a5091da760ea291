"""Checks of what a caller passes in Python, such as NumPy scalars, tuples and data frames.

They are written out, as Pydantic's would take longer than conditioning a small network does.
"""

import math
import re
from collections.abc import Container, Iterable, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Protocol, SupportsFloat, get_args

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import Copula
from beliefvine.messages import NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.observations import checked_observation
from beliefvine.model.outcomes import ChanceBeyond, Constraint, Mean, Outcome, Percentile, Statistic
from beliefvine.network.evidence import (
    Evidence,
    Interval,
    Intervention,
    Measurement,
    Observation,
    is_intervention,
    is_measurement,
)
from beliefvine.numerics.normal import Array
from beliefvine.values import Value

_End = SupportsFloat | None
ObservationLike = (
    SupportsFloat
    | str
    | Interval
    | Measurement
    | Intervention
    | tuple[_End, _End]
    | Mapping[str, _End | str]
)
_StatisticLike = Statistic | str | Mapping[str, float | str]
OutcomeLike = Outcome | bool | _StatisticLike | Iterable[_StatisticLike]
EvidenceLike = Mapping[str, ObservationLike]
_COPULAS = get_args(Copula)


class DataFrame(Protocol):
    """That of pandas or polars."""

    @property
    def columns(self) -> Any: ...


RowsLike = Iterable[Mapping[str, ObservationLike | None]] | Mapping[str, Any] | DataFrame


def as_evidence(model: Model, given: Any, *, has_gaps: bool = False) -> Evidence:
    """With `has_gaps`, as in a table, a missing value means that the node is not observed."""
    if given is None:
        return {}
    if not hasattr(given, "items"):
        raise InvalidInputError(
            "Evidence is a dictionary from node ids to values, states, intervals or measurements.",
            field="evidence",
        )
    evidence = {}
    for node, seen in given.items():
        _as_id(model, node)
        if has_gaps and _is_missing(seen):
            continue
        try:
            observation = _observation(node, seen, model.formulas)
        except InvalidInputError as refusal:
            raise refusal.within("Evidence on {node}: {reason}", node=NodeId(node)) from None
        evidence[node] = checked_observation(model, node, observation)
    return evidence


def _observation(node: str, seen: Any, formulas: Container[str]) -> Observation:
    if isinstance(seen, float):
        return as_number(seen)
    if isinstance(seen, str | Interval | Measurement | Intervention):
        return seen
    if isinstance(seen, tuple) and len(seen) == 2 and not any(isinstance(x, str) for x in seen):
        seen = {"low": seen[0], "high": seen[1]}
    if not isinstance(seen, Mapping):
        try:  # Only a formula can be true or false. Among states, True could be taken for "no".
            return as_number(int(seen) if node in formulas and _is_boolean(seen) else seen)
        except InvalidInputError:
            raise InvalidInputError(
                "Give a finite number, a state's name, an interval such as (20, 30) or (20, None), "
                "or a measurement such as {{'value': 20, 'sd': 2}}, and not {given}. Several "
                "states are an interval of their numbers.",
                given=_shown(seen),
            ) from None
    if is_intervention(seen):
        if _is_number(to := seen["set"]) or _is_boolean(to):
            to = _observation(node, to, formulas)
        return Intervention.parse({**seen, "set": to})
    if is_measurement(seen):
        return Measurement.parse({k: None if x is None else as_number(x) for k, x in seen.items()})
    open_ends = {"low": -math.inf, "high": math.inf}
    return Interval.parse(
        {
            end: None if x is None or (_is_number(x) and x == open_ends.get(end)) else as_number(x)
            for end, x in seen.items()
        }
    )


def as_rows(model: Model, given: Any) -> list[Evidence]:
    rows = []
    for number, row in enumerate(_records(given), 1):
        try:
            rows.append(as_evidence(model, row, has_gaps=True))
        except InvalidInputError as refusal:
            raise refusal.within("Row {row:,}: {reason}", row=number) from None
    return rows


def pandas_index(rows: Any) -> Any:
    """The index of a pandas data frame, or that which columns of pandas share. Otherwise None."""
    parts = rows.values() if isinstance(rows, Mapping) else [rows]
    first, *others = [each.index for each in parts if hasattr(each, "iloc")] or [None]
    if not all(each.equals(first) for each in others):
        raise InvalidInputError(
            "The columns have different indexes. Join them into one data frame.", field="rows"
        )
    return first


def _records(given: Any) -> Iterable[Any]:
    if hasattr(given, "to_dicts"):  # polars
        return given.to_dicts()
    if hasattr(given, "columns") and hasattr(given, "to_dict"):  # pandas
        if len(set(given.columns)) < len(given.columns):
            raise InvalidInputError("Two columns have the same name.", field="rows")
        return given.to_dict("records") or [{}] * len(given)  # which may have no columns
    if isinstance(given, Mapping):
        with suppress(TypeError, ValueError):
            if not any(isinstance(column, str | Mapping | Set) for column in given.values()):
                rows = zip(*given.values(), strict=True)
                return [dict(zip(given, row, strict=True)) for row in rows]
    elif isinstance(given, Iterable) and not isinstance(given, str):
        return given
    raise InvalidInputError(
        "Give a list of rows of evidence, a data frame, or a dictionary of equally long columns.",
        field="rows",
    )


def as_ids(model: Model, given: Any) -> tuple[str, ...]:
    """One node id or several, without repeats."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return tuple(dict.fromkeys([_as_id(model, each) for each in ([given] if is_one else given)]))


def _as_id(model: Model, given: object) -> str:
    if not isinstance(given, str):
        raise InvalidInputError(
            "A node is named by its id, and not by {given}.", given=_shown(given)
        )
    if given in model.by_id:
        return given
    if meant := [Quoted(n.id) for n in model.nodes if n.title.casefold() == given.casefold()]:
        raise InvalidInputError(
            "There is no node {node}. Nodes go by their ids: did you mean {meant}?",
            node=NodeId(given),
            meant=Series(meant, last=" or ", most=3),
        )
    raise InvalidInputError("There is no node {node}.", node=NodeId(given))


def as_copula(given: Copula) -> Copula:
    if given not in _COPULAS:
        raise InvalidInputError(
            "The copula is {copulas}, and not {given}.",
            copulas=Series(map(Quoted, _COPULAS), last=" or "),
            given=_shown(given),
            field="copula",
        )
    return given


def as_outcome(given: object) -> Outcome | None:
    """From `True` for the usual statistics, or from those such as `["P80", {"above": 30}]`."""
    if given is None or isinstance(given, Outcome):
        return given
    if _is_boolean(given):
        return Outcome() if given else None
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping | Value):
        return Outcome.parse({"statistics": [_statistic(each) for each in given]})
    return as_outcome([given])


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
        given=_shown(given),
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
        given=_shown(given),
        field="outcome",
    )


def as_number(given: Any) -> float:
    if type(given) is float and math.isfinite(given):
        return given
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given.item()
    with suppress(OverflowError, ValueError):
        if _is_number(given) and math.isfinite(given):
            return float(given)
    raise InvalidInputError("{given} is not a finite number.", given=_shown(given))


def as_whole_number(given: Any, field: str, least: int, below: int) -> int:
    """It may be written as a float, such as `1e6`."""
    is_whole = isinstance(given, Integral) or (isinstance(given, float) and given.is_integer())
    if _is_boolean(given) or not is_whole or not least <= int(given) < below:
        raise InvalidInputError(
            "The {field} must be a whole number from {least:,} to {most:,}, and not {given}.",
            field=field,
            least=least,
            most=below - 1,
            given=_shown(given),
        )
    return int(given)


def as_values(given: ArrayLike) -> Array:
    """Numbers in any shape. They may be infinite, but not NaN."""
    try:
        values = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        values = np.array(None)
    if values.dtype.kind not in "iuf" or np.isnan(values).any():
        raise InvalidInputError("Give one number or several, and not {given}.", given=_shown(given))
    return values.astype(float)


def as_levels(given: ArrayLike) -> Array:
    levels = as_values(given)
    if not all(0 < level < 1 for level in levels.flat):
        raise InvalidInputError(
            "The level of a quantile lies strictly between 0 and 1, such as 0.95.", field="levels"
        )
    return levels


def _is_missing(given: object) -> bool:
    """None, NaN or the NA of pandas."""
    if isinstance(given, float | np.floating):
        return math.isnan(given)
    return given is None or type(given).__name__ == "NAType"


def _is_boolean(given: object) -> bool:
    return isinstance(given, bool | np.bool_)


def _is_number(given: object) -> bool:
    return isinstance(given, float | Real | Decimal) and not _is_boolean(given)


def _shown(given: object) -> str:
    return repr(given)[:80]
