"""A version of the first release gives what it gave, and its study moves to today's readings.

`released.json` holds a snapshot and its results as that release stored and computed them.
"""

import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from beliefvine.fitting.marginals import fit_marginal
from beliefvine.io.native.network_file import read_network, write_network
from beliefvine.io.native.snapshot import Snapshot
from beliefvine.io.native.upgrade import numbers
from beliefvine.io.native.upgrade.stored import StoredStudy
from beliefvine.model.limits import Limits
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study
from beliefvine_server.analysis.schemas import Conditioning
from beliefvine_server.analysis.service import condition
from beliefvine_server.runs.frozen import FrozenNetwork
from tests.released import SIZE, assert_as_released, released_sample

RELEASED = json.loads((Path(__file__).parent / "released.json").read_text())
STEPS = numbers.read_counts_as_ties, numbers.value_states_by_name, numbers.compute_in_decimals
NO_SCORES = np.empty((0, 1))
UNCHANGED = ("capped", "deep", "cost", "worn", "width", "lanes", "count")


def study_of(snapshot):
    saved = Snapshot.parse(snapshot | {"format": 1, "max_drift": 2})
    return saved.study({}, {})


def told(study, **request):
    return condition(resolve(study, "model"), Conditioning.parse(request)).model_dump()


def means(result, ids):
    return [result["nodes"][id]["mean"] for id in ids]


def assert_gives(study, then, ids, evidence):
    """The released results of these nodes. It returns the released sample."""
    network = resolve(study, "model").network
    sample = released_sample(network, Conditioning.parse({"evidence": evidence}).evidence)
    nodes = {id: then["result"]["nodes"][id] for id in ids}
    assert_as_released(told(study, evidence=evidence)["nodes"], nodes, sample)
    return sample


def upgraded(*nodes):
    stored = StoredStudy({}, [], {str(place): node for place, node in enumerate(nodes)}, [], [])
    return [step(stored) for step in STEPS]


@pytest.mark.parametrize("then", RELEASED["told"], ids=["plain", "given states"])
def test_a_version_gives_what_it_gave(then):
    study, evidence = study_of(RELEASED["snapshot"]), then["request"].get("evidence", {})
    sample = assert_gives(study, then, then["result"]["nodes"], evidence)
    now = told(study, **then["request"])["chance_above"]
    for id, chance in then["result"]["chance_above"].items():
        if id in sample:
            assert np.mean(sample[id] > then["request"]["thresholds"][id]) == chance
            assert now[id] == pytest.approx(chance, abs=4 * np.sqrt(chance * (1 - chance) / SIZE))
        else:
            assert now[id] == pytest.approx(chance, rel=1e-12)


def test_a_released_job_computes_as_it_did():
    fields = {"marginals": {}, "arcs": {}, "formulas": {"f": "0.1 + 0.2 > 0.3"}}
    network = FrozenNetwork.parse(fields).thaw()
    assert network.evaluate("f", {}, NO_SCORES) == 1
    assert (
        FrozenNetwork.parse(FrozenNetwork.fields_of(network)).thaw().evaluate("f", {}, NO_SCORES)
        == 1
    )


def test_the_network_file_of_a_version_keeps_its_formulas_and_counts():
    document = write_network(study_of(RELEASED["snapshot"]).model)
    copy = Study(read_network(document, Limits()))
    assert_gives(copy, RELEASED["told"][0], ("x", *UNCHANGED), {})


def test_the_current_study_is_corrected_and_its_formulas_keep_their_meaning():
    snapshot = deepcopy(RELEASED["snapshot"])
    counts, states, _ = upgraded(*snapshot["nodes"])
    assert "“x”" in counts
    assert "The states of “depth” and “grade” now count" in states
    assert "formulas of “deep”, “cost” and “worn” were" in states
    assert upgraded(*snapshot["nodes"]) == [None] * 3

    study = study_of(snapshot)
    plain, given = RELEASED["told"]
    now = told(study, thresholds={"share": 0.3})
    assert means(now, ["x", "depth", "grade", "over"]) == pytest.approx([11, 27, 2.8, 0])
    assert now["chance_above"] == {"share": 0}
    assert_gives(study, plain, UNCHANGED, {})
    assert_gives(study, given, UNCHANGED, study.scenarios[0].evidence_in(study.model))


@pytest.mark.parametrize("size", [2001, 30_000])
@pytest.mark.parametrize("digits", [2, 9])
def test_a_condensed_column_stays_as_it_was(size, digits):
    column = np.random.default_rng(size).lognormal(size=size).round(digits)
    marginal = fit_marginal(column, "empirical").marginal
    del marginal["condensed"]
    assert upgraded({"id": "x", "marginal": marginal}) == [None] * 3
    assert "condensed" not in marginal


def test_a_study_whose_numbers_cannot_change_is_left_alone():
    kept = ("loss", "a", "b", "lanes", "count", "capped", "width", "share")
    nodes = [node for node in deepcopy(RELEASED["snapshot"]["nodes"]) if node["id"] in kept]
    nodes += [
        nodes[-1] | {"id": id, "key": f"0{id}", "formula": formula}
        for id, formula in {"gate": "a > b or count", "top": "gate + count >= 2"}.items()
    ]
    before = deepcopy(nodes)
    assert upgraded(*nodes) == [None] * 3
    assert nodes == before
    study = study_of(RELEASED["snapshot"] | {"nodes": nodes, "scenarios": []})
    assert told(study, thresholds={"share": 0.3})["chance_above"] == {"share": 0}


def test_states_keep_their_positions_where_a_formula_cannot_be_rewritten():
    nodes = deepcopy(RELEASED["snapshot"]["nodes"])
    by_id = {node["id"]: node for node in nodes}
    by_id["cost"]["formula"] = long = "+".join(["depth"] * 300)
    upgraded(*nodes, deepcopy(by_id["grade"]))  # a deleted node with the same id
    assert (by_id["cost"]["formula"], by_id["worn"]["formula"]) == (long, 'grade >= "3"')
    assert not any("state_values" in node for node in nodes)
