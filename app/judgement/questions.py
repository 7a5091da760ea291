"""The questions of the protocol. Each judges the expert's latest answer to it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, cast, get_args

from pydantic import Field

from app.engine.marginals import Ordinal, Quantiles
from app.engine.orthant import LARGEST_DIMENSION
from app.errors import ConflictError, InvalidInputError
from app.judgement.answers import Answer, AnswerMethod, Shown
from app.judgement.methods import ArcScale, Method, conditioned_on
from app.judgement.model import Details, Node, Seed
from app.judgement.ranges import End, OpenRange, natural_limits, open_ends
from app.judgement.staleness import drift, is_about_the_same, redefinition
from app.judgement.wording import (
    arc_wording,
    level_name,
    listing,
    quantiles_wording,
    quoted,
    states_wording,
)
from app.numerals import show, with_unit
from app.values import Number, Text, Value

State = Literal["open", "waiting", "answered", "skipped", "stale"]
Kind = Literal["seed", "marginal", "arc"]


class Reply(Value):
    """`values` answer a marginal and `value` an arc. The method `unknown` is "I don't know"."""

    method: Literal[Method, "quantiles", "probabilities", "unknown"]
    value: Number | None = Field(
        default=None, description="For an arc. Send a count of 70 in 100 as 0.7"
    )
    values: tuple[Number, ...] | None = Field(
        default=None,
        description="Rising quantiles at the question's `levels`, or a probability for each state",
    )
    can_pass: dict[End, bool] | None = Field(
        default=None,
        description="With quantiles, it settles `open_ranges`: whether the quantity can be below "
        "zero (`low`) or above 100% (`high`). If it cannot, the expert's curve ends there",
    )
    rationale: Text = Field(default="", description="Why the expert thinks so")


def stamp(said: Answer | Reply | None) -> str:
    """Tells what was said apart, to the 15 digits that spreadsheets keep."""
    numbers = [] if said is None else [said.value] if said.value is not None else said.values or []
    words = said and (said.method, said.rationale.split(), [f"{number:.14g}" for number in numbers])
    return "s" + hashlib.sha256(repr(words).encode()).hexdigest()[:10]


def question_id(node: Node | Seed, parent: Node | None = None) -> str:
    if parent:
        return f"arc-{node.key}-{parent.key}"
    return f"{'seed' if isinstance(node, Seed) else 'marginal'}-{node.key}"


class Question(ABC):
    id: str
    node: Node | Seed
    answer: Answer | None
    state: State = "open"
    cause: str | None = None  # why it is stale or waiting
    change: str | None = None  # how the question differs from the one that was answered

    @property
    def kind(self) -> Kind:
        return "seed" if isinstance(self.node, Seed) else "marginal"

    @property
    def title(self) -> str:
        return self.node.title

    @property
    @abstractmethod
    def methods(self) -> Sequence[AnswerMethod]: ...

    @property
    def default_method(self) -> AnswerMethod:
        return self.methods[0]

    @property
    def printed_method(self) -> AnswerMethod:
        """That of questionnaires and sheets, which cannot follow from earlier answers."""
        return self.default_method

    @abstractmethod
    def shown(self, method: AnswerMethod) -> Shown:
        """The question as it is put now."""

    @abstractmethod
    def accept(self, reply: Reply) -> Answer:
        """The answer to store. Refuses a reply that is not feasible."""

    def open_ranges(self, answer: Answer) -> list[OpenRange]:
        """Where an answer's curve passes a limit about which nobody has said anything."""
        return []

    @property
    def fingerprint(self) -> str:
        """Changes with the question's meaning, so that no answer lands on one never seen."""
        meant = {"levels", "frame", "given", "thresholds", "meanings"}
        basis = self.shown("exceedance").model_dump_json(include=meant)
        return hashlib.sha256(basis.encode()).hexdigest()[:16]

    @property
    def screen_fingerprint(self) -> str:
        """Also changes with what an answer would imply, which a screen reads back."""
        return self.fingerprint

    def is_done_in(self, round: int) -> bool:
        """A seed is asked in one round only."""
        is_usable = self.state in ("answered", "skipped")
        is_current = self.answer is not None and self.answer.round == round
        return is_usable and (is_current or self.kind == "seed")

    def is_locked_in(self, round: int) -> bool:
        """A seed's answer is final once its round is closed, as the truth may have got out."""
        is_earlier = self.answer is not None and self.answer.round < round
        return self.kind == "seed" and is_earlier and self.is_done_in(round)

    def is_repeated_by(self, reply: Reply) -> bool:
        """Whether the reply says nothing but what the latest answer does."""
        return (
            self.answer is not None
            and stamp(reply) == stamp(self.answer.replace(rationale=reply.rationale))
            and reply.rationale.split() in ([], self.answer.rationale.split())
        )

    def require_open(self, round: int) -> None:
        if self.answer and self.is_locked_in(round):
            raise ConflictError(
                f"{quoted(self.node)} was answered in round {self.answer.round}, which is closed, "
                "so that answer is final."
            )

    def require_unchanged(self, fingerprint: str) -> None:
        if fingerprint not in (self.fingerprint, self.screen_fingerprint):
            raise ConflictError(
                "This question changed while you were answering, so nothing was saved. Please "
                "read it again.",
                changed=True,
            )

    def _answer(self, reply: Reply, **implied: object) -> Answer:
        expected = {"unknown": None, "quantiles": "values", "probabilities": "values"}.get(
            reply.method, "value"
        )
        for name in ("value", "values"):
            if (getattr(reply, name) is None) == (name == expected):
                need = "needs" if name == expected else "takes no"
                raise InvalidInputError(f"The method {reply.method} {need} '{name}'.", field=name)
        if reply.can_pass and reply.method != "quantiles":
            raise InvalidInputError("Only quantiles take 'can_pass'.", field="can_pass")
        said = reply.model_dump(include=set(Reply.model_fields))
        return Answer(question=self.id, shown=self.shown(reply.method), **said, **implied)


