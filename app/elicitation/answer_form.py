"""An answer as the interview's form holds it, and what the form says back."""

from dataclasses import dataclass, field
from typing import Any

from app.charts.curves import LARGE_BINS, Curves, marginal_curves
from app.charts.scatter import dividing_lines, typical_cases
from app.elicitation import feedback
from app.elicitation.schemas import Submission
from app.errors import InvalidInputError
from app.judgement.answers import Answer
from app.judgement.interview import Interview
from app.judgement.methods import Method
from app.judgement.questions import ArcQuestion, QuantileQuestion, Question, StateQuestion
from app.judgement.wording import as_asked
from app.numerals import exact, show
from app.web.forms import Fields


@dataclass(frozen=True)
class Preview:
    """What a typed answer means, or why it cannot be saved."""

    refusal: str | None = None
    limiting: list[ArcQuestion] = field(default_factory=list)
    answer: Answer | None = None
    words: str | None = None
    curves: Curves | None = None
    cases: list[tuple[float, float]] | None = None
    lines: tuple[float, float] = (50, 50)


def prefilled(question: Question, method: Method | None) -> Fields:
    """The earlier answer, restated if the expert has switched to another method."""
    answer = question.answer
    wanted = method or (answer.method if answer else None)
    form = Fields(
        method=wanted if wanted and wanted in question.methods else question.default_method
    )
    if isinstance(question, QuantileQuestion) and answer and answer.values:
        # Numbers in another unit must not be confirmable with one tap.
        is_converted = question.state == "stale" and answer.shown.unit != question.node.unit
        said = {} if is_converted else dict(zip(answer.shown.levels, answer.values, strict=False))
        for place, level in enumerate(question.levels):
            form[f"value{place}"] = exact(said[level]) if level in said else ""
    elif isinstance(question, StateQuestion) and answer and answer.values:
        by_state = dict(zip(answer.shown.states, answer.values, strict=False))
        for place, state in enumerate(question.node.states):
            share = (
                question.marginal.probabilities[place] if question.marginal else by_state.get(state)
            )
            form[f"value{place}"] = "" if share is None else exact(float(f"{100 * share:.12g}"))
    elif answer and answer.value is not None and answer.method == form["method"]:
        form["value"] = as_asked(answer.value, answer.method)
    elif isinstance(question, ArcQuestion) and question.scale and question.rank is not None:
        chosen = _method(question, form)
        form["value"] = as_asked(question.scale.answer(chosen, question.rank), chosen, 3)
    return form


def read_submission(question: Question, form: Fields) -> Submission:
    fields: dict[str, Any] = {name: form[name] for name in ("method", "rationale", "fingerprint")}
    if form["unknown"]:
        fields["method"] = "unknown"
    elif isinstance(question, QuantileQuestion):
        fields["values"] = [_quantile(question, form, name) for name in _names(question)]
    elif isinstance(question, StateQuestion):
        fields["values"] = form.shares(len(question.node.states))
    elif isinstance(question, ArcQuestion) and question.scale:
        method = _method(question, form)
        fields["value"] = form.arc_answer("value", method, question.scale.bounds(method))
    return Submission.parse(fields)


def _quantile(question: QuantileQuestion, form: Fields, name: str) -> float:
    """People give a bound itself for "next to nothing", and need to hear what to type instead."""
    node = question.node
    value = form.number(name, node.unit)
    low = 0 if node.low is None and node.scale == "log" else node.low
    if value in (low, node.high):
        side = "above" if value == low else "below"
        raise InvalidInputError(
            f"It is always {side} {show(value, 12)}. If you think that it can come that far, "
            f"type a value just {side} it, and say so in your reason.",
            field=name,
        )
    return value


def preview(interview: Interview, question: Question, form: Fields) -> Preview:
    filled = [name for name in _names(question) if form[name].strip()]
    if question.state == "waiting" or not filled:
        return Preview()
    try:
        if len(filled) < len(_names(question)):
            return _so_far(question, form, filled)
        answer = question.accept(read_submission(question, form))
    except InvalidInputError as refusal:
        if isinstance(question, ArcQuestion) and "bounds" in refusal.details:
            if question.given and form["method"] != "conditional":
                return Preview(str(refusal), interview.limiting(question))
            return Preview(f"{refusal} The very ends would mean a link without any exception.")
        return Preview(str(refusal))
    if isinstance(question, QuantileQuestion) and answer.values:
        marginal = question.curve(answer)
        return Preview(
            answer=answer,
            words=feedback.in_words(question, answer),
            curves=marginal_curves(marginal, question.node.scale, LARGE_BINS),
        )
    rank = answer.rank_correlation
    if isinstance(question, ArcQuestion) and question.scale and rank is not None:
        return Preview(
            answer=answer,
            words=feedback.in_words(question, answer),
            cases=typical_cases(question.scale, rank, given_above=answer.method == "exceedance"),
            lines=dividing_lines(question.scale),
        )
    return Preview(answer=answer)


def _so_far(question: Question, form: Fields, filled: list[str]) -> Preview:
    if not isinstance(question, StateQuestion):
        return Preview()
    total = round(sum(form.number(name, "%") for name in filled), 9)
    if total > 100:
        return Preview(f"These already add up to {show(total, 9)}, and must add up to 100.")
    return Preview(words=f"That leaves {show(100 - total, 9)} of 100 for the empty boxes.")


def _names(question: Question) -> list[str]:
    if isinstance(question, QuantileQuestion):
        return [f"value{place}" for place in range(len(question.levels))]
    if isinstance(question, StateQuestion):
        return [f"value{place}" for place in range(len(question.node.states))]
    return ["value"]


def _method(question: ArcQuestion, form: Fields) -> Method:
    for method in question.methods:
        if method == form["method"]:
            return method
    raise InvalidInputError("This question cannot be answered in that way. Please reload the page.")
