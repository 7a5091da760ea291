"""What Explore shows, as files."""

from collections.abc import Sequence
from typing import Any

from fastapi import Response

from beliefvine.charts.rendering import style_sheet
from beliefvine.errors import InvalidInputError
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Outcome
from beliefvine.model.quantities import Node
from beliefvine.protocol.source import Source
from beliefvine.results.condition import given_in_words
from beliefvine.results.figures import Figure
from beliefvine.results.resolution import known
from beliefvine.results.summaries import NodeSummary
from beliefvine.results.summary_table import chosen_cells, reasons
from beliefvine_server.access import Access
from beliefvine_server.analysis import exceedance
from beliefvine_server.analysis.explorer import LEVELS, Explorer
from beliefvine_server.analysis.schemas import Curve
from beliefvine_server.analysis.sensitivity import chosen_event
from beliefvine_server.analysis.views import Chart, compared_experts, explorer_at, selected_tail
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.attribution import Attribution
from beliefvine_server.web.evidence import read_evidence
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import attachment
from beliefvine_server.web.table_files import table_file
from beliefvine_server.web.templating import templates

router = page_router("/models/{model_id}/explore")


def _charted(access: Access, source: Source, form: Fields) -> Explorer:
    explorer = explorer_at(access, source, form)
    explorer.model.check_ids(filter(None, [form["node"]]))
    if explorer.selected.states:
        raise InvalidInputError("An ordinal node has no curve. Download the table of all nodes.")
    if reason := explorer.undefined.get(explorer.selected.id):
        raise InvalidInputError(reason)
    return explorer


def _chances(explorer: Explorer) -> dict[str, Figure]:
    """Those of a yes/no formula, which has them in place of a curve."""
    id, results = explorer.selected.id, {"Before": explorer.focus.before}
    if explorer.evidence:
        results["Given the evidence"] = explorer.focus
    return {when: each[id].figures(Outcome())[0] for when, each in results.items()}


@router.get("/chart.svg")
def chart_picture(
    access: OwnModel, form: Form, source: Source = Source.TEAM, chart: Chart = "density"
) -> Response:
    explorer, attribution = _charted(access, source, form), Attribution.of(access, source)
    drawn: dict[str, object]
    if not explorer.has_curve:
        drawn = {"chances": _chances(explorer)}
    elif chart == "exceedance":
        found = (tail := selected_tail(explorer, form)).curve()
        drawn = {"found": found, "geometry": found.chart(tail.thresholds)}
    else:
        drawn = {"curves": explorer.curves_beside(compared_experts(access, explorer, form))}
    picture = templates.get_template("analysis/chart.svg").render(
        explorer=explorer, chart=chart, attribution=attribution, style=style_sheet(), **drawn
    )
    headers = attachment(attribution.file_name(subject=explorer.selected.title), "svg")
    return Response(picture, headers=headers, media_type="image/svg+xml")


@router.get("/chart.csv")
def chart_numbers(
    access: OwnModel, form: Form, source: Source = Source.TEAM, chart: Chart = "density"
) -> Response:
    explorer = _charted(access, source, form)
    net, node = explorer.net, explorer.selected
    remark = given_in_words(net.model, explorer.evidence)
    if not explorer.has_curve:
        chances = [
            [when, f.value, f.error, str(f.reason or "")] for when, f in _chances(explorer).items()
        ]
        header = [node.id, "chance", "standard error", "problem"]
        return table_file(access, net, [header, *chances], "", subject=node.title, remark=remark)
    if chart == "exceedance":
        found = selected_tail(explorer, form).curve()
        remark = f"{remark} {found.remark}"
        lines = exceedance.rows(found)
        return table_file(access, net, lines, "exceedance", subject=node.title, remark=remark)
    curve = Curve.of(net, explorer.curves_beside(compared_experts(access, explorer, form)))
    rows = zip(curve.values, curve.cdf_before, curve.cdf, strict=True)
    table: list[list[Any]] = [[node.id, "cdf_before", "cdf"], *map(list, rows)]
    return table_file(access, net, table, "", subject=node.title, remark=remark)


def _remark(model: Model, node: Node, summary: NodeSummary, figures: Sequence[Figure]) -> str:
    numbers = node.state_values or range(len(node.states))
    shares = zip(node.states, numbers, summary.probabilities or (), strict=True)
    named = {f"{state} ({number:.12g})": share for state, number, share in shares}
    if node.id in model.yes_no:
        named["chance"] = summary.mean
    if sampling := summary.sampling:
        named |= {name.replace("_", " "): value for name, value in vars(sampling).items()}
    parts = [f"{name}: {value:.6g}" for name, value in named.items() if value is not None]
    return "; ".join(filter(None, [*parts, reasons(summary, figures)]))


@router.get("/summary.csv")
def summary_table(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    explorer = explorer_at(access, source, form)
    model, result = explorer.model, explorer.result
    summaries, outcomes = result.summaries(LEVELS), result.outcomes()
    chosen, titles = chosen_cells(model, outcomes)
    numbers = [*titles, "mean", "sd", *(f"q{level:g}" for level in LEVELS)]

    def results(node: Node) -> list[Any]:
        if not (each := summaries.get(node.id)):
            return [*[None] * len(numbers), str(explorer.undefined[node.id])]
        remark = _remark(model, node, each, outcomes.get(node.id, ()))
        stated = map(chosen.get(node.id, {}).get, titles)
        return [*stated, each.mean, each.sd, *each.quantiles, remark]

    nodes = [model.by_id[id] for id in model.outcomes_first(model.by_id)]
    rows = [[node.id, node.title, node.unit, *results(node)] for node in nodes]
    table = [["id", "label", "unit", *numbers, "remark"], *rows]
    remark = given_in_words(model, explorer.evidence)
    return table_file(access, explorer.net, table, "summary", remark=remark)


@router.get("/importance.csv")
def importance_table(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    net, node = access.source(source), form["node"]
    event, evidence = chosen_event(net, node, form[f"{node}.state"]), read_evidence(net.model, form)
    found = net.importance(node, evidence, state=event.state)
    remark = f"{given_in_words(net.model, evidence)} {found.event_in_words}"
    subject = net.model.titles[node]
    return table_file(access, net, found.rows(), "importance", subject=subject, remark=remark)


@router.get("/correlations.csv")
def correlation_table(access: OwnModel, source: Source = Source.TEAM) -> Response:
    net = access.source(source)
    header, found = ["id", *net.nodes], net.rank_correlations()
    matrix = found.matrix.tolist()
    rows = [[node, *map(known, row)] for node, row in zip(net.nodes, matrix, strict=True)]
    return table_file(access, net, [header, *rows], "rank correlations", remark=found.remark)
