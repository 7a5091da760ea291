"""What a result is given, in the words that go with it."""

from beliefvine.model.evidence_wording import evidence_in_words
from beliefvine.model.model import Model
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Evidence


def given_in_words(model: Model, evidence: Evidence, copula: Copula | None = None) -> str:
    given = f"Given {evidence_in_words(model, evidence)}." if evidence else "No evidence."
    return f"{given} {copula_in_words(copula)}".rstrip()


def copula_in_words(copula: Copula | None) -> str:
    """The sentence that goes with results under a family that was imposed on all arcs."""
    if copula == "normal":
        return "Under the normal copula."
    return f"Under {copula.title()}'s copula." if copula else ""
