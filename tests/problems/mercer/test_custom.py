"""Users' own bases and kernels: checked, shipped by value, identified by their code, and never run from a store."""

import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from scipy.special import factorial

import sweep
from sweep import CustomBasis, InputError
from sweep.workflow.schema import Workflow, load_workflow
from tests.support import problem_of, workflow

DEFINITIONS = """
import pathlib

import numpy as np
import sweep
from neighbour import WIDTH

pathlib.Path(__file__).with_name("ran").touch()


def features(x, M):
    return np.polynomial.legendre.legvander(x, M - 1) * np.sqrt(2 * np.arange(M) + 1)


def bump(X, Z):
    return np.exp((X @ Z.T - 1) / WIDTH**2)


class Bump:
    def __init__(self, width):
        self.width, self.tags = width, {"a", "b", "c"}

    @property
    def rate(self):
        return self.width**-2

    def __call__(self, X, Z):
        return np.exp((X @ Z.T - 1) * self.rate)


basis = sweep.CustomBasis(features, interval=(-1, 1), sup=lambda k: np.sqrt(2 * k - 1))
instance = Bump(0.5)
"""
TOML = """
trials = 3
grid = { M = [4, 9], N = [6, 300], ridge = [0, 1e-3], noise_var = 0.1 }
[kernels]
own = { type = "custom", basis = "mine.py:basis", spectrum = { power = 2 }, target = "abs(x)" }
legendre = { type = "legendre", spectrum = { power = 2 }, target = "abs(x)" }
bump = { type = "sphere", dim = 3, kernel = "custom", function = "mine.py:bump", target = { power = 1 } }
rbf = { type = "sphere", dim = 3, kernel = "rbf", lengthscale = 0.5, target = { power = 1 } }
"""


def write_project(folder, edit=("", ""), width=0.5):
    """A workflow whose definitions import a module beside them, which no worker can import."""
    folder.mkdir(exist_ok=True)
    (folder / "neighbour.py").write_text(f"WIDTH = {width}\n")
    (folder / "mine.py").write_text(DEFINITIONS.replace(*edit))
    (folder / "w.toml").write_text(TOML)
    return folder / "w.toml"


def cosines(x, M):
    return np.cos(np.pi * np.outer(x, np.arange(M))) * np.where(np.arange(M), np.sqrt(2), 1)


def entry(features=cosines, target="x", **options):
    basis = CustomBasis(features, **({} if "sample" in options else {"interval": (0, 1)}) | options)
    return {"type": "custom", "basis": basis, "target": target} | (
        {} if "eigenvalues" in options else {"spectrum": {"power": 2}}
    )


def identities(path):
    return {label: spec.identity() for label, spec in load_workflow(path).kernels.items()}


@pytest.fixture(scope="module")
def project(run, tmp_path_factory):
    path = write_project(tmp_path_factory.mktemp("project"))
    return path, run(path)


def test_definitions_in_a_file_give_the_results_of_the_kernels_that_they_copy(project):
    cube = project[1]
    for own, builtin in (("own", "legendre"), ("bump", "rbf")):
        for name in ("risk", "coherence", "kernel_sup", "error_ceiling"):
            found, expected = (cube[name].sel(kernel=label).values for label in (own, builtin))
            assert np.isfinite(found).all()
            np.testing.assert_allclose(found, expected, rtol=1e-6, err_msg=name)


def test_a_bounded_basis_on_an_interval_gets_the_sharp_certified_limits(project):
    """The best of a lattice of exponents is taken, and the lattice shifts with the quadrature's nodes."""
    own, builtin = (project[1].sel(kernel=label, N=300) for label in ("own", "legendre"))
    for name in ("gram_floor", "gram_ceiling"):
        np.testing.assert_allclose(own[name], builtin[name], rtol=0.01)


