"""Weighted cases of a whole network, which reach the tails that one node's moments need."""

from collections.abc import Sequence

from beliefvine.inference.monte_carlo.drawing import completed, drawn
from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.ladder import Rung
from beliefvine.inference.monte_carlo.posterior import SamplePosterior
from beliefvine.inference.monte_carlo.rare_values import RareValues
from beliefvine.inference.monte_carlo.samples import WeightedSample
from beliefvine.inference.monte_carlo.stratification import stratified
from beliefvine.numerics.normal import Array


class TailSample:
    def __init__(self, given: Given, name: str) -> None:
        self._given, self._name, self._space = given, name, given.space(given.network.all_ids)
        quick = SamplePosterior(given, given.network.all_ids, [name])
        self._tails = RareValues(quick, name, keeps_scores=True).strata

    def of(self, names: Sequence[str]) -> WeightedSample:
        """Cases in which the node is not finite are left out."""
        given, names = self._given, [self._name, *names]

        def rows(rung: Rung) -> Array:
            assert rung.scores is not None
            return completed(given, given.space(names[:1]), rung.scores, self._space, names)

        sample = stratified(drawn(given, self._space, names).sample, self._tails, rows)
        return sample._replace(values=sample.values[1:])
