"""The distribution that one expert's answer states."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import Distribution, Scale
from beliefvine.model.model import Details
from beliefvine.model.quantities import Node, NodeFields
from beliefvine.protocol.questions import QuantileQuestion, Reply


def marginal_from(
    answer: Mapping[str, Any],
    *,
    low: float | None = None,
    high: float | None = None,
    scale: Scale = "linear",
) -> Distribution:
    """The curve that an interview draws for an answer, within the quantity's bounds.

    The answer is as the REST API takes it: a `method` with its numbers. That is `four_point` with
    `low`, `best`, `high` and `confidence`, `roulette` with `edges` and `chips`, `probabilities`
    with `values` and `probabilities`, or `quantiles` with the `values` at 5%, 50% and 95%.
    """
    frame = {"id": "quantity", "low": low, "high": high, "scale": scale}
    question = QuantileQuestion(Node.new(NodeFields.parse(frame)), Details(), {})
    plain = {
        name: each.tolist() if isinstance(each, np.ndarray | np.generic) else each
        for name, each in answer.items()
    }
    accepted = question.accept(Reply.parse(plain))
    if not accepted.has_numbers:
        raise InvalidInputError("“I don't know” states no distribution.", field="method")
    return question.distribution(accepted)
