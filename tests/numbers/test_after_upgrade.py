"""No later edit brings the first release's readings back into an upgraded study."""

from beliefvine.inference.infer import infer
from beliefvine.io.native.network_file import read_network
from beliefvine.io.native.upgrade import format_1
from beliefvine.model.admission import admitted
from beliefvine.model.limits import Limits
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node, NodeFields
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study
from tests.networks import UNIT

COUNTS = {"family": "empirical", "values": [0, 100], "counts": [9, 1]}


def upgraded(quantities=(), changes=()):
    parts = {name: [] for name in format_1.PARTS}
    parts |= {"quantities": list(quantities), "changes": list(changes)}
    format_1.upgrade_rows({"pool": {}, "scenarios": [], "revision": 9}, parts)
    return parts


def test_a_formula_becomes_decimal_once_an_edit_lets_rounding_decide_in_it():
    nodes = [
        {"id": "a", "marginal": UNIT},
        {"id": "step", "formula": "a > 0"},
        {"id": "total", "formula": "0.1 * step + 0.2 * step"},
        {"id": "is_over", "formula": "a > 0.3"},
    ]
    model = read_network({"nodes": nodes}, Limits())
    model = Model(model.details, [each.replace(arithmetic=None) for each in model.nodes])
    assert not model.binary_formulas

    computed = Node.new(NodeFields(id="a", formula="0.1 + 0.2")).replace(key=model.node("a").key)
    network = resolve(Study(admitted(model.having(computed), model)), "model").network
    assert not network.binary
    assert infer(network, {}, ["is_over"]).moments().tolist() == [[0], [0]]


def test_a_deleted_formula_does_not_stand_in_for_the_node_that_has_its_id_now():
    def row(key, id, formula, deleted_at=None):
        data = {"id": id, "label": "", "unit": "", "states": [], "parents": [], "formula": formula}
        return {"key": key, "data": data, "deleted_at": deleted_at}

    rows = [row("1", "f", "0.1 * x"), row("2", "g", "f > 0.3"), row("3", "f", "x > 0", "then")]
    assert upgraded(rows)["quantities"][1]["data"]["arithmetic"] == "decimal"


def test_an_earlier_edit_cannot_be_undone_if_that_would_bring_back_an_old_reading():
    pairs = [
        [{"marginal": COUNTS}, {"marginal": UNIT}],
        [{"states": ["10", "20"]}, {"states": ["low", "high"]}],
        [{"states": ["no", "yes"], "marginal": UNIT}, None],
        [None, {"states": ["10", "20"]}],
    ]
    changes = [
        {"revision": revision, "summary": "Edited", "difference": {"nodes": {"1": pair}}}
        for revision, pair in enumerate(pairs, 2)
    ]
    found = [each["difference"]["can_undo"] for each in upgraded(changes=changes)["changes"]]
    assert found == [False, False, True, True]
