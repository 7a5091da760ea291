"""The words of each question. An answer is stored with the wording that it was given to."""

from collections.abc import Mapping, Sequence

from app.engine.evidence import Evidence, Interval
from app.judgement.methods import Method
from app.judgement.model import Model, Node, Quantity
from app.numerals import chance, exact, show, with_unit

METHOD_NAMES: dict[Method, str] = {
    "exceedance": "Out of 100",
    "concordance": "Comparing pairs",
    "ratio": "Ratio to the first influence",
    "unconditional": "Rank correlation",
    "conditional": "Conditional rank correlation",
}


# These are asked as a count out of 100, and stored as a probability.
COUNTED: tuple[Method, ...] = ("exceedance", "concordance")


def asked_scale(method: str) -> int:
    return 100 if method in COUNTED else 1


def as_asked(value: float, method: str, digits: int = 12) -> str:
    """An answer about an arc as one would type it in reply to the wording."""
    number = float(f"{value * asked_scale(method):.{digits}g}")
    return exact(number) + ("%" if method in COUNTED and 0 < number < 1 else "")


def listing(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def quoted(quantity: Quantity) -> str:
    return f"“{quantity.title}”"


def level_name(level: float) -> str:
    if level == 0.5:
        return "Median"
    return f"{'Low' if level < 0.5 else 'High'} ({show(100 * level, 6)}%)"


def level_hint(level: float) -> str:
    if level == 0.5:
        return "as likely to be lower as higher"
    return f"{chance(min(level, 1 - level))} that it is {'lower' if level < 0.5 else 'higher'}"


def quantiles_wording(quantity: Quantity) -> str:
    unit = f", in {quantity.unit}" if quantity.unit else ""
    return f"What range of values do you expect for {quoted(quantity)}{unit}?"


def order_wording(node: Node) -> str:
    return f"What influences {quoted(node)} most? Put the strongest influence first."


def arc_wording(
    method: Method,
    node: Node,
    parent: Node,
    given: Sequence[Node],
    thresholds: Mapping[str, float],
    cases: str,
) -> str:
    def above(quantity: Node) -> str:
        if quantity.key not in thresholds:
            return "above its median"
        return f"above {with_unit(show(thresholds[quantity.key], 12), quantity.unit)}"

    pair = f"{quoted(node)} and {quoted(parent)}"
    match method:
        case "exceedance":
            conditions = listing([f"{quoted(each)} was {above(each)}" for each in (*given, parent)])
            return (
                f"Think of 100 {cases} where {conditions}. "
                f"In how many is {quoted(node)} {above(node)}?"
            )
        case "concordance":
            return (
                f"Think of 100 pairs of {cases}, picked at random. In how many pairs is the one "
                f"that is higher in {quoted(parent)} also higher in {quoted(node)}?"
            )
        case "ratio":
            return (
                f"How strong is the link between {pair}, compared with the link between "
                f"{quoted(node)} and {quoted(given[0])}? Give the ratio of their rank "
                "correlations: 0.5 is half as strong, and a negative number works the other way."
            )
        case "conditional" if given:
            return (
                f"Among {cases} that are alike in {listing([quoted(each) for each in given])}, "
                f"what is the rank correlation between {pair}?"
            )
        case _:
            return f"Over all {cases}, what is the rank correlation between {pair}?"


def observation_in_words(seen: float | Interval, unit: str = "") -> str:
    if not isinstance(seen, Interval):
        return with_unit(f"= {show(seen, 12)}", unit)
    low, high = (show(end, 12) if end is not None else "" for end in (seen.low, seen.high))
    return with_unit(
        f"{low} to {high}" if low and high else f"above {low}" if low else f"below {high}", unit
    )


def evidence_in_words(model: Model, evidence: Evidence) -> str:
    known = {id: model.by_id.get(id) or Quantity.model_construct(id=id) for id in evidence}
    return "; ".join(
        f"{known[id].title} {observation_in_words(seen, known[id].unit)}"
        for id, seen in evidence.items()
    )
