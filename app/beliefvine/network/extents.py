"""The values that a network's nodes can take. What lies outside them is impossible."""

from collections.abc import Mapping
from types import MappingProxyType
from weakref import WeakKeyDictionary

from beliefvine.formula.intervals import Extent, extent_of
from beliefvine.formula.yes_no import yes_no_formulas
from beliefvine.marginals import Ordinal
from beliefvine.network.network import Network

__all__ = ["Extent", "extents", "yes_no"]

Ranges = Mapping[str, tuple[float, float]]

_EXTENTS: WeakKeyDictionary[Network, dict[str, Extent]] = WeakKeyDictionary()
_YES_NO: WeakKeyDictionary[Network, frozenset[str]] = WeakKeyDictionary()


def yes_no(network: Network) -> frozenset[str]:
    """The ids of the formulas that are yes/no by their form."""
    if network not in _YES_NO:
        _YES_NO[network] = yes_no_formulas(network.formulas, network.states, network.state_values)
    return _YES_NO[network]


def extents(network: Network, ranges: Ranges = MappingProxyType({})) -> dict[str, Extent]:
    """Every node's extent, given that some lie in closed `ranges`. Do not change the result.

    An ordinal node's range is of its states' positions, and its extent of their values. A range
    narrows its node and the formulas that use it, unless it leaves the node no value at all.
    """
    if network not in _EXTENTS:
        _EXTENTS[network] = _narrowed(network, {}, {})
    return _narrowed(network, _EXTENTS[network], ranges) if ranges else _EXTENTS[network]


def _narrowed(network: Network, prior: Mapping[str, Extent], ranges: Ranges) -> dict[str, Extent]:
    """The extents, of which only those are computed that can differ from the `prior` ones."""
    found = dict(prior)
    for node in ranges.keys() & network.ids if prior else network.ids:
        found[node] = _of_marginal(network, node, ranges)
    for node in network.formula_order:
        formula = network.formulas[node]
        if not prior or any(found[name] is not prior[name] for name in formula.names):
            found[node] = extent_of(
                formula, found, network.states, network.state_values, binary=node in network.binary
            )
        found[node] = _within(found[node], node, ranges)
    return found


def _of_marginal(network: Network, node: str, ranges: Ranges) -> Extent:
    marginal = network.marginal(node)
    if not isinstance(marginal, Ordinal):
        low, high = marginal.support
        return _within(Extent(float(low), float(high)), node, ranges)
    possible = Extent.of(place for place, share in enumerate(marginal.probabilities) if share)
    places = _within(possible, node, ranges)
    if (values := network.state_values.get(node)) is None:
        return places
    return Extent.of(values[int(place)] for place in places.values or ())


def _within(extent: Extent, node: str, ranges: Ranges) -> Extent:
    return (extent.within(*ranges[node]) or extent) if node in ranges else extent