def test_a_store_never_runs_the_code_that_it_names(project, command):
    path, cube = project
    store, marker = cube.encoding["source"], path.with_name("ran")
    marker.unlink()
    np.testing.assert_array_equal(sweep.draw(store, "bump", 1, 5), sweep.draw(store, "rbf", 1, 5))
    with pytest.raises(InputError, match="does not keep"):
        sweep.draw(store, "own", 0, 5)
    assert command("query", store, "--sel", "kernel=own", cwd=path.parent).returncode == 0
    named = {"type": "custom", "basis": f"{path.with_name('mine.py')}:basis", "target": "x"}
    assert not Workflow.parse(workflow(named)).kernels["k"].restorable
    assert not marker.exists()


def test_a_store_grows_under_the_same_code_and_refuses_changed_code(run, tmp_path):
    path, store = write_project(tmp_path), tmp_path / "s.zarr"
    run(path, store)
    path.write_text(TOML.replace("trials = 3", "trials = 4"))
    assert run(path, store).risk.notnull().all()
    write_project(tmp_path, ("(X @ Z.T - 1) / WIDTH", "(X @ Z.T - 2) / WIDTH"))
    with pytest.raises(InputError, match=r"would change stored results: kernels\.bump\.function"):
        run(path, store)


def test_identity_follows_the_code_and_nothing_else(tmp_path):
    def changed(name, *edit, **options):
        path = write_project(tmp_path / name, *edit, **options)
        path.write_text(
            TOML + 'object = { type = "circle", kernel = "custom", function = "mine.py:instance", target = "x" }'
        )
        return identities(path)

    first = changed("first")
    cases = {
        "comment": ({"edit": ("def features", "# A comment.\n\n\ndef features")}, set()),
        "constant": ({"edit": ("2 * k - 1", "2 * k + 1")}, {"own"}),
        "method": ({"edit": ("self.width**-2", "self.width**-3")}, {"object"}),
        "state": ({"edit": ("Bump(0.5)", "Bump(0.6)")}, {"object"}),
        "import": ({"width": 0.25}, {"bump"}),
    }
    for name, (options, expected) in cases.items():
        other = changed(name, **options)
        assert {label for label in first if other[label] != first[label]} == expected, name
    script = "import sys; from sweep.workflow.schema import *; print(load_workflow(sys.argv[1]).resolved())"
    path = tmp_path / "first" / "w.toml"
    elsewhere = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert elsewhere.stdout.strip() == str(load_workflow(path).resolved())


