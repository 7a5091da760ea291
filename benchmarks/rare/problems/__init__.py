"""Seeded rare-event problems whose answers are exact, and owe nothing to Beliefvine's code.

A family is a function of a random generator and a rarity, which is about the chance that matters.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from benchmarks.rare.problems import frank, linear, means, sums, systems, trees
from benchmarks.rare.problems.problem import Beyond, Mean, Problem

FAMILIES = {
    family.__name__: family
    for family in (
        linear.dependent_sum,
        linear.sum_given_values,
        linear.sum_given_interval,
        linear.sum_given_measurements,
        linear.sum_given_rare_event,
        linear.narrow_interval,
        linear.lognormal_product,
        linear.diagnosis,
        sums.gamma_sum,
        sums.gamma_sum_below,
        sums.chi_square,
        sums.paraboloid,
        sums.island,
        sums.saddle,
        sums.cauchy_sum,
        sums.lognormal_sum,
        systems.load_and_strength,
        systems.series_common_load,
        systems.series_uneven,
        systems.series_dense,
        systems.series_chain,
        systems.parallel,
        systems.k_of_n,
        systems.hidden_mode,
        systems.switched,
        trees.tree,
        trees.tree_common_cause,
        trees.tree_of_barriers,
        trees.tree_of_cut_sets,
        trees.occurs_once,
        trees.occurs_in_tree,
        frank.frank_series,
        frank.frank_k_of_n,
        means.rare_loss,
        means.cost_with_rare_loss,
        means.losses_of_all_sizes,
        means.hinge,
        means.fragility,
        means.long_tailed_product,
        means.far_quantile,
    )
}


def problem_named(name: str, rarity: float | None = None) -> Problem:
    """The problem called "family/seed/index". By default its rarity is from 10⁻³ to 10⁻¹²."""
    family, seed, index = name.split("/")
    rng = np.random.default_rng([zlib.crc32(family.encode()), int(seed), int(index)])
    drawn = 10 ** -rng.uniform(3, 12)
    made = FAMILIES[family](rng, rarity or drawn)
    if isinstance(made.question, Beyond) and rng.random() < 0.5:  # the same, as a yes/no formula
        node, threshold, upper = made.question
        event = made.nodes.formula("event", f"{node} {'>' if upper else '<='} {threshold}")
        made = replace(made, question=Mean(event))
    return replace(made, name=name, exact=float(made.exact))


def problems(seed: int, total: int, families: Sequence[str] = tuple(FAMILIES)) -> Iterator[Problem]:
    """Problems of each family in turn."""
    names = (f"{family}/{seed}/{index}" for index in count() for family in families)
    return map(problem_named, islice(names, total))
