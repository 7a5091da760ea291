"""Outcomes in `build` and in the network file."""

import json

import numpy as np
import pytest

import beliefvine
from beliefvine import InvalidInputError, Node
from beliefvine.marginals import Normal, Ordinal

LEVEL = Normal(mean=0, sd=1)
HARM = Ordinal(states=("none", "some", "much"), probabilities=(0.5, 0.3, 0.2))


def labels(net):
    return {
        node.id: [each.label(node.unit, node.states) for each in node.outcome.statistics]
        for node in net.model.nodes
        if node.outcome
    }


def test_outcomes_are_written_briefly_and_survive_a_file(tmp_path):
    net = beliefvine.build(
        [
            Node("level", LEVEL, unit="m", outcome=["mean", "P99.9", {"above": np.int64(3)}]),
            Node("harm", HARM, outcome={"above": "none"}),
            Node("floods", formula="level > 3", outcome=True),
            Node("other", LEVEL),
        ]
    )
    beliefvine.save(net, path := tmp_path / "net.json")
    assert labels(net) == labels(beliefvine.load(path))
    assert labels(net) == {
        "level": ["Mean", "P99.9", "Chance above 3 m"],
        "harm": ["Chance of some or much"],
        "floods": [],
    }
    assert net.model.outcomes["level"].statistics[1].level == 0.999
    saved = json.loads(path.read_bytes())
    assert (saved["format"], "outcome" in saved["nodes"][-1]) == (1, False)


@pytest.mark.parametrize(
    "outcome",
    ["median", 0.8, ["P100"], {"above": 1, "below": 0}, {"above": np.nan}, {"above": "x"}],
)
def test_a_statistic_that_means_nothing_is_refused_with_its_node(outcome):
    with pytest.raises(InvalidInputError, match="'level'"):
        beliefvine.build([Node("level", LEVEL, outcome=outcome)])


def test_any_node_is_asked_for_statistics_in_the_same_form():
    result = beliefvine.build([Node("level", LEVEL), Node("harm", HARM)]).condition()
    found = result["level"].figures(["P97.5", {"below": 0}]) + result["harm"].figures(
        {"below": "much"}
    )
    assert [each.value for each in found] == pytest.approx([1.959964, 0.5, 0.8])
    with pytest.raises(InvalidInputError, match="no mean"):
        result["harm"].figures("mean")
