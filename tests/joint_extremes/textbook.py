"""Gumbel's and Clayton's conditional distributions as textbooks give them, and sums over them.

All take normal scores, with the child's first.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, roots_legendre

from beliefvine.io.native.network_file import read_network
from beliefvine.model.limits import Limits
from beliefvine.protocol.source import Source
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study
from tests.networks import STANDARD, rho

# Cells of a standard normal score, with edges at all multiples of 0.01.
EDGES = np.linspace(-9, 9, 1801)
Z = (EDGES[1:] + EDGES[:-1]) / 2
MASSES = np.where(Z < 0, np.diff(ndtr(EDGES)), -np.diff(ndtr(-EDGES)))

_COPULAS = {
    "gumbel": lambda u, v, t: np.exp(-(((-np.log(u)) ** t + (-np.log(v)) ** t) ** (1 / t))),
    "clayton": lambda u, v, t: (u**-t + v**-t - 1) ** (-1 / t),
}


@cache
def _theta(family, strength):
    points, weights = roots_legendre(200)
    u, copula = (points + 1) / 2, _COPULAS[family]

    def excess(theta):
        return 3 * weights @ copula(u[:, None], u, theta) @ weights - 3 - strength

    return brentq(excess, 1 if family == "gumbel" else 1e-6, 20)


class Pair(NamedTuple):
    family: str
    r: float

    def arc(self, parent):
        return {"id": parent, "rank_correlation": self.r, "copula": self.family}

    def below(self, child, parent):
        return np.exp(self._log_below(child, parent))

    def above(self, child, parent):
        return -np.expm1(self._log_below(child, parent))

    def cells(self, parent=Z):
        """The chance of each of the child's cells: (parent's scores, cells)."""
        below, above = (side(EDGES, np.c_[parent]) for side in (self.below, self.above))
        return np.where(below[:, 1:] < 0.5, np.diff(below), -np.diff(above))

    def _log_below(self, child, parent):
        if self.family == "normal" or not self.r:
            return log_ndtr((child - rho(self.r) * parent) / np.sqrt(1 - rho(self.r) ** 2))
        theta = _theta(self.family, abs(self.r))
        x, y = -log_ndtr(child), -log_ndtr(np.sign(self.r) * parent)
        if self.family == "clayton":
            return -(1 + 1 / theta) * np.logaddexp(
                0, theta * (x - y) + np.log(-np.expm1(-theta * x))
            )
        growth = np.log1p((x / y) ** theta) / theta
        return -y * np.expm1(growth) - (theta - 1) * growth


def node(id, marginal=STANDARD, **pairs):
    arcs = [pair.arc(parent) for parent, pair in pairs.items()]
    return {"id": id, "marginal": marginal, "parents": arcs}


def file_of(*nodes, **formulas):
    return {"nodes": [*nodes, *({"id": id, "formula": text} for id, text in formulas.items())]}


def net_of(*nodes, **formulas):
    return resolve(Study(read_network(file_of(*nodes, **formulas), Limits())), Source.TEAM)
