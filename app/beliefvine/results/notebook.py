"""How a notebook shows the result of conditioning."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from beliefvine.charts.curves import CARD_BINS, Curves
from beliefvine.charts.rendering import notebook_html
from beliefvine.messages import Message
from beliefvine.model.quantities import Node
from beliefvine.results.by_option import OptionResult
from beliefvine.results.headlines import Headline
from beliefvine.results.summaries import NodeSummary

if TYPE_CHECKING:
    from beliefvine.results.condition import ConditionResult

_MOST_DRAWN = 30


class _Row(NamedTuple):
    node: Node
    option: str = ""
    problem: Message | None = None
    before: tuple[Headline, NodeSummary] | None = None
    after: tuple[Headline, NodeSummary] | None = None
    curves: Curves | None = None


def distributions_html(result: "ConditionResult") -> str:
    """A row for each target, and for each option of one that is undecided."""
    options = {id: group.by_option for group in result.by_choices for id in group.undecided}
    ids = result.model.outcomes_first([*result.undecided, *result])
    wanted = ((id, option) for id in ids for option in options.get(id) or (None,))
    shown = list(islice(wanted, _MOST_DRAWN))
    plain = _rows(result.keeping([id for id, option in shown if not option]))
    rows = [_option_row(result, id, option) if option else next(plain) for id, option in shown]
    hidden = len(result) + sum(map(len, options.values())) - len(rows)
    return notebook_html("distributions", result=result, rows=rows, hidden=hidden)


def _option_row(whole: "ConditionResult", id: str, option: "OptionResult[ConditionResult]") -> _Row:
    if problem := option.problem:
        return _Row(whole.model.by_id[id], option.label, problem)
    return next(_rows(option.result.keeping([id]), option.label))


def _rows(result: "ConditionResult", option: str = "") -> Iterator[_Row]:
    """A node has no `before` if it depends on a choice until another node is set."""
    model, undefined = result.model, result.before.undefined | result.undefined
    defined = result.without(undefined)
    with_states = (node.id for node in model.nodes if node.states)
    drawn = defined.without({*with_states, *model.yes_no, *result.before.undecided})
    curves = drawn.curves(2 * CARD_BINS)
    before, after = _numbers(defined.before), _numbers(defined)
    for id in result:
        node = model.by_id[id]
        yield _Row(node, option, undefined.get(id), before.get(id), after.get(id), curves.get(id))


def _numbers(result: "ConditionResult") -> dict[str, tuple[Headline, NodeSummary]]:
    summaries = result.summaries()
    return {id: (headline, summaries[id]) for id, headline in result.headlines().items()}
