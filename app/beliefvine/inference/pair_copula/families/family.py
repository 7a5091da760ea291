"""What each family of copulas provides."""

from typing import Protocol

from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array


class Family(Protocol):
    """A copula `C(u, v)` with positive dependence, whose two arguments can change places."""

    @property
    def parameter(self) -> float: ...

    @property
    def kendalls_tau(self) -> float: ...

    @property
    def tail_dependence(self) -> tuple[float, float]:
        """The lower and the upper coefficient."""

    def h(self, u: Uniforms, v: Uniforms) -> Uniforms:
        """The h-function `∂C(u, v)/∂v`, which is the distribution function of `u` given `v`."""

    def h_inverse(self, level: Uniforms, v: Uniforms) -> Uniforms:
        """The quantile of `u` given `v`."""

    def draw(self, v: Uniforms, noise: Noise) -> Uniforms:
        """A random `u` for each of `count` values of `v`, by the family's quickest way."""

    def log_density(self, u: Uniforms, v: Uniforms) -> Array: ...

    def both_below(self, u: Uniforms, v: Uniforms) -> Array:
        """`C(u, v)`. This and the other two corners keep their digits when they are small."""

    def both_above(self, u: Uniforms, v: Uniforms) -> Array: ...

    def above_and_below(self, u: Uniforms, v: Uniforms) -> Array:
        """The chance that the first is above `u` and the second below `v`."""
