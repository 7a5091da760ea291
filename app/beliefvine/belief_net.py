"""A non-parametric Bayesian belief net, and the questions that it answers."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

from numpy.typing import ArrayLike

from beliefvine.analysis.events import event_of
from beliefvine.analysis.importance import importance
from beliefvine.analysis.rank_correlations import rank_correlations
from beliefvine.analysis.sensitivity import sensitivity
from beliefvine.charts.graph import Picture
from beliefvine.charts.rendering import notebook_html
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import Inference
from beliefvine.inference.option_sampler import variate_sampler
from beliefvine.lazy import lazy
from beliefvine.marginals import Distribution
from beliefvine.messages import NodeId
from beliefvine.model.gaps import MOST_NAMED, Filled
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Goal
from beliefvine.model.ranges import OpenRange
from beliefvine.model.untangling import arranged
from beliefvine.network.actions import acted
from beliefvine.network.copulas import Copula
from beliefvine.network.network import Arcs, Network
from beliefvine.numerals import counted
from beliefvine.protocol.source import Source
from beliefvine.results.arguments import (
    EvidenceLike,
    as_copula,
    as_evidence,
    as_ids,
    as_levels,
    as_whole_number,
)
from beliefvine.results.batch import BatchResult
from beliefvine.results.batch_plan import BatchPlan
from beliefvine.results.captions import copulas_in_words, given_in_words
from beliefvine.results.condition import ConditionResult, Scope
from beliefvine.results.decision import DecisionResult
from beliefvine.results.decision_problem import GroupsLike, as_problem
from beliefvine.results.dependence import RankCorrelations, SensitivityResult
from beliefvine.results.importance import ImportanceResult
from beliefvine.results.outcome_arguments import OutcomeLike, as_outcomes
from beliefvine.results.question import Question, require_decided
from beliefvine.results.row_arguments import RowsLike, as_rows, pandas_index
from beliefvine.results.sample import SampleColumns
from beliefvine.results.stress.node import USUAL_ARCS, Effort
from beliefvine.results.stress.result import StressResult
from beliefvine.tabular import Table
from beliefvine.values import DEFAULT_LEVELS

Nodes = str | Iterable[str] | None

_MOST_DRAWN = 100
_AS_OPTIONS = '{reason} Name it in `options`, as in {{"{choice}": "{option}"}}.'


@dataclass(frozen=True, repr=False, eq=False)
class BeliefNet:
    """A network with its labels and units, and what its numbers rest on. It never changes.

    Each node has a marginal distribution or a formula, and each arc a conditional rank
    correlation. A copula joins them (Hanea, Kurowicka, Cooke and van Leeuwen). Get one from `load`,
    `build` or `fit`.

    Methods name nodes by their ids. `copula` gives all arcs one family in place of their own:
    `"normal"`, `"frank"`, `"gumbel"` or `"clayton"`. `evidence` maps a node to:

    - a value, such as `12`, or `True` or `False` for a yes/no formula;
    - a state's name, or the name of a choice's option, which takes that option;
    - an interval with its ends, such as `(8, 12)`, `(8, None)` or `{"low": 8}`;
    - a measurement with a normal error, such as `{"value": 12, "sd": 0.5}`.
    """

    model: Model
    network: Network  # in the model's node and parent order
    source: Source = Source.TEAM
    filled: tuple[Filled, ...] = ()  # the source's gaps, and where their numbers came from
    weighting: str | None = None  # in words, if the pool is any part of it
    open_ranges: tuple[OpenRange, ...] = ()
    origin: str = ""  # in words: the file, the version and the source that were loaded
    version: int | None = None  # of a study, if the net was loaded from one
    fingerprint: str | None = None  # that version's, as its report prints it
    is_approved: bool = False  # whether reviewers approved these very numbers, and none objects

    @lazy
    def nodes(self) -> tuple[str, ...]:
        """The ids of all nodes that have a distribution: formulas too, but not the `choices`."""
        return tuple(id for id in self.model.by_id if id not in self.model.choices)

    @property
    def choices(self) -> dict[str, tuple[str, ...]]:
        """The options of each choice."""
        return {id: tuple(options) for id, options in self.model.choices.items()}

    @property
    def marginals(self) -> dict[str, Distribution]:
        return dict(zip(self.network.ids, self.network.marginals, strict=True))

    @property
    def arcs(self) -> Arcs:
        """Each node's parents, with rank correlations that are conditional on those before."""
        return {node: dict(parents) for node, parents in self.network.arcs.items()}

    @property
    def copulas(self) -> dict[str, dict[str, Copula]]:
        """The family of each arc, laid out as `arcs` is."""
        return {
            node: {parent: self.network.copula(node, parent) for parent in parents}
            for node, parents in self.network.arcs.items()
        }

    def under(self, copula: Copula | None) -> "BeliefNet":
        """The same net with this family for every arc. None leaves them their own."""
        if (network := self.network.under(as_copula(copula))) is self.network:
            return self
        is_same = network.copulas == self.network.copulas
        return replace(self, network=network, is_approved=self.is_approved and is_same)

    def condition(
        self,
        evidence: EvidenceLike | None = None,
        targets: Nodes = None,
        *,
        copula: Copula | None = None,
    ) -> ConditionResult:
        """The distributions of the targets, by default all nodes, given the evidence.

        Under the normal copula they are exact given values, and come from quasi-random points
        given intervals or states. Formulas are sampled. One question always gets one answer.
        Targets that depend on a choice with no option taken are in the result's `by_option`.

        >>> result = net.condition({"load": 12, "age": {"low": 8}})
        >>> result["wear"].mean, result["wear"].quantile([0.05, 0.95])
        """
        given, net = as_evidence(self.model, evidence), self.under(copula)
        question = Question(net.network, given, self._ids(targets))
        scope: Scope = "unnamed" if targets is None else "named"
        return ConditionResult(self.model, question, net.caption, scope)

    def condition_batch(
        self,
        rows: RowsLike,
        targets: Nodes = None,
        *,
        levels: ArrayLike = DEFAULT_LEVELS,
        copula: Copula | None = None,
    ) -> BatchResult:
        """As `condition` for each of many rows of evidence, and much quicker than a loop.

        `rows` is a list of evidence, a data frame or a dictionary of columns. Every column must be
        a node, and a missing value leaves it unobserved in that row. `levels` are those of the
        quantiles. If one row is refused then all are, and the refusal gives its `row`, from 1.
        The result's `to_pandas()` keeps the index of pandas rows.

        A target's own column is evidence too, so its values come back unchanged. To test
        predictions against them, hold it out: `condition_batch(rows.drop(columns="wear"), "wear")`.
        """
        ids, asked = self._ids(targets), tuple(as_levels(levels).ravel().tolist())
        net = self.under(copula)
        plan = BatchPlan(self.model, net.network, as_rows(self.model, rows), ids, asked)
        batches = plan.batches(are_named=targets is not None)
        return BatchResult(plan, batches, net.caption, pandas_index(rows))

    def sample(
        self,
        size: int,
        evidence: EvidenceLike | None = None,
        *,
        seed: int | None = None,
        copula: Copula | None = None,
    ) -> Table:
        """Random cases given the evidence, as a column of `size` values for each node.

        One `seed` always gives the same cases, which are those of the server's sample job, and a
        longer sample starts with a shorter one. Without a seed, each call draws new cases.

        States come by name, or as numbers if numbers name them. Only a formula's values can be NaN
        or infinite. A node that depends on a choice with no option taken has a column for each
        option, such as `cost [plan=raise]`, all of the same cases.
        """
        net, given = self.under(copula), as_evidence(self.model, evidence)
        size = as_whole_number(size, "size", 1, 2**40)
        seed = secrets.randbits(63) if seed is None else as_whole_number(seed, "seed", 0, 2**64)
        rows = variate_sampler(net.network, given, seed).rows(0, size)
        columns = SampleColumns.of(net.network, given).filled(rows)
        setting = given_in_words(self.model, given)
        return Table(columns, f"{net.caption} {setting} A sample with seed {seed}.")

    def sensitivity(
        self,
        target: str,
        evidence: EvidenceLike | None = None,
        *,
        formulas: bool = False,
        copula: Copula | None = None,
    ) -> SensitivityResult:
        """How strongly the target moves with each input, or with `formulas` each other node.

        It gives their rank correlation, and the correlation ratio `Var(E[target | node]) /
        Var(target)`, which is the first-order Sobol' index, with its standard error.
        """
        (target,) = as_ids(self.model, [target])
        inference, basis = self._given(evidence, copula, [target])
        found = sensitivity(inference, target, formulas=formulas)
        network = inference.network
        undecided = tuple(id for id in network.undecided if formulas or network.written[id].trials)
        return SensitivityResult(
            **vars(found), model=self.model, target=target, basis=basis, undecided=undecided
        )

    def importance(
        self,
        event: str,
        evidence: EvidenceLike | None = None,
        *,
        state: str | None = None,
        nodes: Nodes = None,
        copula: Copula | None = None,
    ) -> ImportanceResult:
        """What matters to an event, which is a yes/no formula or a `state` of a node with two.

        Yes/no nodes get Birnbaum, Fussell-Vesely, achievement worth and reduction worth. Other
        inputs get their shift given the event. In a large network some measures of nodes that
        matter little are left out, unless they are named in `nodes`.

        >>> net.importance("flood")["gate_sticks"].fussell_vesely
        """
        (event,) = as_ids(self.model, [event])
        named = None if nodes is None else as_ids(self.model, nodes)
        inference, basis = self._given(evidence, copula, [event, *(named or ())])
        found = importance(inference, event_of(inference.network, event, state), named)
        undecided = tuple(inference.network.undecided if named is None else ())
        return ImportanceResult(**vars(found), model=self.model, basis=basis, undecided=undecided)

    def decide(
        self,
        objective: str | None = None,
        goal: Goal | None = None,
        evidence: EvidenceLike | None = None,
        *,
        constraints: Mapping[str, Any] | None = None,
        groups: GroupsLike | None = None,
        copula: Copula | None = None,
    ) -> DecisionResult:
        """The option that makes the objective's mean least (`"min"`) or greatest (`"max"`).

        Every combination of the choices that the evidence leaves open is an option. `constraints`
        rule options out, and `groups` name nodes that could be found out together. The model's own
        objective, goal, constraints and groups stand in for any that are None.

        >>> found = net.decide("cost", "min", constraints={"flood": {"at_most": 1e-5}})
        >>> found.best, found.evpi, found.evppi["strength"]
        """
        model, net, given = self.model, self.under(copula), as_evidence(self.model, evidence)
        problem = as_problem(model, net.network, given, objective, goal, constraints, groups)
        return DecisionResult(model, net.network, problem, given, net.caption)

    def stress_test(
        self,
        targets: Nodes | Mapping[str, OutcomeLike | None] = None,
        evidence: EvidenceLike | None = None,
        *,
        arcs: int = USUAL_ARCS,
    ) -> StressResult:
        """What the targets, by default the outcomes, would be if the arcs had other copulas.

        It gives each statistic as modelled and with each family for all arcs, and then changes up
        to so many `arcs` one at a time. A dictionary of targets gives each its statistics.

        >>> found = net.stress_test({"discharge": {"above": 3000}}, {"surge": {"low": 4}})
        >>> found["discharge"].verdict, found.to_pandas(), found.arcs()
        """
        given, effort = (
            as_evidence(self.model, evidence),
            Effort(as_whole_number(arcs, "arcs", 0, 1000)),
        )
        basis = f"{self.caption} {given_in_words(self.model, given)}"
        asked = as_outcomes(self.model, targets)
        return StressResult(self.model, self.network, given, asked, effort, basis)

    def rank_correlations(
        self,
        nodes: Nodes = None,
        options: EvidenceLike | None = None,
        *,
        copula: Copula | None = None,
    ) -> RankCorrelations:
        """The unconditional rank correlation of every pair of the nodes, by default of all.

        A node with states or ties counts as its latent variable, the continuous one behind it, as
        it does for arcs. A formula's row and column are instead those of the values in a sample,
        ties included. The result's caption names the nodes of each kind.

        `options` takes one of each choice on which any of the nodes depends: `{"plan": "raise"}`.
        """
        if not (ids := self._ids(nodes)):
            raise InvalidInputError("A matrix needs at least one node.", field="nodes")
        taken = as_evidence(self.model, options)
        for id in filterfalse(self.model.choices.__contains__, taken):
            raise InvalidInputError("{node} is not a choice.", node=NodeId(id), field="options")
        require_decided(self.network, taken, ids, _AS_OPTIONS)
        net = self.under(copula)
        network = acted(net.network, taken)[0]
        matrix = rank_correlations(network, network.selected(ids))
        basis = f"{net.caption} {given_in_words(self.model, taken)}" if taken else net.caption
        return RankCorrelations(ids, matrix, self.model, network, basis)

    @property
    def basis(self) -> str:
        """What results rest on besides the source's own numbers: copulas and `source_basis`."""
        return f"{copulas_in_words(self.network)} {self.source_basis}".strip()

    @property
    def source_basis(self) -> str:
        """What the numbers rest on besides the source's own: weights, fills and open ranges."""
        sentences = [f"Filled from {gap.filled_from}: {gap}." for gap in self.filled[:MOST_NAMED]]
        if len(self.filled) > MOST_NAMED:
            sentences.append(f"{len(self.filled):,} gaps were filled in all.")
        sentences += map(str, self.open_ranges[:MOST_NAMED])
        return " ".join(filter(None, [self.weighting, *sentences]))

    @lazy
    def caption(self) -> str:
        """The name, the origin and the basis, which every result is shown with."""
        name = self.model.details.name.removesuffix(".")
        return " ".join(filter(None, [f"{name}.", self.origin, self.basis]))

    def __repr__(self) -> str:
        arcs = counted(sum(map(len, self.network.arcs.values())), "arc")
        return f"<{type(self).__name__}: {self._size}, {arcs}. {self.caption}>"

    @property
    def _size(self) -> str:
        choices = [counted(len(self.choices), "choice")] if self.choices else []
        return ", ".join([counted(len(self.nodes), "node"), *choices])

    def _repr_html_(self) -> str:
        is_legible = len(self.nodes) <= _MOST_DRAWN
        arcs, copulas = self.network.arcs, self.network.copulas
        return notebook_html(
            "net",
            caption=self.caption,
            nodes=self._size,
            picture=Picture.of(arranged(self.model), arcs, copulas) if is_legible else None,
            head=f"head-{secrets.token_hex(4)}",  # a notebook holds several graphs, some hidden
        )

    def _given(
        self, evidence: EvidenceLike | None, copula: Copula | None, needed: Iterable[str]
    ) -> tuple[Inference, str]:
        """The inference given the evidence, and the caption of a result that rests on it."""
        given, net = as_evidence(self.model, evidence), self.under(copula)
        require_decided(self.network, given, needed)
        basis = f"{net.caption} {given_in_words(self.model, given)}"
        return Question(net.network, given, self.nodes).inference, basis

    def _ids(self, nodes: Nodes) -> tuple[str, ...]:
        return self.nodes if nodes is None else as_ids(self.model, nodes)
