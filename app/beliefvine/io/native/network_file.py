"""The network file: one model as JSON, which people may also write by hand."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictInt, field_validator

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import Empirical
from beliefvine.marginals.empirical import could_be_condensed
from beliefvine.messages import NodeId
from beliefvine.model import formulas
from beliefvine.model.admission import misfit
from beliefvine.model.asking import EXTREMES, ArcWording, OwnWording
from beliefvine.model.decision_edits import check_constraints
from beliefvine.model.framing import obeys
from beliefvine.model.limits import MOST_SEEDS, Limits, check_size
from beliefvine.model.model import Details, DetailsFields, Model
from beliefvine.model.names import Id
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Arc, Node, NodeFields, Seed, SeedFields
from beliefvine.network.network import Network
from beliefvine.values import UntilManyFaults, Value

FORMAT = 1


class ArcWordingFields(Value):
    """The team's own question about the arc from `parent` to `node`."""

    parent: Id
    node: Id
    wording: OwnWording = None
    extremes: StrictBool = Field(default=False, description=EXTREMES)


class NetworkFile(DetailsFields):
    """Nodes come in any order, and each node's parents in conditioning order."""

    format: StrictInt = FORMAT
    state_numbers: Literal["names"] | None = Field(
        default=None,
        description="Written where it matters, to tell the file from an export of 0.1.0, whose "
        "formulas count every state by its position",
    )
    nodes: tuple[Annotated[NodeFields, UntilManyFaults], ...] = ()
    seeds: tuple[Annotated[SeedFields, UntilManyFaults], ...] = Field(
        default=(), max_length=MOST_SEEDS
    )
    arc_wordings: tuple[Annotated[ArcWordingFields, UntilManyFaults], ...] = ()

    @field_validator("format", mode="before")
    @classmethod
    def _is_known(cls, version: object) -> object:
        if isinstance(version, int | float) and version != FORMAT:
            raise InvalidInputError(
                "This file has format {format!r:.20}, and this version of Beliefvine reads format "
                "{latest}.",
                format=version,
                latest=FORMAT,
            )
        return version


def read_network(document: Any, limits: Limits) -> Model:
    """The model in a file's JSON. Its marginals are not yet truncated to their nodes' ranges."""
    nodes = document.get("nodes") if isinstance(document, dict) else None
    if isinstance(nodes, list):
        check_listed(nodes, "id", "parents", limits)
    file = NetworkFile.parse(document)
    details = Details(**{field: getattr(file, field) for field in DetailsFields.model_fields})
    model = Model(details, [*map(Node.new, file.nodes), *map(Seed.new, file.seeds)])
    if file.arc_wordings:
        model = model.having(*_with_arc_wordings(model, file))
    if _is_an_export(file) and file.state_numbers is None:
        model = model.having(*_as_first_exported(model, file))
    formulas.check_file(model)
    check_constraints(model)
    return model


def _with_arc_wordings(model: Model, file: NetworkFile) -> list[Node]:
    found: dict[str, dict[str, ArcWording]] = {}
    for each in file.arc_wordings:
        arc = {"parent": NodeId(each.parent), "node": NodeId(each.node), "field": "arc_wordings"}
        if each.node not in model.by_id or each.parent not in model.by_id[each.node].parent_ids:
            raise InvalidInputError("There is no arc from {parent} to {node} to word.", **arc)
        if (key := model.by_id[each.parent].key) in found.setdefault(each.node, {}):
            raise InvalidInputError("The arc from {parent} to {node} is worded twice.", **arc)
        found[each.node][key] = ArcWording(wording=each.wording, extremes=each.extremes or None)
    return [model.by_id[id].replace(arc_wordings=own) for id, own in found.items()]


def notes_on_reading(document: Any, model: Model) -> list[str]:
    """Sentences for History on where a model departs from the file that it was read from."""
    written = zip(model.nodes, document.get("nodes", ()), strict=True)
    changed = {
        "Spelt out as 0.1.0 read them, and worth checking: the formulas of {}.": [
            node
            for node, fields in written
            if (node.formula or "").split() != (fields.get("formula") or "").split()
        ],
        "Kept within their nodes' ranges: the marginals of {}.": [
            node for node in model.nodes if node.marginal and not obeys(node.marginal, node.frame)
        ],
    }
    return [
        text.format(some_titles([node.title for node in nodes]))
        for text, nodes in changed.items()
        if nodes
    ]


