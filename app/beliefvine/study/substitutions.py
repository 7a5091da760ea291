"""One-at-a-time sensitivity to the experts, as for a tornado diagram.

In a *substitution*, one question takes one expert's answer, while all others keep the pool's.
"""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import NamedTuple

from beliefvine.marginals import Distribution, Normal
from beliefvine.model.gaps import Gap
from beliefvine.model.quantities import Node
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.protocol.interview import Interview
from beliefvine.study.pooling import Pool

_LEAST_WEIGHT = 1e-3  # relative to the largest
_PLACEHOLDER = Normal(mean=0, sd=1)  # for a marginal that cannot affect the result

_Answer = Distribution | float


class Substitution(NamedTuple):
    question: Gap
    answer: _Answer  # a marginal, or an arc's rank correlation in the model's order of parents
    codes: tuple[str, ...]  # of the experts who gave it


class Substitutions:
    """Those that can move some nodes of the pool's network, under any option.

    Only the marginals of these nodes and of their formulas' inputs matter, and only the arcs among
    their ancestors. Only answers that carry weight in the pool are tried.
    """

    def __init__(self, pooled: Network, pool: Pool, nodes: Iterable[str]) -> None:
        self._pool, self._named = pool, _with_inputs(pooled, nodes)
        self._arcs = pooled.ancestry(self._named & pooled.arcs.keys()).arcs
        self._marginals = {
            id: pooled.marginal(id) if id in self._named else _PLACEHOLDER for id in self._arcs
        }
        self.network = Network(
            self._marginals,
            self._arcs,
            {id: formula for id, formula in pooled.written.items() if id in self._named},
            pooled.state_values | pooled.option_values,
            pooled.binary,
            pooled.choices,
        )

    def by_question(self) -> dict[Gap, list[Substitution]]:
        """The questions that have differing answers. Those of an arc come in rising order."""
        nodes = [self._pool.model.by_id[id] for id in self._arcs]
        named = [node for node in nodes if node.id in self._named]
        found = [*self._of_marginals(named), *self._of_arcs(nodes if len(self._named) > 1 else [])]
        return {own[0].question: own for own in found if len(own) > 1}

    def applied(self, substitution: Substitution) -> Network:
        (question, answer, _), marginals, arcs = substitution, self._marginals, self._arcs
        if isinstance(answer, Distribution):
            return self.network.requantified({**marginals, question.node: answer}, arcs)
        changed = {**arcs[question.node], question.parent or "": answer}
        return self.network.requantified(marginals, {**arcs, question.node: changed})

    def _with_weight(self, shares: Array) -> Iterator[Interview]:
        return compress(self._pool.interviews, shares > _LEAST_WEIGHT * shares.max(initial=0))

    def _of_marginals(self, nodes: list[Node]) -> Iterator[list[Substitution]]:
        for node in (node for node in nodes if node.ask.marginal):
            experts = self._with_weight(self._pool.marginals.shares(node))
            answers = {each.expert.code: each.marginals[node.id] for each in experts}
            yield _distinct(Gap(kind="marginal", node=node.id), answers.items())

    def _of_arcs(self, nodes: list[Node]) -> Iterator[list[Substitution]]:
        for node in (node for node in nodes if node.ask.arcs and node.parents):
            id, order = node.id, node.parent_ids
            restated = {
                each: each.opinion.reordered(id, order[: each.opinion.known_prefix(id, order)])
                for each in self._pool.interviews
            }
            for parent, shares in zip(order, self._pool.arcs.shares(node), strict=True):
                experts = self._with_weight(shares)
                answers = [(each.expert.code, restated[each][parent] or 0.0) for each in experts]
                answers.sort(key=lambda answer: answer[1])
                yield _distinct(Gap(kind="arc", node=id, parent=parent), answers)


def _distinct(question: Gap, answers: Iterable[tuple[str, _Answer]]) -> list[Substitution]:
    codes = dict[_Answer, tuple[str, ...]]()
    for code, answer in answers:
        codes[answer] = (*codes.get(answer, ()), code)
    return [Substitution(question, answer, own) for answer, own in codes.items()]


def _with_inputs(network: Network, nodes: Iterable[str]) -> set[str]:
    """As `Network.with_inputs`, but through undecided formulas too, and without the choices."""
    found, waiting = set[str](), list(nodes)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += network.written[node].names if node in network.written else ()
    return found - network.choices.keys()
