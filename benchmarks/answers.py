"""How closely, and how fast, an expert's network gives back their answers under mixed copulas.

    python -m benchmarks.answers

Each answer is compared with four million cases of the network that it results in.
"""

import time
from collections import defaultdict
from uuid import uuid4

import numpy as np
from scipy import stats

from beliefvine.io.native.network_file import read_network
from beliefvine.model.limits import Limits
from beliefvine.network.copulas import COPULAS
from beliefvine.protocol.events import Expert
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import Reply
from beliefvine.protocol.source import Source
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study

CASES = 4_000_000
GRAPHS = {
    "triangle": {"a": "", "b": "a", "z": "ab"},
    "diamond": {"a": "", "b": "a", "c": "a", "z": "bc"},
    "four parents": {"a": "", "b": "a", "c": "b", "d": "", "z": "abcd"},
}


def model_of(graph, rng):
    """Random copulas and numbers. Experts are asked about the arcs into z."""
    nodes = [
        {
            "id": id,
            "marginal": {"family": "uniform", "low": 0, "high": 1},
            "ask": {"marginal": False, "arcs": id == "z"},
            "parents": [
                {
                    "id": parent,
                    "copula": COPULAS[rng.integers(4)],
                    "rank_correlation": rng.choice([-1, 1]) * rng.uniform(0.2, 0.8),
                }
                for parent in parents
            ],
        }
        for id, parents in graph.items()
    ]
    return read_network({"nodes": nodes}, Limits())


def counted(method, cases, parents):
    z, last = cases["z"], cases[parents[-1]]
    if method == "exceedance":
        return np.mean(z[np.all([cases[each] > 0.5 for each in parents], axis=0)] > 0.5)
    if method == "concordance":
        return (1 + stats.kendalltau(z[:1_000_000], last[:1_000_000]).statistic) / 2
    return np.corrcoef(z, last)[0, 1]


def main():
    rng = np.random.default_rng(1)
    errors, seconds = defaultdict(list), defaultdict(list)
    for name, graph in [*GRAPHS.items()] * 2:
        model = model_of(graph, rng)
        cases = resolve(Study(model), Source.TEAM).sample(CASES, seed=1)
        interview, own = Interview(model, Expert(uuid4(), "", "")), model.node("z").parents
        for place, arc in enumerate(own):
            question = interview.arc_questions[place]
            for method in ("exceedance", "concordance", "unconditional"):
                start = time.process_time()
                said = question.scale.answer(method, arc.rank_correlation)
                question.accept(Reply(method=method, value=said))
                seconds[name, method].append(time.process_time() - start)
                errors[name, method].append(said - counted(method, cases, graph["z"][: place + 1]))
            answer = question.accept(Reply(method="conditional", value=arc.rank_correlation))
            interview = Interview(model, interview.expert.followed_by([answer]))
    for key, own in errors.items():
        print(*key, f"largest error {np.abs(own).max():.4f}, slowest {max(seconds[key]):.2f} s")


if __name__ == "__main__":
    main()
