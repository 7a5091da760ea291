import math
from collections.abc import Sequence

from app.analysis.schemas import Conditioned, Conditioning, Correlations, ExpertResult, NodeSummary
from app.charts.curves import LARGE_BINS, Curves, posterior_curves
from app.engine.conditioning import Posterior
from app.engine.evidence import Evidence
from app.engine.frank import FrankPosterior, frank_rank_correlations
from app.engine.network import Network
from app.engine.normal import Array
from app.errors import ConflictError, InvalidInputError, TooLargeError
from app.judgement.resolve import Resolved
from app.judgement.study import Fill
from app.store.studies import load_completed
from app.values import DEFAULT_LEVELS
from app.web.callers import Access
from app.web.scenario import Copula, source_names

_MOST_FRANK_CORRELATIONS = 100


def infer(network, evidence, targets, copula):  # type: ignore[no-untyped-def]
    return (FrankPosterior if copula == "frank" else Posterior)(network, evidence, targets)


def rank_matrix(network: Network, nodes: Sequence[str], copula: Copula = "normal") -> Array:
    if copula == "normal":
        return network.rank_correlations(nodes)
    if len(nodes) > _MOST_FRANK_CORRELATIONS:
        raise TooLargeError(
            f"Under Frank's copula, the matrix may have {_MOST_FRANK_CORRELATIONS} nodes. For more, "
            "run a sample."
        )
    return frank_rank_correlations(network, nodes)


def summaries(posterior: Posterior, levels: tuple[float, ...]) -> dict[str, NodeSummary]:
    summary = posterior.summary(levels)
    rows = summary.mean.tolist(), summary.sd.tolist(), summary.quantiles.tolist()
    return {
        node: NodeSummary(
            mean=None if math.isnan(mean) else mean,
            sd=None if math.isnan(sd) else sd,
            quantiles=quantiles,
        )
        for node, mean, sd, quantiles in zip(posterior.targets, *rows, strict=True)
    }


def condition(resolved: Resolved, request: Conditioning) -> Conditioned:
    posterior = infer(resolved.network, request.evidence, request.targets, request.copula)
    return Conditioned(
        evidence_probability=posterior.evidence_probability,
        nodes=summaries(posterior, request.levels),
        chance_above={
            node: posterior.chance_above(node, x) for node, x in request.thresholds.items()
        },
        approach=getattr(posterior, "approach", None),
        effective_samples=getattr(posterior, "effective_samples", None),
        filled=resolved.filled,
        weighting=resolved.weighting,
    )


def curves(resolved: Resolved, posterior: Posterior, bins: int = LARGE_BINS) -> dict[str, Curves]:
    scales = {node: resolved.model.by_id[node].scale for node in posterior.targets}
    return dict(zip(posterior.targets, posterior_curves(posterior, scales, bins), strict=True))


def compare_experts(
    access: Access, target: str, evidence: Evidence
) -> list[tuple[ExpertResult, Posterior | None]]:
    """The target given the evidence, according to each expert who is not excluded."""
    model, results = access.model, []
    if unknown := [node for node in (target, *evidence) if node not in model.by_id]:
        raise InvalidInputError(f"There is no node '{unknown[0]:.80}'.")
    for expert in (each.expert for each in access.study.panel):
        result = ExpertResult(
            id=expert.id,
            code=expert.code,
            name=expert.name,
            quantiles=None,
            gaps_filled=0,
            problem=None,
        )
        try:
            resolved = load_completed(access.session, access.record, expert.source)
            posterior = Posterior(resolved.network, evidence, [target])
            result.quantiles = posterior.quantiles(DEFAULT_LEVELS)[0].tolist()
            result.gaps_filled = len(resolved.filled)
        except (InvalidInputError, ConflictError) as refusal:
            result.problem, posterior = str(refusal), None
        results.append((result, posterior))
    return results


def correlations(resolved: Resolved, copula: Copula = "normal") -> Correlations:
    network = resolved.network
    rank = rank_matrix(network, network.ids, copula).tolist()
    return Correlations(
        nodes=network.ids, rank=rank, filled=resolved.filled, weighting=resolved.weighting
    )


def choose_fill(access: Access, *, source: str, fill: Fill) -> None:
    change = access.change()
    if source.startswith("round:"):
        raise InvalidInputError("A closed round never changes.", field="source")
    if source not in {"pool", *source_names(access)}:
        raise InvalidInputError(f"This model has no source '{source}'.", field="source")
    if source in (fill.marginals, fill.arcs):
        raise InvalidInputError("A source cannot fill its own gaps.")
    access.record.fills = {**access.record.fills, source: fill.plain()}
    change.log("Chose how to fill a source's gaps")
