"""The stress test of one node, under one option of each choice that it depends on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from beliefvine.analysis.stress.bearing import Bearing, Families, Link
from beliefvine.analysis.stress.screening import screened
from beliefvine.analysis.stress.widths import able_to_take, is_quick
from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.inference.infer import infer
from beliefvine.lazy import lazy
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.option_wording import option_label
from beliefvine.model.outcomes import Outcome
from beliefvine.network.choices import Combination
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerals import is_small_chance
from beliefvine.progress import tracked
from beliefvine.results.question import inference_of
from beliefvine.results.stress import wording
from beliefvine.results.stress.trials import Move, Trial

USUAL_ARCS = 5
_MOST_PASSED_OVER = 30  # arcs that prove too wide, before the search for single arcs ends
_FEW_ARCS = 20  # among more, Frank's copula is not tried on single arcs


@dataclass(frozen=True)
class Effort:
    """A bound on the work."""

    arcs: int = USUAL_ARCS  # that are tried singly
    most_cells: int | None = None  # of further integrals, beyond which a vine counts as too wide


@dataclass(frozen=True)
class ArcStress:
    """The leading statistic if one arc alone had each family. Its own is `copula`."""

    parent: str
    node: str
    rank_correlation: float
    copula: Copula
    under: dict[Copula, Trial]
    moves: dict[Copula, Move]  # those that are clear, the largest first

    @property
    def size(self) -> float:
        """The largest clear difference, in the statistic's own unit."""
        return max((abs(each.difference) for each in self.moves.values()), default=0)


