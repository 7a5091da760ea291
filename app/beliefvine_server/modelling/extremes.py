"""The panel in which Draw compares the copulas that an arc can have."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from scipy.special import ndtr, ndtri

from beliefvine.charts.scatter import Corner, Scatter, Tail
from beliefvine.inference.pair_copula.families import STRONGEST_ARC, pair_copula
from beliefvine.marginals import Ordinal
from beliefvine.messages import Message
from beliefvine.model.copula_words import End
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine_server.access import Access
from beliefvine_server.errors import attempt

Basis = Literal["team", "pool", "example"]

_EXAMPLE = 0.5  # the rank correlation that is drawn where the arc's own would show nothing
_RARE = 0.01


class Extreme(NamedTuple):
    """A node's first or last `state` or, without one, the rarest 1% at one end."""

    tail: Tail
    state: str | None
    title: str

    @classmethod
    def of(cls, node: Node, end: End, *, by_state: bool) -> "Extreme":
        place, sign = (-1, -1) if end == "high" else (0, 1)
        marginal, share, state = node.marginal, _RARE, None
        if by_state and isinstance(marginal, Ordinal) and 0 < marginal.probabilities[place] < 1:
            share, state = marginal.probabilities[place], node.states[place]
        return cls(Tail(end, sign * float(ndtri(share))), state, node.title)

    @property
    def words(self) -> Message:
        if self.state:
            return Message("“{title}” is “{state}”", title=self.title, state=self.state)
        if self.tail.end == "high":
            return Message("“{title}” is in its highest 1%", title=self.title)
        return Message("“{title}” is in its lowest 1%", title=self.title)


class Option(NamedTuple):
    copula: Copula
    scatter: Scatter
    chances: list[float]  # of the child's extreme given the parent's, for each of the panel's pairs


@dataclass(frozen=True)
class Panel:
    """The four copulas of one arc, drawn at `rank_correlation`."""

    parent: Node
    given: list[Node]  # the earlier parents
    own: float | None  # the team's number, or else the pool's
    rank_correlation: float
    basis: Basis
    pairs: list[tuple[Extreme, Extreme]]  # the child's high and low one, each with the parent's
    is_latent: bool  # an extreme is that of the continuous variable behind states or ties
    options: list[Option]

    @classmethod
    def of(cls, access: Access, node: Node, parent: Node) -> "Panel":
        place = node.parent_ids.index(parent.id)
        team = node.parents[place].rank_correlation
        own = _pooled(access, node, parent) if team is None else team
        basis: Basis = "example" if not own else "pool" if team is None else "team"
        number = max(-STRONGEST_ARC, min(own or _EXAMPLE, STRONGEST_ARC))
        ends: tuple[End, End] = ("high", "low")
        # A later arc joins what the earlier parents leave open, where no state has a fixed place.
        pairs = [
            (Extreme.of(node, end, by_state=not place), Extreme.of(parent, its, by_state=not place))
            for end, its in zip(ends, ends if number > 0 else ends[::-1], strict=True)
        ]
        corners = [Corner(child.tail, other.tail) for child, other in pairs]
        is_latent = any(
            _has_ties(each) and not extreme.state
            for pair in pairs
            for each, extreme in zip((node, parent), pair, strict=True)
        )
        given = [access.model.by_id[id] for id in node.parent_ids[:place]]
        options = [_option(copula, number, corners) for copula in COPULAS]
        return cls(parent, given, own, number, basis, pairs, is_latent, options)


def _pooled(access: Access, node: Node, parent: Node) -> float | None:
    if not node.ask.arcs:
        return None
    return attempt(lambda: access.study.plenary.opinion.arcs[node.id][parent.id])["result"]


def _has_ties(node: Node) -> bool:
    return bool(node.states or (node.marginal and node.marginal.has_atoms))


def _option(copula: Copula, rank_correlation: float, corners: list[Corner]) -> Option:
    pair = pair_copula(copula, rank_correlation)

    def chance(child: Tail, parent: Tail) -> float:
        upper, parent_upper = child.end == "high", parent.end == "high"
        both = pair.joint_tail(child.score, parent.score, upper=upper, parent_upper=parent_upper)
        return min(1.0, float(both / ndtr(-parent.score if parent_upper else parent.score)))

    return Option(copula, Scatter.of(pair, corners), [chance(*each) for each in corners])
