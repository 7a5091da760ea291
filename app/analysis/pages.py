"""The Explore tab and its downloads."""

from typing import Any, Literal

from fastapi import Request, Response

from app.analysis import service, tails
from app.analysis.copula import CopulaComparison
from app.analysis.explorer import LEVELS, Explorer, View
from app.analysis.schemas import Curve
from app.engine.gaussian import is_gaussian
from app.errors import ConflictError, InvalidInputError
from app.formats.spreadsheet import write_csv
from app.judgement.layout import with_positions
from app.judgement.resolve import IncompleteError, Resolved
from app.judgement.study import Fill, Source
from app.settings import ASSETS
from app.store.studies import load_fills
from app.web.callers import Access, OwnModel
from app.web.forms import Fields, Form, page_router
from app.web.responses import attachment, attempt, render
from app.web.scenario import source_names
from app.web.templating import templates

router = page_router("/models/{model_id}/explore")

Chart = Literal["density", "cdf"]


def _sheet(explorer: Explorer, view: View) -> dict[str, Any]:
    """What a view shows in place of the cards."""
    if view == "copula":
        return {"comparison": attempt(lambda: CopulaComparison(explorer))}
    if view == "tails":
        resolved = explorer.resolved
        return {
            "comparison": attempt(lambda: tails.TailComparison(explorer)),
            "gaussian": is_gaussian(resolved.network)
            and attempt(lambda: tails.gaussian(resolved, explorer.evidence)),
        }
    return {}


@router.get("")
def explore(
    request: Request,
    access: OwnModel,
    form: Form,
    source: Source = "model",
    view: View = "graph",
    chart: Chart = "density",
) -> Response:
    model, sources = access.model_of(source), source_names(access)
    context: dict[str, Any] = {"explorer": None, "gaps": [], "obstacle": None}
    try:
        context["explorer"] = Explorer(access, source, form)
    except IncompleteError as refusal:
        context["gaps"] = refusal.gaps
    except (InvalidInputError, ConflictError) as refusal:
        context["obstacle"] = str(refusal)
    if context["explorer"]:
        context.update(_sheet(context["explorer"], view))
    return render(
        request,
        "analysis/explore.html",
        access=access,
        model=model,
        placed=with_positions(model),
        source=source,
        sources=sources,
        other_experts=any(each.startswith("expert:") and each != source for each in sources),
        fill=load_fills(access.record).get(source, Fill()),
        view=view,
        chart=chart,
        levels=LEVELS,
        **context,
    )


@router.post("/fill")
def choose_fill(access: OwnModel, source: Source, form: Form) -> Response:
    fill = Fill.parse({part: choice or None for part, choice in form.items()})
    service.choose_fill(access, source=source, fill=fill)
    return Response(headers={"HX-Refresh": "true"})


def _explorer(access: Access, source: str, form: Fields) -> Explorer:
    explorer = Explorer(access, source, form)
    if explorer.refusal:
        raise explorer.refusal
    return explorer


def _csv(rows: list[list[Any]], name: str, resolved: Resolved) -> Response:
    if resolved.basis:
        rows[0], rows[1] = [*rows[0], "basis"], [*rows[1], resolved.basis]
    return Response(write_csv(rows), headers=attachment(name, "csv"), media_type="text/csv")


@router.get("/chart.svg")
def chart_picture(
    access: OwnModel, form: Form, source: Source = "model", chart: Chart = "density"
) -> Response:
    explorer = _explorer(access, source, form)
    picture = templates.get_template("analysis/chart.svg").render(
        explorer=explorer,
        model=explorer.model,
        chart=chart,
        source_name=source_names(access).get(source, source),
        style=(ASSETS / "static/css/charts.css").read_text(encoding="utf-8"),
    )
    headers = attachment(explorer.selected.title, "svg")
    return Response(picture, headers=headers, media_type="image/svg+xml")


@router.get("/chart.csv")
def chart_numbers(access: OwnModel, form: Form, source: Source = "model") -> Response:
    explorer = _explorer(access, source, form)
    curve = Curve.of(explorer.large)
    rows = map(list, zip(curve.values, curve.cdf_before, curve.cdf, strict=True))
    return _csv(
        [[explorer.selected.id, "cdf_before", "cdf"], *rows],
        explorer.selected.title,
        explorer.resolved,
    )


@router.get("/summary.csv")
def summary_table(access: OwnModel, form: Form, source: Source = "model") -> Response:
    explorer = _explorer(access, source, form)
    summaries = service.summaries(explorer.posterior, LEVELS)
    rows = [
        [node.id, node.title, node.unit, each.mean, each.sd, *each.quantiles]
        for node, each in zip(explorer.model.nodes, summaries.values(), strict=True)
    ]
    header = ["id", "label", "unit", "mean", "sd", *(f"q{level:g}" for level in LEVELS)]
    return _csv([header, *rows], f"{explorer.model.details.name} summary", explorer.resolved)


@router.get("/correlations.csv")
def correlation_table(access: OwnModel, source: Source = "model") -> Response:
    matrix = service.correlations(access.source(source))
    rows = [[node, *row] for node, row in zip(matrix.nodes, matrix.rank, strict=True)]
    return _csv(
        [["id", *matrix.nodes], *rows],
        f"{access.model.details.name} rank correlations",
        access.source(source),
    )
