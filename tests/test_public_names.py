"""Each public function and class documents itself in NumPy's style, with an example that runs."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

import sweep
import sweep.tables

LONGEST_SIGNATURE = 480
PUBLIC = {
    f"{package.__name__}.{name}": found
    for package in (sweep, sweep.analysis, sweep.plot, sweep.tables)
    for name in package.__all__
    if callable(found := getattr(package, name))
}


@pytest.fixture(scope="module")
def folder(command, tmp_path_factory):
    """The examples run where `sweep init` and `sweep run workflow.toml` have."""
    folder = tmp_path_factory.mktemp("examples")
    assert command("init", cwd=folder).returncode == command("run", "workflow.toml", cwd=folder).returncode == 0
    return folder


def section(docstring, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", docstring, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def parameters_of(found):
    """Users never call an exception or an enumeration with arguments of its own."""
    if inspect.isclass(found) and issubclass(found, Exception | int):
        return {}
    return inspect.signature(found).parameters


@pytest.mark.parametrize("name", PUBLIC)
def test_it_documents_its_parameters_and_result(name):
    found, docstring = PUBLIC[name], inspect.getdoc(PUBLIC[name])
    headings = re.findall(r"^(\S[^:\n]*)", section(docstring, "Parameters"), re.MULTILINE)
    assert set(parameters_of(found)) <= set(re.findall(r"\w+", " ".join(headings)))
    assert inspect.isclass(found) or section(docstring, "Returns")
    assert not parameters_of(found) or len(str(inspect.signature(found))) <= LONGEST_SIGNATURE


@pytest.mark.parametrize("name", PUBLIC)
def test_its_example_runs(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    examples = section(inspect.getdoc(PUBLIC[name]), "Examples")
    test = doctest.DocTestParser().get_doctest(examples, {"sweep": sweep}, name, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(test)
    assert results.attempted and not results.failed


def test_the_packages_own_help_names_everything_public():
    assert set(sweep.__all__) <= set(re.findall(r"`(?:sweep\.)?(\w+)`", sweep.__doc__))


@pytest.mark.parametrize("name", ["sweep", "sweep.plot", "sweep.views.dashboard", "sweep.plot.chart"])
def test_the_examples_of_a_package_or_of_the_objects_that_it_returns_run(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    results = doctest.testmod(import_module(name), extraglobs={"sweep": sweep}, optionflags=doctest.ELLIPSIS)
    assert results.attempted and not results.failed