def test_an_object_from_an_imported_module_travels_by_value(tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(
        textwrap.dedent("""
            import numpy as np
            def waves(x, M):
                return np.sqrt(2) * np.sin(np.pi * np.outer(x, np.arange(1, M + 1)))
        """)
    )
    monkeypatch.syspath_prepend(tmp_path)
    packed = pickle.dumps(problem_of(entry(__import__("only_here").waves), 3))
    (tmp_path / "only_here.py").unlink()
    script = (
        "import pickle, sys, numpy; print(pickle.load(sys.stdin.buffer).basis.features(numpy.ones(1) / 2, 1)[0, 0])"
    )
    elsewhere = subprocess.run([sys.executable, "-c", script], input=packed, capture_output=True, check=True)
    assert float(elsewhere.stdout) == np.sqrt(2)


def test_a_sampled_basis_sweeps_from_python(run):
    def sample(rng, n):
        return np.column_stack([rng.integers(0, 2, n) * 2 - 1, rng.uniform(-(3**0.5), 3**0.5, n)])

    table = entry(lambda x, M: x[:, :M], {"power": 0}, sample=sample, modes=2, eigenvalues=lambda k: 1 / k, sup=3**0.5)
    cube = run(workflow(table, M=[1, 5], N=[10, 2500], ridge=0)).sel(kernel="k", ridge=0, trial=2)
    for size in (10, 2500):
        x = table["basis"].draw(trial=2, N=size)
        assert len(np.unique(x[:, 1])) == size
        assert cube.bias.sel(M=1, N=size) == pytest.approx(1 + np.mean(x[:, 0] * x[:, 1]) ** 2)
        assert cube.variance_per_noise.sel(M=5, N=size) == pytest.approx(np.trace(np.linalg.inv(x.T @ x)))


def test_expressions_project_onto_bases_with_and_without_jumps():
    k = np.arange(1, 200)
    expected = np.append(0.5, np.sqrt(2) * ((-1.0) ** k - 1) / (np.pi * k) ** 2)
    np.testing.assert_allclose(problem_of(entry(), 200).coefficients, expected, atol=1e-14)
    steps = entry(lambda x, M: np.sqrt(3) * (np.floor(3 * x)[:, None] == np.arange(M)), modes=3)
    assert problem_of(steps, 7).remainder == pytest.approx(1 / 108)


def test_heavy_tailed_functions_pass_a_sampled_check_only_when_normalised():
    def hermite(normalised):
        def features(x, M):
            return np.polynomial.hermite_e.hermevander(x, M - 1) / np.sqrt(factorial(np.arange(M))) ** normalised

        return entry(features, {"coefficients": [1]}, sample=lambda rng, n: rng.standard_normal(n))

    assert problem_of(hermite(True), 60).rank == 60
    with pytest.raises(InputError, match="ψ_3·ψ_3"):
        problem_of(hermite(False), 60)


def uniform(rng, n):
    return rng.random(n)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (entry(lambda x, M: cosines(x, M) * (1 + 1e-6)), r"ψ_1·ψ_1 over its inputs is 1\.000002, not 1"),
        (entry(lambda x, M: cosines(x, M)[:, np.where(np.arange(M) == 89, 70, np.arange(M))]), "ψ_(71·ψ_90|90·ψ_71)"),
        (entry(interval=(0, 1.5)), "not orthonormal"),
        (entry(lambda x, M: cosines(x, M) * 1.1, {"coefficients": [1]}, sample=uniform), "not orthonormal"),
        (entry(lambda x, M: cosines(x, M).T), "gave shape"),
        (entry(lambda x, M: cosines(x, M)[:, ::-1]), "when M or the other inputs change"),
        (entry(lambda x, M: cosines(x, M) * np.nan), "finite real numbers"),
        (entry(lambda x, M: 1 / 0), r"ZeroDivisionError.*in <lambda>, line"),
        (entry(target={"power": 1, "modes": 5000}), "at most 4,096"),
        (entry(lambda x, M: np.sign(np.sin(1e5 * np.outer(x, np.ones(M))))), "jumps too often"),
        (entry(sup=1), r"ψ_2\| reaches 1\.41"),
        (entry(eigenvalues=lambda k: k), "never rise"),
        (entry(sample=uniform), "one number"),
        (entry(sample=lambda rng, n: rng.random(3)), "Return n inputs"),
        (entry() | {"spectrum": None}, "spectrum is missing"),
        (entry() | {"basis": cosines}, "not a sweep.CustomBasis"),
        (entry() | {"basis": "absent.py:basis"}, "there is no file"),
        (entry() | {"basis": "basis"}, "file.py:name"),
        (entry() | {"basis": "numpy:absent"}, "AttributeError"),
    ],
)
def test_a_faulty_basis_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        problem_of(table, 100)


def test_a_faulty_file_gives_one_message(tmp_path, command):
    path = write_project(tmp_path, ("instance = Bump(0.5)", "instance = Lump(0.5)"))
    result = command("run", path, cwd=tmp_path)
    assert result.returncode == 2
    assert "NameError" in result.stderr and "mine.py, line" in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("options", [{}, {"interval": (1, 0)}, {"interval": 1}, {"interval": (0, 1), "modes": 0}])
def test_a_basis_needs_its_inputs(options):
    with pytest.raises(InputError, match="CustomBasis"):
        CustomBasis(cosines, **options)
