"""Rows that are not examples: totals, units and notes."""

import io

import numpy as np
import pandas as pd
import pytest

from sweep.tables import read_new_rows, read_table

HEADER = "shop,year,area,price\n"
ROWS = "u,2019,10,21\nv,2020,12,30\nu,2021,15,28\nv,2022,11,24\nu,2023,14,33\nv,2024,16,26\n"
EXTRA = {
    "total": HEADER + ROWS + "Total,,78,162\n",
    "label among numbers": HEADER + ROWS + ",Grand total:,78,162\n",
    "no label": HEADER + ROWS + ",,78,162\n",
    "label in another language": HEADER + ROWS + "Yhteensä,2021.5,13,162\n",
    "total first": HEADER + "All,,78,162\n" + ROWS,
    "total and mean": HEADER + ROWS + "Sum,,78,162\nMean,,13,27\n",
    "total and note": HEADER + ROWS + "Total,,78,162\n,,,\nSource: our own survey,,,\n",
    "units": HEADER + ",a,m²,EUR\n" + ROWS,
    "units and dashes": HEADER + "name,-,-,[$]\n" + ROWS,
}


@pytest.mark.parametrize("content", EXTRA.values(), ids=EXTRA)
def test_it_is_left_out_with_a_notice(read, content):
    table, clean = read(content), read(HEADER + ROWS)
    assert (table.inputs.tolist(), table.labels.tolist()) == (clean.inputs.tolist(), clean.labels.tolist())
    assert len(table.notices) == np.count_nonzero(~table.kept) > 0


@pytest.mark.parametrize("name", ["total", "no label", "units"])
def test_it_is_left_out_of_a_dataframe_too(read, name):
    frame = pd.read_csv(io.StringIO(EXTRA[name]))
    assert read_table(frame, "price").digest == read(EXTRA[name]).digest


def test_a_note_below_a_text_file_is_skipped(read):
    table = read(HEADER + ROWS + "\nSource: our own survey\n")
    assert table.digest == read(HEADER + ROWS).digest
    assert table.notices == ("Skipped 1 line(s) of notes, the first in row 9.",)


def test_the_row_of_units_gets_no_prediction(read, write):
    table = read(EXTRA["units"])
    assert read_new_rows(write(EXTRA["units"]), table.schema).tolist() == table.inputs.tolist()


@pytest.mark.parametrize("last", ["u,2025,900,5000", "Total,2025,13,29", "all,2025,13,27", "Mean,2025,13,40"])
def test_a_row_that_only_resembles_one_stays(read, last):
    assert read(f"{HEADER}{ROWS}{last}\n".replace("2025", "1900")).kept.all()


def test_subtotals_are_left_out(read):
    first, second = ROWS[:26], ROWS[26:]
    table = read(f"{HEADER}{first}East total,,22,51\n{second}West total,,56,111\nGrand total,,78,162\n")
    assert table.inputs.tolist() == read(HEADER + ROWS).inputs.tolist()
    assert table.notices == ("Left out 3 rows of totals, from row 4.",)
    assert read(HEADER + ROWS.replace("v,", "Total,")).kept.all()


def test_a_lone_subtotal_is_pointed_out(read):
    table = read(HEADER + ROWS + "Subtotal,2024,78,162\n" + ROWS + ROWS)
    assert "the category 'Subtotal'" in table.describe()


def test_no_row_of_a_random_table_is_left_out():
    random = np.random.default_rng(0)
    draws = [lambda size: random.poisson(0.5, size), lambda size: random.integers(-3, 4, size), random.standard_cauchy]
    for trial in range(150):
        rows = int(random.integers(20, 60))
        source = dict(zip("aby", draws[trial % 3]((3, rows)), strict=True))
        assert read_table(source | {"season": random.choice(["sum", "win", "all"], rows)}, "y").kept.all()
