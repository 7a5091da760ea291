"""A non-parametric Bayesian belief net with all its numbers, as inference needs it."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, filterfalse
from types import MappingProxyType

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.formula import Formula, parse_formulas
from beliefvine.formula.folding import Taken
from beliefvine.lazy import lazy
from beliefvine.marginals import Distribution, Ordinal
from beliefvine.marginals.moments import Moments
from beliefvine.marginals.quadrature import Quadrature
from beliefvine.marginals.splines import Splines
from beliefvine.marginals.state_values import StateValues
from beliefvine.messages import NodeId
from beliefvine.network.choices import (
    Choices,
    Combination,
    no_distribution,
    undecided_formulas,
    undecided_refusal,
)
from beliefvine.network.graph import topological_order
from beliefvine.network.vine import Vine
from beliefvine.numerics.normal import Array, Indices, spearman_from_pearson
from beliefvine.progress import tracked

# For each node, its parents in conditioning order, each with its conditional rank correlation.
Arcs = Mapping[str, Mapping[str, float]]

_MOST_SATURATED = 64


def build_vine(arcs: Arcs) -> Vine:
    vine = Vine(list(arcs))
    for node in topological_order(arcs):
        vine.attach(node, list(arcs[node]), list(arcs[node].values()))
    return vine


class Network:
    """Marginals, arcs with conditional rank correlations, and formulas. It is immutable.

    A node is either *probabilistic*, with a marginal, or a formula of other nodes. `ids` lists the
    probabilistic nodes in the order of `marginals`, and `all_ids` adds the formulas after them.

    `state_values` has the ordinal nodes whose states count as other numbers than their positions.
    `binary` names the formulas that are computed in plain floating point, without regard to
    rounding errors.

    Each use of `occurs` is a *trial*, with a normal score of its own that is independent of all
    else. An array of scores has a row for each probabilistic node, and then one for each trial.

    A *choice* has options and no distribution. A formula that depends on any of the open `choices`
    is `undecided`, and is no part of the network until `taking` gives it a meaning. So nothing can
    average over options.

    The nodes that are `cut` are set by an intervention, and have no `parents`. Their `arcs` remain,
    as the other nodes' regressions rest on those. Such a network goes with evidence on these nodes.
    """

    def __init__(
        self,
        marginals: Mapping[str, Distribution],
        arcs: Arcs,
        formulas: Mapping[str, str | Formula] | None = None,
        state_values: Mapping[str, StateValues] | None = None,
        binary: Collection[str] = (),
        choices: Choices | None = None,
        cut: Collection[str] = (),
    ) -> None:
        self.ids = tuple(marginals)
        self.marginals = tuple(marginals.values())
        self.arcs = {node: arcs[node] for node in self.ids}
        self.states = {n: m.states for n, m in marginals.items() if isinstance(m, Ordinal)}
        self.choices, self.taken = dict(choices or {}), dict[str, str]()
        self.state_values, self.option_values = (
            {node: values for node, values in (state_values or {}).items() if node in nodes}
            for nodes in (self.states, self.choices)
        )
        roots = {**self.arcs, **dict.fromkeys(self.choices, ())}
        parsed = parse_formulas(formulas or {}, roots, {**self.states, **self.choices})
        self.binary, self.cut = frozenset(parsed.keys() & binary), frozenset(self.arcs.keys() & cut)
        self._hold(parsed)
        self.vine = build_vine(self.arcs).cutting(self.cut, self.arcs)
        self.original: Network | None = None  # that which its marginals and arcs are from

    def _hold(self, formulas: Mapping[str, Formula]) -> None:
        self.written, self.undecided = formulas, undecided_formulas(formulas, self.choices)
        self.formulas = {n: each for n, each in formulas.items() if n not in self.undecided}
        self.all_ids = (*self.ids, *self.formulas)
        self._places = {node: place for place, node in enumerate(self.all_ids)}
        self.parents = {node: tuple(parents) for node, parents in self.arcs.items()}
        self.parents |= {node: formula.names for node, formula in self.formulas.items()}
        self._causes = self.parents | {
            node: tuple(filterfalse(self.choices.__contains__, formulas[node].names))
            for node in self.undecided
        }
        self.parents |= dict.fromkeys(self.cut, ())
        order = topological_order(self.parents) if self.formulas else []
        self.formula_order = [node for node in order if node in self.formulas]
        # A trial keeps its row whichever option is taken, so that all options meet the same cases.
        counts = {each.part_of or n: each.written_trials for n, each in self.formulas.items()}
        *rows, self.score_rows = accumulate(counts.values(), initial=len(self.ids))
        starts = dict(zip(counts, rows, strict=True))
        self.trial_rows = {
            node: [starts[each.part_of or node] + number for number in each.trial_numbers]
            for node, each in self.formulas.items()
            if each.trials
        }

    def __reduce__(self) -> tuple[type["Network"], tuple[object, ...]]:
        """For `pickle`, and so for other processes: without compiled formulas and caches."""
        marginals = dict(zip(self.ids, self.marginals, strict=True))
        return Network, (marginals, self.arcs, *self._rest, self.cut)

    def requantified(self, marginals: Mapping[str, Distribution], arcs: Arcs) -> "Network":
        """The same formulas and states, with other marginals and arcs."""
        return Network(marginals, arcs, *self._rest, self.cut)

    @property
    def _rest(
        self,
    ) -> tuple[Mapping[str, Formula], dict[str, StateValues], frozenset[str], Choices]:
        return self.written, self.state_values | self.option_values, self.binary, self.choices

    def taking(self, combination: Combination) -> "Network":
        """The network once these options are taken, of which the choices are no longer a part."""
        if not combination:
            return self
        if (found := self._takings.get(key := frozenset(combination.items()))) is None:
            taken = {}
            for name, option in combination.items():
                options = self.choices[name]
                taken[name] = Taken(options, self.option_values.get(name), options.index(option))
            formulas = {node: each.taking(taken) for node, each in self.written.items()}
            found = self._takings[key] = self.with_formulas(formulas, combination)
        return found

    def with_formulas(
        self, formulas: Mapping[str, Formula], taken: Combination = MappingProxyType({})
    ) -> "Network":
        """The same marginals and arcs, whose work is shared, with formulas known to suit them."""
        found = object.__new__(Network)
        vars(found).update({k: x for k, x in vars(self).items() if k not in ("_part", "_takings")})
        found.choices = {name: each for name, each in self.choices.items() if name not in taken}
        found.taken, found.original = {**self.taken, **taken}, self.original or self
        found._hold(formulas)
        return found

    def with_marginals(self, marginals: Mapping[str, Distribution]) -> "Network":
        """The same with other marginals for some nodes, which keep their states."""
        found, own = object.__new__(Network), vars(self).copy().items()
        vars(found).update({k: x for k, x in own if not isinstance(vars(Network).get(k), lazy)})
        found.marginals, found.original = tuple(map(marginals.get, self.ids, self.marginals)), None
        return found

    def cutting(self, nodes: frozenset[str]) -> "Network":
        """The network without the arcs into these nodes."""
        found = self.with_formulas(self.written)
        found.cut, found.vine = self.cut | nodes, self.vine.cutting(nodes, self.arcs)
        found.parents |= dict.fromkeys(nodes, ())
        return found

    @lazy
    def _takings(self) -> dict[frozenset[tuple[str, str]], "Network"]:
        return {}

    def place(self, node: str) -> int:
        """The position of any node in `all_ids`, which is also its row in a sample."""
        if node not in self._places:
            if node in self.undecided:
                raise undecided_refusal(node, self.undecided[node])
            if node in self.choices or node in self.taken:
                raise no_distribution(node)
            raise InvalidInputError("There is no node {node}.", node=NodeId(node))
        return self._places[node]

    def index(self, node: str) -> int:
        """The position of a probabilistic node in `ids`. Refuses a formula."""
        if node in self.formulas:
            raise InvalidInputError(
                "{node} is a formula, and this needs a node with a marginal.", node=NodeId(node)
            )
        return self.place(node)

    def indices(self, nodes: Sequence[str]) -> Indices:
        if nodes == self.ids:
            return np.arange(len(nodes))
        return np.fromiter(map(self.index, nodes), np.intp)

    def selected(self, nodes: Iterable[str] | None) -> tuple[str, ...]:
        """These nodes without repeats, or all nodes for None. Refuses an unknown one."""
        if nodes is None or nodes == self.all_ids:
            return self.all_ids
        distinct = dict.fromkeys(nodes)
        for node in filterfalse(self._places.__contains__, distinct):
            self.place(node)
        return tuple(distinct)

    def marginal(self, node: str) -> Distribution:
        return self.marginals[self.index(node)]

    def ordinal(self, node: str) -> Ordinal:
        if not isinstance(marginal := self.marginal(node), Ordinal):
            raise InvalidInputError(
                "{node} is not ordinal, so it has no states.", node=NodeId(node)
            )
        return marginal

    def with_inputs(self, nodes: Iterable[str]) -> frozenset[str]:
        """These nodes and all that their formulas use, directly or not."""
        return self._reached(nodes, self.written)

    def ancestry(self, nodes: Iterable[str]) -> "Network":
        """The network of these nodes and their ancestors, which keeps their distribution."""
        kept = self._reached(nodes, self._causes)
        return self if len(kept) == len(self._causes) else self._part(kept, False)

    def reduced_to(self, nodes: Iterable[str]) -> "Network":
        """A small network that keeps these nodes' joint distribution under the normal copula.

        If they are few and their ancestors many, those are integrated out, which leaves a
        saturated graph that is quicker to sample.
        """
        kept = self.with_inputs(nodes)
        count = len(kept - self.written.keys())
        ancestors = self._reached(kept, self._causes) - kept
        if count <= _MOST_SATURATED and count**2 < 20 * len(ancestors):
            with suppress(InvalidInputError):  # some of them all but determine another
                return self._part(kept, True)
        return self.ancestry(kept)

    def _reached(self, nodes: Iterable[str], through: Container[str]) -> frozenset[str]:
        """These nodes and their ancestors, going up only from nodes that are in `through`.

        Undecided formulas count, with their inputs under any option.
        """
        kept, pending = set(), list(nodes)
        while pending:
            if (node := pending.pop()) not in kept:
                if node not in self.undecided:
                    self.place(node)
                kept.add(node)
                pending += self._causes[node] if node in through else ()
        return frozenset(kept)

    @lazy
    def _part(self) -> Callable[[frozenset[str], bool], "Network"]:
        """Builds a subnetwork, and keeps the latest. It holds no reference to this network."""
        marginals, arcs = dict(zip(self.ids, self.marginals, strict=True)), self.arcs
        vine, cut, (formulas, values, binary, choices) = self.vine, self.cut, self._rest

        @lru_cache(maxsize=4)
        def part(kept: frozenset[str], is_saturated: bool) -> Network:
            own = {node: marginal for node, marginal in marginals.items() if node in kept}
            cut_first = sorted(own, key=lambda node: node not in cut)
            own_arcs = vine.saturated(cut_first) if is_saturated else arcs
            own_formulas = {node: each for node, each in formulas.items() if node in kept}
            found = Network(own, own_arcs, own_formulas, values, binary, choices, cut)
            if cut:
                found.vine.scale_as(vine)
            return found

        return part

    def fill_formulas(self, sample: Array, scores: Array) -> None:
        """Compute the formulas' rows of a sample (all nodes, draws) from its other rows."""
        for node in tracked(self.formula_order):
            values = {name: sample[self._places[name]] for name in self.formulas[node].names}
            sample[self._places[node]] = self.evaluate(node, values, scores)

    def evaluate(
        self,
        node: str,
        values: Mapping[str, Array],
        scores: Array,
        watched: dict[int, Array] | None = None,
    ) -> Array:
        """The results of a formula, given draws of the nodes that it names and of its trials."""
        return self.formulas[node].evaluate(
            values,
            self.states,
            self.state_values,
            binary=node in self.binary,
            trials=(scores[row] for row in self.trial_rows.get(node, ())),
            watched=watched,
        )

    def values_of(self, node: str, row: Array) -> Array:
        """A node's values, from its row of a sample, which holds a state as its position."""
        if node not in self.state_values:
            return row
        return np.take(self.state_values[node], row.astype(np.intp))

    def rank_correlations(self, nodes: Sequence[str] | None = None) -> Array:
        """Spearman's rank correlation matrix under the normal copula.

        For a node with ties, it refers to the continuous variable behind them.
        """
        matrix = spearman_from_pearson(self.vine.correlations(nodes or self.ids))
        np.fill_diagonal(matrix, 1)
        return matrix

    @lazy
    def tail_indices(self) -> Array:
        """The lower and upper tail index of each marginal: (nodes, 2)."""
        return np.reshape([marginal.tail_indices for marginal in self.marginals], (-1, 2))

    @lazy
    def has_heavy_tails(self) -> bool:
        """Whether any marginal has an infinite moment."""
        return bool(np.isfinite(self.tail_indices).any())

    @lazy
    def quadrature(self) -> Quadrature:
        return self.original.quadrature if self.original else Quadrature(self.marginals)

    @lazy
    def splines(self) -> Splines:
        return self.original.splines if self.original else Splines(self.quadrature)

    @lazy
    def moments(self) -> Moments:
        return self.original.moments if self.original else Moments(self.quadrature)
