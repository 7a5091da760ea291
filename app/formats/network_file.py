"""Beliefvine's own network file."""

from typing import Annotated, Any

from pydantic import Field, StrictInt, field_validator

from app.engine.marginals import Empirical
from app.engine.network import Network
from app.errors import InvalidInputError
from app.judgement import formulas
from app.judgement.framing import obeys
from app.judgement.model import (
    MOST_SEEDS,
    Arc,
    Details,
    DetailsFields,
    Model,
    Node,
    NodeFields,
    Seed,
    SeedFields,
    check_size,
)
from app.settings import Settings
from app.values import UntilManyFaults

FORMAT = 1


class NetworkFile(DetailsFields):
    """Nodes come in any order, and each node's parents in conditioning order."""

    format: StrictInt = FORMAT
    nodes: tuple[Annotated[NodeFields, UntilManyFaults], ...] = ()
    seeds: tuple[Annotated[SeedFields, UntilManyFaults], ...] = Field(
        default=(), max_length=MOST_SEEDS
    )

    @field_validator("format", mode="before")
    @classmethod
    def _is_known(cls, version: object) -> object:
        if isinstance(version, int | float) and version != FORMAT:
            raise InvalidInputError(
                f"This file has format {version!r:.20}, and this version of Beliefvine reads "
                f"format {FORMAT}."
            )
        return version


def read_network(document: Any, settings: Settings) -> Model:
    nodes = document.get("nodes") if isinstance(document, dict) else None
    if isinstance(nodes, list):
        check_listed(nodes, "id", "parents", settings)
    file = NetworkFile.parse(document)
    details = Details(**{field: getattr(file, field) for field in DetailsFields.model_fields})
    model = Model(details, [*map(Node.new, file.nodes), *map(Seed.new, file.seeds)])
    formulas.check_file(model)
    return model


def check_listed(nodes: list[Any], name: str, parents: str, settings: Settings) -> None:
    """Their size, by these two fields, before the work of validating them."""

    def size(node: Any) -> tuple[object, int]:
        if isinstance(node, dict) and isinstance(node.get(parents), list):
            return node.get(name), len(node[parents])
        return None, 0

    check_size(list(map(size, nodes)), settings)


def write_network(model: Model, network: Network | None = None) -> dict[str, Any]:
    """The model with the team's numbers, or with those of `network` and without its seeds."""
    nodes = []
    for node in model.nodes:
        if network and node.id in network.arcs:
            arcs = network.arcs[node.id].items()
            node = node.replace(
                marginal=network.marginal(node.id),
                parents=tuple(Arc(id=parent, rank_correlation=rank) for parent, rank in arcs),
            )
        if node.formula is not None:
            node = node.replace(formula=formulas.portable(node.formula, model.by_id))
        if isinstance(node.marginal, Empirical):
            node = node.replace(marginal=node.marginal.stating(condensed=True))
        nodes.append(_written(_without_broken_bounds(node), NodeFields))
    seeds = {"seeds": [_written(seed, SeedFields) for seed in model.seeds]} if model.seeds else {}
    details = model.details.model_dump(mode="json", include=set(DetailsFields.model_fields))
    return {"format": FORMAT, **details, "nodes": nodes, **({} if network else seeds)}


def _without_broken_bounds(node: Node) -> Node:
    """A version's marginal may pass its node's range, to which reading the file would cut it."""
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
