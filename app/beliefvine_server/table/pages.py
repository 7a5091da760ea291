"""The page with the model as a table. Its script calls the API."""

from fastapi import Request, Response

from beliefvine.io.model_table.columns import HEADINGS, Kind
from beliefvine.io.model_table.marginal_cells import FAMILY_WORDS
from beliefvine_server.store.history import notes_on_import
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.forms import page_router
from beliefvine_server.web.responses import render

router = page_router()


@router.get("/models/{model_id}/table")
def table_page(
    request: Request, access: OwnModel, kind: Kind | None = None, realisations: bool = False
) -> Response:
    return render(
        request,
        "modelling/table.html",
        access=access,
        model=access.model,
        kind=kind or ("seeds" if access.model.seeds and not access.model.nodes else "nodes"),
        realisations=realisations,
        families=FAMILY_WORDS,
        headings=HEADINGS,
        imported="" if access.version else notes_on_import(access.session, access.record),
    )
