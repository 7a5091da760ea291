"""Tables and models for the tests of the model as a table."""

import numpy as np

NORMAL = {"family": "normal", "mean": 1 / 3, "sd": 2}
ORDINAL = {"family": "ordinal", "states": ["a; b", "c", "d"], "probabilities": [1 / 3] * 3}
CURVE = {"family": "quantiles", "levels": [0.05, 0.5, 0.95], "values": [1, 2.125, 5]}
RISK = {
    "family": "mixture",
    "components": [{"family": "point", "at": 0}, {"family": "exponential", "mean": 3}],
    "weights": [1 - 1e-7, 1e-7],
}
EVERY_KIND = {
    "name": "Every kind",
    "nodes": [
        {"id": "load", "label": "=1+1", "unit": "MW", "marginal": NORMAL, "group": "+site"},
        {"id": "cut", "label": "1,5", "low": -1, "marginal": NORMAL, "description": "a\n\n- b "},
        {"id": "curve", "label": "NA", "marginal": CURVE, "scale": "log", "dossier": "# Read"},
        {"id": "many", "marginal": {**CURVE, "levels": [0.1, 0.9], "values": [1, 2]}},
        {
            "id": "state",
            "marginal": ORDINAL,
            "parents": [{"id": "load", "rank_correlation": 1 / 7}],
        },
        {"id": "asked", "states": ["no", "yes"], "parents": [{"id": "cut"}], "wording": "Does it?"},
        {"id": "seen", "marginal": {"family": "empirical", "values": [1, 2, 4, 8, 9]}},
        {"id": "mix", "marginal": {**RISK, "components": [NORMAL, CURVE], "weights": [1, 2]}},
        {"id": "own", "marginal": {"family": "truncated", "base": NORMAL, "high": 3}},
        {"id": "risk", "label": "'-x", "marginal": RISK, "nature": "true_value"},
        {"id": "plan", "options": ["keep", "renew"]},
        {"id": "bill", "formula": '-load + if(plan == "keep", 1, 2)', "outcome": {}},
        {"id": "total", "label": "Total", "formula": 'sum("+site")'},
    ],
    "seeds": [{"id": "depth", "label": "@depth", "unit": "%", "realisation": 12.345}],
}


def cost_lines(count):
    """Three points for each line, and the same as a CSV file."""
    rng = np.random.default_rng(count)
    modes = rng.integers(600, 6000, count)
    points = np.stack([0.85 * modes, modes, rng.uniform(1.3, 1.7, count) * modes], axis=1).round()
    rows = (f"Line {n},{a:g},{b:g},{c:g}\n" for n, (a, b, c) in enumerate(points, start=1))
    return points, "Item,Min,Most likely,Max\n" + "".join(rows)


def pert_total(points, level):
    """A quantile of the sum of independent PERT distributions, by NumPy's own sampler."""
    low, mode, high = points.T
    peak = (mode - low) / (high - low)
    shares = np.random.default_rng(1).beta(1 + 4 * peak, 5 - 4 * peak, (100_000, len(points)))
    return np.quantile((low + (high - low) * shares).sum(axis=1), level)
