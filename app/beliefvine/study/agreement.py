"""Whether the panel agrees on a choice: the best option under each expert and each weighting."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import Field

from beliefvine.errors import ConflictError, InvalidInputError, TooWideError
from beliefvine.lazy import lazy
from beliefvine.messages import Message
from beliefvine.model.outcomes import Goal
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Evidence
from beliefvine.progress import tracked
from beliefvine.protocol.events import Expert
from beliefvine.protocol.source import Source
from beliefvine.results.captions import given_in_words
from beliefvine.results.decision_problem import as_problem
from beliefvine.results.decision_wording import Aim
from beliefvine.results.preference import Preference
from beliefvine.results.reappraisal import Reappraisal
from beliefvine.study.agreement_wording import consequences, effects, of_experts, of_weightings
from beliefvine.study.pivots import Pivot, rank_pivots
from beliefvine.study.pooling import PoolSettings
from beliefvine.study.resolve import resolve, resolve_for_comparison
from beliefvine.study.scores import numeric_columns, require_experts
from beliefvine.study.study import Study
from beliefvine.study.substitutions import Substitutions
from beliefvine.study.weighting import other_weightings, weights_in_words
from beliefvine.tabular import Column, Tabular

Row = TypeVar("Row", bound=Preference)


class ExpertPreference(Preference):
    code: str
    source: Source
    gaps_filled: int = Field(
        description="Among the questions that the decision rests on. They are filled as the team "
        "chose, or else with the others' pool"
    )


class WeightingPreference(Preference):
    weighting: str = Field(description="In words")
    is_in_force: bool


class Agreement(Tabular):
    """The experts' and the weightings' best options, held against the pool's. Experts go by code.

    `experts`, `weightings` and `questions` are each computed when they are first asked for. As a
    table, it has a row for each expert and each weighting.
    """

    def __init__(
        self,
        study: Study,
        objective: str | None = None,
        goal: Goal | None = None,
        evidence: Evidence | None = None,
        *,
        constraints: Mapping[str, Any] | None = None,
        copula: Copula | None = None,
        origin: str = "",
    ) -> None:
        require_experts(study.pool)
        self.model, self.evidence, self.copula = study.model, evidence or {}, copula
        self._study = study
        self._net = replace(resolve(study, Source.POOL), origin=origin)
        network = self._net.network.under(copula)
        problem = as_problem(self.model, network, self.evidence, objective, goal, constraints, {})
        self.objective, self.goal = problem.objective, problem.goal
        self._aim = Aim(self.model, self.objective, self.goal)
        involved = [self.objective, *problem.constraints, *self.evidence]
        self._substitutions = Substitutions(network, study.pool, involved)
        self._reappraisal = Reappraisal(self.model, network, problem, self.evidence)
        self._reference = self._reappraisal.own.best
        self.pool = self._reappraisal.own.preference(self._reference)

    @lazy
    def experts(self) -> list[ExpertPreference]:
        """Those who are not excluded, whatever their weight."""
        return [self._of_expert(each.expert) for each in tracked(self._study.panel)]

    @lazy
    def weightings(self) -> list[WeightingPreference]:
        """The one in force, and then the other usual ones that the study has the means for."""
        pool = self._study.pool
        return list(map(self._of_weighting, tracked([pool.settings, *other_weightings(pool)])))

    @lazy
    def questions(self) -> list[Pivot]:
        """Those on which experts differ. One takes each answer in turn, and the others the pool's.

        Questions that flip the best option come first, and then those that come nearest.
        """
        pivots, agreed = (
            rank_pivots(self._reappraisal, self._substitutions),
            self._study.plenary.agreed,
        )
        return [each.model_copy(update={"is_agreed": each.question in agreed}) for each in pivots]

    @property
    def rests_on_answers(self) -> bool:
        return bool(self._substitutions.asked)

    @property
    def summary(self) -> str:
        """A sentence on the experts, and one on the weightings if there are several."""
        if not self.rests_on_answers:
            return "The decision rests on none of the experts' answers."
        experts = of_experts(self.pool, {each.code: each for each in self.experts})
        others = {each.weighting: each for each in self.weightings if not each.is_in_force}
        return f"{experts} {of_weightings(self.pool, others)}".rstrip()

    def in_words(self, row: Preference | Pivot) -> list[str]:
        """Sentences on how the pool's option fares by one source, or on what a question does."""
        return list(
            effects(self._aim, row) if isinstance(row, Pivot) else consequences(self._aim, row)
        )

    def alike(self, rows: Iterable[Row]) -> list[list[Row]]:
        """The experts or the weightings, with those together of whom the same is to be said."""
        groups = dict[tuple[object, ...], list[Row]]()
        for each in rows:
            said = each.label, tuple(each.tied), str(each.problem), *self.in_words(each)
            groups.setdefault(said, []).append(each)
        return list(groups.values())

    def to_dict(self) -> dict[str, Column]:
        rows: Sequence[Preference] = [*self.experts, *self.weightings]
        return {
            "source": [x.code for x in self.experts] + [x.weighting for x in self.weightings],
            "best": [each.label for each in rows],
            "stance": [each.stance for each in rows],
            **numeric_columns(rows, "loss", "loss_error", "gaps_filled"),
        }

    @property
    def caption(self) -> str:
        given = given_in_words(self.model, self.evidence)
        return f"{self._net.under(self.copula).caption} {given} {self.summary}"

    def _of_expert(self, expert: Expert) -> ExpertPreference:
        """An expert is too far from the pool for its cases to serve."""
        asked, filled, found = self._substitutions.asked, 0, _SILENT
        try:
            net = resolve_for_comparison(self._study, expert.source)
            if (filled := sum((gap.node, gap.parent) in asked for gap in net.filled)) < len(asked):
                found = self._reappraisal.afresh(net.network.under(self.copula)).preference(
                    self._reference
                )
        except (ConflictError, InvalidInputError, TooWideError) as refusal:
            found = Preference(stance="unknown", problem=refusal.message)
        who = {"code": expert.code, "source": expert.source}
        return ExpertPreference(**dict(found), **who, gaps_filled=filled)

    def _of_weighting(self, settings: PoolSettings) -> WeightingPreference:
        is_in_force, found = settings == self._study.settings, self.pool
        try:
            if not is_in_force:
                net = resolve(replace(self._study, settings=settings), Source.POOL)
                found = self._reappraisal.under(net.network.under(self.copula)).preference(
                    self._reference
                )
        except (ConflictError, InvalidInputError, TooWideError) as refusal:
            found = Preference(stance="unknown", problem=refusal.message)
        words = weights_in_words(settings)
        return WeightingPreference(**dict(found), weighting=words, is_in_force=is_in_force)


_SILENT = Preference(
    stance="unknown", problem=Message("None of the numbers that the decision rests on are theirs.")
)
