"""Measurements that conflict with the model: a prior predictive check of each reading."""

import numpy as np
from scipy.special import ndtr, softmax

from beliefvine.inference.infer import Inference
from beliefvine.messages import Message, NodeId
from beliefvine.model.model import Model
from beliefvine.network.evidence import Evidence, Measurement, is_intervention
from beliefvine.numerals import exact, show, with_unit

_FAR = 3.5  # standard deviations of a normal distribution, for which 1 in 4300 lies further
_ERRORS = np.linspace(-6, 6, 601)  # of a reading, in its standard deviations
_WEIGHTS = softmax(-(_ERRORS**2) / 2)


def surprises(model: Model, prior: Inference, evidence: Evidence) -> list[Message]:
    """A sentence for each reading that is far out among those which the `prior` would give.

    That is the inference given the evidence's actions alone.
    """
    is_set = any(map(is_intervention, evidence.values()))
    found = (
        _surprise(model, prior.only(node).resolving(()), node, seen, is_set=is_set)
        for node, seen in evidence.items()
        if isinstance(seen, Measurement)
    )
    return [each for each in found if each]


def _surprise(
    model: Model, prior: Inference, node: str, reading: Measurement, *, is_set: bool
) -> Message | None:
    with np.errstate(over="ignore"):
        values = np.nan_to_num(reading.value + reading.sd * _ERRORS)
    lower = float(prior.cdf(values[None])[0] @ _WEIGHTS)  # the chance of a lower reading
    if not min(lower, 1 - lower) < ndtr(-_FAR):
        return None
    unit, (low, median, high) = model.by_id[node].unit, prior.quantiles([0.05, 0.5, 0.95])[0]
    return Message(
        "The reading of {node}, {reading}, is far {side} the {median} or so that the model "
        "expects {given}, so check both.",
        given=Message("from what is set" if is_set else "without evidence"),
        node=NodeId(node),
        reading=with_unit(exact(reading.value), unit),
        side="below" if lower < 0.5 else "above",
        median=with_unit(show(float(median), 2, spread=float(high - low) / 3 or None), unit),
    )
