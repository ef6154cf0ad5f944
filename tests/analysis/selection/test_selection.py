import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import sweep
from sweep import analysis
from sweep.analysis.engine.lazy import regions
from sweep.analysis.selection.selecting import nearest


def test_the_package_imports_no_heavy_library():
    code = "import sys, sweep.analysis; sys.exit('xarray' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_select_takes_text_lists_and_ranges(cube):
    chosen = analysis.select(cube, {"ridge": "1e-4"}, M=[15, "3"], N=slice(7, "60"), kernel="fast")
    xr.testing.assert_identical(chosen.risk, cube.risk.sel(ridge=1e-4, M=[3, 15], N=[7, 15, 60], kernel="fast"))


def test_select_by_swept_parameters(swept):
    assert analysis.select(swept, spectrum_power=2).kernel.size == 2
    assert (
        analysis.select(swept, spectrum_power=2, target_power=1).kernel.item() == "p[spectrum_power=2;target_power=1]"
    )
    with pytest.raises(sweep.InputError, match="Nearest: 2 and 3"):
        analysis.select(swept, spectrum_power=2.5)
    with pytest.raises(sweep.InputError, match="No kernel has"):
        analysis.select(swept, spectrum_power=2, kernel="=SUM(1,2)")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"N": 100}, "N = 100 is not on the axis. Nearest: 60 and 240"),
        ({"N": 10**9}, "Nearest: 960 and 3840"),
        ({"ridge": 1e-300}, "Nearest: 0 and 0.0001"),
        ({"N": "many"}, "not a number"),
        ({"N": slice(16, 59)}, "Nearest: 15 and 60"),
        ({"N": []}, "empty"),
        ({"rigde": 0}, "Did you mean 'ridge'"),
        ({"kernel": "Fast"}, "Choose from: slow, fast"),
    ],
)
def test_a_bad_selection_says_what_is_there(cube, where, message):
    with pytest.raises(sweep.InputError, match=message):
        analysis.select(cube, where)


@given(st.lists(st.floats(1e-12, 1e12), min_size=1, max_size=8, unique=True), st.floats(1e-14, 1e14))
def test_nearest_is_nearest_in_ratio_and_never_zero(values, wanted):
    grid = np.array([*values, 0.0])
    distance = np.abs(np.log(grid[:-1] / wanted))
    assert distance[nearest(grid, wanted)] <= distance.min() + 1e-12
    assert grid[nearest(grid, 0.0)] == 0


@given(st.lists(st.integers(1, 5), max_size=4), st.integers(1, 200))
def test_regions_are_small_and_keep_the_order_of_rows(shape, limit):
    numbers = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    parts = [numbers[tuple(region.values())].ravel() for region in regions(dict(enumerate(shape)), limit)]
    assert max(map(len, parts)) <= limit
    assert np.concatenate(parts).tolist() == numbers.ravel().tolist()


def test_the_default_map_is_over_axes_that_vary(cube):
    assert analysis.default_selection(cube)[:2] == ("N", "M")
    x, y, fixed = analysis.default_selection(cube.sel(M=[7], N=60))
    assert (x, y, fixed) == ("ridge", "noise_var", {"kernel": "slow", "M": 7, "N": 60})
    assert analysis.default_values(cube)["noise_var"] == 0.05


@pytest.mark.parametrize(("x", "y"), [("N", "M"), ("M", "ridge"), ("noise_var", "kernel")])
def test_a_map_is_a_plane_of_tightness(cube, x, y):
    place = {"kernel": "fast", "M": 7, "N": 60, "ridge": 1e-2, "noise_var": 0.05}
    fixed = {axis: value for axis, value in place.items() if axis not in (x, y)}
    plane = analysis.tightness_map(cube.encoding["source"], x, y, "cheng", "bias", **fixed)
    xr.testing.assert_equal(plane, sweep.tightness(cube, "cheng", "bias").sel(fixed).transpose(y, x))


def test_a_map_over_swept_parameters(swept):
    actual = swept.risk_median.sel(M=5, ridge=0, noise_var=0.05, N=40, kernel="p[spectrum_power=3;target_power=2]")
    fixed = {"M": 5, "ridge": 0, "noise_var": 0.05}
    one = analysis.tightness_map(swept, "spectrum_power", "N", target_power=2, **fixed)
    two = analysis.tightness_map(swept, "spectrum_power", "target_power", N=40, **fixed)
    assert (one.actual.shape, two.actual.shape) == ((2, 3), (2, 3))
    assert one.actual.sel(spectrum_power=3, N=40) == two.actual.sel(spectrum_power=3, target_power=2) == actual


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": "n"}, "Did you mean 'N'"),
        ({"x": "N", "y": "N"}, "vary together"),
        ({"x": "kernel", "y": "spectrum_power"}, "vary together"),
        ({"x": "spectrum_power", "kernel": "=SUM(1,2)"}, "No selected kernel sweeps"),
        ({"x": "N", "y": "M", "ridge": [0, 1e-3]}, "takes one value"),
        ({"bound": "chen"}, "Choose from: certified"),
        ({"component": "noise"}, "Choose from: risk, bias, variance"),
    ],
)
def test_a_bad_map_lists_the_choices(swept, arguments, message):
    with pytest.raises(sweep.InputError, match=message):
        analysis.tightness_map(swept, **arguments)
