"""Open ranges: where a curve passes zero or 100%, and nobody has said whether the quantity can."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import Field
from scipy.special import ndtr

from beliefvine.marginals import Distribution, Quantiles
from beliefvine.messages import Message, NodeId
from beliefvine.model.quantities import Quantity
from beliefvine.numerals import in_percent, probability, show, with_unit
from beliefvine.values import Value

End = Literal["low", "high"]

_LEAST_CHANCE = 0.005
_FRACTIONS = ("probability", "chance", "fraction", "proportion", "share")
# Durations, masses, areas, volumes, money and rates. A length may be a level, which has a sign.
_AMOUNT = re.compile(
    r"m?s|sec|min|h|hr|d|yr|(second|minute|hour|day|week|month|year)s?|[mk]?g|t|tonnes?|tons?"
    r"|ha|k?m[²³23]|m?l|lit(re|er)s?|.*[€$£¥].*|[km]?(eur|usd|gbp)|euros?|dollars?|(per |1?/).+"
)
_SIGNED = re.compile(
    r"\b(anomaly|balance|bias|cash|change|decrease|delay|deviation|difference|effect|error|gain"
    r"|growth|income|increase|inflation|interest|margin|net|npv|offset|overrun|profit|reduction"
    r"|result|return|saving|shift|slack|surplus|trend|value)s?\b"
)


class OpenRange(Value):
    """A curve passes zero or 100%, and nobody has said whether the node can.

    It is settled by giving the node that bound, or by marking it as `unbounded`.
    """

    node: str
    end: End
    limit: float = Field(description="Zero, or 100% in the node's unit")
    chance: float = Field(description="That the node lies beyond the limit")

    @property
    def message(self) -> Message:
        return Message(
            "Can {node} be {beyond}? Its curve gives that a chance of {chance}.",
            node=NodeId(self.node),
            beyond=self.beyond(),
            chance=probability(self.chance),
        )

    def __str__(self) -> str:
        return str(self.message)

    def beyond(self, unit: str = "") -> Message:
        if self.end == "low":
            return Message("below 0")
        return Message("above {limit}", limit=with_unit(show(self.limit), unit))


class Statement(NamedTuple):
    """Someone's quantiles, and the ends whose limit they said that the quantity can pass."""

    values: Sequence[float]
    passable: Iterable[End] = ()

    def allows(self, end: End, limit: float) -> bool:
        is_beyond = self.values[0] < limit if end == "low" else self.values[-1] > limit
        return is_beyond or end in self.passable


def natural_limits(unit: str) -> dict[End, float]:
    """The limits that a quantity in this unit usually has: zero and, for a share, the whole."""
    if in_percent(unit):
        return {"low": 0, "high": 100}
    return {"low": 0, "high": 1} if unit.strip().casefold() in _FRACTIONS else {"low": 0}


def proposed_bounds(title: str, unit: str) -> tuple[float | None, float | None]:
    """The bounds that a unit suggests, unless the title names something that has a sign."""
    if _SIGNED.search(title.casefold().replace("_", " ")):
        return None, None
    if whole := natural_limits(unit).get("high"):
        return 0, whole
    return 0 if _AMOUNT.fullmatch(unit.strip().casefold()) else None, None


def unsaid_limits(quantity: Quantity) -> dict[End, float]:
    """The natural limits about which the team has said nothing."""
    is_said = {
        "low": quantity.low is not None or quantity.scale == "log",
        "high": quantity.high is not None,
    }
    limits = {} if quantity.unbounded else natural_limits(quantity.unit)
    return {end: limit for end, limit in limits.items() if not is_said[end]}


def open_ends(
    quantity: Quantity, marginal: Distribution, statements: Sequence[Statement] | None = None
) -> list[OpenRange]:
    """The natural limits that a marginal passes although no statement allows it to.

    `statements` are what the marginal was made from: by default its own quantiles, if any.
    """
    if statements is None:
        statements = [Statement(marginal.values)] if isinstance(marginal, Quantiles) else []
    found = []
    for end, limit in unsaid_limits(quantity).items():
        if statements and not any(each.allows(end, limit) for each in statements):
            beyond = marginal.score_below(limit) if end == "low" else -marginal.score(limit)
            chance = float(ndtr(beyond))
            if chance > _LEAST_CHANCE:
                found.append(OpenRange(node=quantity.id, end=end, limit=limit, chance=chance))
    return found
