"""An influence diagram as the starting point of a model, with notes on what that cannot carry.

A chance node gets the marginal that the tables imply, and a decision node becomes a choice. Arcs
have no numbers, as a table says more than one rank correlation can.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from beliefvine.discrete.priors import priors
from beliefvine.errors import InvalidInputError
from beliefvine.io.tools.assessments import Imported, distinct
from beliefvine.io.tools.influence.diagram import Diagram, DiagramNode
from beliefvine.lazy import lazy
from beliefvine.marginals import MOST_STATES, Distribution, Ordinal, Quantiles
from beliefvine.model.layout import COLUMN, ROW
from beliefvine.model.model import Details, Model
from beliefvine.model.names import id_for, is_id
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node, NodeFields
from beliefvine.network.choices import MOST_COMBINATIONS
from beliefvine.network.graph import topological_order
from beliefvine.numerics.normal import Array

_LONGEST_LINE, _LONGEST_TEXT = 300, 10_000
_MOST_STRETCH = 6.0
_CERTAIN = 1 - 1e-12


def convert_diagram(diagram: Diagram, name: str) -> Imported:
    """`name` is for a diagram without a title."""
    conversion = _Conversion(diagram)
    details = {
        "name": _line(diagram.title) or _line(name) or "Imported model",
        "description": _text(diagram.comment),
    }
    model = Model(Details.parse(details), map(conversion.node, conversion.kept))
    return Imported(model, notes=list(conversion.notes()))


class _Conversion:
    def __init__(self, diagram: Diagram) -> None:
        self._all, self._by_name = diagram.nodes, diagram.by_name
        decisions = [n for n in self._all if n.kind == "decision" and len(n.states) > 1]
        is_allowed = math.prod(len(n.states) for n in decisions) <= MOST_COMBINATIONS
        self._choices = {node.name for node in decisions if is_allowed}
        self._variables = {n.name for n in self._all if n.kind == "chance" and len(n.states) != 1}
        self.kept = [n for n in self._all if n.name in self._variables or n.name in self._choices]
        self._ids: dict[str, str] = {}
        taken = {node.name for node in self.kept if is_id(node.name)}
        for node in self.kept:
            self._ids[node.name] = node.name if is_id(node.name) else id_for(node.name, taken)
            taken.add(self._ids[node.name])

    def node(self, node: DiagramNode) -> Node:
        fields: dict[str, Any] = {
            "id": self._ids[node.name],
            "label": _title(node),
            "unit": _line(node.unit),
            "description": _text(node.comment),
            "position": self._positions.get(node.name),
        }
        if node.name in self._choices:
            return Node.new(NodeFields.parse(fields | {"options": _states(node)}))
        fields["parents"] = [{"id": self._ids[n]} for n in node.parents if n in self._variables]
        fields["marginal"] = marginal = self._marginals.get(node.name)
        if not marginal and not node.edges and len(node.states) <= MOST_STATES:
            fields["states"] = _states(node)
        return Node.new(NodeFields.parse(fields))

    @lazy
    def _parents_first(self) -> list[DiagramNode]:
        return [self._by_name[n] for n in topological_order({n.name: n.parents for n in self._all})]

    def _with_descendants(self, names: set[str]) -> set[str]:
        for node in self._parents_first:
            if not names.isdisjoint(node.parents):
                names.add(node.name)
        return names

    @lazy
    def _undecided(self) -> set[str]:
        return self._with_descendants({n.name for n in self._all if n.kind == "decision"})

    @lazy
    def _unquantified(self) -> set[str]:
        return self._with_descendants({n.name for n in self._all if n.table is None})

    @lazy
    def _priors(self) -> dict[str, Array]:
        known = [node for node in self._all if node.name not in self._unquantified]
        tables = {node.name: node.table for node in known if node.table is not None}
        return priors({node.name: node.parents for node in known}, tables)

    @lazy
    def _marginals(self) -> dict[str, Distribution]:
        found = {
            name: _marginal(self._by_name[name], shares)
            for name, shares in self._priors.items()
            if name in self._variables
        }
        return {name: marginal for name, marginal in found.items() if marginal}

    @lazy
    def _positions(self) -> dict[str, dict[str, float]]:
        """The layout, stretched until the cards no longer overlap. Nodes on one spot get none."""
        by_centre = {node.centre: node.name for node in self.kept if node.centre}
        if len(by_centre) < 2:
            return {}
        centres = np.array(list(by_centre))
        in_cards = centres / (COLUMN, ROW)
        nearest = KDTree(in_cards).query(in_cards, k=2, p=np.inf)[0][:, 1].min()
        stretched = centres * np.clip(0.9 / max(nearest, 1e-9), 1, _MOST_STRETCH)
        return {
            name: {"x": x, "y": y}
            for name, (x, y) in zip(by_centre.values(), stretched.round().tolist(), strict=True)
        }

    def notes(self) -> Iterator[str]:
        variables = [node for node in self.kept if node.name in self._variables]
        if any(self._variables.intersection(node.parents) for node in variables):
            yield "The arcs have no numbers yet, as the tables' dependence is not carried."
        if any(node.states and not node.edges for node in variables):
            yield "States keep the file's order, which counts as from low to high."
        lacking = [node for node in variables if node.name not in self._marginals]
        kept = {node.name for node in self.kept}
        left_out = [node for node in self._all if node.name not in kept]
        groups = {
            "Without a marginal, as it depends on a decision: {}.": [
                node for node in lacking if node.name in self._undecided
            ],
            "Without a marginal, as its table or an ancestor's is absent, of another kind, or "
            "does not add up to 1: {}.": [
                node for node in lacking if node.name in self._unquantified - self._undecided
            ],
            "Without a marginal, as its ancestors are too entangled to work it out: {}.": [
                node
                for node in lacking
                if node.name not in self._unquantified and node.name not in self._priors
            ],
            f"Without states or a marginal, as a node may have {MOST_STATES} states: {{}}.": [
                node for node in variables if len(node.states) > MOST_STATES and node in lacking
            ],
            "Made continuous, with the probability of each interval: {}.": [
                node
                for node in variables
                if not isinstance(self._marginals.get(node.name), Ordinal | None)
            ],
            "Fixed by its parents or given by an equation, so that a formula may suit it: {}.": [
                node for node in variables if node.has_equation or _is_deterministic(node)
            ],
            "Arcs to and from decisions are left out, as only a formula can use a choice: {}.": [
                node
                for node in self.kept
                if node.name in self._choices
                and (node.parents or any(node.name in each.parents for each in variables))
            ],
            "Utilities are left out, and can be written as formulas: {}.": [
                node for node in left_out if node.kind == "utility"
            ],
            f"Decisions are left out, as choices need two options each and may make "
            f"{MOST_COMBINATIONS} combinations: {{}}.": [
                node for node in left_out if node.kind == "decision"
            ],
            "Constants and nodes of other kinds are left out: {}.": [
                node for node in left_out if node.kind in ("chance", "other")
            ],
        }
        for sentence, nodes in groups.items():
            if nodes:
                yield sentence.format(some_titles(list(map(_title, nodes))))


def _marginal(node: DiagramNode, shares: Array) -> Distribution | None:
    if node.edges:
        with suppress(InvalidInputError):  # such as two intervals that are both unbounded
            return _curve(node.edges, shares)
    if len(shares) > MOST_STATES:
        return None
    as_typed = tuple(float(f"{share:.14g}") for share in shares)  # without the sums' rounding
    return Ordinal(states=tuple(_states(node)), probabilities=as_typed)


def _curve(edges: Sequence[float], shares: Array) -> Distribution:
    """The smooth curve that gives each interval its probability."""
    values = np.array(edges)
    if values[0] > values[-1]:
        values, shares = values[::-1], shares[::-1]
    levels = np.append(0, shares.cumsum())
    levels /= levels[-1]
    low, high = values[levels == 0][-1], values[levels == 1][0]
    if np.count_nonzero((levels > 0) & (levels < 1)) < 2:  # too few for a curve
        thirds = np.arange(3 * len(shares) + 1) / 3
        with np.errstate(invalid="ignore"):
            levels, values = (np.interp(thirds, range(len(edges)), x) for x in (levels, values))
    inner = (levels > 0) & (levels < 1) & np.isfinite(values)
    bounds = {end: float(x) for end, x in {"low": low, "high": high}.items() if np.isfinite(x)}
    points = {"levels": levels[inner].tolist(), "values": values[inner].tolist()}
    return Quantiles.parse(points | bounds | {"smooth": True})


def _is_deterministic(node: DiagramNode) -> bool:
    return bool(node.parents and node.table is not None and node.table.max(axis=1).min() > _CERTAIN)


def _title(node: DiagramNode) -> str:
    return _line(node.title) or _line(node.name)


def _states(node: DiagramNode) -> list[str]:
    return distinct([_line(name) or f"state {place}" for place, name in enumerate(node.states)])


def _line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST_LINE].strip()


def _text(text: str) -> str:
    lines = ("".join(filter(str.isprintable, line.expandtabs(4))) for line in text.splitlines())
    return "\n".join(lines).strip()[:_LONGEST_TEXT]
