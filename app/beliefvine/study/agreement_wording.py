"""Whether experts and weightings agree with the pool's best option, in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from beliefvine.messages import Series
from beliefvine.model.phrases import listing
from beliefvine.numerals import counted
from beliefvine.results.decision_wording import (
    Aim,
    bound_of,
    figure_with_unit,
    named,
    share,
    statistic_of,
)
from beliefvine.results.preference import Preference
from beliefvine.study.pivots import Flip, Pivot


def of_experts(pool: Preference, experts: Mapping[str, Preference]) -> str:
    """`experts` are by code."""
    return _sentence(pool, experts, "expert", are_named=True)


def of_weightings(pool: Preference, others: Mapping[str, Preference]) -> str:
    """`others` are the weightings that are not in force."""
    return _sentence(pool, others, "other weighting", are_named=False) if others else ""


def _sentence(
    pool: Preference, sources: Mapping[str, Preference], noun: str, *, are_named: bool
) -> str:
    by_finding: dict[str, list[str]] = defaultdict(list)
    for name, each in sources.items():
        by_finding[_finding(each)].append(name)
    agreeing, total = by_finding.pop(_finding(pool), []), counted(len(sources), noun)

    def among(count: int) -> str:
        if count < len(sources):
            return f"{count or 'none'} of {total}"
        return {1: f"the one {noun}", 2: f"both {noun}s"}.get(count, f"all {total}")

    if pool.label is None:
        by_finding = {_finding(pool): ["the pool"] * are_named + agreeing} | by_finding
        parts = []
    else:
        subject = f"the pool's option, “{pool.label}”," if are_named else f"“{pool.label}”"
        parts = [f"{subject} is the best for {among(len(agreeing))}"]
    parts += (
        f"for {listing(names) if are_named else among(len(names))}, {finding}"
        for finding, names in by_finding.items()
        if names
    )
    words = "; ".join(parts)
    return f"{words[0].upper()}{words[1:]}."


def _finding(own: Preference) -> str:
    match own.stance:
        case "same" | "other":
            return f"“{own.label}” is the best"
        case "close":
            return "it is too close to call"
        case "no_option":
            return "no option meets the limits"
    return "it could not be worked out"


def consequences(aim: Aim, own: Preference) -> Iterator[str]:
    """What becomes of the pool's option by some numbers."""
    for each in own.broken:
        model, node, limit = aim.model, each.node, each.constraint
        value = figure_with_unit(model, node, each.figure)
        yield (
            f"It {'may break' if each.is_close else 'breaks'} a limit: the "
            f"{statistic_of(model, node, limit.statistic)} is "
            f"{'not resolved' if each.figure.value is None else value}, and must be "
            f"{bound_of(model, node, limit)}."
        )
    if own.stance == "same":
        yield "It is the best."
    elif own.loss is not None and own.loss > 0:
        yield f"It loses {aim.amount(own.loss, own.loss_error or 0)} against “{own.label}”."
    elif own.loss:
        yield f"Taking “{own.label}” instead loses {aim.amount(own.loss, own.loss_error or 0)}."
    if own.stance == "close":
        yield "The sampling error leaves this too close to call."


def effects(aim: Aim, pivot: Pivot) -> Iterator[str]:
    """Whose answers to a question change the best option, or else whose comes nearest."""
    alike = defaultdict(list)
    for each in pivot.flips:
        alike[each.label, each.is_by_limit, tuple(x.node for x in each.broken)].append(each)
    if alike:
        yield "Yes."
    yield from (_flipping(aim, flips) for flips in alike.values())
    if not pivot.flips and (nearest := pivot.nearest):
        who = _answers(nearest.codes)
        goal = f"making “{nearest.toward}” the best" if nearest.toward else "a limit"
        if nearest.share < 1:
            no = "No. " * (not pivot.unknown)
            yield f"{no}With {who}, it goes {share(nearest.share)} of the way to {goal}."
        else:
            yield f"With {who}, it is within the sampling error of {goal}."
    elif pivot.is_idle:
        yield "No, and no answer clearly brings that nearer."


def _flipping(aim: Aim, flips: Sequence[Flip]) -> str:
    most = max(flips, key=lambda each: abs(each.loss or 0))
    words = f"With {_answers([code for each in flips for code in each.codes])}, "
    if most.label is None:
        return f"{words}no option meets the limits."
    if most.broken:
        titles = named(dict.fromkeys(aim.model.by_id[each.node].title for each in most.broken))
        words += f"the pool's option breaks the limit on {titles}, and “{most.label}” is the best"
    else:
        words += f"“{most.label}” {'meets the limits and ' * most.is_by_limit}is the best"
    if most.loss:
        amount = "up to " * (len(flips) > 1) + aim.amount(most.loss, most.loss_error or 0)
        words += f", by {amount}" if most.loss > 0 else f", at a loss of {amount}"
    return f"{words}."


def _answers(codes: Sequence[str]) -> str:
    in_order = sorted(codes, key=lambda code: (len(code), code))
    return f"the answer of {Series(in_order, last=' or ')}"
