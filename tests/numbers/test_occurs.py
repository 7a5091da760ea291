"""Events with a chance, and other rare formulas, in all that surrounds inference."""

import numpy as np

from tests.servers import ok

NORMAL = {"family": "normal", "mean": 0, "sd": 1}


def with_formulas(*nodes, **formulas):
    return {"nodes": [*nodes, *({"id": id, "formula": text} for id, text in formulas.items())]}


def test_two_rare_formulas_have_no_rank_correlation(analyst):
    formulas = {"fails": "x > 5", "loss": "9 * fails", "common": "x > 0", "never": "exp(x) < 0"}
    model = analyst.model(with_formulas({"id": "x", "marginal": NORMAL}, **formulas))
    rank = ok(analyst.api.get(f"{model}/correlations"))["rank"]
    assert np.argwhere(np.equal(rank, None)).tolist() == [[1, 2], [2, 1]]
    page = ok(analyst.pages.get(f"{model}/explore?view=matrix")).text
    assert page.count(">?</td>") == 2
    assert "rarely vary (fails, loss) are not resolved" in page