class NodeStress:
    """A node's statistics as `modelled`, and `under` each family for all arcs that bear on them.

    `arcs` has the effects of changing one arc at a time. Each part is computed when it is first
    asked for.
    """

    def __init__(
        self,
        model: Model,
        network: Network,
        evidence: Evidence,
        node: str,
        outcome: Outcome,
        choices: Combination,
        effort: Effort,
    ) -> None:
        self.model, self.node, self.outcome, self.effort = model, node, outcome, effort
        self.choices, self.option = choices, option_label(model, choices)
        self._network, self._evidence = network, {**choices, **evidence}
        self._trials: dict[tuple[frozenset[tuple[Link, Copula]], Outcome], Trial] = {}

    @lazy
    def part(self) -> Bearing:
        """The part of the network that bears on the result."""
        return Bearing.of(self._network, self._evidence, self.node)

    @lazy
    def modelled(self) -> Trial:
        """The numbers that `condition` gives, unless some other part is too wide for that."""
        try:
            inference = inference_of(self._network, self._evidence, [self.node])
            return Trial.of(self.model, inference, self.node, self.outcome)
        except TooWideError:
            return self._trial({}, self.outcome)
        except InvalidInputError as refusal:
            return Trial(problem=refusal.message)

    @lazy
    def under(self) -> dict[Copula, Trial]:
        """It is empty if the node has no result as modelled."""
        if not self.modelled.figures:
            return {}
        return {copula: self._all(copula) for copula in tracked(COPULAS, is_uneven=True)}

    def moves(self, place: int) -> dict[Copula, Move]:
        """The clear moves of the figure at this place, the largest first."""
        return _clear(self.modelled, self.under, place)

    @lazy
    def leading(self) -> int:
        """The place of the statistic that the verdict and `arcs` are about.

        It is the chance that moves most, or else any that does. Of two alike, it is the rarer.
        """

        def rank(place: int) -> tuple[bool, bool, float, bool, float]:
            figure = self.modelled.figures[place]
            size = max((each.size for each in self.moves(place).values()), default=0)
            rarity = -(figure.value or 0) if figure.statistic is None else 0
            return size > 0, figure.is_chance, round(size, 6), figure.value is not None, rarity

        return max(range(len(self.modelled.figures)), key=rank, default=0)

    @property
    def verdict(self) -> Message:
        """Which family is worse and by how much, as far as that exceeds the errors."""
        if not self.part.arcs:
            return wording.unaffected(self.node)
        if self.modelled.problem:
            return self.modelled.problem
        return wording.verdict(self)

    @property
    def remarks(self) -> list[Message]:
        """Which families could not be given to all arcs, and any other number that is absent."""
        return wording.remarks(self)

    @property
    def arcs(self) -> list[ArcStress]:
        """The arcs that were tried, the one where the choice matters most first."""
        return self._single_arcs[0]

    @property
    def too_wide(self) -> list[Link]:
        """The arcs that were passed over, as the vine gets too wide with another family there."""
        return self._single_arcs[1]

    @property
    def arcs_verdict(self) -> Message | None:
        """Which arc matters most, and how many were tried."""
        is_tried = self.part.arcs and self.effort.arcs and self.modelled.figures
        return wording.arcs_verdict(self) if is_tried else None

    @property
    def has_negative_arcs(self) -> bool:
        return any(self.part.correlation(arc) < 0 for arc in self.part.arcs)

    @property
    def has_positive_arcs(self) -> bool:
        return any(self.part.correlation(arc) > 0 for arc in self.part.arcs)

    def is_in_powers(self, place: int) -> bool:
        """Whether a chance is so small in some trial that all are written as powers of ten."""
        values = (each.value(place) for each in (self.modelled, *self.under.values()))
        return self.modelled.figures[place].is_chance and any(map(is_small_chance, values))

    def worked_out(self, *, arcs: bool = False) -> "NodeStress":
        """Itself, once the verdict is ready, and if asked also the single arcs."""
        if self.under and arcs:
            _ = self.arcs
        return self

    def is_ready(self, *, arcs: bool = False) -> bool:
        """Whether the verdict, or also the single arcs, are there without further work."""
        done = vars(self)
        if not self.part.arcs or done.get("under") == {}:
            return True
        return ("_single_arcs" if arcs else "under") in done

    @lazy
    def _screened(self) -> list[Link]:
        return screened(self.part)

    def _all(self, copula: Copula) -> Trial:
        part = self.part
        families = {arc: copula for arc, own in part.arcs.items() if own != copula}
        if not families:
            return self.modelled
        try:
            if (most := self.effort.most_cells) is None or is_quick(part, families, most):
                return self._computed(families, self.outcome)
            reason = wording.TOO_LONG
        except TooWideError as refusal:
            reason = refusal.message
        except InvalidInputError as refusal:
            return Trial(problem=refusal.message)
        some = able_to_take(part, [arc for arc in self._screened if arc in families], copula)
        found = self._trial(some, self.outcome) if some else Trial()
        left = [
            arc for arc in self._screened if arc in families and not (found.figures and arc in some)
        ]
        return replace(found, problem=reason, left=tuple(left))

    @lazy
    def _single_arcs(self) -> tuple[list[ArcStress], list[Link]]:
        part, most, too_wide = self.part, self.effort.arcs, list[Link]()
        if not (most and part.arcs and self.modelled.value(self.leading) is not None):
            return [], []

        def feasible() -> Iterator[Link]:
            for arc in self._screened if len(part.arcs) > most else part.arcs:
                # The width is the same for every family but the normal one.
                if is_quick(part, {arc: "gumbel"}) or len(part.arcs) == 1:
                    yield arc
                elif len(too_wide) < _MOST_PASSED_OVER:
                    too_wide.append(arc)
                else:
                    return

        found = map(self._single, tracked(list(islice(feasible(), most)), is_uneven=True))
        return sorted(found, key=lambda each: -each.size), too_wide

    def _single(self, arc: Link) -> ArcStress:
        own, place = self.part.arcs[arc], self.leading
        statistic = self.modelled.figures[place].statistic

        def leading_of(trial: Trial) -> Trial:
            return replace(trial, figures=trial.figures[place : place + 1])

        def under(copula: Copula) -> Trial:
            if copula == own:
                return leading_of(self.modelled)
            if statistic is None or len(self.part.arcs) == 1:
                return leading_of(self._trial({arc: copula}, self.outcome))
            return self._trial({arc: copula}, Outcome(statistics=(statistic,)))

        is_brief = len(self.part.arcs) > _FEW_ARCS
        trials = {c: under(c) for c in COPULAS if c == own or c != "frank" or not is_brief}
        moves = _clear(trials[own], trials, 0)
        return ArcStress(arc.parent, arc.node, self.part.correlation(arc), own, trials, moves)

    def _trial(self, families: Families, outcome: Outcome) -> Trial:
        try:
            return self._computed(families, outcome)
        except (InvalidInputError, TooWideError) as refusal:
            return Trial(problem=refusal.message)

    def _computed(self, families: Families, outcome: Outcome) -> Trial:
        """Trials are kept, so that work which was broken off goes on from where it was."""
        if (key := (frozenset(families.items()), outcome)) not in self._trials:
            inference = infer(self.part.changed(families), self.part.evidence, [self.node])
            self._trials[key] = Trial.of(self.model, inference, self.node, outcome)
        return self._trials[key]


def _clear(modelled: Trial, trials: dict[Copula, Trial], place: int) -> dict[Copula, Move]:
    moves = {copula: Move.of(modelled, each, place) for copula, each in trials.items()}
    clear = [(copula, each) for copula, each in moves.items() if each and each.is_clear]
    return dict(sorted(clear, key=lambda each: -abs(each[1].difference)))
