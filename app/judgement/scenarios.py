"""Evidence that is saved under a name."""

from app.engine.evidence import Evidence, Observation
from app.errors import InvalidInputError
from app.judgement.model import Model
from app.values import Name, Value


class SavedScenario(Value):
    """By the nodes' keys, with the units that its numbers are in."""

    number: int
    name: Name
    evidence: dict[str, Observation]
    units: dict[str, str]

    @classmethod
    def of(cls, number: int, name: str, model: Model, evidence: Evidence) -> "SavedScenario":
        if unknown := [id for id in evidence if id not in model.by_id]:
            raise InvalidInputError(f"There is no node '{unknown[0]:.80}'.")
        nodes = [model.by_id[id] for id in evidence]
        return cls(
            number=number,
            name=name,
            evidence={node.key: evidence[node.id] for node in nodes},
            units={node.key: node.meaning.terms for node in nodes},
        )

    def evidence_in(self, model: Model) -> Evidence:
        for key, unit in self.units.items():
            if key not in model.by_key:
                raise InvalidInputError("It observes a node that has been deleted.")
            if (node := model.by_key[key]).meaning.terms != unit:
                raise InvalidInputError(
                    f"It was saved when '{node.id}' had another unit, or other states."
                )
        return {model.by_key[key].id: seen for key, seen in self.evidence.items()}
