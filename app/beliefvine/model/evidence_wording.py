"""Evidence in words, with the labels, units and states of a model's nodes."""

from collections.abc import Sequence

from beliefvine.messages import Message, Series
from beliefvine.model.model import Model
from beliefvine.model.quantities import quoted
from beliefvine.network.evidence import (
    Evidence,
    Interval,
    Intervention,
    Measurement,
    Observation,
    ends_of,
)
from beliefvine.network.network import Network
from beliefvine.network.observed import ObservedNodes
from beliefvine.numerals import in_full, with_unit


def observation_in_words(
    seen: Observation,
    unit: str = "",
    states: Sequence[str] = (),
    values: Sequence[float] | None = None,
    is_yes_no: bool = False,
) -> str:
    """What follows a node's label, such as `= 3 m`. States count by their `values`, or from 0.

    The label of a yes/no formula takes a colon first, as in `Dike breaches: yes`.
    """
    if isinstance(seen, Intervention):
        to = observation_in_words(seen.set, unit, states, values, is_yes_no).removeprefix("= ")
        return str(Message("set to {value}", value=to))
    if isinstance(seen, str):
        return f"= {seen}"
    if isinstance(seen, Measurement):
        value, sd = in_full(seen.value), in_full(seen.sd)
        return with_unit(str(Message("measured as {value} ± {sd}", value=value, sd=sd)), unit)
    low, high = ends_of(seen)
    if is_yes_no and (
        answers := [word for x, word in enumerate(("no", "yes")) if low <= x <= high]
    ):
        return str(Series(answers, " or "))
    numbered = zip(values or range(len(states)), states, strict=True)
    if chosen := [state for number, state in numbered if low <= number <= high]:
        return f"= {Series(chosen, ' or ')}"
    if not isinstance(seen, Interval):
        return with_unit(f"= {in_full(seen)}", unit)
    start, end = (in_full(each) if each is not None else "" for each in (seen.low, seen.high))
    if start and end:
        interval = Message("{low} to {high}", low=start, high=end)
    else:
        interval = (
            Message("at least {low}", low=start) if start else Message("at most {high}", high=end)
        )
    return with_unit(str(interval), unit)


def evidence_in_words(model: Model, evidence: Evidence) -> str:
    def in_words(id: str, seen: Observation) -> str:
        if (node := model.by_id.get(id)) is None:
            return f"{id} {observation_in_words(seen)}"
        is_yes_no = id in model.yes_no
        words = observation_in_words(seen, node.unit, node.states, node.state_values, is_yes_no)
        return f"{node.title}{':' if is_yes_no else ''} {words}"

    return "; ".join(in_words(id, seen) for id, seen in evidence.items())


def weighed_part(model: Model, network: Network, evidence: Evidence) -> str:
    """The part of the evidence that has a probability, unlike untied values and measurements.

    Nor do options and interventions have one. The `network` is that after those actions.
    """
    exact = {
        id: seen
        for id, seen in evidence.items()
        if not (isinstance(seen, Measurement | Intervention) or id in model.choices)
    }
    on_variables = {id: seen for id, seen in exact.items() if id not in model.formulas}
    fixed = {network.ids[place] for place in ObservedNodes(network, on_variables).scores}
    weighed = [id for id in exact if id not in fixed]
    if len(weighed) == len(evidence):
        return str(Message("this evidence"))
    others = Series([quoted(model.by_id[id]) for id in weighed], last=" and ")
    return str(Message("the evidence on {others}, given the rest", others=others))
