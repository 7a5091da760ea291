"""What a result is given, in the words that go with it."""

from collections import Counter

from beliefvine.messages import Series
from beliefvine.model.copula_words import the_copula
from beliefvine.model.evidence_wording import evidence_in_words
from beliefvine.model.model import Model
from beliefvine.network.copulas import COPULAS
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerals import counted


def given_in_words(model: Model, evidence: Evidence) -> str:
    return f"Given {evidence_in_words(model, evidence)}." if evidence else "No evidence."


def copulas_in_words(network: Network) -> str:
    """A sentence on the family that was imposed on all arcs, or on those that are not normal."""
    if network.imposed:
        return f"Under {the_copula(network.imposed)}."
    counts = Counter(copula for own in network.copulas.values() for copula in own.values())
    clauses = [
        f"{counted(count, 'arc')} {'has' if count == 1 else 'have'} {the_copula(copula)}"
        for copula in COPULAS
        if (count := counts[copula])
    ]
    return f"{Series(clauses, last=' and ')}." if clauses else ""
