import numpy as np
import pytest
import xarray as xr

import sweep
from sweep import analysis
from tests.support import workflow


def test_learning_curves_have_quartiles_and_bounds(cube, trials):
    curves = analysis.learning_curves(cube.sel(ridge=1e-2), bounds="cheng")
    expected = np.quantile(trials.sel(ridge=1e-2), [0.25, 0.5, 0.75], axis=-1)
    np.testing.assert_allclose([curves.q25, curves["median"], curves.q75], expected)
    np.testing.assert_array_equal(curves.cheng_upper, sweep.tightness(cube, "cheng").upper.sel(ridge=1e-2))


def test_tied_axes_say_which_values_were_used(cube):
    tied = analysis.along(cube, ridge="0.6 * N**-1", M=lambda N: N / 2)
    assert tied.M.values.tolist() == [3, 3, 7, 15, 15, 15, 15]
    assert tied.ridge.values.tolist() == [1, 1e-2, 1e-2, 1e-2, 1e-2, 1e-4, 1e-4]
    assert tied.M_outside.values.tolist() == [True, False, False, True, True, True, True]
    np.testing.assert_allclose(tied.ridge_wanted, 0.6 / cube.N)
    np.testing.assert_array_equal(tied["median"].sel(N=15), cube.risk_median.sel(N=15, M=7, ridge=1e-2))


@pytest.mark.parametrize(
    ("ties", "message"),
    [
        ({"ridge": "N^2"}, r"Write \*\*"),
        ({"ridge": "-N"}, "ridge = -3 at N = 3"),
        ({"ridge": "open('f')"}, "not arithmetic"),
        ({"N": 3}, "itself"),
        ({"kernel": 1}, "Choose from: M, N"),
    ],
)
def test_a_bad_tie_is_refused(cube, ties, message):
    with pytest.raises(sweep.InputError, match=message):
        analysis.along(cube.sel(kernel="slow"), **ties)


def test_the_best_ridge_has_the_least_median(cube):
    found = analysis.best_ridge(cube, bound=lambda s: 1 + (s.ridge - 1) ** 2)
    np.testing.assert_array_equal(found.best_ridge, cube.risk_median.compute().idxmin("ridge"))
    np.testing.assert_array_equal(found.edge, found.best_ridge == 1)
    np.testing.assert_allclose(found.regret, cube.risk_median.sel(ridge=1) / cube.risk_median.min("ridge"))
    assert (analysis.best_ridge(cube.sel(ridge=[1e-2, 1], N=3840)).edge == -1).all()


def test_a_failed_ridge_never_wins(marked):
    found = analysis.best_ridge(marked(sweep.Status.FAILED, ridge=[0, 1e-4, 1], trial=0))
    assert (found.best_ridge == 1e-2).all()
    assert analysis.best_ridge(marked(sweep.Status.UNRESOLVED)).best_ridge.isnull().all()


def test_the_peak_is_at_the_interpolation_threshold_until_ridge_removes_it(cube):
    peaks = analysis.double_descent(cube.sel(M=[7, 15], noise_var=0.05))
    assert (peaks.N_over_M.sel(ridge=0) == 1).all()
    assert peaks.peak_N.sel(ridge=1).isnull().all()
    assert (analysis.double_descent(cube.sel(N=7, ridge=0, noise_var=0.05), "M").peak_M == 7).all()


def test_an_unresolved_cell_is_the_peak(marked):
    peak = analysis.double_descent(marked(sweep.Status.UNRESOLVED, N=240).sel(ridge=1))
    assert (peak.peak_N == 240).all() and np.isinf(peak.peak).all()


def test_a_planted_exponent_is_found_above_its_limit(cube):
    fit = analysis.decay_exponents(cube, {"planted": lambda s: s.tail + 3 + 5 * s.N**-0.7}).sel(curve="planted")
    np.testing.assert_allclose(fit.exponent, 0.7)
    np.testing.assert_allclose(fit.limit, (cube["tail"] + 3).broadcast_like(fit.limit).transpose(*fit.limit.dims))
    assert (fit.points == 4).all()


def test_exponents_beside_the_papers_rates(run):
    sizes = np.array([1000, 4000, 16000, 64000])
    cube = run(workflow(M=7, N=sizes, ridge=1e-3, noise_var=0.05, trials=20))
    fits = analysis.decay_exponents(cube, min_N=0).squeeze()
    assert float(fits.exponent.sel(curve="actual")) == pytest.approx(1, abs=0.05)
    stated = -np.polyfit(np.log(sizes), np.log(np.sqrt(np.log(sizes) / sizes)), 1)[0]
    assert float(fits.paper_exponent.sel(curve="mohri")) == pytest.approx(stated)
    assert float(fits.exponent.sel(curve="mohri")) == pytest.approx(stated, abs=0.05)
    # f = cos x is one mode with λ₁ = 1/8 and γ² = ½, so I = ½(λ/(λ₁ + λ))² and H = 4.
    np.testing.assert_allclose(fits.limit.sel(curve=["actual", "certified", "per_draw", "mohri"]), 0.5 / 126**2)
    np.testing.assert_allclose(fits.limit.sel(curve=["cheng", "bach"]), [4e-3, 16e-3])


def test_fluctuation_against_the_rate(cube):
    found, delta, rate = analysis.fluctuation(cube), cube.delta.compute(), np.sqrt(np.log(cube.N) / cube.N)
    xr.testing.assert_allclose(found.ratio, delta.median("trial") / rate)
    xr.testing.assert_allclose(found.below_rate, (delta <= rate).mean("trial"))


def test_the_spectrum_leaves_the_rest_of_the_target_beyond_each_mode(cube):
    found = analysis.spectrum(cube.sel(kernel="fast")).sel(M=7)
    energy = np.arange(1.0, 65) ** -3
    np.testing.assert_allclose(found.eigenvalue[:7], energy[:7])
    np.testing.assert_allclose(found.beyond[:7], [energy[k:].sum() for k in range(1, 8)])
    assert found.beyond[7:].isnull().all()


def test_the_training_error_is_summarised_as_the_risk_is(cube):
    part = cube.sel(N=60)
    np.testing.assert_allclose(analysis.training(part)["median"], part.train_error.compute().median("trial"))
