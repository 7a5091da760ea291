"""Networks with rare events, for the pages that show them."""

from scipy import stats

BREACH = stats.norm.sf(7 / 2**0.5)  # 3.7e-7
STUCK = 2e-7
FLOOD = BREACH + STUCK - BREACH * STUCK


def normal(mean, sd):
    return {"family": "normal", "mean": mean, "sd": sd}


def basic_event(chance):
    return {
        "family": "ordinal",
        "states": ["works", "fails"],
        "probabilities": [1 - chance, chance],
    }


def dike(**outcomes):
    """The polder floods if the load passes the strength, or the sluice fails."""
    nodes = [
        {"id": "load", "label": "Load", "unit": "m", "marginal": normal(3, 1)},
        {"id": "strength", "label": "Strength", "unit": "m", "marginal": normal(10, 1)},
        {"id": "sluice", "label": "Sluice", "marginal": basic_event(STUCK)},
        {"id": "damage", "label": "Damage", "unit": "k€", "marginal": normal(5e6, 5e5)},
        {"id": "margin", "label": "Margin", "unit": "m", "formula": "strength - load"},
        {"id": "breach", "label": "Breach", "formula": "load > strength"},
        {"id": "flood", "label": "Flood", "formula": "breach or sluice == 'fails'"},
        {"id": "loss", "label": "Loss", "unit": "k€", "formula": "damage * flood"},
    ]
    for node in nodes:
        if node["id"] in outcomes:
            node["outcome"] = {"statistics": outcomes[node["id"]]}
    return {"name": "Dike", "nodes": nodes}


def redundant_pairs(count, chance):
    """The top event happens if both of any pair fail. Gates of two inputs lead up to it."""
    nodes = [{"id": f"e{n}", "marginal": basic_event(chance)} for n in range(2 * count)]
    gates = [f"e{2 * n} == 'fails' and e{2 * n + 1} == 'fails'" for n in range(count)]
    gates += [f"g{2 * n} or g{2 * n + 1}" for n in range(count - 1)]
    nodes += [{"id": f"g{n}", "formula": formula} for n, formula in enumerate(gates)]
    nodes[-1] |= {"label": "Top event", "outcome": {}}
    return {"name": "Pairs", "nodes": nodes}
