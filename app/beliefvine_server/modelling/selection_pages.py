"""The forms of Draw's sidebar for several nodes. Each sends their keys, with spaces between."""

from beliefvine.model.model import Model
from beliefvine_server.modelling import selection_edits
from beliefvine_server.modelling.schemas import Edited
from beliefvine_server.modelling.selection_schemas import CommonParent, Duplication, Grouping
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.forms import Fields, Form, page_router

router = page_router("/models/{model_id}/draw/selection")

SEVERAL = "several"  # in place of a node's key in Draw's address


def selection_sidebar(model: Model) -> dict[str, object]:
    keys = [(name, [model.by_id[id].key for id in ids]) for name, ids in model.groups.items()]
    return {"group_members": keys}


def _selection(revision: int, form: Fields) -> dict[str, object]:
    return {"revision": revision, "nodes": form["nodes"].split()}


@router.post("/duplicate")
def duplicate(access: OwnModel, revision: int, form: Form) -> Edited:
    groups = {
        name.removeprefix("group-"): text.strip() or None
        for name, text in form.items()
        if name.startswith("group-")
    }
    fields = {"times": form.whole_number("times"), "groups": groups}
    return selection_edits.duplicate(access, Duplication.parse(_selection(revision, form) | fields))


@router.post("/group")
def group(access: OwnModel, revision: int, form: Form) -> Edited:
    fields = {"name": form["name"].strip() or None}
    return selection_edits.group(access, Grouping.parse(_selection(revision, form) | fields))


@router.post("/parent")
def add_parent(access: OwnModel, revision: int, form: Form) -> Edited:
    fields = {
        "parent": form["parent"],
        "rank_correlation": form.optional_number("rank_correlation"),
    }
    edit = CommonParent.parse(_selection(revision, form) | fields)
    return selection_edits.add_parent(access, edit)
