import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import sweep
from sweep.store import remembering
from sweep.views.state import LABELS, PANES, Menu, request
from tests.support import workflow


def test_an_address_may_spell_numbers_freely_and_unknown_values_are_named(cube):
    view, refused = Menu(cube).settle({"ridge": "1e-2", "N": "61", "bound": "<b>", "M": "7.0"})
    assert (view["ridge"], view["M"], view["bound"], refused) == ("0.01", "7", "certified", ["bound", "N"])


def test_taking_the_other_axis_swaps_them_and_a_bound_limits_its_parts(cube):
    menu = Menu(cube)
    swapped = menu.changed(menu.default, "x", "M")
    assert (swapped["x"], swapped["y"]) == ("M", "N")
    view = menu.changed(menu.default | {"component": "bias", "side": "lower"}, "bound", "mohri")
    assert (view["component"], view["side"]) == ("risk", "upper")


def test_a_cell_of_a_map_over_a_parameter_is_a_kernel(crowd):
    menu = Menu(crowd)
    view = menu.at_cell(menu.changed(menu.default, "x", "target_power"), 4.0, 30)
    assert (view["y"], view["N"], view["kernel"]) == ("N", "30", "p[spectrum_power=1;target_power=4]")
    assert menu.place_of(view) == [4, 30]


@pytest.fixture(scope="module")
def menus(crowd, grouped):
    return [Menu(remembering.remembering(cube)) for cube in (crowd, grouped)]


@pytest.mark.filterwarnings("error")
@given(data=st.data())
def test_any_run_of_choices_gives_a_view_that_draws(menus, data):
    menu = data.draw(st.sampled_from(menus))
    view = menu.default
    for field in data.draw(st.lists(st.sampled_from([*LABELS, "x", "y", "map"]), max_size=6)):
        view = menu.changed(view, field, value := data.draw(st.sampled_from(list(menu.choices(field, view)))))
        assert view[field] == value
    assert menu.settle(view) == (view, [])
    assert len(request(data.draw(st.sampled_from(["map", *PANES])), view).chart(menu.cube).table)


@pytest.mark.parametrize("limit", [0, remembering.CACHED_VALUES])
def test_a_remembering_cube_equals_the_plain_one_on_a_grown_store(run, troubled, limit, monkeypatch):
    monkeypatch.setattr(remembering, "CACHED_VALUES", limit)
    grown = run(workflow(N=[10, 3], ridge=1e-5), run(workflow()).encoding["source"])
    for plain in (grown, troubled):
        remembered = remembering.remembering(plain)
        for bound in ("certified", "per_draw", "mohri"):
            both = (sweep.tightness(cube.isel(N=[0, 1, 3]), bound).drop_vars("judged") for cube in (plain, remembered))
            xr.testing.assert_equal(*both)
        np.testing.assert_array_equal(remembered.risk.isel(M=1), plain.risk.isel(M=1))
