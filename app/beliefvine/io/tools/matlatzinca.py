"""Matlatzinca's JSON: a graph with conditional rank correlations, and no marginals."""

import json
from collections.abc import Callable
from typing import Any

from beliefvine.errors import InvalidInputError
from beliefvine.io.contents import Content
from beliefvine.io.native.network_file import check_listed
from beliefvine.io.tools.assessments import distinct
from beliefvine.messages import Quoted
from beliefvine.model.gaps import IncompleteError, gaps_of
from beliefvine.model.layout import COLUMN, ROW, with_positions
from beliefvine.model.limits import Limits
from beliefvine.model.model import Details, Model
from beliefvine.model.names import id_for, most_repeated
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node, NodeFields, RankCorrelation
from beliefvine.values import Number, Value

CARRIED = frozenset({Content.ARCS, Content.LAYOUT, Content.UNASKED})


class _Edge(Value, extra="ignore"):
    parent: str
    child: str
    cond_rank_corr: RankCorrelation


class _Node(Value, extra="ignore"):
    name: str
    x: Number
    y: Number
    edges: tuple[_Edge, ...] = ()


class _File(Value, extra="ignore"):
    nodes: tuple[_Node, ...]


def is_matlatzinca(document: Any) -> bool:
    nodes = document.get("nodes") if isinstance(document, dict) else None
    return isinstance(nodes, list) and any(isinstance(n, dict) and "edges" in n for n in nodes[:1])


def read_matlatzinca(name: str, document: Any, limits: Limits | None = None) -> Model:
    check_listed(document["nodes"], "name", "edges", limits or Limits())
    nodes, ids = _File.parse(document).nodes, {}
    if len({node.name for node in nodes}) < len(nodes):
        raise InvalidInputError(
            "Two nodes are named {name}.", name=Quoted(most_repeated(n.name for n in nodes))
        )
    taken: set[str] = set()
    for node in nodes:
        ids[node.name] = id_for(node.name, taken)
        taken.add(ids[node.name])
    # Its plane runs from 0 to about 1 and upwards. Ours needs room for a card at each node.
    span = 1.5 + len(nodes) ** 0.5

    def converted(node: _Node) -> Node:
        for edge in node.edges:
            if edge.child != node.name or edge.parent not in ids:
                raise InvalidInputError(
                    "Node {name} lists an edge from {parent} to {child}, which does not lead from "
                    "a known node to it.",
                    name=Quoted(node.name),
                    parent=Quoted(edge.parent),
                    child=Quoted(edge.child),
                )
        position = {"x": round(node.x * span * COLUMN, 0), "y": round(-node.y * span * ROW, 0)}
        parents = [{"id": ids[e.parent], "rank_correlation": e.cond_rank_corr} for e in node.edges]
        fields = {
            "id": ids[node.name],
            "label": node.name,
            "position": position,
            "parents": parents,
        }
        return Node.new(NodeFields.parse(fields))

    return Model(Details.parse({"name": name[:300] or "Imported model"}), map(converted, nodes))


def write_matlatzinca(model: Model, opinion: Opinion, code: Callable[[str], str] = str) -> bytes:
    if gaps := [gap for gap in gaps_of(opinion) if gap.parent]:
        raise IncompleteError(gaps)
    model = Model(model.details, model.variables)
    titles = distinct([code(node.title) for node in model.nodes])
    names = dict(zip(model.by_id, titles, strict=True))
    places = [node.position for node in with_positions(model).nodes if node.position]

    def scaled(values: list[float]) -> list[float]:
        low, high = min(values, default=0), max(values, default=0)
        return [0.1 + 0.8 * (value - low) / (high - low) if high > low else 0.5 for value in values]

    xs, ys = scaled([place.x for place in places]), scaled([-place.y for place in places])
    nodes = [
        {
            "name": names[node.id],
            "edges": [
                {"parent": names[parent], "child": names[node.id], "cond_rank_corr": value}
                for parent, value in opinion.reordered(node.id, node.parent_ids).items()
            ],
            "x": x,
            "y": y,
        }
        for node, x, y in zip(model.nodes, xs, ys, strict=True)
    ]
    return json.dumps({"nodes": nodes}, indent=1).encode()
