"""The page of seed questions."""

from typing import Any

from fastapi import Request, Response

from beliefvine_server.access import Access
from beliefvine_server.modelling import edits
from beliefvine_server.modelling.clarifying import ask_about_wording
from beliefvine_server.modelling.schemas import NewSeed, SeedEdit
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import render

router = page_router("/models/{model_id}/seeds")


def _fields(form: Fields) -> dict[str, Any]:
    numbers = [name for name in ("realisation", "low", "high") if name in form]
    return {**form, **{name: form.optional_number(name, form["unit"]) for name in numbers}}


def _page(
    request: Request, access: Access, realisations: bool, notice: str | None = None
) -> Response:
    return render(
        request,
        "modelling/seeds.html",
        access=access,
        model=access.model,
        realisations=realisations,
        notice=notice,
        is_adding=request.method == "POST" and "seed" not in request.path_params,
    )


@router.get("")
def seeds(request: Request, access: OwnModel, realisations: bool = False) -> Response:
    return _page(request, access, realisations)


@router.post("")
def add(request: Request, access: OwnModel, form: Form, realisations: bool = False) -> Response:
    edits.add_seed(access, NewSeed.parse(_fields(form)))
    return seeds(request, access, realisations)


@router.post("/{seed}")
def edit(
    request: Request, access: OwnModel, seed: str, form: Form, realisations: bool = False
) -> Response:
    old = edits.find_seed(access.model, seed)
    # Of what the form showed, only what was retyped is in a new unit.
    shown = {**dict(old), "label": old.title, "wording": old.wording or ""}
    typed = _fields(form).items()
    edit = SeedEdit.parse(
        {name: value for name, value in typed if (name, value) not in shown.items()}
    )
    ask_about_wording(access, old, edit)
    return _page(request, access, realisations, edits.edit_seed(access, seed, edit).notice)
