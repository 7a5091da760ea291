"""Marginals that SciPy computes, made precise in both tails. `from_scipy` chooses among them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from pydantic import InstanceOf
from scipy.special import ndtr

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.lazy import lazy
from beliefvine.marginals.atoms import Cells, WithAtoms, thresholds
from beliefvine.marginals.base import ByTailProbabilities, Distribution
from beliefvine.numerics.normal import LARGEST_SCORE, Array
from beliefvine.numerics.roots import rising_root

_FAR_TAIL = 1e-5  # below this, a probability computed as 1 - p has lost too many digits
_SMALLEST_DENSITY = 1e-280  # below this, formulas for densities lose digits to underflow
_SMALLEST_PROBABILITY = 1e-300
_MOST_ATOMS = 2**21
_CELLS = 4096

_Function = Callable[[Array], Array]


class _Wrapped(Distribution):
    family: Literal["scipy"] = "scipy"
    name: str

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name})"

    def plain(self) -> NoReturn:
        raise InvalidInputError(
            "A network file cannot hold SciPy's {name:.200}. Use a family from "
            "beliefvine.marginals, such as Quantiles or Empirical.",
            name=self.name,
        )


class ScipyTail:
    """The lower or the upper tail of a continuous SciPy distribution, by the `sign` -1 or 1.

    For many families SciPy takes the survival function as `1 - cdf`, or its inverse as
    `ppf(1 - p)`, which is useless far out. There the density is integrated and inverted instead.
    """

    def __init__(self, source: Any, sign: int, probability: _Function, inverse: _Function) -> None:
        self._source, self._sign = source, sign
        self._probability, self._inverse = probability, inverse
        self.end = float(source.support()[sign > 0])
        self._median, self._start = float(source.median()), float(inverse(np.array(_FAR_TAIL)))

    def probability(self, x: Array) -> Array:
        """The probability beyond each value."""
        probability = np.array(self._probability(x), dtype=float)
        is_far = (self._sign * x > self._sign * self._start) & (x != self.end)
        is_plausible = (probability >= 0) & (probability < 2 * _FAR_TAIL)
        if (is_lost := is_far & ~(is_plausible & self._is_precise)).any():
            integrals = self._integrated(x[is_lost])
            reported = np.where(is_plausible, probability, 0)[is_lost]
            probability[is_lost] = np.where(np.isnan(integrals), reported, integrals)
        return probability

    def inverse(self, probability: Array) -> Array:
        """The values (m,) beyond which these probabilities lie."""
        is_far = probability < _FAR_TAIL / 2
        x, far = np.full(len(probability), np.nan), probability[is_far]
        x[~is_far] = self._inverse(probability[~is_far])
        if len(far):
            with suppress(OverflowError):
                x[is_far] = self._inverse(far)
            x[is_far] = self._corrected(x[is_far], far)
        return x

    @lazy
    def index(self) -> float:
        """The α of a density that falls like `|x| ** -(α + 1)`, from its slope on log-log axes.

        SciPy's own moments do not say which tail is heavy or how heavy, which conditioning needs.
        """
        if np.isfinite(self.end):
            return np.inf
        with np.errstate(all="ignore"):
            unit = self._inverse(np.array(0.1)) - self._median
            logs = self._source.logpdf(self._median + unit * 10.0 ** np.arange(1, 100))
        logs = logs[np.logical_and.accumulate(logs > np.log(_SMALLEST_PROBABILITY))]
        slopes = -np.diff(logs) / np.log(10) - 1
        # In a tail that is lighter than any power, such as a lognormal's, the slope keeps growing.
        if len(slopes) < 4 or slopes[-1] > 1.2 * slopes[len(slopes) // 2]:
            return np.inf
        return round(float(slopes[-1]), 6)

    @lazy
    def _grid(self) -> tuple[Array, Array]:
        """Values ever further out in the far tail, with the density's integrals beyond them."""
        factors = np.exp(np.r_[0, np.geomspace(1e-3, 330, 255)])
        if np.isinf(self.end):
            x = self._median + (self._start - self._median) * factors
        else:
            x = self.end - (self.end - self._start) / factors
        x = x[~np.isclose(x, self.end, rtol=1e-7, atol=0)]  # closer, the value lacks the digits
        x = x[np.logical_and.accumulate(self._source.pdf(x) > _SMALLEST_DENSITY)]
        integrals = self._integrated(x)
        has_converged = np.logical_and.accumulate(integrals > 0)
        return x[has_converged], integrals[has_converged]

    @lazy
    def _is_precise(self) -> bool:
        """Whether SciPy's probabilities match the density's, also where `1 - p` has no digits."""
        x, integrals = (each[::4] for each in self._grid)
        checked = integrals > 1e-30
        return np.allclose(self._probability(x[checked]), integrals[checked], rtol=1e-7, atol=0)

    def _corrected(self, x: Array, probability: Array) -> Array:
        """SciPy's far quantiles `x`, solved again where they disagree with the density's integral.

        Beyond the grid that cannot be told, and they need only lie beyond it too.
        """
        grid, integrals = self._grid
        after = np.searchsorted(-integrals, -probability)
        last = grid[-1] if len(grid) else self._start
        x[(after == len(grid)) & ~(self._sign * x >= self._sign * last)] = self.end

        def excess(x: Array, wanted: Array) -> Array:
            return np.log(wanted / self._integrated(x))

        wrong = np.flatnonzero((after > 0) & (after < len(grid)))
        wrong = wrong[~(np.abs(excess(x[wrong], probability[wrong])) < 1e-9)]
        if len(wrong):
            inner, outer = grid[after[wrong] - 1], grid[after[wrong]]
            x[wrong] = rising_root(excess, inner, outer, probability[wrong], tolerance=1e-10)
        return x

    def _integrated(self, x: Array) -> Array:
        """The density's integral beyond each value, and NaN where that does not converge."""

        def density(t: Array, x: Array, step: Array) -> Array:
            return np.nan_to_num(self._source.pdf(x + t * step) * np.abs(step), posinf=0)

        step = x - self._median
        found = scipy.integrate.tanhsinh(
            density,
            0,
            (self.end - x) / step,
            args=(x, step),
            minlevel=4,
            maxlevel=7,
            rtol=1e-11,
            atol=1e-310,
        )
        return np.where(found.error <= 1e-8 * found.integral, found.integral, np.nan)


