"""Non-parametric Bayesian belief nets, and their elicitation from experts.

>>> import beliefvine
>>> net = beliefvine.load("pump.json")
>>> result = net.condition({"load": 12, "age": {"low": 8}}, targets=["wear"])
>>> result["wear"].mean, result["wear"].quantile([0.05, 0.95])

`load`, `build` and `fit` give a `BeliefNet`, whose methods answer questions. The distributions are
in `beliefvine.marginals`. `load_study` gives an `ExpertStudy`, which scores and pools experts by
the classical model. Input that cannot be used raises a `RefusalError`.
"""

from beliefvine import marginals
from beliefvine.belief_net import BeliefNet
from beliefvine.data.results import CopulaComparison, Finding, Validated
from beliefvine.errors import (
    AmbiguityError,
    ConflictError,
    InvalidInputError,
    NotFoundError,
    RefusalError,
    TooLargeError,
)
from beliefvine.fitting.quantile_fits import QuantileFit, fit_quantiles
from beliefvine.io.native.errors import DamagedArchiveError, FingerprintError
from beliefvine.model.gaps import IncompleteError
from beliefvine.model.outcomes import Constraint
from beliefvine.network.evidence import Intervention, Measurement
from beliefvine.public.answers import marginal_from
from beliefvine.public.building import Node, build
from beliefvine.public.classical import ExpertStudy, load_study
from beliefvine.public.files import NotApprovedWarning, convert, load, save
from beliefvine.public.fit import FittedNet, fit
from beliefvine.public.tables import load_table, save_table
from beliefvine.results.batch import BatchResult
from beliefvine.results.condition import ConditionResult
from beliefvine.results.decision import DecisionResult
from beliefvine.results.dependence import RankCorrelations, SensitivityResult
from beliefvine.results.exceedance import Exceedance
from beliefvine.results.importance import ImportanceResult
from beliefvine.results.node import NodeResult
from beliefvine.results.stress.result import StressResult
from beliefvine.study.agreement import Agreement
from beliefvine.study.cross_validation import CrossValidation
from beliefvine.study.robustness import Robustness
from beliefvine.study.scores import Dependence, Scores
from beliefvine.tabular import Table

__all__ = [
    "Agreement",
    "AmbiguityError",
    "BatchResult",
    "BeliefNet",
    "ConditionResult",
    "ConflictError",
    "Constraint",
    "CopulaComparison",
    "CrossValidation",
    "DamagedArchiveError",
    "DecisionResult",
    "Dependence",
    "Exceedance",
    "ExpertStudy",
    "Finding",
    "FingerprintError",
    "FittedNet",
    "ImportanceResult",
    "IncompleteError",
    "Intervention",
    "InvalidInputError",
    "Measurement",
    "Node",
    "NodeResult",
    "NotApprovedWarning",
    "NotFoundError",
    "QuantileFit",
    "RankCorrelations",
    "RefusalError",
    "Robustness",
    "Scores",
    "SensitivityResult",
    "StressResult",
    "Table",
    "TooLargeError",
    "Validated",
    "build",
    "convert",
    "fit",
    "fit_quantiles",
    "load",
    "load_study",
    "load_table",
    "marginal_from",
    "marginals",
    "save",
    "save_table",
]
