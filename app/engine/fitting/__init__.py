"""From data to marginals and arcs. Data has a row a case, and NaN where a cell is missing."""

from app.engine.fitting.arcs import fit_arcs
from app.engine.fitting.copulas import CopulaFit, compare_copulas
from app.engine.fitting.correlations import Correlations, Ties, score_correlations
from app.engine.fitting.gaps import Gaps
from app.engine.fitting.marginals import MOST_KEPT, FittedMarginal, fit_marginal, ordinal_marginal
from app.engine.fitting.matrices import MatrixArcs, arcs_from_matrix
from app.engine.fitting.ranks import FEWEST_ROWS
from app.engine.fitting.structure import PassedOver, Suggestion, passed_over, suggest_arcs
from app.engine.fitting.validation import Check, Validation, d_calibration, validate, within

__all__ = [
    "FEWEST_ROWS",
    "MOST_KEPT",
    "Check",
    "CopulaFit",
    "Correlations",
    "FittedMarginal",
    "Gaps",
    "MatrixArcs",
    "PassedOver",
    "Suggestion",
    "Ties",
    "Validation",
    "arcs_from_matrix",
    "compare_copulas",
    "d_calibration",
    "fit_arcs",
    "fit_marginal",
    "ordinal_marginal",
    "passed_over",
    "score_correlations",
    "suggest_arcs",
    "validate",
    "within",
]
