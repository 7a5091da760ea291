"""Timing, and the random networks that are timed."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from beliefvine import BeliefNet
from beliefvine.io.native.network_file import read_network
from beliefvine.model.limits import Limits
from beliefvine.network.network import Network
from beliefvine.protocol.source import Source
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study


def timed(work: Callable[[], object], repeats: int = 9, *, warm: bool = True) -> float:
    """The median, in seconds."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: str = ""

    def __str__(self) -> str:
        theirs = ratio = ""
        if self.peer_seconds:
            theirs, ratio = _time(self.peer_seconds), f"{self.peer_seconds / self.seconds:,.1f}×"
        cells = self.work, _time(self.seconds), self.peer, theirs, ratio, self.target
        return f"| {' | '.join(cells)} |"


def _time(seconds: float) -> str:
    if seconds >= 36_000:
        return f"{seconds / 3600:,.0f} hours"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def _marginal(place: int, a: float, b: float) -> tuple[dict[str, Any], Any]:
    """One of seven families in turn, and the same distribution in SciPy."""
    family, fields, peer, arguments = [
        ("normal", {"mean": a, "sd": b}, stats.norm, (a, b)),
        ("lognormal", {"mu": 1, "sigma": b / 4}, stats.lognorm, (b / 4, 0, np.e)),
        ("uniform", {"low": a, "high": a + b}, stats.uniform, (a, b)),
        ("gamma", {"shape": a, "scale": b}, stats.gamma, (a, 0, b)),
        ("weibull", {"shape": a, "scale": b}, stats.weibull_min, (a, 0, b)),
        ("beta", {"alpha": a, "beta": 2 * b, "low": 0, "high": 1}, stats.beta, (a, 2 * b)),
        ("triangular", {"low": 0, "mode": a, "high": a + b}, stats.triang, (a / (a + b), 0, a + b)),
    ][place % 7]
    return {"family": family, **fields}, peer(*arguments)


def random_file(size: int, seed: int, parents: int = 3) -> tuple[dict[str, Any], list[Any]]:
    """A network file whose marginals all differ, and those marginals in SciPy."""
    rng = np.random.default_rng(seed)
    marginals = [_marginal(place, *rng.uniform(1.2, 3, 2).tolist()) for place in range(size)]
    nodes = [
        {
            "id": f"n{place}",
            "marginal": marginal,
            "parents": [
                {"id": f"n{parent}", "rank_correlation": rng.uniform(-0.6, 0.6)}
                for parent in rng.choice(place, min(place, parents), replace=False)
            ],
        }
        for place, (marginal, _) in enumerate(marginals)
    ]
    return {"name": "Random", "nodes": nodes}, [peer for _, peer in marginals]


def net_of(file: dict[str, Any]) -> BeliefNet:
    return resolve(Study(read_network(file, Limits())), Source.TEAM)


def network_of(file: dict[str, Any]) -> Network:
    return net_of(file).network
