"""One problem put to Beliefvine with default settings, and its answer beside the exact one."""

import math
import time
from dataclasses import dataclass
from typing import Any

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import Inference, infer
from beliefvine.network.evidence import Interval, Measurement
from benchmarks.harness import network_of
from benchmarks.rare.problems.problem import Beyond, Mean, Problem, Quantile


@dataclass(frozen=True)
class Trial:
    problem: Problem
    value: float  # NaN if it is not resolved
    error: float
    seconds: float
    reason: str = ""

    @property
    def is_resolved(self) -> bool:
        return not math.isnan(self.value)

    @property
    def miss(self) -> float:
        """The true relative error."""
        return abs(self.value / self.problem.exact - 1)

    @property
    def errors_off(self) -> float:
        """The miss in stated errors, to which the exact answer's own is added."""
        return self.miss / (self.error / abs(self.problem.exact) + self.problem.accuracy / 2)

    @property
    def is_covered(self) -> bool:
        """Whether it is within two stated errors, which an unresolved number is not."""
        return self.errors_off <= 2

    @property
    def factor(self) -> float:
        """By which it is too high or too low."""
        ratio = self.value / self.problem.exact
        return max(ratio, 1 / ratio) if ratio > 0 else math.inf

    def __str__(self) -> str:
        problem = self.problem
        start = f"{problem.name}, {problem.inputs} inputs, {self.seconds:.2f} s"
        if not self.is_resolved:
            return f"{start}: unresolved for {problem.exact:.4g}. {self.reason}"
        return (
            f"{start}: {self.value:.4g} ± {self.error:.2g} for {problem.exact:.4g}, "
            f"off by {self.miss:.2%} or {self.errors_off:.1f} errors"
        )


def _observation(seen: Any) -> Any:
    if not isinstance(seen, dict):
        return seen
    return Measurement(**seen) if "sd" in seen else Interval(**seen)


def _answer(inference: Inference, question: Beyond | Mean | Quantile) -> tuple[float, float, Any]:
    """The number, its standard error, and the reason if it is absent."""
    match question:
        case Beyond(node, threshold, upper):
            chance = inference.chance(node, threshold, upper=upper)
            return chance.value, chance.error, chance.reason
        case Mean(node):
            mean, sampling = inference.moments()[0, 0], inference.sampling(node)
            return mean, sampling.standard_error if sampling else 0, inference.why_absent(node)
        case Quantile(node, level):
            value, errors = inference.quantiles([level]), inference.quantile_errors(node, [level])
            error = 0 if errors is None else errors[0]
            return value[0, 0], error, inference.why_absent(node, [level])


def attempt(problem: Problem) -> Trial:
    """It is timed on a new network, of which nothing is cached. A refusal is unresolved."""
    evidence = {node: _observation(seen) for node, seen in problem.evidence.items()}
    start = time.perf_counter()
    try:
        network = network_of(problem.document)
        start = time.perf_counter()
        inference = infer(network.under(problem.copula), evidence, [problem.question.node])
        value, error, reason = _answer(inference, problem.question)
    except InvalidInputError as refusal:
        value, error, reason = math.nan, math.nan, refusal
    except Exception as fault:
        fault.add_note(f"The problem is {problem.name}.")
        raise
    return Trial(
        problem, float(value), float(error), time.perf_counter() - start, str(reason or "")
    )
