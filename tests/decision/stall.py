"""A decision with known answers: to rent a stall out for 2, or to trade for N(3, 2)."""


def stall(goal="max", **limit):
    """The `limit` is on the chance of a loss, which is 6.7% for a trader."""
    return {
        "name": "Stall",
        "nodes": [
            {
                "id": "sales",
                "label": "Sales",
                "unit": "k€",
                "marginal": {"family": "normal", "mean": 3, "sd": 2},
            },
            {"id": "luck", "label": "Luck", "marginal": {"family": "normal", "mean": 0, "sd": 1}},
            {"id": "plan", "label": "Plan", "options": ["rent", "trade"]},
            {
                "id": "gain",
                "label": "Gain",
                "unit": "k€",
                "formula": 'if(plan == "rent", 2, sales)',
                "outcome": {"goal": goal} if goal else None,
            },
            {
                "id": "loses",
                "label": "Loss",
                "formula": "gain < 0",
                "outcome": {"constraints": [limit]} if limit else None,
            },
        ],
    }
