"""Kurtosis sensitivity and the Gaussian network, for the API and for Explore."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from beliefvine import BeliefNet
from beliefvine.analysis.gaussian_network import GaussianNetwork, Regression
from beliefvine.analysis.kurtosis import LARGEST_BETA, SMALLEST_BETA, KurtosisSensitivity
from beliefvine.charts.axis import Axis
from beliefvine.charts.curves import Curves
from beliefvine.charts.lines import LineChart
from beliefvine.network.evidence import Evidence, Observation
from beliefvine.numerics.normal import Array
from beliefvine.protocol.source import Source
from beliefvine.values import DEFAULT_LEVELS, Line, Number, Value
from beliefvine_server.analysis.explorer import Explorer
from beliefvine_server.analysis.schemas import Levels
from beliefvine_server.inquiries import Basis, basis_of

_CHART_BETAS = sorted(
    {*np.geomspace(SMALLEST_BETA, LARGEST_BETA, 36).round(3).tolist(), 0.95, 1.0, 1.05}
)
_SMALLEST_DIVERGENCE, _LARGEST_DIVERGENCE = 1e-4, 1e6


class GaussianRequest(Value):
    evidence: dict[Line, Observation] = Field(default={}, description="Exact values only")
    source: Source = Source.TEAM


class KurtosisRequest(GaussianRequest):
    betas: tuple[Number, ...] = Field(description="From 0.2 to 10. Below 1 is heavier than normal")
    target: Line | None = None
    levels: Levels = DEFAULT_LEVELS


class KurtosisRow(BaseModel):
    beta: float
    kl: float = Field(
        description="The Kullback-Leibler divergence of the conditional distributions, at equal "
        "scale matrices"
    )
    kl_equal_variance: float = Field(description="The same at equal covariances")
    quantiles: list[float] | None = Field(description="Of the target")
    probabilities: list[float] | None = Field(description="Of an ordinal target's states")


class KurtosisResult(Basis):
    results: list[KurtosisRow]


class GaussianResult(Basis):
    regressions: dict[str, Regression] = Field(description="Of each node on its parents")
    nodes: tuple[str, ...] = Field(description="The unobserved ones")
    mean: list[float]
    covariance: list[list[float]]

    @property
    def sds(self) -> list[float]:
        return [row[place] ** 0.5 for place, row in enumerate(self.covariance)]

    @property
    def residual_sds(self) -> dict[str, float]:
        return {node: each.variance**0.5 for node, each in self.regressions.items()}


def kurtosis(net: BeliefNet, request: KurtosisRequest) -> KurtosisResult:
    analysis = KurtosisSensitivity(net.network, request.evidence, request.betas)
    target = request.target
    absent = [None] * len(analysis.betas)
    quantiles = analysis.quantiles(target, request.levels).tolist() if target else absent
    shares = analysis.probabilities(target).tolist() if target in net.network.states else absent
    divergences = analysis.divergences(), analysis.divergences(equal_variance=True)
    rows = zip(analysis.betas, *divergences, quantiles, shares, strict=True)
    return KurtosisResult(
        results=[
            KurtosisRow(beta=b, kl=kl, kl_equal_variance=equal, quantiles=q, probabilities=p)
            for b, kl, equal, q, p in rows
        ],
        **basis_of(net),
    )


def gaussian(net: BeliefNet, evidence: Evidence) -> GaussianResult:
    network = GaussianNetwork(net.network)
    joint = network.given(evidence)
    return GaussianResult(
        regressions={node: network.regression(node) for node in net.network.ids},
        nodes=joint.nodes,
        mean=joint.mean.tolist(),
        covariance=joint.covariance.tolist(),
        **basis_of(net),
    )


@dataclass(frozen=True)
class _UnderOneBeta:
    """The target's distribution under one β, in the shape that charts take."""

    analysis: KurtosisSensitivity
    target: str
    row: int

    def quantile(self, levels: Array) -> Array:
        return self.analysis.quantiles(self.target, levels.tolist())[self.row]

    def cdf(self, values: Array) -> Array:
        return self.analysis.cdf(self.target, values)[self.row]


@dataclass(frozen=True)
class _Shift:
    """A quantile, or a state's probability, under the normal copula and under another β."""

    beta: float
    place: int
    normal: float
    moved: float
    width: float  # of the quantiles' range under the normal copula

    @property
    def size(self) -> float:
        return abs(self.moved - self.normal)

    @property
    def share(self) -> float | None:
        """The size as a share of the width, if there is any."""
        return self.size / self.width if self.width else None


def _largest_shift(rows: Array, betas: Sequence[float]) -> _Shift:
    """The middle row is the normal copula's. Of two states that move alike, it names the rarer."""
    sizes = np.abs(rows - rows[1])
    tied = np.argwhere(sizes >= sizes.max() * (1 - 1e-6)).tolist()
    row, place = min(tied, key=lambda each: rows[1, each[1]])
    normal = rows[1].tolist()
    return _Shift(betas[row], place, normal[place], float(rows[row, place]), normal[-1] - normal[0])


class TailComparison:
    """The selected node under heavier and lighter tails.

    An ordinal node has no `curves`. A formula has only the divergences.
    """

    levels = DEFAULT_LEVELS

    def __init__(self, explorer: Explorer, heavier: float | None, lighter: float | None) -> None:
        net, evidence, target = explorer.net, explorer.evidence, explorer.selected.id
        betas = (0.5 if heavier is None else heavier, 1.0, 2.0 if lighter is None else lighter)
        is_formula = target in net.model.formulas
        request = KurtosisRequest(
            evidence=dict(evidence), betas=betas, target=None if is_formula else target
        )
        self.rows = kurtosis(net, request).results
        self.shift: _Shift | None = None
        self.curves: Curves | None = None
        if explorer.selected.states:
            self.shift = _largest_shift(np.array([row.probabilities for row in self.rows]), betas)
        elif not is_formula:
            self.shift = _largest_shift(np.array([row.quantiles for row in self.rows]), betas)
            others = KurtosisSensitivity(net.network, evidence, betas[::2])
            self.curves = explorer.curves(
                {f"β = {b:g}": _UnderOneBeta(others, target, i) for i, b in enumerate(betas[::2])}
            )

        sweep = KurtosisSensitivity(net.network, evidence, _CHART_BETAS)
        series = {
            "At equal variance": sweep.divergences(equal_variance=True).tolist(),
            "In the paper's setting": sweep.divergences().tolist(),
        }
        largest = max(1.0, *map(max, series.values()))
        top, self.is_cut_off = min(largest, _LARGEST_DIVERGENCE), largest > _LARGEST_DIVERGENCE
        across, up = Axis(SMALLEST_BETA, LARGEST_BETA, True), Axis(_SMALLEST_DIVERGENCE, top, True)
        self.divergences = LineChart.of(across, up, _CHART_BETAS, series)
