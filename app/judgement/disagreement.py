"""Which questions are worth discussing: those on which the experts' disagreement moves a result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from app.engine.evidence import Evidence
from app.engine.inference import infer
from app.engine.marginals import Distribution, Normal
from app.engine.network import Arcs, Network
from app.engine.normal import Array
from app.errors import InvalidInputError, TooLargeError
from app.judgement.interview import Interview
from app.judgement.resolve import Gap
from app.values import DEFAULT_LEVELS

_MOST_WORK = 250_000  # arcs that are varied, times nodes that they act through
_COST_OF_SAMPLING = 100
_UNUSED = Normal(mean=0, sd=1)


@dataclass(frozen=True)
class Disagreement:
    """The target's quantiles as one question's answer goes from expert to expert."""

    question: Gap
    lowest: Array  # at each of the default levels, or for each state
    highest: Array
    ruled_out: int  # experts under whose answer the evidence is impossible

    @property
    def swing(self) -> float:
        return float((self.highest - self.lowest).max())


def rank_disagreements(
    pooled: Network, interviews: list[Interview], target: str, evidence: Evidence
) -> list[Disagreement]:
    """All other questions stay at the pool's answer. Those that cannot matter are left out.

    Only the marginals of the target, the observed nodes and their formulas' inputs enter the
    result, and only the arcs among their ancestors. An arc is tried at its lowest and its
    highest answer.
    """
    negligible = 1e-4 * np.ptp(_result(pooled, evidence, target))
    involved = pooled.ancestry([target, *evidence])
    arcs, formulas = involved.arcs, involved.formulas
    named = {target, *evidence}.union(*(each.names for each in involved.formulas.values()))
    is_joint = len(named) > 1
    most_work = _MOST_WORK // _COST_OF_SAMPLING if formulas else _MOST_WORK
    marginals = {n: pooled.marginal(n) if n in named else _UNUSED for n in arcs}
    if is_joint and sum(map(len, arcs.values())) * len(arcs) > most_work:
        raise TooLargeError(
            f"The target and the evidence have {len(arcs):,} ancestors, which is too many to try "
            "every arc among them. Choose a scenario that involves less of the model."
        )

    def variants() -> Iterator[tuple[Gap, list[tuple[Mapping[str, Distribution], Arcs]]]]:
        for node in (node for node in arcs if node in named):
            own = {each.marginals[node] for each in interviews if node in each.marginals}
            yield Gap(kind="marginal", node=node), [({**marginals, node: m}, arcs) for m in own]
        for node, parents in arcs.items() if is_joint else ():
            for parent, ranks in answers_in_order(interviews, node, list(parents)).items():
                ends = {min(ranks), max(ranks)} if ranks else ()
                tried = [(marginals, {**arcs, node: {**parents, parent: r}}) for r in ends]
                yield Gap(kind="arc", node=node, parent=parent), [*tried]

    found = []
    for question, networks in variants():
        results = []
        for parts in networks if len(networks) > 1 else ():
            try:
                results.append(_result(involved.requantified(*parts), evidence, target))
            except InvalidInputError:
                continue
        if results:
            low, high = np.min(results, axis=0), np.max(results, axis=0)
            found.append(Disagreement(question, low, high, len(networks) - len(results)))
    found = [each for each in found if each.swing > negligible or each.ruled_out]
    return sorted(found, key=lambda each: -each.swing)


def _result(network: Network, evidence: Evidence, target: str) -> Array:
    inference = infer(network, evidence, [target])
    if target in network.states:
        return inference.probabilities(target)
    return inference.quantiles(DEFAULT_LEVELS)[0]


def answers_in_order(
    interviews: list[Interview], node: str, order: list[str]
) -> dict[str, list[float]]:
    """For each arc of a node, the experts' numbers restated in one order of the parents."""
    answers: dict[str, list[float]] = {parent: [] for parent in order}
    for opinion in (each.opinion for each in interviews):
        known = order[: opinion.known_prefix(node, order)]
        for parent, rank in opinion.reordered(node, known).items():
            answers[parent].append(rank or 0.0)
    return answers
