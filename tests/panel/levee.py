"""A decision whose numbers follow from normal distributions, with a panel that is divided on it."""

from scipy.stats import norm

Z = norm.ppf(0.95)
HEIGHTS, PRICES, LOSS = {"keep": 5.0, "raise": 6.5}, {"keep": 0.0, "raise": 1.0}, 1e4
LEVEE = {
    "nodes": [
        {"id": "plan", "label": "Plan", "options": list(HEIGHTS)},
        {"id": "water"},
        {"id": "price"},
        {"id": "flood", "formula": 'water > if(plan == "keep", 5, 6.5)', "outcome": {}},
        {
            "id": "cost",
            "formula": f'(plan == "raise") * price + {LOSS} * flood',
            "outcome": {"statistics": [{"kind": "mean"}], "goal": "min"},
        },
    ]
}
# Each expert's mean and standard deviation. Ann would keep the levee, and Bob would raise it.
BELIEFS = {
    "Ann": {"water": (0.5, 1.0), "price": (2.0, 0.2)},
    "Bob": {"water": (2.0, 1.0), "price": (3.0, 0.2)},
}


def quantiles(mean, sd):
    return mean - Z * sd, mean, mean + Z * sd


def chance(water, plan):
    return norm.sf(HEIGHTS[plan], *water)


def cost(plan, water, price):
    return PRICES[plan] * price[0] + LOSS * chance(water, plan)


def with_panel(analyst, document=LEVEE):
    """The model on a server, with the mixture as its pool, and its experts by name."""
    model = analyst.model(document)
    analyst.edit("PATCH", model, "/pool", curve="mixture").raise_for_status()
    experts = {name: analyst.invite(model, name) for name in BELIEFS}
    for name, beliefs in BELIEFS.items():
        for node, belief in beliefs.items():
            experts[name].quantiles(node, *quantiles(*belief))
    return model, experts