class _MarginalQuestion(Question):
    def __init__(self, node: Node | Seed, latest: Mapping[str, Answer]) -> None:
        self.id, self.node = question_id(node), node
        self.answer = answer = latest.get(self.id)
        if answer and answer.values is None:
            self.state = "skipped"
        elif answer and answer.values is not None:
            self.change = redefinition(answer.shown, [node])
            self.cause = self.change or self._use(answer)
            self.state = "stale" if self.cause else "answered"

    @abstractmethod
    def _use(self, answer: Answer) -> str | None:
        """Takes an answer as the marginal, or says why it no longer can be."""


class QuantileQuestion(_MarginalQuestion):
    """A node's marginal, or a seed."""

    marginal: Quantiles | None = None  # the usable answer

    def __init__(self, node: Node | Seed, details: Details, latest: Mapping[str, Answer]) -> None:
        self.levels = details.levels
        super().__init__(node, latest)

    def _use(self, answer: Answer) -> str | None:
        if answer.shown.levels != self.levels:
            return "Other quantiles are asked now."
        if answer.shown.frame == self.node.frame and not answer.can_pass:  # checked when given
            self.marginal = Quantiles.model_construct(**self._fields(answer))
            return None
        try:
            self.marginal = self.curve(answer)
        except InvalidInputError as refusal:
            return f"The range of {quoted(self.node)} changed. {refusal}"
        return None

    @property
    def methods(self) -> Sequence[AnswerMethod]:
        return ("quantiles",)

    def curve(self, answer: Answer) -> Quantiles:
        return Quantiles.parse(self._fields(answer))

    def open_ranges(self, answer: Answer) -> list[OpenRange]:
        if self.kind == "seed" or answer.values is None:  # of a seed, only the quantiles count
            return []
        return open_ends(self.node, self.curve(answer), [answer.statement])

    def _fields(self, answer: Answer) -> dict[str, Any]:
        node = self.node
        ends = {"low": node.low, "high": node.high}
        if said := answer.can_pass:
            for end, limit in natural_limits(node.unit).items():
                if said.get(end) is False:
                    bound, tighter = ends[end], max if end == "low" else min
                    ends[end] = limit if bound is None else tighter(bound, limit)
        return {"levels": self.levels, "values": answer.values, "scale": node.scale, **ends}

    def shown(self, method: AnswerMethod) -> Shown:
        return Shown(
            wording=quantiles_wording(self.node),
            unit=self.node.unit,
            levels=self.levels,
            frame=self.node.frame,
            meanings={self.node.key: self.node.meaning},
        )

    def accept(self, reply: Reply) -> Answer:
        if reply.method not in ("quantiles", "unknown"):
            raise InvalidInputError("This question is answered by quantiles.", field="method")
        answer = self._answer(reply)
        if reply.values is not None:
            for (first, low), (second, high) in pairwise(
                zip(self.levels, reply.values, strict=False)
            ):
                if high <= low:
                    raise InvalidInputError(
                        f"{level_name(second)} must be above {level_name(first)}, but "
                        f"{high:.12g} is not above {low:.12g}.",
                        field="values",
                    )
            try:
                self.curve(answer)
            except InvalidInputError as refusal:
                raise InvalidInputError(
                    f"These values do not work for {quoted(self.node)}. {refusal}", field="values"
                ) from None
        return answer


