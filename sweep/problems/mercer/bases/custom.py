"""A user's own orthonormal basis."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from math import ceil, inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from sweep.arrays import Array
from sweep.errors import InputError, ProblemError
from sweep.parsing.expression import Expression
from sweep.parsing.user_code import UserCode
from sweep.problems.basis import Basis, Projection
from sweep.problems.inputs import CIRCLE, INTERVAL, Inputs, Uniform, generator
from sweep.problems.mercer.bases.custom_inputs import SampledInputs, call_checked
from sweep.problems.mercer.bases.orthonormality import require_orthonormal
from sweep.problems.mercer.quadrature.critical_points import points_near_spikes
from sweep.problems.mercer.quadrature.panels import gauss_panels, split_panels
from sweep.problems.mercer.quadrature.projection import find_breaks, project

CHECKED_INPUTS = 2**16
"""The size of the sample on which a basis with its own sampler is checked for being orthonormal."""
MAX_INTEGRATED_MODES = 4096


@dataclass(frozen=True, repr=False)
class CustomBasis:
    """Your own functions ψ_1, ψ_2, …, orthonormal under a distribution of inputs, for a kernel of type "custom".

    Give exactly one of `interval` and `sample`. A sweep checks that the functions are orthonormal before it starts.

    Parameters
    ----------
    features : callable
        `features(x, M)` returns ψ_1 to ψ_M at each input, as an array of shape (len(x), M).
    interval : (float, float), optional
        The ends of the interval on which the inputs are uniform, if they are single numbers.
    sample : callable, optional
        `sample(rng, n)` draws n inputs, along the first axis, with the NumPy generator `rng`.
    eigenvalues : callable, optional
        `eigenvalues(k)` returns the eigenvalue of each mode in the array k = 1, 2, …. It is used if the workflow gives
        no spectrum.
    sup : float or callable, optional
        An upper bound on every absolute value of ψ_k, or a function of k that gives one. The certified bound is
        undefined without it.
    modes : int, optional
        The number of functions, if it is finite.

    Examples
    --------
    >>> import numpy as np
    >>> def sines(x, M):
    ...     return np.sqrt(2) * np.sin(np.pi * np.outer(x, np.arange(1, M + 1)))
    >>> basis = sweep.CustomBasis(sines, interval=(0, 1), sup=1.5)
    >>> basis
    CustomBasis(features=sines, interval=(0, 1), sup=1.5)
    >>> kernel = {"type": "custom", "basis": basis, "spectrum": {"power": 2}, "target": "x * (1 - x)"}
    >>> sweep.plan({"grid": {"M": 8, "N": 100, "ridge": 0.01}, "kernels": {"own": kernel}}).cells
    10
    """

    features: Callable[[Array, int], Array]
    _: KW_ONLY
    interval: tuple[float, float] | None = None
    sample: Callable[[np.random.Generator, int], Array] | None = None
    eigenvalues: Callable[[Array], Array] | None = None
    sup: float | Callable[[Array], Array] | None = None
    modes: int | None = None

    def __post_init__(self) -> None:
        if (self.interval is None) == (self.sample is None):
            raise InputError("CustomBasis needs its inputs. Give exactly one of interval=(low, high) and sample.")
        if self.interval is not None and not _is_interval(self.interval):
            raise InputError(f"CustomBasis has interval = {self.interval!r}. Give (low, high), finite and rising.")
        if self.modes is not None and not (isinstance(self.modes, Integral) and self.modes >= 1):
            raise InputError(f"CustomBasis has modes = {self.modes!r}. Give a whole number from 1 on.")

    def draw(self, trial: int, N: int, seed: int = 0) -> Array:
        """Return the training inputs that a sweep on this basis draws for one trial.

        Parameters
        ----------
        trial : int
            The trial's number, from 0.
        N : int
            The number of inputs.
        seed : int
            The workflow's seed.

        Returns
        -------
        numpy.ndarray
            The first `N` inputs of the trial, along the first axis.

        Examples
        --------
        >>> basis = sweep.CustomBasis(lambda x, M: x[:, :M], sample=lambda rng, n: rng.standard_normal((n, 5)))
        >>> basis.draw(trial=0, N=3).shape
        (3, 5)
        """
        return _inputs(self).stream(seed, trial)(N)

    def __repr__(self) -> str:
        given = {name: value for name, value in vars(self).items() if value is not None}
        shown = [f"{name}={getattr(value, '__name__', None) or reprlib.repr(value)}" for name, value in given.items()]
        return f"CustomBasis({', '.join(shown)})"


@dataclass(frozen=True)
class PackedBasis(Basis):
    """A `CustomBasis` as the solver uses it. It holds only pickled code, so that any pickler can send it to workers."""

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
        """Return the definition's own first `count` eigenvalues, after checking them."""
        if self.definition.eigenvalues is None:
            raise ProblemError("spectrum is missing. Add one, such as { power = 2 }, or give the basis eigenvalues=")
        values = self._by_mode("eigenvalues", count)
        faults = np.flatnonzero((values < 0) | (np.diff(values, prepend=1e30) > 0))
        if len(faults):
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

    def refined(self, nodes: Array, weights: Array) -> tuple[Array, Array]:
        return split_panels(nodes, weights, 4)

    def project(self, function: Expression, count: int) -> Projection:
        if not isinstance(inputs := self.inputs, Uniform):
            return super().project(function, count)
        rule = self._rule(count, find_breaks(function, inputs, points_near_spikes(function, inputs)))
        return project(function, self, count, rule)

    def check(self, count: int) -> None:
        """Refuse a definition whose first `count` functions are not what it claims."""
        x = self.inputs.stream(0, 0)(64)
        values = self.features(x, count)
        for fewer, inputs in ((1, 64), (ceil(count / 2), 64), (count, 7)):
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
        """Return nodes and weights for the mean over the interval, with panels that also end at `breaks`."""
        edges = _panel_edges(self, count)
        nodes, weights = gauss_panels(np.concatenate([edges, *breaks]))
        return nodes, weights / np.ptp(edges)

    def _bounds(self, count: int) -> Array:
        """Return the bound on each of the first `count` functions, which is infinite if the user gave none."""
        return np.full(count, inf) if self.definition.sup is None else self._by_mode("sup", count)

    def _by_mode(self, name: str, count: int) -> Array:
        """Evaluate the definition's field `name`, a number or a function of k, for k = 1 to `count`."""
        given = getattr(self.definition, name)
        return call_checked(
            f"{name}(k)", lambda k: np.full(count, given(k) if callable(given) else given), np.arange(1.0, count + 1)
        )


@lru_cache(maxsize=64)
def _panel_edges(basis: PackedBasis, count: int) -> Array:
    """Return edges between which a random sum of the functions, and so each one, is a polynomial of low degree."""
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
    """Return the inputs of a definition. Those on an interval use the same random numbers as the built-in types."""
    if definition.sample is not None:
        return SampledInputs(definition.sample)
    assert definition.interval is not None
    low, high = map(float, definition.interval)
    return CIRCLE if (low, high) == (CIRCLE.low, CIRCLE.high) else Uniform(INTERVAL.name, low, high)


def _is_interval(ends: Any) -> bool:
    return np.shape(ends) == (2,) and all(isinstance(end, Real) and isfinite(end) for end in ends) and ends[0] < ends[1]
