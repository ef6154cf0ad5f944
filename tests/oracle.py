"""Finite-rank KRR in high-precision arithmetic, from the definitions. It shares no code with the product."""

from functools import cache

import mpmath as mp
import numpy as np

DIGITS = 150

TARGETS = {
    "cos(x)": (mp.cos, []),
    "x**2": (lambda x: x**2, []),
    "exp(x)": (mp.exp, []),
    "exp(sin(x))": (lambda x: mp.exp(mp.sin(x)), []),
    "abs(x)": (abs, [0]),
    "abs(x - pi)": (lambda x: abs(x - mp.pi), [mp.pi]),
    "sign(x - 0.3)": (lambda x: mp.sign(x - 0.3), [0.3]),
    "x**2 + 3e-12*abs(x)": (lambda x: x**2 + 3e-12 * abs(x), [0]),
    "cos(x) + 2e-13*cos(40*x)": (lambda x: mp.cos(x) + 2e-13 * mp.cos(40 * x), []),
}


def frequency_of(kind, k):
    """The frequency of mode k (from 0) on the circle, and whether it is a sine."""
    if kind == "fourier":
        return (k + 1) // 2, k > 0 and k % 2 == 0
    return [(1, False), (1, True), (0, False)][k] if k < 3 else ((k - 1) // 2 * 2, k % 2 == 0)


def modes_at(kind, count, x):
    if kind == "legendre":
        values = [mp.mpf(1), x]
        for n in range(1, count):
            values.append(((2 * n + 1) * x * values[n] - n * values[n - 1]) / (n + 1))
        return [mp.sqrt(2 * k + 1) * values[k] for k in range(count)]
    waves = [frequency_of(kind, k) for k in range(count)]
    return [mp.sqrt(2) * (mp.sin if is_sine else mp.cos)(j * x) if j else mp.mpf(1) for j, is_sine in waves]


def eigenvalue(kernel, k):
    spectrum = kernel.get("spectrum", {})
    if "geometric" in spectrum:
        return mp.mpf(spectrum["geometric"]) ** k
    if "power" in spectrum:
        return mp.mpf(k + 1) ** -spectrum["power"]
    if "values" in spectrum:
        return mp.mpf(spectrum["values"][k])
    if kernel["type"] == "legendre":
        return 3 / (mp.pi * (k + 1)) ** 2
    j = frequency_of("tntk", k)[0]
    return mp.mpf(1) / 8 if j == 1 else (j**2 + 1) / (mp.pi * (j**2 - 1)) ** 2


@cache
def projection(kind, target, count):
    """The first `count` coefficients of a named target, and its squared norm, by Gauss's rule between its kinks."""
    function, kinks = TARGETS[target]
    with mp.workdps(50):
        edges = [-1, *kinks, 1] if kind == "legendre" else [0, *kinks, 2 * mp.pi]
        rule = mp.calculus.quadrature.GaussLegendre(mp.mp)
        totals = [0] * (count + 1)
        for piece in range(len(edges) - 1):
            for x, weight in rule.get_nodes(edges[piece], edges[piece + 1], 7, mp.mp.prec):
                weighted = weight * function(x) / (edges[-1] - edges[0])
                factors = [*modes_at(kind, count, x), function(x)]
                totals = [total + weighted * factor for total, factor in zip(totals, factors, strict=True)]
    return totals[:-1], totals[-1]


def exact(kernel, rank, inputs, ridges):
    """(bias, variance per noise, noiseless training error, training error per noise) for each ridge, and ‖f‖²."""
    kind, target, size = kernel["type"], kernel["target"], len(inputs)
    with mp.workdps(DIGITS):
        points = [mp.mpf(float(x)) for x in inputs]
        if isinstance(target, str):
            gamma, norm = projection(kind, target, rank)
            labels = [TARGETS[target][0](x) for x in points]
        else:
            series = [mp.mpf(value) for value in target["coefficients"]]
            gamma, norm = (series + [0] * rank)[:rank], mp.fdot(series, series)
            labels = [mp.fdot(series, modes_at(kind, len(series), x)) for x in points]
        design, labels, gamma = (
            mp.matrix([modes_at(kind, rank, x) for x in points]),
            mp.matrix(labels),
            mp.matrix(gamma),
        )
        spectrum = mp.diag([eigenvalue(kernel, k) for k in range(rank)])
        square = design.T * design if rank <= size else design * spectrum * design.T
        rows = []
        for ridge in map(mp.mpf, ridges):
            if rank <= size:
                fitter = mp.inverse(square + size * ridge * mp.inverse(spectrum)) * design.T
            else:
                fitter = spectrum * design.T * mp.inverse(square + size * ridge * mp.eye(size))
            fit, residual_maker = fitter * labels, mp.eye(size) - design * fitter
            bias = norm - mp.norm(gamma) ** 2 + mp.norm(gamma - fit) ** 2
            train = [mp.norm(residual_maker * labels) ** 2 / size, mp.mnorm(residual_maker, "f") ** 2 / size]
            rows.append([max(bias, 0), mp.mnorm(fitter, "f") ** 2, *train])
    return np.array(rows, float).T, float(norm)


def assert_meets_contract(found, truth, norm_squared):
    """Each resolved cell is within the accuracy contract. Both run over (quantity, ...)."""
    resolved = ~np.isnan(found[0])
    floors = [1e-18 * norm_squared, 0, 1e-9 * norm_squared, 1e-9]
    for quantity, floor in enumerate(floors):
        np.testing.assert_allclose(found[quantity][resolved], truth[quantity][resolved], rtol=1e-6, atol=floor)
