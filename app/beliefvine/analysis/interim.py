"""Stands in for `Inference.weighted_sample` until the engine has it."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from beliefvine.inference.infer import Inference, sample_of


def weighted_sample(inference: Inference, target: str, names: Any) -> Any:
    network, every = inference.network, inference.network.all_ids
    rows = sample_of(network, inference.evidence, every, inference.copula)
    size = rows.shape[1]
    values = rows[list(map(network.place, names))]
    return SimpleNamespace(values=values, weights=np.ones(size), replicates=np.arange(size) % 16)
