"""Kurtosis sensitivity and the Gaussian network, for the API and for Explore."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.analysis.explorer import Explorer
from app.analysis.schemas import GaussianResult, KurtosisRequest, KurtosisResult, KurtosisRow
from app.charts.axis import Axis
from app.charts.curves import overlaid
from app.charts.lines import LineChart
from app.engine.evidence import Evidence
from app.engine.gaussian import GaussianNetwork
from app.engine.kurtosis import LARGEST_BETA, SMALLEST_BETA, Kurtosis
from app.engine.normal import Array
from app.judgement.resolve import Resolved
from app.values import DEFAULT_LEVELS

_CHART_BETAS = sorted(
    {*np.geomspace(SMALLEST_BETA, LARGEST_BETA, 36).round(3).tolist(), 0.95, 1.0, 1.05}
)
_SMALLEST_DIVERGENCE = 1e-4


def kurtosis(resolved: Resolved, request: KurtosisRequest) -> KurtosisResult:
    law, target = Kurtosis(resolved.network, request.evidence, request.betas), request.target
    quantiles = (
        law.quantiles(target, request.levels).tolist() if target else [None] * len(law.betas)
    )
    rows = zip(
        law.betas, law.divergences(), law.divergences(equal_variance=True), quantiles, strict=True
    )
    return KurtosisResult(
        results=[
            KurtosisRow(beta=b, kl=kl, kl_equal_variance=equal, quantiles=q)
            for b, kl, equal, q in rows
        ],
        filled=resolved.filled,
        weighting=resolved.weighting,
    )


def gaussian(resolved: Resolved, evidence: Evidence) -> GaussianResult:
    network = GaussianNetwork(resolved.network)
    joint = network.given(evidence)
    return GaussianResult(
        regressions={node: network.regression(node) for node in resolved.network.ids},
        nodes=joint.nodes,
        mean=joint.mean.tolist(),
        covariance=joint.covariance.tolist(),
        filled=resolved.filled,
        weighting=resolved.weighting,
    )


@dataclass(frozen=True)
class _OneLaw:
    """One β's answer for the target, in the shape that charts take."""

    law: Kurtosis
    target: str

    def quantiles(self, levels: Sequence[float]) -> Array:
        return self.law.quantiles(self.target, levels)

    def cdf(self, values: Array) -> Array:
        return self.law.cdf(self.target, values[0])


class TailComparison:
    """The selected node under heavier and lighter tails. The address may set the two βs."""

    def __init__(self, explorer: Explorer) -> None:
        resolved, evidence, target, form = (
            explorer.resolved,
            explorer.evidence,
            explorer.selected.id,
            explorer.form,
        )
        heavier, lighter = form.optional_number("heavier"), form.optional_number("lighter")
        betas = (0.5 if heavier is None else heavier, 1.0, 2.0 if lighter is None else lighter)
        request = KurtosisRequest(evidence=dict(evidence), betas=betas, target=target)
        self.rows = kurtosis(resolved, request).results
        quantiles = np.array([row.quantiles for row in self.rows])
        shifts = quantiles - quantiles[1]
        row, place = np.unravel_index(np.abs(shifts).argmax(), shifts.shape)
        self.shift, self.beta, self.level = (
            float(shifts[row, place]),
            betas[row],
            DEFAULT_LEVELS[place],
        )
        self.spread = float(np.ptp(quantiles[1]))

        laws = {
            f"β = {b:g}": _OneLaw(Kurtosis(resolved.network, evidence, [b]), target)
            for b in betas[::2]
        }
        self.curves = overlaid(explorer.curves, *explorer.focus, laws)
        sweep = Kurtosis(resolved.network, evidence, _CHART_BETAS)
        series = {
            "At equal variance": sweep.divergences(equal_variance=True).tolist(),
            "In the paper's setting": sweep.divergences().tolist(),
        }
        top = min(max(1.0, *map(max, series.values())), 1e6)
        across, up = Axis(SMALLEST_BETA, LARGEST_BETA, True), Axis(_SMALLEST_DIVERGENCE, top, True)
        self.divergences = LineChart.of(across, up, _CHART_BETAS, series)
