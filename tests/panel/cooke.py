"""The pooled marginal by a plain, slow reading of its definition."""

import numpy as np
from scipy import optimize, stats

from beliefvine.marginals import Quantiles


def own_cdf(levels, values, low=None, high=None, is_log=False):
    """An expert's curve, which has tests of its own. Its values are on the item's scale."""
    back, scale = (np.exp, "log") if is_log else (np.array, "linear")
    stated = back(np.array(values, float)).tolist()
    curve = Quantiles(levels=levels, values=stated, low=low, high=high, scale=scale, smooth=True)
    return lambda x: float(curve.cdf(back(x)))


class Item:
    """One question's answers by expert, all on its scale."""

    def __init__(self, levels, answers, truth=None, bounds=(-np.inf, np.inf), overshoot=0.1):
        self.levels, self.answers, self.truth = list(levels), answers, truth
        self.masses = np.diff([0, *levels, 1])
        values = [x for each in answers.values() for x in each] + [truth] * (truth is not None)
        margin = overshoot * (max(values) - min(values))
        self.low, self.high = np.clip([min(values) - margin, max(values) + margin], *bounds)

    def information(self, quantiles):
        widths = np.diff([self.low, *quantiles, self.high])
        return stats.entropy(self.masses, widths)

    def bin(self, quantiles):
        return sum(x < self.truth - 1e-11 * (self.high - self.low) for x in quantiles)

    def classical(self, weights):
        """The decision maker's distribution function."""
        edges = {e: [self.low, *values, self.high] for e, values in self.answers.items()}
        return self.mean(
            {e: lambda x, e=e: np.interp(x, edges[e], [0, *self.levels, 1]) for e in edges}, weights
        )

    def mixture(self, weights):
        return self.mean({e: own_cdf(self.levels, v) for e, v in self.answers.items()}, weights)

    def mean(self, cdfs, weights):
        total = sum(weights.get(e, 0) for e in cdfs)
        return lambda x: sum(weights[e] * f(x) for e, f in cdfs.items() if weights.get(e)) / total

    def quantiles(self, cdf, levels=None):
        tolerance = 1e-15 * (self.high - self.low)
        return [
            optimize.brentq(lambda x, p=p: cdf(x) - p, self.low, self.high, xtol=tolerance)
            for p in levels or self.levels
        ]

    def spliced(self, weights, tails=None):
        """The distribution function of the pool."""
        body, tails = self.classical(weights), tails or self.mixture(weights)
        first, *_, last = self.quantiles(body)

        def cdf(x):
            if x < first:
                return self.levels[0] * tails(x) / tails(first)
            if x > last:
                return 1 - (1 - self.levels[-1]) * (1 - tails(x)) / (1 - tails(last))
            return body(x)

        return cdf


def scores(answers, fewest):
    """Calibration and information, from quantiles by seed."""
    masses = next(iter(answers)).masses
    hits = np.bincount([seed.bin(values) for seed, values in answers.items()], None, len(masses))
    calibration = stats.chi2.sf(2 * fewest * stats.entropy(hits, masses), len(masses) - 1)
    return calibration, np.mean([seed.information(values) for seed, values in answers.items()])


class Study:
    def __init__(self, items):
        self.seeds = [item for item in items if item.truth is not None]
        experts = {e for seed in self.seeds for e in seed.answers}
        own = {e: {s: s.answers[e] for s in self.seeds if e in s.answers} for e in experts}
        self.fewest = min(map(len, own.values()))
        self.experts = {e: scores(answers, self.fewest) for e, answers in own.items()}

    def weights(self, item, weighting, cut_off):
        """Of those who answered the item and have any."""
        if isinstance(weighting, dict):
            return {e: weighting[e] for e in item.answers if weighting.get(e)}
        if weighting == "equal":
            return dict.fromkeys(item.answers, 1)
        return {
            e: calibration * (item.information(item.answers[e]) if weighting == "item" else overall)
            for e, (calibration, overall) in self.experts.items()
            if e in item.answers and calibration >= cut_off * (1 - 1e-9) and calibration > 0
        }

    def scores(self, weighting, cut_off, curve=Item.classical):
        weights = {seed: self.weights(seed, weighting, cut_off) for seed in self.seeds}
        return scores({s: s.quantiles(curve(s, w)) for s, w in weights.items() if w}, self.fewest)

    def best_cut_off(self, weighting):
        cut_offs = sorted({calibration for calibration, _ in self.experts.values()})
        return max(cut_offs, key=lambda cut: round(np.prod(self.scores(weighting, cut)), 10))
