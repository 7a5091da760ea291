"""Posteriors of normal scores under pair copulas, by sums over even grids. It samples nothing."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline

from beliefvine.inference.pair_copula.families import pair_copula
from beliefvine.inference.pair_copula.vine import compiled_vine
from beliefvine.network.evidence import Interval
from tests.networks import network


def mixed(arcs, **marginals):
    """`arcs` maps each node to {parent: (family, rank correlation)}."""
    ranks, families = (
        {node: {parent: arc[part] for parent, arc in own.items()} for node, own in arcs.items()}
        for part in (1, 0)
    )
    return network(ranks, **marginals).with_copulas(families)


class Marginal:
    """A score's density on a grid."""

    def __init__(self, scores, density):
        self.scores, self.density = scores, density / np.trapezoid(density, scores)
        self.mean = self.expect(scores)
        self.sd = np.sqrt(self.expect((scores - self.mean) ** 2))

    def expect(self, values):
        return np.trapezoid(self.density * values, self.scores)

    def tail(self, scores, upper):
        places, logs = self._log_tails(upper)
        return np.exp(np.interp(np.multiply(scores, -1 if upper else 1), places, logs))

    def beyond(self, chances, upper):
        """The scores beyond which these chances lie."""
        places, logs = self._log_tails(upper)
        return np.interp(np.log(chances), logs, places) * (-1 if upper else 1)

    def _log_tails(self, upper):
        """On a finer grid, and mirrored if `upper`."""
        sign = -1 if upper else 1
        curve = CubicSpline(sign * self.scores[::sign], np.log(self.density[::sign] + 1e-300))
        places = np.linspace(*curve.x[[0, -1]], 16 * len(curve.x))
        sums = cumulative_trapezoid(np.exp(curve(places)), places, initial=0)
        return places, np.log(sums / sums[-1] + 1e-300)


def _axis(seen, step, limit):
    """Scores, and the trapezoid rule's weights times the standard normal density."""
    if not isinstance(seen, Interval | None):
        return np.array([seen]), np.ones(1)
    low, high = np.clip(seen.ends if seen else [-limit, limit], -limit, limit)
    scores = np.linspace(low, high, round((high - low) / step * (3 if seen else 1)) + 1)
    weights = np.exp(-(scores**2) / 2) * (scores[1] - scores[0]) / np.sqrt(2 * np.pi)
    weights[[0, -1]] /= 2
    return scores, weights


def on_a_tree(arcs, evidence, step=0.02, limit=12):
    """By messages, where no node has two parents. Also the likelihood."""
    axes = {node: _axis(evidence.get(node), step, limit) for node in arcs}
    kernels = {}
    for node, own in arcs.items():
        for parent, arc in own.items():
            logs = pair_copula(*arc).log_density(axes[node][0][:, None], axes[parent][0])
            kernels[node, parent], kernels[parent, node] = np.exp(logs), np.exp(logs).T

    def belief(node, but=None):
        found = np.ones(len(axes[node][0]))
        for (one, other), kernel in kernels.items():
            if one == node and other != but:
                found = found * (kernel @ (axes[other][1] * belief(other, node)))
        return found

    first = next(iter(arcs))
    return {
        node: Marginal(scores, belief(node) * np.exp(-(scores**2) / 2))
        for node, (scores, _) in axes.items()
        if len(scores) > 1
    }, axes[first][1] @ belief(first)


def on_a_grid(net, evidence, step=0.1, limit=7):
    """From the joint density, for up to three nodes without a value."""
    axes = [_axis(evidence.get(node), step, limit) for node in net.ids]
    mesh = np.meshgrid(*(scores for scores, _ in axes), indexing="ij")
    logs = compiled_vine(net).log_density(np.reshape(mesh, (len(axes), -1)))
    joint, found = np.exp(logs - logs.max()).reshape(mesh[0].shape), {}
    for place, (scores, _) in enumerate(axes):
        if len(scores) > 1:
            density = np.moveaxis(joint, place, 0)
            for _, weights in reversed(axes[:place] + axes[place + 1 :]):
                density = density @ weights
            found[net.ids[place]] = Marginal(scores, density * np.exp(-(scores**2) / 2))
    return found
