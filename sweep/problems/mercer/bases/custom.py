"""A user's own orthonormal basis."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, ProblemError
from sweep.parsing.expression import Expression
from sweep.parsing.user_code import UserCode
from sweep.problems.basis import Basis, Projection
from sweep.problems.inputs import CIRCLE, INTERVAL, Inputs, Uniform, generator
from sweep.problems.mercer.bases.custom_inputs import Sampled, call_checked
from sweep.problems.mercer.bases.orthonormality import require_orthonormal
from sweep.problems.mercer.quadrature.critical_points import revealing_points
from sweep.problems.mercer.quadrature.panels import gauss_panels
from sweep.problems.mercer.quadrature.projection import find_breaks, project

CHECKED_INPUTS = 2**16
MAX_INTEGRATED_MODES = 4096


@dataclass(frozen=True)
class CustomBasis:
    """Functions ψ_1, ψ_2, … that are orthonormal under a distribution of inputs, for a kernel of type "custom".

    `features(x, M)` gives ψ_1 … ψ_M at each input, as an array of shape (len(x), M).
    """

    features: Callable[[Array, int], Array]
    _: KW_ONLY
    interval: tuple[float, float] | None = None
    """The inputs are numbers, uniform on this interval."""
    sample: Callable[[np.random.Generator, int], Array] | None = None
    """Or `sample(rng, n)` draws n inputs, along the first axis."""
    eigenvalues: Callable[[Array], Array] | None = None
    """λ_k for an array of k = 1, 2, …, where the workflow gives no spectrum."""
    sup: float | Callable[[Array], Array] | None = None
    """An upper bound on |ψ_k|, or a function of k that gives one. The certified bound is undefined without it."""
    modes: int | None = None
    """How many functions there are, where they are finitely many."""

    def __post_init__(self) -> None:
        if (self.interval is None) == (self.sample is None):
            raise InputError("CustomBasis needs its inputs. Give exactly one of interval=(low, high) and sample.")
        if self.interval is not None and not _is_interval(self.interval):
            raise InputError(f"CustomBasis has interval = {self.interval!r}. Give (low, high), finite and rising.")
        if self.modes is not None and not (isinstance(self.modes, Integral) and self.modes >= 1):
            raise InputError(f"CustomBasis has modes = {self.modes!r}. Give a whole number from 1 on.")

    def draw(self, trial: int, N: int, seed: int = 0) -> Array:
        """The first `N` inputs of a trial, as a sweep with this seed draws them."""
        return _inputs(self).stream(seed, trial)(N)


@dataclass(frozen=True)
class PackedBasis(Basis):
    """Holds the definition only as packed code, so that any pickler can send it to a worker."""

    code: UserCode
    follows_precision = False

    @property
    def definition(self) -> CustomBasis:
        return self.code.load()

    @property
    def inputs(self) -> Inputs:  # type: ignore[override]
        return _inputs(self.definition)

    @property
    def size(self) -> float:
        return self.definition.modes or inf

    def features(self, x: Array, count: int) -> Array:
        given = x.astype(float if x.dtype.kind == "f" else x.dtype)
        values = call_checked(f"features(x, {count})", self.definition.features, given, int(count))
        if values.shape != (len(x), count):
            raise ProblemError(
                f"basis: features(x, {count}) gave shape {values.shape} for {len(x)} inputs. Return shape "
                "(len(x), M), and set modes= if there are only so many functions"
            )
        return values.T.astype(np.longdouble if x.dtype == np.longdouble else float, copy=False)

    def eigenvalues(self, count: int) -> Array:
        if self.definition.eigenvalues is None:
            raise ProblemError("spectrum is missing. Add one, such as { power = 2 }, or give the basis eigenvalues=")
        values = self._by_mode("eigenvalues", count)
        if len(faults := np.flatnonzero((values < 0) | (np.diff(values, prepend=1e30) > 0))):
            raise ProblemError(
                f"basis: eigenvalues(k) is {values[faults[0]]:g} at k = {faults[0] + 1}. "
                "Give positive values, up to 1e30, that never rise"
            )
        return values

    def suprema(self, weights: Array, ranks: Array) -> Array:
        return np.cumsum(weights * self._bounds(len(weights)) ** 2)[ranks - 1]

    def quadrature(self, count: int) -> tuple[Array, Array] | None:
        if (
            self.definition.interval is None
            or self.definition.sup is None
            or count > min(self.size, MAX_INTEGRATED_MODES)
        ):
            return None
        return self._rule(count)

    def project(self, function: Expression, count: int) -> Projection:
        if not isinstance(inputs := self.inputs, Uniform):
            return super().project(function, count)
        rule = self._rule(count, find_breaks(function, inputs, revealing_points(function, inputs)))
        return project(function, self, count, rule)

    def check(self, count: int) -> None:
        """Refuse a definition whose first `count` functions are not what it claims."""
        x = self.inputs.stream(0, 0)(64)
        values = self.features(x, count)
        for fewer, inputs in ((1, 64), (-(-count // 2), 64), (count, 7)):
            if not np.allclose(self.features(x[:inputs], fewer), values[:fewer, :inputs], rtol=1e-9, atol=1e-9):
                raise ProblemError(
                    "basis: features(x, M) gives other values for one input when M or the other inputs change. "
                    "Let column k be ψ_k of each input alone"
                )
        if self.definition.interval is not None:
            require_orthonormal(self, *self._rule(count), self._bounds(count))
        else:
            require_orthonormal(self, self.inputs.stream(0, 0)(CHECKED_INPUTS), None, self._bounds(count))

    def _rule(self, count: int, *breaks: Array) -> tuple[Array, Array]:
        edges = _panel_edges(self, count)
        nodes, weights = gauss_panels(np.concatenate([edges, *breaks]))
        return nodes, weights / np.ptp(edges)

    def _bounds(self, count: int) -> Array:
        return np.full(count, inf) if self.definition.sup is None else self._by_mode("sup", count)

    def _by_mode(self, name: str, count: int) -> Array:
        given = getattr(self.definition, name)
        return call_checked(
            f"{name}(k)", lambda k: np.full(count, given(k) if callable(given) else given), np.arange(1.0, count + 1)
        )


@lru_cache(maxsize=64)
def _panel_edges(basis: PackedBasis, count: int) -> Array:
    """Between these a random mixture of the functions, and so each one, is a polynomial of low degree."""
    inputs, mixture = basis.inputs, generator(0, "mixture").standard_normal(count)
    assert isinstance(inputs, Uniform)
    remedy = "grid.M and the target's modes, or give sample= in place of interval="
    if count > MAX_INTEGRATED_MODES:
        raise ProblemError(f"basis: at most {MAX_INTEGRATED_MODES:,} functions are integrated. Lower {remedy}")
    try:
        return find_breaks(lambda x: basis.series(mixture)(x.ravel()).reshape(x.shape), inputs)
    except ProblemError:
        raise
    except ValueError as error:
        raise ProblemError(f"basis: in a sum of its first {count} functions, {error}, lower {remedy}") from None


def _inputs(definition: CustomBasis) -> Inputs:
    if definition.sample is not None:
        return Sampled(definition.sample)
    assert definition.interval is not None
    low, high = map(float, definition.interval)
    return CIRCLE if (low, high) == (CIRCLE.low, CIRCLE.high) else Uniform(INTERVAL.name, low, high)


def _is_interval(ends: Any) -> bool:
    return np.shape(ends) == (2,) and all(isinstance(end, Real) and isfinite(end) for end in ends) and ends[0] < ends[1]
