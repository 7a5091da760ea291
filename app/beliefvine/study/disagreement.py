"""Which questions are worth discussing: those on which the experts' disagreement moves a result.

This is a one-at-a-time sensitivity analysis, as for a tornado diagram. One question takes each
expert's answer in turn, while all others keep the pool's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import infer
from beliefvine.marginals import Distribution, Normal
from beliefvine.messages import Message, NodeId
from beliefvine.model.gaps import Gap
from beliefvine.model.quantities import Node
from beliefvine.network.evidence import Evidence
from beliefvine.network.extents import yes_no
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked
from beliefvine.protocol.interview import Interview
from beliefvine.study.pooling import Pool
from beliefvine.values import DEFAULT_LEVELS

_LEAST_WEIGHT = 1e-3  # relative to the largest
_LEAST_SWING = 1e-4  # relative to the span of the pool's result
_LEAST_ERRORS = 3  # standard errors of the difference between two results
_PLACEHOLDER = Normal(mean=0, sd=1)  # for a marginal that cannot affect the result

_Answers = tuple[Gap, set[Distribution | float]]
_Trial = tuple[Gap, Distribution | float]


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
    track: Callable[[list[_Trial]], Iterable[_Trial]] = tracked,
) -> list[Disagreement]:
    """The questions whose answers move the target given the evidence, by falling swing.

    Only the marginals of the target, the observed nodes and their formulas' inputs enter the
    result, and only the arcs among their ancestors. An arc is tried at its lowest and its
    highest answer. Only answers that carry weight in the pool are tried. `track` iterates over
    the trials, and by default reports them as one task.

    Quantiles say nothing of a yes/no formula, nor of one whose quantiles are all equal, such as a
    rare loss. Those go by their mean. A swing within the sampling error does not count.
    """
    span = np.ptp(_result(pooled, evidence, target, with_mean=False).numbers)
    by_mean = target in pooled.formulas and (target in yes_no(pooled) or not span)
    if by_mean and (reason := _result(pooled, evidence, target, with_mean=True).reason):
        raise InvalidInputError(
            "The questions cannot be ranked for {node}. {reason}",
            node=NodeId(target),
            reason=reason,
        )
    involved = pooled.ancestry([target, *evidence])
    arcs = involved.arcs
    named = {target, *evidence}.union(*(each.names for each in involved.formulas.values()))
    marginals = {id: pooled.marginal(id) if id in named else _PLACEHOLDER for id in arcs}

    def with_answer(question: Gap, answer: Distribution | float) -> Network:
        node = question.node
        if isinstance(answer, Distribution):
            return involved.requantified({**marginals, node: answer}, arcs)
        changed = {**arcs[node], question.parent or "": answer}
        return involved.requantified(marginals, {**arcs, node: changed})

    nodes = [pool.model.by_id[id] for id in arcs]
    answers = dict(_marginal_answers(pool, [node for node in nodes if node.id in named]))
    answers.update(_arc_answers(pool, nodes if len(named) > 1 else []))
    trials = [(question, each) for question, own in answers.items() if len(own) > 1 for each in own]
    results = defaultdict(list)
    for question, answer in track(trials):
        with suppress(InvalidInputError):
            result = _result(with_answer(question, answer), evidence, target, with_mean=by_mean)
            results[question].append(result)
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


def _with_weight(pool: Pool, shares: Array) -> list[Interview]:
    return list(compress(pool.interviews, shares > _LEAST_WEIGHT * shares.max(initial=0)))


def _marginal_answers(pool: Pool, nodes: list[Node]) -> Iterator[_Answers]:
    for node in (node for node in nodes if node.ask.marginal):
        experts = _with_weight(pool, pool.marginals.shares(node))
        yield Gap(kind="marginal", node=node.id), {each.marginals[node.id] for each in experts}


def _arc_answers(pool: Pool, nodes: list[Node]) -> Iterator[_Answers]:
    """Each asked arc's lowest and highest answer, restated in the model's order of parents."""
    for node in (node for node in nodes if node.ask.arcs and node.parents):
        id, order = node.id, node.parent_ids
        restated = {
            each: each.opinion.reordered(id, order[: each.opinion.known_prefix(id, order)])
            for each in pool.interviews
        }
        for parent, shares in zip(order, pool.arcs.shares(node), strict=True):
            if values := [restated[each][parent] or 0.0 for each in _with_weight(pool, shares)]:
                yield Gap(kind="arc", node=id, parent=parent), {min(values), max(values)}
