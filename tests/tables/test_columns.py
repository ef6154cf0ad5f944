"""Which columns are amounts, dates or categories, and the refusal that lists every problem."""

import re
import tomllib
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep import InputError
from sweep.tables import read_table
from sweep.tables.columns import text


def column(cells, **options):
    return read_table({"x": cells, "y": np.arange(len(cells)) % 3}, "y", **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,250.50", "-$3.00", "($4.25)"], [1250.5, -3, -4.25]),
        (["$1,250", "$900", "$-2"], [1250, 900, -2]),
        (["1.250,5 €", "3 €", "-0,5\xa0€"], [1250.5, 3, -0.5]),
        (["USD 12", "USD 7.5", "USD 0"], [12, 7.5, 0]),
        (["₹1,23,456.5", "₹20", "₹3"], [123456.5, 20, 3]),
        (["12.5%", "100 %", "-3%"], [0.125, 1, -0.03]),
        (["5kg", "12 kg", "0.5 kg"], [5, 12, 0.5]),
        (["20°C", "-3°C", "7.5°C"], [20, -3, 7.5]),
        (["1.25-", "3", "1e3"], [-1.25, 3, 1000]),
    ],
)
def test_amounts_with_one_symbol_are_numbers(cells, values):
    assert column(cells).inputs.ravel().tolist() == values


@pytest.mark.parametrize(
    "cells",
    [
        ["fwd", "4wd", "rwd"],
        ["1st", "2nd", "3rd"],
        ["10-19", "20-29", "<10"],
        ["< 0 DM", "1 - 200 DM", "unknown"],
        ["A", "B", "1"],
        ["A1", "A2", "A3"],
    ],
    ids=str,
)
def test_labels_with_digits_are_categories(cells):
    assert column(cells).columns == tuple(f"x={cell}" for cell in sorted(cells))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["5 kg", "300 g", "2 kg"], "'300 g' is not in 'kg'"),
        (["$5", "€3", "$2"], "'€3' is not in '\\$'"),
        (["500", "5k", "20"], "'5k' is not a number"),
        (["5%", "0.07", "2%"], "'0.07' is not in '%'"),
        ([f"{size}{unit}" for size in range(1, 9) for unit in ("kg", "kg", "g")], "'1g' is not in 'kg'"),
        (["1,250 €", "3 €"], "decimals or thousands"),
        (["01/02/2024", "03/04/2024"], 'date_format = "%d/%m/%Y" or date_format = "%m/%d/%Y"'),
        (["15/01/24", "20/03/24"], 'date_format = "%d/%m/%y" or date_format = "%y/%m/%d"'),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "'02/15/2024' is not a date like"),
        (["2024-02-28", "2024-02-30", "2024-03-01"], "'2024-02-30' is not a date like"),
    ],
)
def test_a_column_that_could_mean_two_things_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%m-%Y", "%d %b %Y", "%B %d, %Y", "%m/%d/%y"]


@settings(max_examples=40)
@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(FORMATS),
    st.sampled_from(["", " %H:%M", " %H:%M:%S"]),
)
def test_dates_are_days_since_1970(times, day, time):
    cells = [moment.strftime(day + time) for moment in (*times, datetime(2024, 3, 25))]
    seconds = [(datetime.strptime(cell, day + time) - datetime(1970, 1, 1)).total_seconds() for cell in cells]
    np.testing.assert_allclose(column(cells).inputs.ravel() * 86400, seconds, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("cells", "options", "days"),
    [
        (["01/02/1970", "03/01/1970"], {"date_format": "%d/%m/%Y"}, [31, 2]),
        (["01/02/1970", "03/01/1970"], {"date_format": "%m/%d/%Y"}, [1, 59]),
        (["Fri 2 Jan 1970", "Sat 3 Jan 1970"], {"date_format": "%a %d %b %Y"}, [1, 2]),
        (["1970-01-02T06:00:00+06:00", "1970-01-02T12:00:00Z"], {}, [1, 1.5]),
        (["1970-02", "?", "1970-01"], {"missing": "fill"}, [31, 15.5, 0]),
        (["May 1970", "Feb 1970"], {}, [120, 31]),
        (pd.to_timedelta([36, 48], "h"), {}, [1.5, 2]),
        ([date(1970, 1, 3), date(1969, 12, 31)], {}, [2, -1]),
    ],
)
def test_other_dates(cells, options, days):
    assert column(cells, **options).inputs.ravel().tolist() == days


@pytest.mark.parametrize("cells", [["06:00", "18:00"], ["6:00 AM", "6:00 PM"], ["06.00.00", "18.00.00"]], ids=str)
def test_times_of_day_are_fractions_of_a_day(cells):
    assert np.diff(column(cells).inputs.ravel()).tolist() == [0.5]


