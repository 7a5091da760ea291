from typing import Annotated, Literal

from fastapi import APIRouter, Body, Path, Query, Response, UploadFile
from pydantic import SkipValidation

from app.formats.network_file import NetworkFile, write_network
from app.modelling import edits, service
from app.modelling.schemas import (
    ArcEdit,
    ArcStatement,
    DetailsEdit,
    Edit,
    Edited,
    Example,
    Layout,
    ModelListing,
    ModelState,
    NewArc,
    NewNode,
    NodeEdit,
    ParentOrder,
)
from app.web.callers import OwnModel, User
from app.web.context import ThisServer, Transaction
from app.web.responses import Created, json_file

router = APIRouter(tags=["Models"])


@router.get("/models")
def list_models(session: Transaction, user: User) -> list[ModelListing]:
    return service.list_models(session, user=user)


@router.post("/models", status_code=201)
def create_model(
    session: Transaction,
    server: ThisServer,
    user: User,
    # Validated by the reader, which checks the limits first.
    file: Annotated[SkipValidation[NetworkFile], Body()],
) -> Created:
    """From a network file, which may lack numbers or even nodes."""
    return Created(id=service.create_model(session, server.settings, user=user, document=file))


@router.post("/imports", status_code=201)
def import_files(
    session: Transaction, server: ThisServer, user: User, files: list[UploadFile]
) -> Created:
    contents = [file.file.read() for file in files]
    return Created(id=service.import_files(session, server.settings, user=user, files=contents))


@router.get("/examples")
def list_examples(user: User) -> list[Example]:
    return service.list_examples()


@router.post("/examples/{example}", status_code=201)
def copy_example(session: Transaction, server: ThisServer, user: User, example: str) -> Created:
    return Created(id=service.copy_example(session, server.settings, user=user, example=example))


@router.get("/models/{model_id}")
def read_model(access: OwnModel) -> ModelState:
    model, record = access.model, access.record
    return ModelState(
        id=record.id, revision=record.revision, nodes=model.nodes, **dict(model.details)
    )


@router.patch("/models/{model_id}")
def edit_details(access: OwnModel, edit: DetailsEdit) -> Edited:
    """Fields that are not sent stay as they are."""
    return edits.edit_details(access, edit)


@router.delete("/models/{model_id}", status_code=204)
def delete_model(access: OwnModel) -> None:
    service.delete_model(access)


@router.get("/models/{model_id}/export", response_model=NetworkFile)
def export_model(access: OwnModel, format: Literal["network"] = "network") -> Response:
    """The model with the team's own numbers, complete or not."""
    return json_file(write_network(access.model), access.model.details.name)


@router.post("/models/{model_id}/nodes", status_code=201)
def add_node(access: OwnModel, node: NewNode) -> Edited:
    return edits.add_node(access, node)


@router.patch("/models/{model_id}/nodes/{node}")
def edit_node(access: OwnModel, node: str, edit: NodeEdit) -> Edited:
    """Name a node by its id or its key. Fields that are not sent stay as they are."""
    return edits.edit_node(access, node, edit)


@router.delete("/models/{model_id}/nodes/{node}")
def delete_node(access: OwnModel, node: str, edit: Annotated[Edit, Query()]) -> Edited:
    return edits.remove_node(access, node, edit)


@router.get("/models/{model_id}/nodes/{node}/parents")
def read_arcs(access: OwnModel, node: str) -> list[ArcStatement]:
    return edits.arc_statements(access.model, access.model.node(node))


@router.post("/models/{model_id}/nodes/{node}/parents", status_code=201)
def add_arc(access: OwnModel, node: str, edit: NewArc) -> Edited:
    return edits.add_arc(access, node, edit)


@router.put("/models/{model_id}/nodes/{node}/parents")
def reorder_parents(access: OwnModel, node: str, edit: ParentOrder) -> Edited:
    """The arcs' numbers change so that the joint distribution does not."""
    return edits.reorder_parents(access, node, edit)


@router.put("/models/{model_id}/nodes/{node}/parents/{parent}")
def set_arc(access: OwnModel, node: str, parent: str, edit: ArcEdit) -> Edited:
    """State the team's number by any method of the protocol."""
    return edits.set_arc(access, node, parent, edit)


@router.delete("/models/{model_id}/nodes/{node}/parents/{parent}")
def delete_arc(access: OwnModel, node: str, parent: str, edit: Annotated[Edit, Query()]) -> Edited:
    """Later arcs of the node are restated without this parent."""
    return edits.remove_arc(access, node, parent, edit)


@router.put("/models/{model_id}/layout")
def lay_out(access: OwnModel, layout: Layout) -> Edited:
    return edits.lay_out(access, layout)


@router.post("/models/{model_id}/changes/{revision}/undo")
def undo(access: OwnModel, revision: Annotated[int, Path(lt=2**31, ge=0)]) -> Edited:
    """Takes one edit back, as a new edit. Undo that one to redo."""
    return edits.undo(access, revision)
