"""Events with a chance, and other rare formulas, in all that surrounds inference."""

import numpy as np
import pytest
from scipy import stats

import beliefvine
from beliefvine.discrete.cuts import cut_points
from beliefvine.discrete.gates import gate_table
from beliefvine.errors import InvalidInputError
from beliefvine.network.extents import extents
from tests.servers import ok, refused

NORMAL = {"family": "normal", "mean": 0, "sd": 1}

SKY = {"family": "ordinal", "states": ["calm", "storm"], "probabilities": [0.9, 0.1]}


def net_of(**formulas):
    nodes = [beliefvine.Node(id, formula=text) for id, text in formulas.items()]
    sky = beliefvine.marginals.Ordinal(**SKY)
    return beliefvine.build(
        [beliefvine.Node("x", stats.norm()), beliefvine.Node("sky", sky), *nodes]
    )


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


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("occurs(5)", "from 0 to 1, unlike '5'"),
        ("x > 0 and OCCURS((1 - 2) / 4)", r"unlike '\(1 - 2\) / 4'"),
        ("occurs(0 / 0)", "from 0 to 1"),
        ("occurs(0.5%)", "0.5% is 0.005"),
        ("occurs(0,5)", "takes 1 argument"),
    ],
)
def test_what_cannot_be_a_chance_is_refused(text, reason):
    with pytest.raises(InvalidInputError, match=f"Formula of 'f': .*{reason}"):
        net_of(f=text)


def test_a_chance_of_zero_or_one_settles_the_event():
    net = net_of(never="occurs(0)", sure="occurs(0.1 + 0.2 + 0.7)", either="occurs(occurs(0.5))")
    found = extents(net.network)
    assert [found[id].values for id in net.model.formulas] == [(0,), (1,), (0, 1)]
    assert net.model.yes_no == {"never", "sure", "either"}


def test_a_chance_in_percent_is_asked_about_and_survives_an_export(analyst):
    share = {"id": "share", "marginal": {"family": "uniform", "low": 0, "high": 0.4}}
    model = analyst.model(with_formulas(share, f="occurs(share) or occurs(share / 2)"))
    ok(analyst.edit("PATCH", model, "/nodes/share", unit="%", id="occurs", wording_only=True))
    exported = ok(analyst.api.get(f"{model}/network"))
    assert exported["nodes"][1]["formula"] == "occurs(1 * occurs) or occurs(occurs / 2)"
    analyst.model(exported)

    answer = analyst.api.post(f"{model}/nodes", json={"id": "g", "formula": "occurs(occurs)"})
    assert "is in percent" in refused(answer)
    assert "occurs(occurs / 100)" in answer.text


def test_the_tables_of_a_fault_tree_are_exact():
    network = net_of(
        leak="occurs(1e-7)",
        spark='occurs(if(sky == "storm", 0.02, 1e-6)) or occurs(0.001)',
        fire="leak and spark and occurs(0.3)",
        strained="occurs(normcdf(x))",
    ).network
    cuts = cut_points(network)
    assert cuts["leak"].probabilities[1] == pytest.approx(1e-7, rel=0.04)
    leak, spark, fire, strained = (gate_table(network, cuts, id) for id in network.formulas)
    assert leak.tolist() == [1 - 1e-7, 1e-7]
    assert spark[:, 1] == pytest.approx(1 - 0.999 * np.array([1 - 1e-6, 0.98]), rel=1e-12)
    assert fire[..., 1].tolist() == [[0, 0], [0, 0.3]]
    assert strained is None

    with pytest.raises(InvalidInputError, match="takes one cut between"):
        cut_points(network, overrides={"leak": [2]})
    with pytest.raises(InvalidInputError, match=r"States of 'loss'.*too rare.*`event \* 1000`"):
        cut_points(net_of(loss="x * occurs(1e-7)").network)
    assert cut_points(net_of(event="occurs(1e-7)", loss="event * 1000").network)["loss"].states == 2


@pytest.mark.parametrize("copula", ["normal", "frank"])
def test_a_model_of_events_alone(analyst, copula):
    model = analyst.model(with_formulas(a="occurs(0.01)", b="occurs(0.2)", both="a and b"))

    def post(path, **body):
        return ok(analyst.api.post(f"{model}/{path}", json={"copula": copula} | body))

    assert post("condition")["nodes"]["both"]["mean"] == pytest.approx(0.002, rel=0.04)
    given = post("condition", evidence={"a": 1})["nodes"]
    assert given["both"]["mean"] == pytest.approx(0.2, rel=0.04)

    sample = analyst.finish(post("jobs", kind="sample", size=20_000)["id"])
    lines = ok(analyst.api.get(f"/jobs/{sample['id']}/result")).text.splitlines()[1:]
    a, b, both = np.loadtxt(lines, delimiter=",").T
    assert (both == a * b).all()
    assert b.mean() == pytest.approx(0.2, abs=0.01)

    tables = analyst.finish(post("jobs", kind="tables", size=1000)["id"])
    update = {"evidence": {"a": [1]}, "compare": True}
    belief = ok(analyst.api.post(f"/jobs/{tables['id']}/update", json=update))["nodes"]["both"]
    assert belief["probabilities"] == pytest.approx([0.8, 0.2])
    assert belief["distance"] < 0.01
