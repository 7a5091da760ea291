"""Variable elimination: the integral of a product of tables, which are kept as logarithms."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from beliefvine.numerics.normal import Array

Axes = tuple[int, ...]  # in rising order


class Table(NamedTuple):
    logs: Array
    axes: Axes


def elimination_order(scopes: Sequence[Axes], kept: int) -> tuple[list[int], int]:
    """An order for all but the first `kept` axes, by minimum degree, and the most axes it takes."""
    most = max([kept, *map(len, scopes)])
    around: dict[int, set[int]] = {}
    for scope in scopes:
        for axis in scope:
            if axis >= kept:
                around.setdefault(axis, set()).update(scope)
    order = []
    while around:
        order.append(axis := min(around, key=lambda axis: (len(around[axis]), axis)))
        merged = around.pop(axis) - {axis}
        most = max(most, len(merged))
        for other in merged.intersection(around):
            around[other] = (around[other] | merged) - {axis}
    return order, most


def eliminated(tables: list[Table], order: Iterable[int], kept: int, weights: Array) -> Array:
    """The log of the product on the first `kept` axes, with the others summed by these weights."""
    for axis in order:
        touching = [table for table in tables if axis in table.axes]
        tables = [table for table in tables if axis not in table.axes]
        tables.append(_summed(touching, axis, weights))
    return _product(tables, tuple(range(kept)), len(weights))


def _summed(tables: list[Table], axis: int, weights: Array) -> Table:
    labels = sorted({each for table in tables for each in table.axes})
    left = tuple(each for each in labels if each != axis)
    operands: list[Any] = [weights, [labels.index(axis)]]
    scales = []
    for logs, axes in tables:
        peak = logs.max(axis=axes.index(axis), keepdims=True)
        operands += [np.exp(logs - peak), [labels.index(each) for each in axes]]
        scales.append(Table(peak, tuple(each for each in axes if each != axis)))
    largest = max(len(weights) ** len(left), *(table.logs.size for table in tables))
    total = np.einsum(*operands, list(map(labels.index, left)), optimize=("greedy", largest))
    return Table(np.log(np.maximum(total, 1e-300)) + _product(scales, left, len(weights)), left)


def _product(tables: list[Table], axes: Axes, size: int) -> Array:
    total = np.zeros([size] * len(axes))
    for table in tables:
        total += table.logs.reshape([size if axis in table.axes else 1 for axis in axes])
    return total
