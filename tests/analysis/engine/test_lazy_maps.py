import numpy as np
import pytest
import xarray as xr

from sweep.analysis.engine.lazy import lazy_maps, regions

GRID = xr.Dataset(coords={"M": [2, 3, 5], "N": [10, 20, 30, 40], "ridge": [0.0, 1.0], "noise_var": 0.5})
POWERS = xr.DataArray([1, 2], {"power": np.array(["first", "second"], object)})
EXPECTED = ((GRID.M * GRID.N) ** POWERS).transpose("power", "M", "N")


def powers_of_the_product(asked, eager):
    """Powers of M·N, computed two cells at a time. `asked` collects the cells of each computation."""

    def compute(cells):
        asked.append(cells)
        selected = EXPECTED.isel({dim: list(positions) for dim, positions in cells.items()})
        for region in regions({dim: len(positions) for dim, positions in cells.items()}, 2):
            block = selected.isel(region).variable.transpose()
            yield region, {"value": block, "negated": -block}

    outputs = {"value": (int, "a power of M·N"), "negated": (float, "its negative")}
    return lazy_maps(GRID, outputs, compute, removed=["ridge"], added={"power": ["first", "second"]}, eager=eager)


@pytest.mark.parametrize("eager", [False, True])
def test_blocks_are_joined_with_their_coordinates_types_and_names(eager):
    asked = []
    maps = powers_of_the_product(asked, eager)
    assert bool(asked) == eager
    xr.testing.assert_equal(maps.value, EXPECTED)
    assert (maps.value.dtype, maps.negated.dtype, maps.negated.long_name) == (int, float, "its negative")


def test_only_the_selected_cells_are_computed_and_once_for_all_outputs():
    asked, where = [], {"power": "second", "M": 3, "N": [20, 40]}
    maps = powers_of_the_product(asked, eager=False).sel(where).load()
    assert asked == [{"M": (1,), "N": (1, 3)}]
    xr.testing.assert_equal(maps.negated, -EXPECTED.sel(where))
