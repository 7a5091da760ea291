"""A belief net that is written in code."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from beliefvine.belief_net import BeliefNet
from beliefvine.errors import InvalidInputError
from beliefvine.io.native.network_file import read_network
from beliefvine.marginals import Distribution, as_marginal
from beliefvine.messages import NodeId
from beliefvine.model.asking import Nature
from beliefvine.model.limits import Limits
from beliefvine.model.outcomes import Constraint, Goal, Outcome
from beliefvine.model.quantities import states_of
from beliefvine.network.copulas import Copula
from beliefvine.protocol.source import Source
from beliefvine.results.arguments import as_copula, as_number, shown
from beliefvine.results.outcome_arguments import OutcomeLike, as_constraints, as_outcome
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study


@dataclass(frozen=True)
class Node:
    """A node for `build`. It has a `marginal` with any `parents`, a `formula`, or `options`.

    - `id`: a letter, and then letters, digits or `_`.
    - `marginal`: one of `beliefvine.marginals`, or a frozen SciPy distribution. A node with states
      has an `Ordinal`.
    - `parents`: each parent's id with the rank correlation of its arc. The order matters, as each
      correlation is conditional on the parents before it.
    - `copulas`: the families of the arcs from some of the parents, such as `{"surge": "gumbel"}`.
      `"gumbel"` ties the node's high extremes to the parent's extremes, and `"clayton"` its low
      ones. Under `"frank"`, extremes rarely come together. All other arcs are `"normal"`.
    - `formula`: of other nodes' ids, such as `"strength - load"`.
    - `options`: the names of two or more, which make it a choice. Formulas test it like a state.
    - `outcome`: `True` marks a node that results lead with. So does a list of what to state of it,
      such as `["mean", "P80", {"above": 30}, {"below": 0}]`. The last two are the chances of
      passing a limit, which is a state's name if the node's states are not numbers.
    - `goal`: `"min"` or `"max"` makes it the objective, whose mean `decide` is to optimise.
    - `constraints`: limits that rule options out, such as `[{"at_most": 1e-5}]` on its mean or
      chance, or `[{"statistic": "P95", "at_least": 0}]` with any statistic of an outcome.
    - `group`: a name that it shares with other nodes. A formula takes them all, as in
      `sum(costs)`, and a decision values finding them out together.
    - `dossier`: background for experts, in Markdown.
    - `nature`: `"true_value"` if it has one value, which is unknown, or `"varying"` if it differs
      from case to case. That decides how experts are asked, and changes no number.
    - `event` and `wording`: of two states, the one whose chance experts are asked, and a question
      in place of the standard one.
    """

    id: str
    marginal: Any = None
    _: KW_ONLY
    parents: Mapping[str, float] = field(default_factory=dict)
    copulas: Mapping[str, Copula] = field(default_factory=dict)
    formula: str | None = None
    options: Sequence[str] | None = None
    label: str = ""
    unit: str = ""
    description: str = ""
    outcome: OutcomeLike = False
    goal: Goal | None = None
    constraints: Sequence[Constraint | Mapping[str, Any]] = ()
    group: str | None = None
    dossier: str | None = None
    nature: Nature | None = None
    event: str | None = None
    wording: str | None = None


def build(nodes: Iterable[Node], *, name: str = "Untitled model") -> BeliefNet:
    """A belief net of these nodes, which may come in any order.

    >>> net = build([
    ...     Node("load", scipy.stats.norm(10, 2), unit="kN"),
    ...     Node("wear", Lognormal(mu=0, sigma=0.5), parents={"load": 0.6}),
    ...     Node("worn", formula="wear > 2"),
    ... ])
    """
    listed: list[Any] = list(nodes) if isinstance(nodes, Iterable) else [None]
    if not all(isinstance(node, Node) for node in listed):
        raise InvalidInputError("Give a list of `beliefvine.Node`.", field="nodes")
    marginals, fields = zip(*map(_parts, listed), strict=True) if listed else ((), ())
    # A file cannot hold every SciPy distribution, so the marginals go in once the rest is checked.
    model = read_network({"name": name, "nodes": list(fields)}, Limits())
    pairs = zip(model.nodes, marginals, strict=True)
    model = model.having(*(node.replace(marginal=each).as_written() for node, each in pairs))
    return resolve(Study(model), Source.TEAM)


def _parts(node: Node) -> tuple[Distribution | None, dict[str, Any]]:
    """Its marginal, and the rest of it as a network file would give it."""
    try:
        if sum(each is not None for each in (node.marginal, node.formula, node.options)) != 1:
            raise InvalidInputError(
                "It needs either a marginal or a formula, or else a choice's options.",
                field="marginal",
            )
        arcs = _arcs(node)
        marginal = None if node.marginal is None else as_marginal(node.marginal)
        outcome = as_outcome(node.outcome)
        if node.goal or node.constraints:
            decision = {"goal": node.goal, "constraints": as_constraints(node.constraints)}
            outcome = Outcome.parse(dict(outcome or Outcome()) | decision)
    except InvalidInputError as refusal:
        raise refusal.within("Node {node}: {reason}", node=NodeId(node.id)) from None
    merged = "copulas", "goal", "constraints"
    fields = {name: x for name, x in vars(node).items() if name not in merged}
    return marginal, fields | {
        "marginal": None,
        "states": states_of(marginal),
        "parents": arcs,
        "ask": {"marginal": False, "arcs": False},
        "outcome": outcome,
    }


def _arcs(node: Node) -> list[dict[str, Any]]:
    if not isinstance(node.parents, Mapping):
        raise InvalidInputError(
            "The parents are a dictionary from ids to rank correlations.", field="parents"
        )
    if not isinstance(node.copulas, Mapping):
        raise InvalidInputError(
            "The copulas are a dictionary from parents' ids to families.", field="copulas"
        )
    for id in node.copulas.keys() - node.parents.keys():
        raise InvalidInputError(
            "{id} has a copula, but is not among the parents.", id=shown(id), field="copulas"
        )
    return [
        {
            "id": id,
            "rank_correlation": as_number(number),
            "copula": as_copula(node.copulas.get(id)) or "normal",
        }
        for id, number in node.parents.items()
    ]
