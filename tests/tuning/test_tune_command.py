import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import sweep
from sweep.commands.tuning import tune
from tests.support import workflow


@pytest.fixture
def folder(frame, tmp_path):
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path


def test_prints_parameters_that_rebuild_its_predictions(command, client, frame, folder):
    names = ["007", "=1+1", "@SUM(A1)", "-3", "a,b"]
    new = frame[:5].iloc[:, ::-1].assign(**{"=name": names, "prediction": 0})
    new.to_csv(folder / "new.csv", index=False)
    arguments = "tune table.csv --target y --budget 4 --predict new.csv --out out.csv --plot search.svg --scheduler"
    tls = {"CA_FILE": client.security.tls_ca_file}
    tls |= {"CLIENT__CERT": client.security.tls_client_cert, "CLIENT__KEY": client.security.tls_client_key}
    key = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": text for name, text in tls.items()}
    result = command(*arguments.split(), client.scheduler.address, cwd=folder, env=os.environ | key)
    assert result.returncode == 0, result.stderr
    rebuilt = eval(result.stdout.splitlines()[0], {"sweep": sweep}).fit(frame.drop(columns="y"), frame.y)
    written = pd.read_csv(folder / "out.csv")
    assert list(written) == ["y", "'=name", "prediction"]
    assert written["'=name"].tolist() == ["007", "'=1+1", "'@SUM(A1)", "-3", "a,b"]
    np.testing.assert_allclose(written.prediction, rebuilt.predict(frame.drop(columns="y")[:5]), rtol=1e-6)
    assert "<svg" in (folder / "search.svg").read_text()


def test_a_killed_search_resumes_to_the_same_result(command, client, folder):
    text = "tune table.csv --target y --method random --budget 60 --search-rank 32 --json --workers 1"
    arguments = text.split()
    line = [sys.executable, "-m", "sweep", *arguments]
    with subprocess.Popen(line, cwd=folder, start_new_session=True, stdout=subprocess.DEVNULL) as process:
        while len(list(folder.glob("results/tuning/*/*.json"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    result = command(*arguments, cwd=folder, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    resumed = json.loads(result.stdout)
    assert 3 <= resumed["resumed"] < 60
    options = {"method": "random", "budget": 60, "search_rank": 32}
    whole = sweep.tune(folder / "table.csv", "y", **options, store=None, client=client, progress=False)
    assert resumed | {"resumed": 0} == whole.search_.summary()
    # These would take longer to import than a search takes.
    assert not re.findall(r"\| +(sklearn|optuna|matplotlib|holoviews)$", result.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--target z", "no column 'z'"),
        ("--target y --predict table.csv", "--predict and --out go together"),
        ("--target y --predict other.csv --out out.csv", "other.csv has no column 'c'"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_writes_nothing(command, frame, folder, arguments, message):
    frame.rename(columns={"c": "f"}).to_csv(folder / "other.csv", index=False)
    result = command("tune", "table.csv", *arguments.split(), cwd=folder)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert sorted(path.name for path in folder.iterdir()) == ["other.csv", "table.csv"]


@pytest.mark.parametrize(
    "out, message",
    [("table.csv", "overwritten"), ("new.csv", "overwritten"), ("out.xlsx", "extension"), ("s3://b/out.csv", "URL")],
)
def test_a_bad_destination_is_refused_before_the_search(frame, folder, monkeypatch, out, message):
    monkeypatch.chdir(folder)
    frame.drop(columns="y").to_csv("new.csv", index=False)
    with pytest.raises(sweep.InputError, match=message):
        tune(folder / "table.csv", "y", predict=folder / "new.csv", out=out)


def test_scores_are_not_written_into_a_cube(frame, run):
    with pytest.raises(sweep.InputError, match="is a Zarr store"):
        sweep.tune(frame, "y", store=run(workflow()).encoding["source"])