class StateQuestion(_MarginalQuestion):
    """An ordinal node's marginal."""

    node: Node
    marginal: Ordinal | None = None  # the usable answer

    def __init__(self, node: Node, details: Details, latest: Mapping[str, Answer]) -> None:
        self.cases = details.cases
        super().__init__(node, latest)

    def _use(self, answer: Answer) -> None:
        self.marginal = self.law(answer.values or ())

    @property
    def methods(self) -> Sequence[AnswerMethod]:
        return ("probabilities",)

    def shares_by_state(self) -> Sequence[float | None]:
        """What the latest answer gave each of today's states, unless more than they changed."""
        if self.marginal:
            return self.marginal.probabilities
        shown = self.answer.shown if self.answer else None
        if not (self.answer and shown and is_about_the_same(shown, self.node)):
            return []
        said = dict(zip(shown.states, self.answer.values or (), strict=False))
        return [said.get(state) for state in self.node.states]

    def law(self, values: Sequence[float]) -> Ordinal:
        return Ordinal.parse({"states": self.node.states, "probabilities": values})

    def shown(self, method: AnswerMethod) -> Shown:
        node = self.node
        wording = states_wording(node, self.cases)
        return Shown(wording=wording, states=node.states, meanings={node.key: node.meaning})

    def accept(self, reply: Reply) -> Answer:
        if reply.method not in ("probabilities", "unknown"):
            raise InvalidInputError("This question is answered by probabilities.", field="method")
        answer = self._answer(reply)
        if reply.values is not None:
            self.law(reply.values)
        return answer


