from fastapi import APIRouter

from beliefvine.results.decision_view import DecisionView
from beliefvine_server.decision.schemas import Decision, DecisionRequest
from beliefvine_server.inquiries import basis_of
from beliefvine_server.web.access import AsMember

router = APIRouter(prefix="/models/{model_id}", tags=["Analysis"])


@router.post("/decision")
def decide(access: AsMember, request: DecisionRequest) -> Decision:
    """Compares the options on the same cases, and values information.

    Every combination of the choices that the evidence leaves open is an option. The `best` has the
    least or greatest mean of the objective among those that meet the constraints. If none meets
    them, the call is refused.
    """
    net = access.source(request.source)
    found = net.decide(
        request.objective,
        request.goal,
        request.evidence,
        constraints=request.constraints,
        groups=request.groups,
        copula=request.copula,
    )
    return Decision.of(DecisionView(found), **basis_of(net))
