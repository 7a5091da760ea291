"""What a result is given, in the words that go with it."""

from beliefvine.inference.infer import Copula
from beliefvine.model.evidence_wording import evidence_in_words
from beliefvine.model.model import Model
from beliefvine.network.evidence import Evidence


def given_in_words(model: Model, evidence: Evidence, copula: Copula = "normal") -> str:
    given = f"Given {evidence_in_words(model, evidence)}." if evidence else "No evidence."
    return f"{given} {copula_in_words(copula)}".rstrip()


def copula_in_words(copula: Copula) -> str:
    """The sentence that goes with results under any copula but the normal one."""
    return "" if copula == "normal" else f"Under {copula.title()}'s copula."
