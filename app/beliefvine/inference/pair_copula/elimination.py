"""Variable elimination: the integral of a product of tables, which are kept as logarithms."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from beliefvine.numerics.normal import Array

Axes = tuple[int, ...]  # in rising order


class Table(NamedTuple):
    logs: Array
    axes: Axes


def elimination_order(scopes: Sequence[Axes], kept: int) -> tuple[list[int], list[Axes]]:
    """An order for all but the first `kept` axes, by minimum degree, and every table's axes."""
    tables = [*scopes, tuple(range(kept))]
    around: dict[int, set[int]] = {}
    for scope in scopes:
        for axis in scope:
            if axis >= kept:
                around.setdefault(axis, set()).update(scope)
    order = []
    while around:
        order.append(axis := min(around, key=lambda axis: (len(around[axis]), axis)))
        merged = around.pop(axis) - {axis}
        tables.append(tuple(sorted(merged)))
        for other in merged.intersection(around):
            around[other] = (around[other] | merged) - {axis}
    return order, tables


def eliminated(tables: list[Table], weights: Mapping[int, Array]) -> Table:
    """The product of the tables, summed over each axis of `weights` in turn."""
    for axis, own in weights.items():
        touching = [table for table in tables if axis in table.axes]
        tables = [table for table in tables if axis not in table.axes]
        tables.append(_summed(touching, axis, own))
    return _product(tables)


def _summed(tables: list[Table], axis: int, weights: Array) -> Table:
    labels = sorted({each for table in tables for each in table.axes})
    left = tuple(each for each in labels if each != axis)
    operands: list[Any] = [weights, [labels.index(axis)]]
    scales = []
    for logs, axes in tables:
        peak = logs.max(axis=axes.index(axis), keepdims=True)
        operands += [np.exp(logs - peak), [labels.index(each) for each in axes]]
        scales.append(
            Table(peak.squeeze(axes.index(axis)), tuple(each for each in axes if each != axis))
        )
    scale = _product(scales).logs
    largest = max(scale.size, *(table.logs.size for table in tables))
    total = np.einsum(*operands, list(map(labels.index, left)), optimize=("greedy", largest))
    return Table(np.log(np.maximum(total, 1e-300)) + scale, left)


def _product(tables: list[Table]) -> Table:
    axes = sorted({axis for table in tables for axis in table.axes})
    spread = (
        np.expand_dims(logs, [place for place, axis in enumerate(axes) if axis not in own])
        for logs, own in tables
    )
    return Table(sum(spread, np.zeros(())), tuple(axes))
