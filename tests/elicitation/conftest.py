import pytest

from tests.networks import UNIT

ASKED = {"marginal": True, "arcs": True}
# The team's own numbers are distinctive, so that tests can look for them.
PUMP = {
    "name": "Pump",
    "nodes": [
        {
            "id": "wear",
            "unit": "mm",
            "low": 0,
            "marginal": {"family": "uniform", "low": 0, "high": 7654.321},
            "parents": [
                {"id": "load", "rank_correlation": 0.4321},
                {"id": "age", "rank_correlation": 0.2},
                {"id": "dust", "rank_correlation": 0.1},
            ],
            "ask": ASKED,
        },
        {"id": "load", "unit": "h", "description": "Running time a day"},
        {"id": "age", "scale": "log"},
        {"id": "dust", "marginal": UNIT},
    ],
}


@pytest.fixture
def model(analyst):
    return analyst.model(PUMP)


@pytest.fixture
def expert(analyst, model):
    """One who has given all marginals."""
    expert = analyst.invite(model)
    expert.quantiles("load", 2, 8, 20)
    expert.quantiles("age", 1, 5, 25)
    expert.quantiles("wear", 1, 2, 4)
    return expert
