"""What Explore shows, as files."""

from typing import Any

from fastapi import Response

from beliefvine.charts.curves import Curves
from beliefvine.charts.rendering import style_sheet
from beliefvine.errors import InvalidInputError
from beliefvine.model.quantities import Node
from beliefvine.protocol.source import Source
from beliefvine.results.condition import given_in_words
from beliefvine.results.summaries import NodeSummary
from beliefvine_server.access import Access
from beliefvine_server.analysis.explorer import LEVELS, Explorer
from beliefvine_server.analysis.schemas import Curve
from beliefvine_server.analysis.views import Chart, compared_experts, explorer_at
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.attribution import Attribution
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import attachment
from beliefvine_server.web.table_files import table_file
from beliefvine_server.web.templating import templates

router = page_router("/models/{model_id}/explore")


def _charted(access: Access, source: Source, form: Fields) -> tuple[Explorer, Curves]:
    explorer = explorer_at(access, source, form)
    explorer.model.check_ids(filter(None, [form["node"]]))
    if explorer.selected.states:
        raise InvalidInputError("An ordinal node has no curve. Download the table of all nodes.")
    if reason := explorer.undefined.get(explorer.selected.id):
        raise InvalidInputError(reason)
    return explorer, explorer.curves_beside(compared_experts(access, explorer, form))


@router.get("/chart.svg")
def chart_picture(
    access: OwnModel, form: Form, source: Source = Source.TEAM, chart: Chart = "density"
) -> Response:
    (explorer, curves), attribution = _charted(access, source, form), Attribution.of(access, source)
    picture = templates.get_template("analysis/chart.svg").render(
        explorer=explorer, curves=curves, chart=chart, attribution=attribution, style=style_sheet()
    )
    headers = attachment(attribution.file_name(subject=explorer.selected.title), "svg")
    return Response(picture, headers=headers, media_type="image/svg+xml")


@router.get("/chart.csv")
def chart_numbers(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    explorer, curves = _charted(access, source, form)
    net, node, curve = explorer.net, explorer.selected, Curve.of(explorer.net, curves)
    rows = zip(curve.values, curve.cdf_before, curve.cdf, strict=True)
    table: list[list[Any]] = [[node.id, "cdf_before", "cdf"], *map(list, rows)]
    remark = given_in_words(net.model, explorer.evidence)
    return table_file(access, net, table, "", subject=node.title, remark=remark)


def _remark(node: Node, summary: NodeSummary) -> str:
    numbers = node.state_values or range(len(node.states))
    shares = zip(node.states, numbers, summary.probabilities or (), strict=True)
    parts = [f"{state} ({number:.12g}): {share:.6g}" for state, number, share in shares]
    if sampling := summary.sampling:
        parts += [
            f"{name.replace('_', ' ')}: {value:.6g}" for name, value in vars(sampling).items()
        ]
    return "; ".join(parts)


@router.get("/summary.csv")
def summary_table(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    explorer = explorer_at(access, source, form)
    summaries = explorer.result.summaries(LEVELS)
    header = ["id", "label", "unit", "mean", "sd", *(f"q{level:g}" for level in LEVELS), "remark"]

    def results(node: Node) -> list[Any]:
        if each := summaries.get(node.id):
            return [each.mean, each.sd, *each.quantiles, _remark(node, each)]
        return [*[None] * (2 + len(LEVELS)), str(explorer.undefined[node.id])]

    rows = [[node.id, node.title, node.unit, *results(node)] for node in explorer.model.nodes]
    remark = given_in_words(explorer.model, explorer.evidence)
    return table_file(access, explorer.net, [header, *rows], "summary", remark=remark)


@router.get("/correlations.csv")
def correlation_table(access: OwnModel, source: Source = Source.TEAM) -> Response:
    net = access.source(source)
    header, found = ["id", *net.nodes], net.rank_correlations()
    rows = [[node, *row] for node, row in zip(net.nodes, found.matrix.tolist(), strict=True)]
    return table_file(access, net, [header, *rows], "rank correlations", remark=found.remark)
