"""Projecting a function with kinks and jumps onto a basis, to round-off."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from sweep.arrays import EPS, Array
from sweep.problems.basis import Basis
from sweep.problems.inputs import Uniform

Function = Callable[[Array], Array]

FIRST_PANELS = 128
MAX_PANELS = 20_000
MAX_VALUE = 1e30
_POINTS = chebyshev.chebpts2(33)
_HIGH_DEGREES = np.linalg.inv(chebyshev.chebvander(_POINTS, 32))[16:]


def find_breaks(function: Function, inputs: Uniform) -> Array:
    """Edges between which `function` is a low-degree polynomial to round-off. They crowd around kinks and jumps.

    Raises ValueError where it is not finite, or too wild to integrate.
    """
    length = inputs.high - inputs.low
    edges = [np.linspace(inputs.low, inputs.high, FIRST_PANELS + 1)]
    lefts, width = edges[0][:-1], length / FIRST_PANELS
    scale = coarse_peak = 0.0
    while len(lefts) and width > EPS * length:
        x = np.minimum(lefts[:, None] + width * (_POINTS + 1) / 2, inputs.high)
        values = function(x)
        if not (allowed := np.abs(values) <= MAX_VALUE).all():
            raise ValueError(
                f"it is {values[~allowed][0]:g} at x = {x[~allowed][0]:.6g}. Give a function that is finite (within "
                f"±{MAX_VALUE:g}) on all of [{inputs.low:g}, {inputs.high:.6g}]"
            )
        # A pole on a panel's edge or centre would set the scale, and so hide itself.
        inner = np.abs(values[:, 1::2]).max()
        scale = scale or inner
        coarse_peak = max(coarse_peak, inner * (width > 1e-7 * length))
        if width < 1e-12 * length and np.abs(values).max() > 5 * coarse_peak:
            raise ValueError(
                f"it grows without bound near x = {x.flat[np.abs(values).argmax()]:.6g}. Give a finite one"
            )
        # Rounding x makes a steep function noisy, and no splitting removes that.
        slope = np.median(np.abs(np.diff(values) / np.diff(_POINTS)), axis=1) * 2 / width
        noise = 16 * EPS * (scale + slope * length)
        roughness = np.abs(values @ _HIGH_DEGREES.T).max(axis=1)
        lefts = lefts[(roughness > noise) & (roughness * width > 1e-3 * EPS * scale * length)]
        width /= 2
        edges.append(lefts + width)
        lefts = np.concatenate([lefts, lefts + width])
        if sum(map(len, edges)) > MAX_PANELS:
            raise ValueError(
                f"it oscillates or jumps too often to integrate near x = {np.median(lefts):.6g}. Give a smoother one"
            )
    return np.concatenate(edges)


def project(function: Function, basis: Basis, count: int, nodes: Array, weights: Array) -> tuple[Array, float]:
    """The first `count` coefficients of `function` and the squared norm of the rest, by the given quadrature."""
    values = function(nodes)
    coefficients = basis.weighted_sums(nodes, weights * values, count)
    norm = np.sqrt(weights @ values**2)
    # Round-off left in a coefficient that is zero by symmetry would swamp Σ γ²/λ_k. It grows with the frequency.
    round_off = 1e-14 * norm * np.sqrt(np.maximum(np.arange(count) / 128, 1))
    coefficients = np.where(np.abs(coefficients) > round_off, coefficients, 0.0)
    tail = float(weights @ (values - basis.series(coefficients)(nodes)) ** 2)
    # A target inside the span falls to round-off at once. A smooth one outside it fades, and keeps its tail.
    for least in (1e-11 * norm, 1e-9 * norm):
        clear = np.abs(coefficients) > least
        if tail + np.sum(coefficients[~clear] ** 2) <= (least / 2000) ** 2:
            return np.where(clear, coefficients, 0.0), 0.0
    return coefficients, max(tail, (EPS * norm) ** 2 / 1e4)