class ScipyContinuous(_Wrapped, ByTailProbabilities):
    """A continuous SciPy distribution."""

    lower: InstanceOf[ScipyTail]
    upper: InstanceOf[ScipyTail]

    @property
    def support(self) -> tuple[float, float]:
        return self.lower.end, self.upper.end

    @property
    def tail_indices(self) -> tuple[float, float]:
        return self.lower.index, self.upper.index

    @property
    def closed_form_range(self) -> tuple[float, float]:
        """Empty, as SciPy inverts some families by a slow search for each value."""
        return np.inf, -np.inf

    def _cdf_and_sf(self, x: Array) -> tuple[Array, Array]:
        return self.lower.probability(x), self.upper.probability(x)

    def _inverse_cdf(self, probability: Array) -> Array:
        return self.lower.inverse(probability)

    def _inverse_sf(self, probability: Array) -> Array:
        return self.upper.inverse(probability)


@dataclass(frozen=True, eq=False)
class _Atoms:
    """All values with a probability that a double can hold, and the normal scores around them."""

    support: tuple[float, float]
    values: Array
    probabilities: Array
    edges: Array  # (values + 1,), from minus to plus infinity


class ScipyDiscrete(_Wrapped, WithAtoms):
    """A discrete SciPy distribution. Each value is an interval of the normal score."""

    table: InstanceOf[_Atoms]

    @classmethod
    def of(cls, name: str, source: Any, shift: float = 0.0) -> Self:
        listed = getattr(getattr(source, "dist", None), "xk", None)
        values = _integers(name, source) if listed is None else listed.astype(float)
        probabilities = source.pmf(values)
        if not abs((total := probabilities.sum()) - 1) < 1e-5:
            raise InvalidInputError(
                "The probabilities of {name:.200} add up to {total:.6g}.", name=name, total=total
            )
        values, shares = values[probabilities > 0], probabilities[probabilities > 0] / total
        ends = np.where(np.isinf(source.support()), source.support(), values[[0, -1]]) + shift
        edges = np.concatenate([[-np.inf], thresholds(shares), [np.inf]])
        atoms = _Atoms(tuple(ends.tolist()), values + shift, shares, edges)
        return cls(name=name, table=atoms)

    def _check(self) -> None:
        if len(self.table.values) < 2:
            raise ValueError("this distribution is too narrow to tell from a constant")

    def _check_spread(self) -> None:
        """One value may be all but certain."""

    @property
    def support(self) -> tuple[float, float]:
        return self.table.support

    def score_below(self, value: ArrayLike) -> Array:
        return self.table.edges[np.searchsorted(self.table.values, value)]

    def is_tied(self, value: ArrayLike) -> NDArray[np.bool_]:
        """Always. Between two atoms the interval is empty, so that such evidence is refused."""
        return np.ones(np.shape(value), dtype=bool)

    def ties(self, least: float) -> Array:
        chosen = np.flatnonzero(self.table.probabilities >= least)
        return ndtr(self.table.edges[[chosen, chosen + 1]])

    def cells(self, span: tuple[float, float] | None = None) -> Cells:
        """A cell for each atom, except that those between two lines of a fine grid share one."""
        values, shares, edges = self.table.values, self.table.probabilities, self.table.edges
        low, high = np.clip(span or (-np.inf, np.inf), -LARGEST_SCORE, LARGEST_SCORE)
        crossing = np.searchsorted(edges, np.linspace(low, high, _CELLS))
        starts = np.unique(np.r_[0, crossing - 1, crossing].clip(0, len(values) - 1))
        first = values[starts]
        offsets = values - first.repeat(np.diff(starts, append=len(values)))
        total, mean, square = (np.add.reduceat(shares * offsets**k, starts) for k in range(3))
        variance = np.maximum(square / total - (mean / total) ** 2, 0)
        return Cells(edges[starts[1:]], first + mean / total, variance)

    def _value(self, z: Array) -> Array:
        # A level that equals a cumulative probability but for rounding belongs to the lower value.
        values = self.table.values[np.searchsorted(self.table.edges[1:-1], z - 1e-12)]
        return np.where(np.isfinite(z), values, z)

    def _score(self, x: Array) -> Array:
        return self.table.edges[np.searchsorted(self.table.values, x, side="right")]


def _integers(name: str, source: Any) -> Array:
    """A range of whole numbers around the median, beyond which the probabilities underflow."""
    (least, greatest), median, width = source.support(), float(source.median()), 64
    while True:
        low, high = max(least, median - width), min(greatest, median + width)
        if high - low > _MOST_ATOMS:
            raise TooLargeError(
                "{name:.200} has too many values, or too heavy a tail, to list them all. Use a "
                "continuous distribution.",
                name=name,
            )
        is_end = np.equal([low, high], [least, greatest])
        if (is_end | (source.pmf(np.array([low, high])) < _SMALLEST_PROBABILITY)).all():
            return np.arange(low, high + 1.0)
        width *= 2
