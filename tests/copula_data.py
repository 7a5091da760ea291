"""Samples of copulas by methods of their own, and the ways in which real columns are coarse."""

import numpy as np
from scipy import optimize, signal, stats

from beliefvine.fitting.mixed_arcs import network_of_scores
from beliefvine.inference.methods import methods_of


def _gumbel(tau, rows, rng):
    """Marshall and Olkin's frailty, which is positive stable by Kanter's formula."""
    alpha, angle = 1 - tau, rng.uniform(0, np.pi, rows)
    scale = (np.sin((1 - alpha) * angle) / rng.exponential(size=rows)) ** ((1 - alpha) / alpha)
    frailty = np.sin(alpha * angle) / np.sin(angle) ** (1 / alpha) * scale
    return np.exp(-((rng.exponential(size=(2, rows)) / frailty) ** alpha))


def _clayton(tau, rows, rng):
    theta = 2 * tau / (1 - tau)
    return (1 + rng.exponential(size=(2, rows)) / rng.gamma(1 / theta, size=rows)) ** (-1 / theta)


def _frank(tau, rows, rng):
    """The frailty is logarithmic."""
    t = (np.arange(400) + 0.5) / 400

    def kendall(theta):
        return 1 - 4 / theta * (1 - np.mean(theta * t / np.expm1(theta * t)))

    share = -np.expm1(-(theta := optimize.brentq(lambda x: kendall(x) - tau, 0.05, 36)))
    waits = rng.exponential(size=(2, rows)) / rng.logseries(share, rows)
    return -np.log1p(-share * np.exp(-waits)) / theta


def _elliptical(tau, rows, rng, degrees=None):
    rho, (a, b) = np.sin(np.pi / 2 * tau), rng.standard_normal((2, rows))
    scores = np.array([a, rho * a + np.sqrt(1 - rho**2) * b])
    if degrees is None:
        return stats.norm.cdf(scores)
    return stats.t.cdf(scores / np.sqrt(rng.chisquare(degrees, rows) / degrees), degrees)


_SAMPLERS = {
    "normal": _elliptical,
    "frank": _frank,
    "gumbel": _gumbel,
    "clayton": _clayton,
    "student": lambda *arguments: _elliptical(*arguments, degrees=4),
    "survival_gumbel": lambda *arguments: 1 - _gumbel(*arguments),
}


def copula_pair(name, tau, rows, seed=1):
    """Uniforms (rows, 2) of a parent and a child, with Kendall's `tau`, which may be negative."""
    parent, child = _SAMPLERS[name](abs(tau), rows, np.random.default_rng(seed))
    return np.column_stack([parent if tau >= 0 else 1 - parent, child])


def normal_series(rho, persistence, rows, seed=1):
    """Two first-order autoregressions (rows, 2), whose values at one time have a normal copula."""
    shocks = np.random.default_rng(seed).standard_normal((2, 2 * rows))
    a, b = signal.lfilter([1], [1, -persistence], shocks)[:, rows:]
    return np.column_stack([a, rho * a + np.sqrt(1 - rho**2) * b])


def with_outliers(uniforms, share, seed=1):
    """The last column has far too high or low a value in this share of the rows."""
    rng, found = np.random.default_rng([seed, 1]), uniforms.copy()
    is_stray = rng.random(len(found)) < share
    found[is_stray, -1] = rng.normal(0, 1000, is_stray.sum())
    return found


def mixed_sample(arcs, copulas, rows, seed=1):
    """Each node's uniforms, by the engine's sampler."""
    network = network_of_scores(arcs, copulas)
    scores = methods_of(network).sampler(network, {}, random_seed=seed).rows(0, rows)
    return dict(zip(arcs, stats.norm.cdf(scores), strict=True))


# Each takes uniforms.
COARSENINGS = {
    "continuous": lambda u: u,
    "rounded": lambda u: np.round(3 * stats.norm.ppf(u)),
    "five states": lambda u: 1.0 * np.digitize(u, [0.1, 0.35, 0.7, 0.92]),
    "yes or no": lambda u: 1.0 * (u > 0.8),
    "zero-inflated": lambda u: np.maximum(u - 0.6, 0),
    "censored": lambda u: np.minimum(u, 0.96),
}
