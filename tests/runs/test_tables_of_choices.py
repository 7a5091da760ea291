"""Tables of a model with choices, against chances that are worked out by hand."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

from tests.dne import read_dne
from tests.runs.test_tables import built
from tests.servers import ok, refused

MODEL = {
    "name": "Pumps",
    "nodes": [
        {"id": "load", "marginal": {"family": "uniform", "low": 0, "high": 1}},
        {"id": "size", "label": "Size", "options": ["0.5", "0.8"]},
        {"id": "spare", "label": "Spare", "options": ["none", "a = b & c", "perfect"]},
        {"id": "margin", "formula": "size - load"},
        {"id": "short", "formula": "margin < 0"},
        {"id": "broken", "formula": "occurs(0.001)"},
        {
            "id": "no_spare",
            "formula": 'if(spare == "none", 1, if(spare < "perfect", occurs(0.002), 0))',
        },
        {"id": "dry", "formula": "broken and no_spare"},
    ],
}


@pytest.fixture(scope="module")
def tables(site):
    analyst = site.analyst()
    model = analyst.model(MODEL)
    return analyst, model, built(analyst, model, states=3, size=40_000)


def update(tables, **evidence):
    analyst, _, job = tables
    return analyst.api.post(f"{job}/update", json={"evidence": evidence, "compare": True})


def test_each_option_has_its_own_chances_also_where_it_acts_through_another_formula(tables):
    for size, short in enumerate([0.5, 0.2]):
        for spare, dry in enumerate([1e-3, 2e-6, 0]):
            nodes = ok(update(tables, size=[size], spare=[spare]))["nodes"]
            assert nodes.keys().isdisjoint(["size", "spare"])
            assert nodes["short"]["probabilities"][1] == pytest.approx(short, abs=0.01)
            assert nodes["short"]["continuous"][1] == pytest.approx(short, abs=0.01)
            assert nodes["dry"]["probabilities"][1] == pytest.approx(dry, rel=1e-9, abs=0)
    given = ok(update(tables, size=[1], spare=[0], load=[2]))["nodes"]
    assert given["short"]["continuous"][1] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("spare", [{}, {"spare": [0, 1]}, {"spare": [0, 1, 2]}])
def test_an_update_needs_one_option_of_each_choice(tables, spare):
    assert "Take one option of 'spare'" in refused(update(tables, size=[0], **spare))


def test_a_choice_is_written_as_a_decision_node(tables):
    analyst, _, job = tables
    files = {
        format: ok(analyst.api.get(f"{job}/result?format={format}"), raw=True)
        for format in ("json", "dne", "net", "xdsl")
    }
    nodes = files["json"].json()["nodes"]
    assert nodes["size"]["options"] == ["0.5", "0.8"]
    assert "table" not in nodes["size"]
    assert nodes["short"]["parents"] == ["size", "margin"]
    assert_allclose(np.array(nodes["no_spare"]["table"])[:, 1], [1, 0.002, 0])

    genie = ElementTree.fromstring(files["xdsl"].content).find("nodes")
    decisions = {each.get("id"): [part.tag for part in each] for each in genie.iter("decision")}
    assert decisions == {"size": ["state"] * 2, "spare": ["state"] * 3}
    assert len(genie.findall("cpt")) == 6

    netica = read_dne(files["dne"].content)
    assert netica["node", "spare"]["kind"] == "DECISION"
    assert "probs" not in netica["node", "spare"]
    assert "no utility node" in netica["node", "spare"]["comment"]
    assert netica["node", "dry"]["parents"] == ["spare", "broken", "no_spare"]

    assert re.findall(r"^decision (\w+)", files["net"].text, re.MULTILINE) == ["size", "spare"]
    assert "potential (spare)\n{\n}" in files["net"].text


def test_bif_needs_the_options_taken_and_names_them(tables):
    analyst, _, job = tables

    def download(*options):
        return analyst.api.get(f"{job}/result", params={"format": "bif", "option": options})

    assert "BIF has no decision nodes" in refused(download("size=0.8"))
    assert "name one of its options" in refused(download("size=1"))
    assert "no choice" in refused(download("load=1"))
    text = ok(download("size=0.8", "spare=a = b & c"), raw=True).text
    assert "Pumps (Size: 0.8, Spare: a = b & c)" in text
    read = VariableElimination(BIFReader(string=text).get_model())
    assert read.query(["dry"], show_progress=False).values[1] == pytest.approx(2e-6)


def test_the_page_shows_no_bars_until_the_options_are_taken(tables):
    analyst, model, job = tables
    address = f"{model}/runs/{job.rpartition('/')[2]}"
    undecided = ok(analyst.pages.get(f"{address}?size.in=1"), raw=True).text
    assert "Take an option of each choice" in undecided
    assert 'id="beliefs-' not in undecided
    decided = ok(analyst.pages.get(f"{address}?size.in=1&spare.in=0"), raw=True).text
    assert 'id="beliefs-dry"' in decided
    assert "format=bif&amp;option=size%3D0.8&amp;option=spare%3Dnone" in decided
