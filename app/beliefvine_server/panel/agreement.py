"""Whether the panel agrees on a choice, for the API, the Decide tab and the report."""

from typing import Any

from beliefvine.model.observations import checked_evidence
from beliefvine.model.options import options_of
from beliefvine.network.evidence import Evidence
from beliefvine.progress import tracked
from beliefvine.study.agreement import Agreement
from beliefvine.study.study import Study

_LARGEST_AWAITED = 100  # options times nodes


def agreement_of(study: Study, evidence: Evidence | None = None, **problem: Any) -> Agreement:
    """It cannot run as a job. So at a moderate size, the limit on waiting is for each source."""
    model = study.model
    evidence = checked_evidence(model, evidence or {})
    size = len(options_of(model, model.choices, taken=evidence)) * len(model.variables)
    track = iter if size <= _LARGEST_AWAITED else tracked
    return Agreement(study, evidence=evidence, track=track, **problem)
