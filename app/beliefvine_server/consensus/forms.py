"""The forms in which a facilitator types what the group says, and what they show back.

They get projected. So experts go unnamed and in the order of their answers, and are shown with
their equally weighted mixture, as other weights would give away their scores.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from beliefvine.charts.curves import LARGE_BINS, Curves
from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.io.native.fingerprint import digest
from beliefvine.lazy import lazy
from beliefvine.marginals import Distribution, Ordinal
from beliefvine.messages import Message, Series
from beliefvine.model.quantities import Node
from beliefvine.numerals import as_typed, percent
from beliefvine.protocol.events import Answer
from beliefvine.protocol.methods import Wording
from beliefvine.protocol.questions import (
    ArcQuestion,
    QuantileQuestion,
    Question,
    Reply,
    StateQuestion,
)
from beliefvine.results.curves import marginal_curves, overlaid
from beliefvine.study.agreeing import (
    ArcProposal,
    MarginalProposal,
    check_quantiles,
    plenary_question,
)
from beliefvine.study.candidates import Candidate, candidates, pool_candidate
from beliefvine.study.consensus import Consensus, GroupQuantiles
from beliefvine.study.panel_answers import PanelAnswers
from beliefvine.study.plenary import Plenary
from beliefvine_server.elicitation.answer_form import form_for
from beliefvine_server.elicitation.answer_form.base import AnswerForm, Preview
from beliefvine_server.errors import attempt
from beliefvine_server.web.forms import Fields

Asked = TypeVar("Asked", bound=Question)

_SHELF = {
    "quartiles": (Message("Quartiles"), (0.25, 0.5, 0.75)),
    "tertiles": (Message("Tertiles"), (1 / 3, 0.5, 2 / 3)),
}


@dataclass(frozen=True)
class PlenaryForm(ABC, Generic[Asked]):
    """One question to the group. The field `choice` is `pool` to take the pool as it stands."""

    template: ClassVar[str]
    plenary: Plenary
    question: Asked
    node: Node
    parent: Node | None
    wanted: str  # a way to answer, as a browser sent it

    @property
    @abstractmethod
    def ways(self) -> Mapping[str, Message]:
        """The ways to answer by name, of which the first is the usual one."""

    @property
    def way(self) -> str:
        return self.wanted if self.wanted in self.ways else next(iter(self.ways), "")

    @property
    @abstractmethod
    def wording(self) -> Wording | None: ...

    @property
    @abstractmethod
    def pooled(self) -> object:
        """What the pool in force has, or None."""

    @abstractmethod
    def filled_in(self, consensus: Consensus) -> dict[str, str]: ...

    @abstractmethod
    def preview(self, form: Fields) -> Any:
        """What the template shows of the numbers so far."""

    @abstractmethod
    def _proposal(self, form: Fields, is_pool: bool) -> MarginalProposal | ArcProposal: ...

    @lazy
    def panel(self) -> PanelAnswers:
        pool = self.plenary.pool.equally_weighted.reweighted(curve="mixture")
        return PanelAnswers(pool, self.node, self.parent)

    @lazy
    def rows(self) -> list[Sequence[float]]:
        """Each expert's usable answer, on the scale that they share."""
        found = (each.values for each in self.panel.usable)
        return sorted(found, key=lambda values: (values[len(values) // 2], *values))

    @property
    def together(self) -> Sequence[float] | None:
        """The pool of the `rows`."""
        return attempt(lambda: self.panel.pooled)["result"]

    @property
    def pool_stamp(self) -> str:
        return digest(self.pooled)[:16]

    def prefilled(self) -> Fields:
        """Numbers that no longer count are left out, so that one click cannot renew them."""
        if not (standing := self.plenary.standings.get(self.question.id)):
            return Fields()
        consensus = standing.consensus
        numbers = self.filled_in(consensus) if standing.counts else {}
        return Fields(numbers, rationale=consensus.rationale)

    def proposal(self, form: Fields) -> MarginalProposal | ArcProposal:
        """Refuses a form that showed another question, or another pool than the one it takes."""
        self.question.require_unchanged(form["fingerprint"] if self.way == self.wanted else "")
        if form["choice"] == "pool" and form["pool"] != self.pool_stamp:
            raise ConflictError(
                "The pool has changed since it was shown, so nothing was saved.", changed=True
            )
        if not form["rationale"].strip():
            raise InvalidInputError("Please give the group's reasons.", field="rationale")
        return self._proposal(form, form["choice"] == "pool")


@dataclass(frozen=True)
class Fitting:
    """What the group can choose from, and the picture and words for the one that is `shown`."""

    stated: GroupQuantiles | None = None
    refusal: Message | None = None
    offered: Sequence[Candidate] = ()
    shown: Candidate | None = None
    words: Message | None = None
    curves: Curves | None = None
    sketches: Mapping[str, Curves] = field(default_factory=dict)  # by candidate


class CurveForm(PlenaryForm[QuantileQuestion]):
    """A continuous node: the group's quantiles, and a choice of what is fitted to them."""

    template = "curve"

    @lazy
    def _levels(self) -> dict[str, tuple[Message, tuple[float, ...]]]:
        recorded = self.plenary.recorded.get(self.question.id)
        usual = {"study": self.question.levels} | {name: own for name, (_, own) in _SHELF.items()}
        levels = dict(usual)
        if recorded and (stated := recorded.quantiles):
            name = next((name for name in usual if usual[name] == stated.levels), "recorded")
            levels = {name: stated.levels} | usual
        return {
            name: _SHELF.get(name) or (Message("Quantiles at {levels}", levels=_listed(own)), own)
            for name, own in levels.items()
        }

    @property
    def ways(self) -> dict[str, Message]:
        return {name: title for name, (title, _) in self._levels.items()}

    @property
    def levels(self) -> tuple[float, ...]:
        return self._levels[self.way][1]

    @property
    def wording(self) -> Wording:
        return self.question.wording("quantiles")._replace(notes=())

    @lazy
    def pooled(self) -> Distribution | None:
        return attempt(lambda: self.plenary.pool.marginals.marginal(self.node))["result"]

    def filled_in(self, consensus: Consensus) -> dict[str, str]:
        if not (stated := consensus.quantiles) or stated.levels != self.levels:
            return {}
        offered = attempt(lambda: candidates(stated, self.node.frame))["result"] or ()
        chosen = next((each.name for each in offered if each.marginal == consensus.marginal), "")
        typed = {f"value{place}": as_typed(value) for place, value in enumerate(stated.values)}
        return typed | {"choice": chosen}

    def _stated(self, form: Fields) -> GroupQuantiles:
        names = [f"value{place}" for place in range(len(self.levels))]
        values = [form.number(name, self.node.unit) for name in names]
        for name, earlier, value in zip(names[1:], values, values[1:], strict=False):
            if value < earlier:
                raise InvalidInputError("No value can be below the one before it.", field=name)
        stated = GroupQuantiles.parse({"levels": self.levels, "values": values})
        check_quantiles(stated, self.node)
        return stated

    def _filled(self, form: Fields) -> list[bool]:
        return [bool(form[f"value{place}"].strip()) for place in range(len(self.levels))]

    def preview(self, form: Fields) -> Fitting:
        stated, refusal, offered = None, None, list[Candidate]()
        try:
            if all(self._filled(form)):
                stated = self._stated(form)
                offered += candidates(stated, self.node.frame)
        except InvalidInputError as error:
            stated, refusal = None, error.message
        if self.pooled:
            offered.append(pool_candidate(self.pooled, self.levels, stated))
        best = offered[0] if stated else None
        shown = next((each for each in offered if each.name == form["choice"]), best)
        curves = self._curves(shown, stated)
        return Fitting(
            stated,
            refusal,
            offered,
            shown,
            self.question.implications(shown.marginal) if shown else None,
            curves,
            {
                each.name: Curves(
                    curves.axis, curves.values, each.marginal.cdf(curves.values), has_needles=True
                )
                for each in offered
                if curves
            },
        )

    def _curves(self, shown: Candidate | None, stated: GroupQuantiles | None) -> Curves | None:
        """The experts' curves and their pool, with the one that is shown."""
        found = (each.marginals.get(self.node.id) for each in self.plenary.pool.interviews)
        own = sorted(filter(None, found), key=lambda each: each.quantile([0.5, 0.1, 0.9]).tolist())
        pooled = self.panel.pool.marginals.marginal(self.node)
        if not (first := pooled or (shown and shown.marginal)):
            return None
        curves = marginal_curves(first, self.node.scale, LARGE_BINS).with_needles()
        if not pooled:
            return replace(curves, options={"after": curves.before})
        if shown:
            ends = [*shown.marginal.quantile([0.02, 0.98]), *(stated.values if stated else ())]
            curves = replace(curves, axis=curves.axis.including(*ends))
        others = {str(number): each for number, each in enumerate(own, start=1)}
        return overlaid(curves, pooled, shown.marginal if shown else None, others)

    def _proposal(self, form: Fields, is_pool: bool) -> MarginalProposal:
        stated = None if is_pool and not any(self._filled(form)) else self._stated(form)
        offered = candidates(stated, self.node.frame) if stated else ()
        marginal = next((each.marginal for each in offered if each.name == form["choice"]), None)
        if not (marginal or is_pool):
            raise InvalidInputError("Choose a distribution.")
        fields = {"marginal": marginal, "quantiles": stated, "is_pool": is_pool}
        return MarginalProposal.parse(fields | {"rationale": form["rationale"]})


def _listed(levels: Sequence[float]) -> Series:
    return Series((Message("{percent}%", percent=percent(each)) for each in levels), last=" and ")


class _AsAnExpertForm(PlenaryForm[Asked]):
    """The group answers by an expert's methods, and gets the same feedback."""

    @property
    def ways(self) -> dict[str, Message]:
        question, recorded = self.question, self.plenary.recorded.get(self.question.id)
        if not question.methods:
            return {}
        used = recorded.method if recorded and not recorded.is_pool else None
        first = next((each for each in question.methods if each == used), question.default_method)
        return {n: question.method(n).title for n in (first, *question.alternatives(first))}

    @lazy
    def answer_form(self) -> AnswerForm[Any]:
        return form_for(self.plenary.interview, self.question, self.way)

    @property
    def wording(self) -> Wording | None:
        return self.question.wording(self.answer_form.method) if self.ways else None

    @abstractmethod
    def _pool_as_answer(self) -> Answer: ...

    def preview(self, form: Fields) -> Preview:
        if form["choice"] != "pool" or self.pooled is None:
            own = Fields(form, method=self.way, rationale="", unknown="")
            return replace(self.answer_form.preview(own), limiting=[])
        answer = self._pool_as_answer()
        words = self.question.feedback(answer)
        return replace(self.answer_form.picture(answer), answer=answer, words=words)


class StatesForm(_AsAnExpertForm[StateQuestion]):
    template = "states"

    @lazy
    def pooled(self) -> Distribution | None:
        return attempt(lambda: self.plenary.pool.marginals.marginal(self.node))["result"]

    def _as_answer(self, marginal: object) -> Answer:
        assert isinstance(marginal, Ordinal)
        return self.question.accept(Reply(method="probabilities", values=marginal.probabilities))

    def _pool_as_answer(self) -> Answer:
        return self._as_answer(self.pooled)

    def filled_in(self, consensus: Consensus) -> dict[str, str]:
        answer = self._as_answer(consensus.marginal)
        answered = StateQuestion(self.node, self.plenary.model.details, {answer.question: answer})
        return replace(self.answer_form, question=answered).filled_in(answer)

    def _proposal(self, form: Fields, is_pool: bool) -> MarginalProposal:
        fields: dict[str, object] = {"is_pool": is_pool, "rationale": form["rationale"]}
        if not is_pool:
            reply = Reply.parse({"method": self.way, **self.answer_form.numbers(form)})
            fields["marginal"] = self.question.distribution(self.question.accept(reply))
        return MarginalProposal.parse(fields)


class ArcForm(_AsAnExpertForm[ArcQuestion]):
    template = "arc"

    @lazy
    def pooled(self) -> float | None:
        arcs = attempt(lambda: self.plenary.pool.arcs.rank_correlations(self.node))["result"]
        return arcs[self.question.parent.id] if arcs and self.question.scale else None

    def _pool_as_answer(self) -> Answer:
        return self.question.accept(Reply(method="conditional", value=self.pooled))

    def filled_in(self, consensus: Consensus) -> dict[str, str]:
        return self.answer_form.filled_in(consensus.answer)

    def _proposal(self, form: Fields, is_pool: bool) -> ArcProposal:
        numbers = {} if is_pool else {"method": self.way, **self.answer_form.numbers(form)}
        return ArcProposal.parse(numbers | {"is_pool": is_pool, "rationale": form["rationale"]})


def plenary_form(plenary: Plenary, node: Node, parent: Node | None, way: str) -> PlenaryForm[Any]:
    kind: type[PlenaryForm[Any]] = ArcForm if parent else StatesForm if node.states else CurveForm
    return kind(plenary, plenary_question(plenary, node, parent), node, parent, way)
