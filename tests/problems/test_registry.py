"""Every type is found by its name, and nothing outside its own file asks for it by name."""

import re
from pathlib import Path

import pytest

import sweep
from sweep.problems.registry import TYPE_MODULES, spec_class
from sweep.workflow.schema import load_workflow
from tests.support import workflow


def test_each_type_of_the_manual_has_a_class_of_its_own():
    names = {"tntk", "legendre", "fourier", "circle", "sphere", "hypercube", "hermite", "gaussian", "custom", "table"}
    assert names <= TYPE_MODULES.keys()
    assert len({spec_class(name) for name in TYPE_MODULES}) == len(TYPE_MODULES)


@pytest.mark.parametrize("name", ["__init__", "..spec", "os"])
def test_a_type_cannot_name_any_other_module(name):
    with pytest.raises(sweep.InputError, match=r"is unknown.*Choose from: .*tntk"):
        load_workflow(workflow({"type": name, "target": "x"}))


@pytest.mark.parametrize("kind", ["sphere", "gaussian"])
def test_a_range_is_rounded_for_the_keys_that_take_whole_numbers(kind):
    span = {"start": 2, "stop": 5, "num": 3}
    kernel = {"type": kind, "dim": span, "spectrum": {"power": span}, "target": {"power": 1, "modes": span}}
    specs = load_workflow(workflow(kernel)).kernels.values()
    assert {spec.dim for spec in specs} == {spec.target.modes for spec in specs} == {2, 4, 5}
    assert {spec.spectrum.power for spec in specs} == {2, 3.5, 5}


def test_no_file_compares_a_type_with_a_name():
    names = "|".join(TYPE_MODULES)
    comparison = re.compile(rf"""\.type (==|!=|in|not in) [(\[{{]?["']({names})["']|match \S*(spec|self)\.type:""")
    assert [path for path in Path(sweep.__file__).parent.rglob("*.py") if comparison.search(path.read_text())] == []