class ArcQuestion(Question):
    """`scale` is None while an earlier arc of the node lacks a usable answer."""

    node: Node
    rank: float | None = None  # what the usable answer implies now

    def __init__(
        self,
        node: Node,
        parent: Node,
        *,
        given: Sequence[Node],
        scale: ArcScale | None,
        obstacle: str | None,
        medians: Mapping[str, float],
        details: Details,
        latest: Mapping[str, Answer],
        max_drift: float,
    ) -> None:
        self.id, self.node, self.parent = question_id(node, parent), node, parent
        self.given, self.scale, self.cases = tuple(given), scale, details.cases
        self.medians, self.obstacle = medians, obstacle
        self.answer = answer = latest.get(self.id)
        if answer and answer.value is not None:
            self.change = self._change_since(answer)
        if answer and answer.value is None:
            self.state = "skipped"
        elif scale is None:
            self.state, self.cause = "waiting", obstacle
        elif answer:
            if (implied := None if self.change else self.implied_by(answer)) is None:
                self.cause = self.change or "It no longer fits the answers before it."
            else:
                self.cause = drift(answer.rank_correlation, implied, max_drift)
            self.state, self.rank = ("stale", None) if self.cause else ("answered", implied)

    @property
    def kind(self) -> Kind:
        return "arc"

    @property
    def title(self) -> str:
        return f"{self.parent.title} → {self.node.title}"

    @property
    def methods(self) -> Sequence[Method]:
        return self.scale.methods if self.scale else ()

    @property
    def default_method(self) -> AnswerMethod:
        return self.scale.default if self.scale else "conditional"

    @property
    def printed_method(self) -> Method:
        has_states = any(each.states for each in (*self.given, self.parent, self.node))
        is_countable = len(self.given) + 2 <= LARGEST_DIMENSION and not has_states
        return "exceedance" if is_countable else "concordance"

    @property
    def screen_fingerprint(self) -> str:
        bounds = self.scale.bounds("unconditional") if self.scale else ()
        counts = (
            self.scale.bounds("exceedance") if self.scale and "exceedance" in self.methods else ()
        )
        return ":".join([self.fingerprint, *(f"{end:.3f}" for end in (*bounds, *counts))])

    def implied_by(self, answer: Answer) -> float | None:
        """The conditional rank correlation that an answer implies now, if it is feasible."""
        if self.scale is None or answer.value is None:
            return None
        try:
            return self.scale.rank(_arc_method(answer.method), answer.value)
        except InvalidInputError:
            return None

    def shown(self, method: AnswerMethod) -> Shown:
        method = _arc_method(self.default_method if method == "unknown" else method)
        spoken_of = conditioned_on(method, [each.key for each in self.given])
        nodes = [self.node, self.parent, *(each for each in self.given if each.key in spoken_of)]
        thresholds = {
            each.key: self.medians[each.key]
            for each in nodes
            if method == "exceedance" and each.key in self.medians
        }
        return Shown(
            wording=arc_wording(method, self.node, self.parent, self.given, thresholds, self.cases),
            given=tuple(each.key for each in self.given),
            thresholds=thresholds,
            meanings={each.key: each.meaning for each in nodes},
        )

    def accept(self, reply: Reply) -> Answer:
        if reply.method == "unknown":
            return self._answer(reply)
        if self.scale is None:
            raise ConflictError(f"This question has to wait. {self.obstacle}")
        method = _arc_method(reply.method)
        rank = None if reply.value is None else self.scale.rank(method, reply.value)
        return self._answer(reply, rank_correlation=rank)

    def _change_since(self, answer: Answer) -> str | None:
        shown, nodes = answer.shown, [self.node, self.parent, *self.given]
        now = conditioned_on(answer.method, [each.key for each in self.given])
        if set(now) != set(conditioned_on(answer.method, shown.given)):
            names = listing([quoted(each) for each in self.given]) or "no other influence"
            return f"The influences before this one changed. It now comes after {names}."
        if cause := redefinition(shown, nodes):
            return cause
        for each in nodes:
            then, median = shown.thresholds.get(each.key), self.medians.get(each.key)
            if then is not None and median is not None and then != median:
                if each.states:
                    return f"The states of {quoted(each)} that count as high changed."
                return (
                    f"The median of {quoted(each)} changed from {show(then, 12)} to "
                    f"{with_unit(show(median, 12), each.unit)}."
                )
        return None


def _arc_method(method: AnswerMethod) -> Method:
    if method not in get_args(Method):
        raise InvalidInputError(f"An arc cannot be answered by {method}.", field="method")
    return cast(Method, method)
