"""Workflows and `--bound` load a user's file in the same way, and a store's text is never run."""

import sys

import pytest

import sweep
from sweep.analysis.bounds.own_bound import load_bound
from sweep.workflow.schema import Workflow, load_workflow
from tests.support import workflow


def with_basis(reference):
    return workflow({"type": "custom", "basis": reference, "target": "x"})


def through_a_workflow(reference):
    return load_workflow(with_basis(reference)).kernels["k"].basis.load()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("load", [through_a_workflow, load_bound])
def test_a_file_imports_its_neighbour_afresh_each_time(tmp_path, load):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/own.py").write_text("from factors import FACTOR\n\ndef scaled(x):\n    return FACTOR * x\n")
    for factor in (2, 30):
        (tmp_path / "code/factors.py").write_text(f"FACTOR = {factor}\n")
        assert load("code/own.py:scaled")(1) == factor
    assert "factors" not in sys.modules and str(tmp_path / "code") not in sys.path


@pytest.mark.parametrize(
    ("code", "for_a_workflow", "for_a_bound"),
    [
        (None, "there is no file", "which is not a file"),
        ("\n1 / 0", r"ZeroDivisionError.*\(in own.py, line 2\)", "raised ZeroDivisionError at line 2"),
        ("raise SystemExit(0)", "loading it raised SystemExit", "raised SystemExit at line 1"),
        ("def mind(): ...", "own.py defines no 'mine'", "Did you mean 'mind'"),
        ("mine = None", "own.py defines no 'mine'", "has no function 'mine'. Define it there"),
    ],
)
def test_each_fault_gets_one_message(tmp_path, code, for_a_workflow, for_a_bound):
    if code is not None:
        (tmp_path / "own.py").write_text(code)
    with pytest.raises(sweep.InputError, match=for_a_workflow):
        through_a_workflow("own.py:mine")
    with pytest.raises(sweep.InputError, match=for_a_bound):
        load_bound("own.py:mine")


def test_a_bound_must_be_a_function(tmp_path):
    (tmp_path / "own.py").write_text("mine = 3")
    with pytest.raises(sweep.InputError, match="has no function 'mine'"):
        load_bound("own.py:mine")


def test_a_reference_in_a_stores_record_is_not_run(tmp_path):
    (tmp_path / "own.py").write_text("open('ran', 'w').close()\nmine = abs")
    Workflow.parse(with_basis("own.py:mine"), stored=True)
    assert not (tmp_path / "ran").exists()
    through_a_workflow("own.py:mine")
    assert (tmp_path / "ran").exists()
