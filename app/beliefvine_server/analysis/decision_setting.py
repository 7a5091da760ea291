"""The numbers and the evidence under which the Decide tab and the report compare the options."""

from dataclasses import dataclass

from beliefvine import BeliefNet
from beliefvine.errors import InvalidInputError
from beliefvine.model.evidence_wording import evidence_in_words
from beliefvine.model.model import Model
from beliefvine.network.actions import open_choices
from beliefvine.network.evidence import Evidence
from beliefvine_server.access import Access
from beliefvine_server.analysis.scenarios import list_scenarios


@dataclass(frozen=True)
class Setting:
    net: BeliefNet
    evidence: Evidence
    set_aside: Evidence  # the options that it took, if they would have left nothing to compare

    @property
    def remark(self) -> str:
        """The sentence on what is set aside, if anything is."""
        words = self.set_aside and evidence_in_words(self.net.model, self.set_aside)
        return f"To compare the options, this is left out of the evidence: {words}." * bool(words)

    @classmethod
    def of(cls, net: BeliefNet, evidence: Evidence) -> "Setting":
        net.model.check_ids(evidence)
        if open_choices(net.network, evidence, filter(None, [net.model.objective])):
            return cls(net, evidence, {})
        taken = {id: each for id, each in evidence.items() if id in net.choices}
        return cls(net, {id: each for id, each in evidence.items() if id not in taken}, taken)


def scenario_evidence(access: Access, model: Model, number: str) -> Evidence:
    for each in list_scenarios(access, model):
        if str(each.number) == number and each.problem:
            raise InvalidInputError(
                "The scenario “{name}” does not apply. {why}", name=each.name, why=each.problem
            )
        if str(each.number) == number:
            return each.evidence
    raise InvalidInputError("There is no such scenario. It may have been deleted.")
