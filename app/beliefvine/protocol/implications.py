"""Feedback on an interview as a whole: what its answers imply in a few scenarios."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.infer import infer
from beliefvine.inference.pair_copula.vine import planned_cells
from beliefvine.marginals import Distribution, Ordinal
from beliefvine.marginals.state_values import StateDistribution
from beliefvine.numerals import rounded
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.mixed.parents import MOST_CELLS
from beliefvine.values import DEFAULT_LEVELS

_MOST_IMPLICATIONS = 3


class Scenario(BaseModel):
    given: str | None = Field(description="The observed parent. Null for no evidence")
    value: float | str | None
    quantiles: list[float] = Field(description="At 5%, 50% and 95%")
    probabilities: list[float] | None = Field(description="Of an ordinal node's states")


class Implication(BaseModel):
    node: str
    scenarios: list[Scenario]


def _low_and_high(marginal: Distribution) -> Sequence[float | str]:
    """The extreme states, or round values near the 10% and 90% quantiles."""
    if isinstance(marginal, Ordinal):
        return list(dict.fromkeys(marginal.states[int(end)] for end in marginal.support))
    low, high = marginal.quantile([0.1, 0.9]).tolist()
    return list(dict.fromkeys(_round_near(marginal, end, (high - low) / 3) for end in (low, high)))


def _round_near(marginal: Distribution, value: float, spread: float) -> float:
    """The value to few digits. Rounding moves it neither off nor onto a tie, nor into a tail."""
    if marginal.is_tied(np.array([value])).any():
        return value
    for digits in range(2, 12):
        near = np.array([rounded(value, digits, spread=spread)])
        if abs(marginal.score(near)[0]) < 2 and not marginal.is_tied(near).any():
            return float(near[0])
    return value


def implications(interview: Interview) -> list[Implication]:
    """For the last few effects: what to expect overall, and when a parent is low or high.

    An effect is left out if its copulas make it too wide to work out while the expert waits.
    """
    model, opinion = interview.model, interview.opinion
    known = opinion.marginals
    answered = {q.node.id for q in interview.arc_questions if q.rank_correlation is not None}
    targets = [n for n in reversed(model.parents_first) if n.id in answered and n.id in known]
    try:
        network = opinion.sketch
    except InvalidInputError:  # the questions concerned say why
        return []

    def scenario(
        target: str, given: str | None = None, value: float | str | None = None
    ) -> Scenario:
        evidence = {given: value} if given and value is not None else {}
        posterior = infer(network, evidence, [target])
        quantiles = posterior.quantiles(DEFAULT_LEVELS)[0]
        if values := model.by_id[target].state_values:
            quantiles = StateDistribution(values, posterior.probabilities(target)).quantiles(
                DEFAULT_LEVELS
            )
        return Scenario(
            given=given,
            value=value,
            quantiles=quantiles.tolist(),
            probabilities=posterior.probabilities(target).tolist()
            if target in network.states
            else None,
        )

    def implication(target: str) -> Implication | None:
        parents = [parent for parent in opinion.arcs[target] if parent in known][:2]
        given = [(parent, value) for parent in parents for value in _low_and_high(known[parent])]
        try:
            above = network.ancestry([target])
            if not above.is_normal and planned_cells(above) > MOST_CELLS:
                return None
            scenarios = [scenario(target), *(scenario(target, *each) for each in given)]
        except TooLargeError:  # which is the team's to mend, and must not hold up an expert
            return None
        return Implication(node=target, scenarios=scenarios)

    found = (implication(target.id) for target in targets[:_MOST_IMPLICATIONS])
    return [each for each in found if each]
