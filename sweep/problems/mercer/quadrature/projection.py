"""Projecting a function with kinks and jumps onto a basis, to round-off."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from sweep.arrays import EPS, Array, row_blocks
from sweep.problems.basis import Basis, Projection
from sweep.problems.inputs import Uniform

Function = Callable[[Array], Array]

FIRST_PANELS = 128
MAX_PANELS = 20_000
MAX_VALUE = 1e30
_POINTS = chebyshev.chebpts2(33)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_POINTS, 32))


def find_breaks(function: Function, inputs: Uniform, checked: Array | None = None) -> Array:
    """Return edges between which `function` is a polynomial of low degree, to round-off.

    Panels are halved until that holds, so the edges lie close together around kinks and jumps.
    The polynomials also match it at the rising inputs `checked`, which reveal any spikes between a panel's own points.
    It raises ValueError if the function is not finite, or varies too fast to integrate.
    """
    length = inputs.high - inputs.low
    edges = [np.linspace(inputs.low, inputs.high, FIRST_PANELS + 1)]
    lefts, width = edges[0][:-1], length / FIRST_PANELS
    checked = np.empty(0) if checked is None else checked
    expected = function(checked) if len(checked) else checked
    # A point such as the 0/0 of sin(x)/x holds no part of any integral.
    finite = np.abs(expected) <= MAX_VALUE
    checked, expected = checked[finite], expected[finite]
    root_mean_square = np.sqrt(np.trapezoid(expected**2, checked) / length)
    scale = coarse_peak = 0.0
    while len(lefts) and width > EPS * length:
        x = np.minimum(lefts[:, None] + width * (_POINTS + 1) / 2, inputs.high)
        values = function(x)
        allowed = np.abs(values) <= MAX_VALUE
        if not allowed.all():
            raise ValueError(
                f"it is {values[~allowed][0]:g} at x = {x[~allowed][0]:.6g}. Give a function that is finite (within "
                f"±{MAX_VALUE:g}) on all of [{inputs.low:g}, {inputs.high:.6g}]"
            )
        # The scale leaves out each panel's edges and centre. A pole there would inflate it, and then go unnoticed.
        inner = np.abs(values[:, 1::2]).max()
        scale = scale or max(inner, root_mean_square)
        if width > 1e-7 * length:
            coarse_peak = max(coarse_peak, inner)
        series = values @ _TO_CHEBYSHEV.T
        misfits = _misfits(series, lefts, width, checked, expected)
        peaks = np.maximum(np.abs(values).max(axis=1), misfits)
        if width < 1e-12 * length and peaks.max() > 5 * coarse_peak:
            raise ValueError(
                "it grows without bound, or has a spike too narrow to integrate, near x = "
                f"{lefts[peaks.argmax()]:.6g}. Give a finite one, with no spike so narrow"
            )
        # Rounding x makes a steep function noisy, and no splitting removes that.
        slope = np.median(np.abs(np.diff(values) / np.diff(_POINTS)), axis=1) * 2 / width
        noise = 16 * EPS * (np.maximum(scale, np.abs(values).min(axis=1)) + slope * length)
        # Interpolation multiplies the noise by a few.
        roughness = np.maximum(np.abs(series[:, 16:]).max(axis=1), misfits / 8)
        lefts = lefts[(roughness > noise) & (roughness * width > 1e-3 * EPS * scale * length)]
        width /= 2
        edges.append(lefts + width)
        lefts = np.sort(np.concatenate([lefts, lefts + width]))
        if sum(map(len, edges)) > MAX_PANELS:
            raise ValueError(
                f"it oscillates or jumps too often to integrate near x = {np.median(lefts):.6g}. Give a smoother one"
            )
    return np.concatenate(edges)


def _misfits(series: Array, lefts: Array, width: float, x: Array, expected: Array) -> Array:
    """Return each panel's greatest distance between its Chebyshev `series` and `expected`, at the `x` inside it."""
    panels = np.searchsorted(lefts, x, side="right") - 1
    inside = np.flatnonzero((panels >= 0) & (x <= lefts[panels] + width))
    misfits = np.zeros(len(lefts))
    for block in row_blocks(len(inside), len(_POINTS)):
        at = inside[block]
        fitted = chebyshev.chebval(2 * (x[at] - lefts[panels[at]]) / width - 1, series[panels[at]].T, tensor=False)
        np.maximum.at(misfits, panels[at], np.abs(fitted - expected[at]))
    return misfits


def project(
    function: Function, basis: Basis, count: int, rule: tuple[Array, Array], envelope: Array | float = 1.0
) -> Projection:
    """Project `function` on the first `count` modes, by the quadrature `rule`.

    Where the function and the modes have been multiplied by a weight, `envelope` is that weight at each node.
    """
    nodes, weights = rule
    values = function(nodes)
    coefficients = basis.weighted_sums(nodes, weights * values, count)
    norm = np.sqrt(weights @ values**2)
    # The target's RKHS norm divides each squared coefficient by its eigenvalue, so round-off in a coefficient that is
    # zero by symmetry would dominate it. That round-off grows with the frequency.
    round_off = 1e-14 * norm * np.sqrt(np.maximum(np.arange(count) / 128, 1))
    coefficients = np.where(np.abs(coefficients) > round_off, coefficients, 0.0)
    squares = (values - basis.series(coefficients)(nodes)) ** 2
    tail = float(weights @ squares)
    # Inputs are rounded, so the sides of a spike are known only to round-off, and so is its area.
    rounding = EPS * np.abs(nodes).max() * weights.sum() / np.ptp(nodes)
    if rounding * np.abs(np.diff(squares)).sum() > 1e-6 * tail + 1e-18 * norm**2:
        raise ValueError(
            f"it has a spike too narrow to integrate near x = {nodes[squares.argmax()]:.6g}. Give a wider one or, if "
            "the spike is round-off, a form in which no digits cancel"
        )
    # The coefficients of a target inside the span drop abruptly to round-off, and its tail is set to 0. Those of a
    # smooth target outside the span decay gradually, and it keeps its tail.
    for least in (1e-11 * norm, 1e-9 * norm):
        clear = np.abs(coefficients) > least
        if tail + np.sum(coefficients[~clear] ** 2) <= (least / 2000) ** 2:
            kept = np.where(clear, coefficients, 0.0)
            used = np.flatnonzero(clear).max(initial=0) + 1
            neglected = np.abs(values - basis.series(kept[:used])(nodes)) / envelope
            return Projection(kept, 0.0, float(neglected.max()), rule)
    return Projection(coefficients, max(tail, (EPS * norm) ** 2 / 1e4), 0.0, rule)
