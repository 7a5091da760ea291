from fastapi import APIRouter, Response

from app.analysis import service, tails
from app.analysis.schemas import (
    Conditioned,
    Conditioning,
    Correlations,
    Curve,
    CurveRequest,
    ExpertResult,
    GaussianRequest,
    GaussianResult,
    KurtosisRequest,
    KurtosisResult,
)
from app.formats.network_file import NetworkFile, write_network
from app.judgement.study import Fill, Source
from app.store.studies import load_fills
from app.web.callers import OwnModel
from app.web.responses import json_file
from app.web.scenario import Copula, Inquiry

router = APIRouter(prefix="/models/{model_id}", tags=["Analysis"])


@router.get("/network", response_model=NetworkFile)
def read_network(access: OwnModel, source: Source = "model") -> Response:
    """A complete network file, in the model's node and parent order."""
    resolved = access.source(source)
    file = write_network(resolved.model, resolved.network)
    if resolved.basis:
        file["description"] = f"{resolved.basis}\n\n{file['description']}".strip()[:10_000]
    return json_file(file, resolved.model.details.name)


@router.get("/correlations")
def read_correlations(
    access: OwnModel, source: Source = "model", copula: Copula = "normal"
) -> Correlations:
    """The plain rank correlation of every pair of nodes."""
    return service.correlations(access.source(source), copula)


@router.post("/condition")
def condition(access: OwnModel, request: Conditioning) -> Conditioned:
    """Distributions given observed values and intervals, of any nodes."""
    return service.condition(access.source(request.source), request)


@router.post("/curve")
def read_curve(access: OwnModel, request: CurveRequest) -> Curve:
    """One node's distribution function on a grid, before and given the evidence."""
    resolved = access.source(request.source)
    posterior = service.infer(resolved.network, request.evidence, [request.target], request.copula)
    return Curve.of(service.curves(resolved, posterior)[request.target])


@router.post("/kurtosis")
def kurtosis(access: OwnModel, request: KurtosisRequest) -> KurtosisResult:
    """What heavier or lighter tails than the normal copula's would change, given values."""
    return tails.kurtosis(access.source(request.source), request)


@router.post("/gaussian")
def gaussian_network(access: OwnModel, request: GaussianRequest) -> GaussianResult:
    """For a network of normal nodes: its regressions, and its law given values."""
    return tails.gaussian(access.source(request.source), request.evidence)


@router.post("/compare")
def compare_experts(access: OwnModel, request: Inquiry) -> list[ExpertResult]:
    """One node given the evidence, according to each expert."""
    return [each for each, _ in service.compare_experts(access, request.target, request.evidence)]


@router.get("/fill")
def read_fill(access: OwnModel, source: Source = "model") -> Fill:
    return load_fills(access.record).get(source, Fill())


@router.put("/fill", status_code=204)
def choose_fill(access: OwnModel, fill: Fill, source: Source = "model") -> None:
    """Choose where a source's missing numbers come from. Results list what was filled."""
    service.choose_fill(access, source=source, fill=fill)
