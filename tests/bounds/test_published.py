"""The published bounds and the predictions, against the paper's figures and scalar transcriptions of their formulas."""

from math import log, sqrt
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq

import sweep
from tests.support import workflow

PAPER = Path(__file__).parents[2] / "workflows" / "paper.toml"
SPECTRUM, GAMMA, TAIL = np.array([1, 0.5, 0.1, 0.02]), np.array([1, -0.5, 0, 0.2]), 0.3**2
NOISE, SIZE, RIDGE = 0.05, 4000, 0.01


@pytest.fixture(scope="module")
def paper(run):
    return run(PAPER)


@pytest.fixture(scope="module")
def cube(run):
    kernel = {"type": "legendre", "spectrum": {"values": list(SPECTRUM)}}
    kernels = {
        "outside": kernel | {"target": {"coefficients": [*GAMMA, 0.3]}},
        "inside": kernel | {"target": {"coefficients": list(GAMMA)}},
    }
    return run(workflow(kernels=kernels, M=[4, 9], N=[1, 2, 4, 40, SIZE], ridge=[0, RIDGE], noise_var=NOISE, trials=9))


def at(cube, bound, component="risk", **cell):
    cell = {"kernel": "outside", "M": 4, "N": SIZE, "ridge": RIDGE, "noise_var": NOISE} | cell
    return sweep.tightness(cube.sel(cell), bound, component)


@pytest.mark.parametrize(
    ("kernel", "bound", "side", "plotted"),
    [
        ("tntk", "cheng_main", "upper", 0.059633),
        ("legendre", "cheng_main", "upper", 0.078299),
        ("tntk", "cheng_sums", "upper", 0.047744),
        ("tntk", "cheng_sums", "lower", 0.016761),
        ("legendre", "cheng_sums", "upper", 0.046659),
        ("legendre", "cheng_sums", "lower", 0.016161),
    ],
)
def test_the_papers_plotted_curves(paper, kernel, bound, side, plotted):
    assert sweep.tightness(paper, bound)[side].sel(kernel=kernel, N=10).item() == pytest.approx(plotted, rel=2e-4)


def test_the_equivalent_matches_published_implementations(paper):
    assert sweep.tightness(paper, "equivalent").upper.sel(kernel="tntk", N=50).item() == pytest.approx(0.00735061046)


@pytest.mark.parametrize(("kernel", "loosest"), [("tntk", 2.5), ("legendre", 10)])
def test_the_certified_bound_is_useful_in_the_papers_settings(paper, kernel, loosest):
    assert 1 < sweep.tightness(paper).upper_ratio.sel(kernel=kernel, N=200).item() <= loosest


def test_theorem_4_2(cube):
    r, hilbert, norm = sqrt(log(SIZE) / SIZE), sum(GAMMA**2 / SPECTRUM), sum(GAMMA**2) + TAIL
    c1 = 8 * (RIDGE * 2 * max(abs(GAMMA / SPECTRUM)) + 0.15) ** 2 + 2.5 * norm
    first, last, leading = SPECTRUM[0], SPECTRUM[-1], NOISE * 4 / SIZE
    bias, variance = at(cube, "cheng", "bias"), at(cube, "cheng", "variance")
    assert bias.upper.item() == pytest.approx(TAIL + RIDGE * hilbert + (norm / 4 + 2 * RIDGE * hilbert) * r + c1 * r**2)
    assert bias.lower.item() == pytest.approx(
        TAIL
        + RIDGE**2 * last / (last + RIDGE) ** 2 * hilbert
        - (norm / 4 + 2 * RIDGE**2 / (first + RIDGE) * hilbert) * r
        - c1 * r**2
    )
    assert variance.upper.item() == pytest.approx(leading * (1 + r + 12 * r**2))
    assert variance.lower.item() == pytest.approx(
        (last / (last + RIDGE)) ** 2 * leading * (1 - r) - 12 * leading * r**2
    )
    assert at(cube, "cheng").lower.item() == pytest.approx((bias.lower + variance.lower).item())
    assert not sweep.tightness(cube, "cheng").proven.any()