def test_dates_and_gaps_are_the_same_from_every_source(tmp_path):
    days = pd.to_datetime(["2024-01-05 00:00", None, "2023-12-31 18:00", "2024-02-01 00:00"])
    frame = pd.DataFrame({"day": days, "x": [1.234, 2, None, 4], "kind": ["u", "v", "u", None], "y": [1, 2, 4, 3]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    sources = [frame, {name: cells.to_numpy() for name, cells in frame.items()}, *tmp_path.iterdir()]
    assert len({read_table(source, "y", missing="fill").digest for source in sources}) == 1


def test_every_mark_of_a_missing_value_is_one_category():
    table = column(["u", "", "?", "NA", "#N/A", "None"], missing="fill")
    assert table.columns == ("x=", "x=None", "x=u")
    assert table.inputs[:, 0].tolist() == [0, 1, 1, 1, 1, 0]


def test_fill_leaves_out_rows_with_no_target_and_learns_nothing_from_them(read):
    table = read("x,kind,price\n1,u,2\n100,w,\n,v,3\n5,u,4\n", missing="fill")
    assert table.kept.tolist() == [True, False, True, True]
    assert table.inputs.tolist() == [[1, 1, 0], [3, 0, 1], [5, 1, 0]]
    assert table.notices[0] == "Left out 1 row(s) for a missing value in 'price' (1)."


def test_one_refusal_lists_every_problem_and_its_remedies_work():
    rows = range(30)
    source = {f'odd "{number}"': ["many", *rows[1:]] for number in range(8)}
    source |= {"who": [f"n{row}" for row in rows], "gap": [1, None, *rows[2:]], "x": rows, "y": [*rows[1:], None]}
    with pytest.raises(InputError, match="has 10 problems") as refusal:
        read_table(source, "y")
    message = str(refusal.value)
    assert all(repr(name) in message for name in source if name != "x")
    ignore = tomllib.loads(re.search(r"add (ignore = .*)\.$", message)[1])
    for missing in re.findall(r'missing = "(\w+)"', message):
        assert read_table(source, "y", missing=missing, **ignore).columns == ("gap", "x")
    declared = [tomllib.loads(found)["categories"][0] for found in re.findall(r"categories = \[.*?\]", message)]
    assert len(read_table(source, "y", missing="fill", categories=declared).columns) == 9 * 29 + 2


def test_every_unknown_column_is_named_at_once():
    with pytest.raises(InputError, match=r"(?s)3 problems.*'z', which target.*'p', which ignore.*'q', which categ"):
        read_table({"x": [1, 2], "y": [1, 2]}, "z", ignore="p", categories="q")


def test_drop_is_not_offered_where_it_would_leave_no_rows():
    with pytest.raises(InputError, match="fill") as refusal:
        read_table({"a": [1, None, 2], "b": [None, 1, None], "y": [1, 2, 3]}, "y")
    assert "drop" not in str(refusal.value)


def test_a_wide_table_is_tested_in_blocks_that_do_not_change_it(read, monkeypatch):
    values = np.random.default_rng(0).integers(-9999, 9999, (20, 300)) / 4
    content = pd.DataFrame(values).add_prefix("c").to_csv(sep=";", decimal=",", index=False)
    calls = []
    monkeypatch.setattr(text, "matches", lambda *given, real=text.matches: calls.append(1) or real(*given))
    assert read(content, "c0").inputs.tolist() == values[:, 1:].tolist()
    assert len(calls) < 10
    monkeypatch.setattr(text, "BLOCK_CELLS", 1010)
    assert read(content, "c0").inputs.tolist() == values[:, 1:].tolist()


@pytest.mark.parametrize(
    ("name", "cells", "is_named"),
    [
        ("n", np.arange(1, 21), True),
        ("n", np.random.default_rng(0).permutation(20) + 1000, True),
        ("patientId", np.arange(20) // 2 * 977, True),
        ("humid", np.arange(20) // 2, False),
        ("area", np.arange(20) ** 3, False),
        ("dose", np.arange(20) / 2, False),
    ],
)
def test_a_column_like_an_identifier_is_pointed_out_and_stays_an_input(name, cells, is_named):
    table = read_table({name: cells, "y": np.arange(20) % 3}, "y")
    assert table.columns == (name,)
    assert (f'ignore = ["{name}"]' in table.describe()) == is_named


def test_side_columns_are_no_inputs_and_follow_the_rows_that_are_kept(read):
    content = "who,day,w,x,price\n007,1970-01-02,1,5,1\nb,1970-01-03,2,,2\n,1970-01-04,3,6,3\nb,1970-01-09,4,7,4\n"
    side = {"subject": ("who", "label"), "time": ("day", "time"), "weights": ("w", "number")}
    table = read(content, side=side, missing="drop")
    assert table.inputs.tolist() == [[5], [7]]
    assert [values.tolist() for values in table.side.values()] == [["007", "b"], [1, 8], [1, 4]]
    assert read(content, side=side, missing="fill").kept.tolist() == [True, True, False, True]
    assert read(content.replace(",4,7", ",9,7"), side=side, missing="drop").digest != table.digest
    with pytest.raises(InputError, match="name another column for weights"):
        read(content, side={"weights": ("who", "number")})
