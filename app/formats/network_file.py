"""Beliefvine's own network file."""

import json
from typing import Any

from pydantic import field_validator

from app.engine.network import Network
from app.errors import InvalidInputError
from app.judgement.model import Arc, Details, Model, Node, NodeFields, check_size, most_repeated
from app.settings import Settings

FORMAT = 1


class NetworkFile(Details):
    """Nodes come in any order, and each node's parents in conditioning order."""

    format: int = FORMAT
    nodes: tuple[NodeFields, ...] = ()

    @field_validator("format", mode="before")
    @classmethod
    def _is_known(cls, version: object) -> object:
        if version != FORMAT:
            raise InvalidInputError(
                f"This file has format {version!r:.20}, and this version of Beliefvine reads "
                f"format {FORMAT}."
            )
        return version


def read_json(content: bytes) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"This is not valid JSON. Line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except UnicodeDecodeError:
        raise InvalidInputError("This file is not UTF-8 text. Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise InvalidInputError(
            "This JSON is nested too deeply, or has an endless number."
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise InvalidInputError(
            f"The field '{most_repeated(k for k, _ in pairs):.80}' is given twice."
        )
    return fields


def read_network(document: Any, settings: Settings) -> Model:
    nodes = document.get("nodes") if isinstance(document, dict) else None
    if isinstance(nodes, list):  # before the work of validating them
        check_size([_id_and_parent_count(node) for node in nodes], settings)
    file = NetworkFile.parse(document)
    details = Details(**{field: getattr(file, field) for field in Details.model_fields})
    return Model(details, map(Node.new, file.nodes))


def _id_and_parent_count(node: Any) -> tuple[object, int]:
    if isinstance(node, dict) and isinstance(node.get("parents"), list):
        return node.get("id"), len(node["parents"])
    return None, 0


def write_network(model: Model, network: Network | None = None) -> dict[str, Any]:
    """The model with the team's numbers, or with those of `network`."""
    nodes = []
    for node in model.nodes:
        if network:
            arcs = network.arcs[node.id].items()
            node = node.replace(
                marginal=network.marginals[network.index(node.id)],
                parents=tuple(Arc(id=parent, rank_correlation=rank) for parent, rank in arcs),
            )
        fields = node.model_dump(
            mode="json", include=set(NodeFields.model_fields), exclude_none=True
        )
        nodes.append({name: value for name, value in fields.items() if value != ""})
    return {"format": FORMAT, **model.details.plain(), "nodes": nodes}
