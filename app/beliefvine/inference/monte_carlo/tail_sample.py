"""Weighted cases of a whole network, which reach the tails that one node's moments need."""

from collections.abc import Sequence

from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.ladder import Rung
from beliefvine.inference.monte_carlo.posterior import SamplePosterior
from beliefvine.inference.monte_carlo.resolving import ResolvingPosterior
from beliefvine.inference.monte_carlo.samples import WeightedSample
from beliefvine.inference.monte_carlo.stratification import stratified
from beliefvine.numerics.normal import Array


class TailSample:
    def __init__(self, given: Given, name: str) -> None:
        self._given, self._name, self._space = given, name, given.space(given.network.all_ids)
        quick = SamplePosterior(given, given.network.all_ids, [name])
        self._tails = ResolvingPosterior(quick, keeps_scores=True).strata(name)

    def of(self, names: Sequence[str]) -> WeightedSample:
        """Cases in which the node is not finite are left out."""
        given, names = self._given, [self._name, *names]

        def rows(rung: Rung) -> Array:
            assert rung.scores is not None
            return given.completed(given.space(names[:1]), rung.scores, self._space, names)

        sample = stratified(given.drawn(self._space, names).sample, self._tails, rows)
        return sample._replace(values=sample.values[1:])
