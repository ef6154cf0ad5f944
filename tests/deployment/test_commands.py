"""`sweep tune --save` and `sweep predict`, as a user runs them."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import sweep
from sweep.commands import app
from tests.deployment.houses import houses


@pytest.mark.filterwarnings("ignore:The intervals rest on")
def test_predict_needs_no_table_and_writes_what_tune_did(command, tmp_path):
    new = houses(20_000, seed=1).drop(columns="price").assign(id=range(20_000), note="=1+1")
    houses(80).to_csv(tmp_path / "table.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    line = "tune table.csv --target price --learned 1 --save m --predict new.csv --out first.csv --interval 0.8"
    assert command(*line.split(), cwd=tmp_path).returncode == 0
    (tmp_path / "table.csv").unlink()
    shutil.rmtree(tmp_path / "results")
    line, timed = "predict m new.csv --out second.csv --interval 0.8", os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = command(*line.split(), cwd=tmp_path, env=timed)
    assert "Wrote 20,000 prediction(s)" in result.stderr
    assert "rest on only 80 independent rows" in result.stderr
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"dask", "distributed", "xarray", "sklearn", "zarr"}
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "second.csv").read_bytes()
    written = pd.read_csv(tmp_path / "second.csv")
    assert list(written) == ["id", "note", "prediction", "lower", "upper"]
    assert written.id.tolist() == new.id.tolist() and set(written.note) == {"'=1+1"}
    np.testing.assert_allclose(written.iloc[:, 2:].T, sweep.load(tmp_path / "m").predict_interval(new, 0.8))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("predict m.csv t.csv --out t.csv", "would be overwritten"),
        ("predict m.csv t.csv --out link.csv", "would be overwritten"),
        ("predict m.csv t.csv --out m.csv", "would be overwritten"),
        ("predict t.csv m.csv --out p.csv", "is not a saved model"),
        ("predict m.csv t.csv --out p.csv --interval 90", "between 0 and 1"),
        ("predict m.csv t.csv --out p.csv --interval 0.999", "a level of at most 0.995"),
        ("tune t.csv --target price --save link.csv", "also given for another file"),
        ("tune t.csv --target price --predict t.csv --out p.csv --save ./p.csv", "also given for another file"),
        ("tune t.csv --target price --save notes.txt", "would be lost"),
        ("tune t.csv --target price --save .", "is a folder"),
        ("tune t.csv --target price --save m --kernels custom", "'custom' cannot be searched"),
        ("tune t.csv --target price --save m --interval 0.9", "goes with --predict"),
        ("tune t.csv --target price --predict t.csv --out p.csv --interval 0.99", "a level of at most 0.967"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(line, said, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    houses(30).to_csv("t.csv", index=False)
    shutil.copy(saved, "m.csv")
    os.link("t.csv", "link.csv")
    (tmp_path / "notes.txt").write_text("notes")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(sweep.InputError, match=said):
        CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