def test_the_ridgeless_bound_needs_a_zero_ridge(cube):
    r = sqrt(log(SIZE) / SIZE)
    assert at(cube, "cheng_ridgeless", "bias", ridge=0).upper.item() == pytest.approx(TAIL * (1 + r**2 + 6 * r**3))
    assert at(cube, "cheng_ridgeless")[["upper", "lower", "coverage"]].isnull().to_dataarray().all()


def test_bach_is_proven_only_inside_the_span_and_for_large_n(cube):
    sup = sum(SPECTRUM * [1, 3, 5, 7])
    expected = 4 * RIDGE * sum(GAMMA**2 / SPECTRUM) + 8 * NOISE * sup / (RIDGE * SIZE) * (1 + 2 * log(SIZE))
    assert at(cube, "bach").upper.item() == pytest.approx(expected)
    assert np.isnan(at(cube, "bach", ridge=0).upper)
    maps = sweep.tightness(cube, "bach")
    needed = 2.5 * (1 + sup / RIDGE) * np.log(4 * maps.N / 2)
    assert (maps.proven == (maps.kernel == "inside") & (maps.ridge > 0) & (needed <= maps.N)).all()


def test_mohri_follows_each_draws_training_error(cube):
    constant = 8 * sum(SPECTRUM * [1, 3, 5, 7]) * sum(GAMMA**2 / SPECTRUM)
    gap = constant / sqrt(40) * (1 + sqrt(log(20) / 2) / 2)
    train = cube.train_error.sel(kernel="outside", M=4, N=40, ridge=RIDGE, noise_var=NOISE).values
    assert at(cube, "mohri", N=40).upper.item() == pytest.approx(np.median(train) - NOISE + gap, rel=1e-12)
    assert np.isnan(at(cube, "mohri", N=1).upper)
    assert np.isnan(at(cube, "mohri", "bias").coverage)


@pytest.mark.parametrize("component", ["risk", "bias", "variance"])
def test_the_per_draw_bound_holds_wherever_delta_is_below_a_half(cube, component):
    maps = sweep.tightness(cube, "per_draw", component)
    small = (cube.delta < 0.5).sum("trial")
    assert (maps.judged == small).all()
    assert (maps.proven == (small == 9)).all()
    assert maps.proven.any()
    assert ((maps.coverage == 1) == (small > 0)).all()


@pytest.mark.parametrize(("size", "ridge"), [(2, 0), (2, RIDGE), (4, RIDGE), (40, RIDGE)])
def test_the_equivalent_solves_its_fixed_point(cube, size, ridge):
    kappa = brentq(lambda k: sum(SPECTRUM / (SPECTRUM + k)) + size * ridge / k - size, 1e-9, 9, xtol=1e-15)
    learnt = SPECTRUM / (SPECTRUM + kappa)
    overfit = size / (size - sum(learnt**2))
    expected = overfit * (TAIL + sum((1 - learnt) ** 2 * GAMMA**2)) + NOISE * (overfit - 1)
    assert at(cube, "equivalent", N=size, ridge=ridge).upper.item() == pytest.approx(expected, rel=1e-9)


def test_predictions_at_zero_ridge(cube):
    assert np.isnan(at(cube, "equivalent", N=4, ridge=0).upper)
    assert at(cube, "equivalent", N=40, ridge=0).upper.item() == pytest.approx((TAIL * 40 + NOISE * 4) / 36)
    assert at(cube, "fixed_design", N=40, ridge=0).upper.item() == pytest.approx(TAIL + NOISE * 4 / 40)


def test_an_m_above_the_kernels_rank_uses_that_rank(cube):
    maps = sweep.tightness(cube, "cheng")
    assert maps.sel(M=9, drop=True).equals(maps.sel(M=4, drop=True))


def test_the_equivalent_keeps_its_digits_at_the_threshold(run):
    kernel = {"type": "legendre", "spectrum": {"power": 2}, "target": "x"}
    cube = run(workflow(kernel, M=7, N=7, ridge=1e-40, noise_var=1, trials=1))
    # As λ → 0 at M = N, κ² = Nλ/Σ(1/λ_k), and N − ΣL² = 2κ·Σ(1/λ_k).
    expected = 7 / (2 * sqrt(7e-40 * sum(k**2 for k in range(1, 8))))
    assert sweep.tightness(cube, "equivalent", "variance").upper.item() == pytest.approx(expected)
