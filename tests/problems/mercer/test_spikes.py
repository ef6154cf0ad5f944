"""Targets with features far narrower than the spacing of any even samples."""

import mpmath as mp
import numpy as np
import pytest

import sweep
from sweep import InputError
from tests.oracle import modes_at
from tests.support import problem_of

RANK, CENTRE, WIDTH = 4, 0.3123, 2.0**-20
SPIKES = {
    "exp(-U**2)": lambda u: mp.exp(-(u**2)),
    "U*exp(-U**2)": lambda u: u * mp.exp(-(u**2)),
    "1/(1 + exp(20*U**2))": lambda u: 1 / (1 + mp.exp(20 * u**2)),
    "heaviside(1 - abs(U), 0)": lambda u: int(abs(u) < 1),
    "heaviside(U*(1 - U), 1)": lambda u: int(0 < u < 1),
    "sign(U) - sign(U - 1)": lambda u: 2 * (0 < u < 1),
    "maximum(U**2, 1) - U**2": lambda u: max(1 - u**2, 0),
    "floor(U/2**30) - floor((U - 1)/2**30)": lambda u: int(0 < u < 1),
}
"""Each in terms of U = (x − CENTRE)/WIDTH."""


def cosines(x, count):
    return np.sqrt(2) * np.cos(np.pi * np.outer(x, np.arange(1, count + 1)))


KERNELS = {
    "legendre": ({}, lambda x: mp.mpf(0.5), lambda x: modes_at("legendre", RANK, x)),
    "tntk": ({}, lambda x: 1 / (2 * mp.pi), lambda x: modes_at("tntk", RANK, x)),
    "hermite": ({}, mp.npdf, lambda x: [1, x, (x**2 - 1) / mp.sqrt(2), (x**3 - 3 * x) / mp.sqrt(6)]),
    "custom": (
        {"basis": sweep.CustomBasis(cosines, interval=(0, 1))},
        lambda x: 1,
        lambda x: [mp.sqrt(2) * mp.cospi(k * x) for k in range(1, RANK + 1)],
    ),
}
"""For each type: its other keys, its density and its modes."""


def problem_with(kind, target):
    return problem_of({"type": kind, "target": target, "spectrum": {"power": 2}, **KERNELS[kind][0]}, RANK)


@pytest.mark.parametrize("kind", KERNELS)
@pytest.mark.parametrize("spike", SPIKES)
def test_a_narrow_spike_is_projected(kind, spike):
    _, density, modes = KERNELS[kind]
    rule, totals = mp.calculus.quadrature.GaussLegendre(mp.mp), np.zeros(RANK + 1)
    for low, high in [(-7, -1), (-1, 0), (0, 1), (1, 7)]:
        for u, weight in rule.get_nodes(low, high, 5, mp.mp.prec):
            x, value = CENTRE + WIDTH * u, SPIKES[spike](u)
            totals += [float(WIDTH * weight * density(x) * value * factor) for factor in [*modes(x), value]]
    problem = problem_with(kind, spike.replace("U", f"((x - {CENTRE})/{WIDTH})"))
    assert problem.norm_squared == pytest.approx(totals[-1], rel=1e-8, abs=0)
    np.testing.assert_allclose(problem.coefficients, totals[:-1], rtol=0, atol=1e-8 * WIDTH)


@pytest.mark.parametrize(
    ("target", "tail"),
    [
        ("x + 1e-3*exp(-1e12*(x - 0.3)**2)", 1e-6 * np.sqrt(np.pi / 2e12) / 2),
        ("x + heaviside(cos(x - 0.3) - cos(1e-4), 0) / 1000", 1e-10),
        ("x + heaviside(sin(40*x) - cos(1e-4), 0) / 1000", 13 * 2e-4 / 40 / 2 * 1e-6),
        ("x + (x + 1)*exp(-1e5*(x + 1))*100", 1e4 / 4e15 / 2),
    ],
)
def test_a_low_spike_on_a_slope_is_the_tail(target, tail):
    # The modes take a share of the spike that is about its width.
    assert problem_with("legendre", target).remainder == pytest.approx(tail, rel=1e-3, abs=0)


@pytest.mark.parametrize("kind", KERNELS)
@pytest.mark.parametrize(
    "target", ["exp(-1e24*(x - 0.3)**2)", "exp(-1e40*(x - 0.3)**2)", "heaviside(1e-12 - abs(x - 0.3), 0)"]
)
def test_a_spike_too_narrow_for_float64_is_refused(kind, target):
    with pytest.raises(InputError, match=r"too narrow to integrate,? near x = 0\.3\. Give"):
        problem_with(kind, target)


def test_too_many_spikes_are_refused():
    with pytest.raises(InputError, match="too often to integrate"):
        problem_with("legendre", "exp(-1e12*sin(1e5*x)**2)")


def test_a_removable_singularity_is_no_spike():
    expected = mp.quad(lambda x: mp.sinc(x - 0.3) ** 2, [-1, 1]) / 2
    assert problem_with("legendre", "sin(x - 0.3)/(x - 0.3)").norm_squared == pytest.approx(float(expected), rel=1e-13)
