"""Whether the best option stays the best if all arcs have another family."""

from dataclasses import dataclass

from beliefvine.analysis.stress.bearing import Bearing, Families, Link, with_families
from beliefvine.analysis.stress.widths import adds_few_cells
from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.lazy import lazy
from beliefvine.messages import Message, Series
from beliefvine.model.copula_words import the_copula
from beliefvine.model.model import Model
from beliefvine.network.actions import open_choices
from beliefvine.network.choices import combinations
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.progress import tracked
from beliefvine.results.constraints import NoOptionLeftError
from beliefvine.results.decision import DecisionResult
from beliefvine.results.decision_problem import as_problem
from beliefvine.results.stress.wording import TOO_LONG


@dataclass(frozen=True)
class Best:
    """The label of the best option, with those that the error cannot separate from it.

    Without an `option` there is a `problem`, such as that the limits rule all options out.
    """

    option: str | None = None
    tied: tuple[str, ...] = ()
    ruled_out: tuple[str, ...] = ()
    problem: Message | None = None


class BestOptions:
    """The model's own decision as `modelled`, and `under` each family, computed when asked for."""

    def __init__(
        self, model: Model, network: Network, evidence: Evidence, most_cells: int | None
    ) -> None:
        self._most_cells = most_cells
        self._model, self._whole, self._evidence = model, network, evidence
        self._problem = as_problem(model, network, evidence, None, None, None, {})
        self._aims = [self._problem.objective, *self._problem.constraints]

    @classmethod
    def of(
        cls, model: Model, network: Network, evidence: Evidence, most_cells: int | None = None
    ) -> "BestOptions | None":
        """None unless the model has an objective that depends on an open choice."""
        is_open = model.objective and open_choices(network, evidence, [model.objective])
        return cls(model, network, evidence, most_cells) if is_open else None

    def __repr__(self) -> str:
        return str(self.verdict)

    @lazy
    def modelled(self) -> Best:
        return self._best({})

    @lazy
    def under(self) -> dict[Copula, Best]:
        def best(copula: Copula) -> Best:
            if all(own == copula for own in self._bearing.values()):
                return self.modelled
            return self._best(dict.fromkeys(self._bearing, copula))

        return {copula: best(copula) for copula in tracked(COPULAS, is_uneven=True)}

    @property
    def arcs(self) -> int:
        """How many bear on the objective or on a limit."""
        return len(self._bearing)

    @property
    def holds(self) -> bool:
        """Whether the best option is known to stay the best under every family."""
        return all(map(self._agrees, self.under.values()))

    @property
    def is_ready(self) -> bool:
        return "under" in vars(self)

    @property
    def verdict(self) -> Message:
        own, sentences = self.modelled.option, []
        for copula, each in self.under.items():
            if self._agrees(each):
                continue
            if not each.option:
                template = "Under {family} no best option was found. {problem}"
            elif own in each.ruled_out:
                template = "Under {family} it is “{option}”, as “{own}” then breaks a limit."
            else:
                template = "Under {family} it is “{option}”."
            option, family = each.option, the_copula(copula)
            words = {"option": option, "own": own, "problem": each.problem}
            sentences.append(Message(template, family=family, **words))
        if not own:
            start = Message("As modelled there is no best option. {why}", why=self.modelled.problem)
        elif sentences:
            start = Message("As modelled, the best option is “{own}”.", own=own)
        else:
            start = Message(
                "The best option is “{own}”, and no family makes another clearly better.",
                own=own,
            )
        return Series([start, *sentences], " ")

    def _agrees(self, other: Best) -> bool:
        """An option that is tied with the best one counts as no change."""
        own = self.modelled.option
        return other is self.modelled or bool(own and own in (other.option, *other.tied))

    @lazy
    def _bearing(self) -> dict[Link, Copula]:
        """The arcs that bear on the objective or on a limit under any option."""
        return {
            arc: own
            for node in self._aims
            for option in combinations(open_choices(self._whole, self._evidence, [node]))
            for arc, own in Bearing.of(self._whole, {**option, **self._evidence}, node).arcs.items()
        }

    def _changed(self, families: Families) -> Network:
        observed = (node for node in self._evidence if node not in self._whole.choices)
        return with_families(self._whole.ancestry([*self._aims, *observed]), families)

    def _best(self, families: Families) -> Best:
        network = self._changed(families) if families else self._whole
        most = self._most_cells
        if families and most and not adds_few_cells(network, self._changed(self._bearing), most):
            return Best(problem=TOO_LONG)
        try:
            found = DecisionResult(self._model, network, self._problem, self._evidence, "")
        except NoOptionLeftError:
            return Best(problem=Message("Every option breaks a limit."))
        except (InvalidInputError, TooWideError) as refusal:
            return Best(problem=refusal.message)
        return Best(
            found.best_option.label,
            tuple(each.label for each in found.options if each.is_tied),
            tuple(each.label for each in found.options if each.is_ruled_out),
        )
