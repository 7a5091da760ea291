"""Random sequences of everything that people do to a study, with all invariants after each step."""

import os

import pytest

from tests.sequences import invariants
from tests.sequences.walk import Walk

DEPTH = int(os.environ.get("BELIEFVINE_FUZZ_DEPTH", 1))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 1 + 2 * DEPTH))]
)
def test_nothing_misleads_leaks_or_gets_lost(fresh_site, seed):
    fresh_site.serve()
    walk, past = Walk(fresh_site.analyst(), seed), invariants.Past()
    for _ in range(40 if seed else 15):
        print(walk.step())  # which a failure shows
        invariants.answers_mean_what_their_experts_saw(walk)
        invariants.the_pool_is_the_decision_maker(walk)
        past.stays(walk)
        invariants.every_view_agrees(walk)
        invariants.nothing_coded_has_a_name(walk)
        invariants.an_erased_name_is_nowhere(walk)

    archive = walk.owner.archive(walk.model)
    walk.model = walk.owner.upload({"study.zip": archive})
    past.stays(walk)
    assert "Traceback" not in fresh_site.log.read_text()