def _is_an_export(file: NetworkFile) -> bool:
    """Whether it spells out the defaults, as only Beliefvine's own files do."""
    return {"format", "cases", "levels"} <= file.model_fields_set and all(
        {"ask", "scale"} <= node.model_fields_set for node in file.nodes
    )


def _by_position(model: Model) -> dict[str, Node]:
    """The nodes as 0.1.0 read them, with every state counting as its position."""
    return {node.id: node.replace(state_values=None) for node in model.nodes if not node.options}


def _as_first_exported(model: Model, file: NetworkFile) -> Iterator[Node]:
    """The nodes of a file that 0.1.0 exported, changed as an upgrade changes a study's."""
    positional = _by_position(model)
    for node, fields in zip(model.nodes, file.nodes, strict=True):
        if node.formula is not None:
            node = node.replace(formula=formulas.portable(node.formula, positional))
        if isinstance(data := fields.marginal, Empirical) and data.counts:
            is_condensed = could_be_condensed(data.values, data.counts)
            node = node.replace(marginal=data.stating(condensed=is_condensed))
        yield _without_broken_bounds(node) if misfit(node) else node


def check_listed(nodes: list[Any], name: str, parents: str, limits: Limits) -> None:
    """Refuses too many nodes or parents in raw JSON. `name` and `parents` are a node's fields."""

    def size(node: Any) -> tuple[object, int]:
        if isinstance(node, dict) and isinstance(node.get(parents), list):
            return node.get(name), len(node[parents])
        return None, 0

    check_size(list(map(size, nodes)), limits)


def write_network(model: Model, network: Network | None = None) -> dict[str, Any]:
    """The model with the team's numbers, or with those of `network` and without its seeds."""
    nodes = []
    for node in model.nodes:
        if network and node.id in network.arcs:
            arcs = (
                Arc(id=parent, rank_correlation=rank, copula=network.copula(node.id, parent))
                for parent, rank in network.arcs[node.id].items()
            )
            node = node.replace(marginal=network.marginal(node.id), parents=tuple(arcs))
        if node.formula is not None:
            node = node.replace(formula=formulas.portable(node.formula, model.by_id))
        if isinstance(node.marginal, Empirical):
            node = node.replace(marginal=node.marginal.stating(condensed=True))
        nodes.append(_written(_without_idle_asking(_without_broken_bounds(node)), NodeFields))
    seeds = {"seeds": [_written(seed, SeedFields) for seed in model.seeds]} if model.seeds else {}
    details = {n: x for n, x in model.details.plain().items() if n in DetailsFields.model_fields}
    positional = _by_position(model)
    texts = (each["formula"] for each in nodes if "formula" in each)
    if any(formulas.portable(text, positional) != text for text in texts):
        details["state_numbers"] = "names"
    wordings = [
        {"parent": parent, "node": node.id, **own}
        for node in model.nodes
        for parent in node.parent_ids
        if (own := _asked_of_arc(node.arc_wording(model.by_id[parent])))
    ]
    worded = {"arc_wordings": wordings} if wordings else {}
    return {"format": FORMAT, **details, "nodes": nodes, **worded, **({} if network else seeds)}


def _asked_of_arc(own: ArcWording) -> dict[str, Any]:
    return own.model_dump(include={"wording", "extremes"}, exclude_none=True)


def _without_idle_asking(node: Node) -> Node:
    """Drops what an undo or a fit has left without a use, or reading would refuse it."""
    if not node.is_variable:
        return node.replace(nature=None, event=None, wording=None)
    return node if node.event == node.event_state else node.replace(event=None)


def _without_broken_bounds(node: Node) -> Node:
    """Drops the bounds that an old version's marginal passes, or reading would truncate it."""
    if (marginal := node.marginal) is None:
        return node
    if not obeys(marginal, (None, None, node.scale)):
        node = node.replace(scale="linear")
    if not obeys(marginal, (node.low, None, "linear")):
        node = node.replace(low=None)
    return node if obeys(marginal, (None, node.high, "linear")) else node.replace(high=None)


def _written(quantity: Node | Seed, kind: type[NodeFields | SeedFields]) -> dict[str, Any]:
    fields = quantity.model_dump(
        mode="json", exclude_none=True, exclude=None if quantity.states else {"states"}
    ).items()
    return {name: value for name, value in fields if name in kind.model_fields and value != ""}
