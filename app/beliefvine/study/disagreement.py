"""Which questions are worth discussing: those on which the experts' disagreement moves a result."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import infer
from beliefvine.messages import Message, NodeId
from beliefvine.model.gaps import Gap
from beliefvine.network.actions import acted, taken_in
from beliefvine.network.evidence import Evidence
from beliefvine.network.extents import yes_no
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked
from beliefvine.study.pooling import Pool
from beliefvine.study.substitutions import Substitution, Substitutions
from beliefvine.values import DEFAULT_LEVELS

_LEAST_SWING = 1e-4  # relative to the span of the pool's result
_LEAST_ERRORS = 3  # standard errors of the difference between two results


@dataclass(frozen=True)
class Disagreement:
    """The range of the target's results as one question's answer goes from expert to expert."""

    question: Gap
    lowest: Array  # the quantiles at the default levels, or the probabilities of the states
    highest: Array
    # The lowest and highest, if the target goes by its mean. One that is not resolved is NaN.
    means: tuple[float, float] | None
    swing: float
    ruled_out: int  # answers under which the evidence is impossible


class _Result(NamedTuple):
    numbers: Array  # the quantiles or probabilities
    errors: Array | None  # of those, if they come from a sample
    mean: float = 0.0
    error: float = 0.0  # of the mean
    reason: Message | None = None  # why the mean is NaN

    @property
    def centre(self) -> float:
        """The mean. If all but the usual result is too rare to resolve it, that result is close."""
        return float(np.median(self.numbers)) if np.isnan(self.mean) else self.mean


def rank_disagreements(
    pooled: Network,
    pool: Pool,
    target: str,
    evidence: Evidence,
    track: Callable[[list[Substitution]], Iterable[Substitution]] = tracked,
) -> list[Disagreement]:
    """The questions whose answers move the target given the evidence, by falling swing.

    The evidence must take an option of each choice that matters. An arc is tried at its lowest and
    its highest answer. `track` iterates over the substitutions, and by default reports them as one
    task.

    Quantiles say nothing of a yes/no formula, nor of one whose quantiles are all equal, such as a
    rare loss. Those go by their mean. A swing within the sampling error does not count.
    """
    pooled = pooled.taking(taken := taken_in(pooled, evidence))
    evidence = {node: seen for node, seen in evidence.items() if node not in taken}
    span = np.ptp(_result(pooled, evidence, target, with_mean=False).numbers)
    after, _ = acted(pooled, evidence)
    by_mean = target in after.formulas and (target in yes_no(after) or not span)
    if by_mean and (reason := _result(pooled, evidence, target, with_mean=True).reason):
        raise InvalidInputError(
            "The questions cannot be ranked for {node}. {reason}",
            node=NodeId(target),
            reason=reason,
        )
    substitutions = Substitutions(pooled, pool, [target, *evidence])
    answers = {
        question: [own[0], own[-1]] if question.parent else own
        for question, own in substitutions.by_question().items()
    }
    results = defaultdict(list)
    for each in track([each for own in answers.values() for each in own]):
        with suppress(InvalidInputError):
            network = each.applied_to(substitutions.network)
            results[each.question].append(_result(network, evidence, target, with_mean=by_mean))
    found = []
    for question, own in results.items():
        numbers = [each.numbers for each in own]
        lowest, highest, means = np.min(numbers, 0), np.max(numbers, 0), None
        swing = float((highest - lowest).max())
        counts = any(highest - lowest > np.fmax(_noise(own), _LEAST_SWING * span))
        if by_mean:
            low, high = (pick(own, key=lambda each: each.centre) for pick in (min, max))
            means, swing = (low.mean, high.mean), high.centre - low.centre
            noise = _LEAST_ERRORS * np.hypot(low.error, high.error)
            counts = swing > max(noise, _LEAST_SWING * abs(high.centre))
        ruled_out = len(answers[question]) - len(own)
        if counts or ruled_out:
            found.append(Disagreement(question, lowest, highest, means, swing, ruled_out))
    return sorted(found, key=lambda each: -each.swing)


def _noise(results: list[_Result]) -> Array | float:
    """How far the quantiles or probabilities of two of these results can differ by chance."""
    errors = [each.errors for each in results if each.errors is not None]
    return _LEAST_ERRORS * np.sqrt(2) * np.fmax.reduce(errors) if errors else 0.0


def _result(network: Network, evidence: Evidence, target: str, *, with_mean: bool) -> _Result:
    inference = infer(network, evidence, [target])
    if target in network.states:
        probabilities = np.nan_to_num(inference.probabilities(target))  # too rare to matter
        return _Result(probabilities, inference.probability_errors(target))
    quantiles = inference.quantiles(DEFAULT_LEVELS)[0]
    errors = inference.quantile_errors(target, DEFAULT_LEVELS)
    if not with_mean:
        return _Result(quantiles, errors)
    mean, sampling = float(inference.moments()[0, 0]), inference.sampling(target)
    reason = inference.why_absent(target) if np.isnan(mean) else None
    return _Result(quantiles, errors, mean, (sampling and sampling.standard_error) or 0.0, reason)
