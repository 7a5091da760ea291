"""Checks of what a caller passes in Python, such as NumPy scalars, tuples and data frames.

They are written out, as Pydantic's would take longer than conditioning a small network does.
"""

import math
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.observations import checked_observation
from beliefvine.network.copulas import COPULAS, Copula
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
EvidenceLike = Mapping[str, ObservationLike]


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
            return as_number(int(seen) if node in formulas and is_boolean(seen) else seen)
        except InvalidInputError:
            raise InvalidInputError(
                "Give a finite number, a state's name, an interval such as (20, 30) or (20, None), "
                "or a measurement such as {{'value': 20, 'sd': 2}}, and not {given}. Several "
                "states are an interval of their numbers.",
                given=shown(seen),
            ) from None
    if is_intervention(seen):
        if _is_number(to := seen["set"]) or is_boolean(to):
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


def as_ids(model: Model, given: Any) -> tuple[str, ...]:
    """One node id or several, without repeats."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return tuple(dict.fromkeys([_as_id(model, each) for each in ([given] if is_one else given)]))


def _as_id(model: Model, given: object) -> str:
    if not isinstance(given, str):
        raise InvalidInputError(
            "A node is named by its id, and not by {given}.", given=shown(given)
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


def as_copula(given: Copula | None) -> Copula | None:
    if given is not None and given not in COPULAS:
        raise InvalidInputError(
            "The copula is {copulas}, and not {given}.",
            copulas=Series(map(Quoted, COPULAS), last=" or "),
            given=shown(given),
            field="copula",
        )
    return given


def as_number(given: Any) -> float:
    if type(given) is float and math.isfinite(given):
        return given
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given.item()
    with suppress(OverflowError, ValueError):
        if _is_number(given) and math.isfinite(given):
            return float(given)
    raise InvalidInputError("{given} is not a finite number.", given=shown(given))


def as_whole_number(given: Any, field: str, least: int, below: int) -> int:
    """It may be written as a float, such as `1e6`."""
    is_whole = isinstance(given, Integral) or (isinstance(given, float) and given.is_integer())
    if is_boolean(given) or not is_whole or not least <= int(given) < below:
        raise InvalidInputError(
            "The {field} must be a whole number from {least:,} to {most:,}, and not {given}.",
            field=field,
            least=least,
            most=below - 1,
            given=shown(given),
        )
    return int(given)


def as_values(given: ArrayLike) -> Array:
    """Numbers in any shape. They may be infinite, but not NaN."""
    try:
        values = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        values = np.array(None)
    if values.dtype.kind not in "iuf" or np.isnan(values).any():
        raise InvalidInputError("Give one number or several, and not {given}.", given=shown(given))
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


def is_boolean(given: object) -> bool:
    return isinstance(given, bool | np.bool_)


def _is_number(given: object) -> bool:
    return isinstance(given, float | Real | Decimal) and not is_boolean(given)


def shown(given: object) -> str:
    return repr(given)[:80]
