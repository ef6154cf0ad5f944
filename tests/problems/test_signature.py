"""A signature changes with whatever changes a cell, and with nothing else."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import ortho_group

import sweep
from sweep.problems.mercer.bases.harmonic import LegendreBasis
from sweep.problems.signature import signature_of, signatures_agree
from tests.problems.table.test_table import KERNELS, build, make_table
from tests.support import problem_of

RANK = 12


@dataclass(frozen=True, eq=False)
class Mixed(LegendreBasis):
    """Combinations of the first Legendre polynomials."""

    mixture: np.ndarray

    def features(self, x, count):
        return self.mixture[:count] @ LegendreBasis().features(x, len(self.mixture))


def agree(first, second, rank=RANK):
    return signatures_agree(signature_of(first, rank), signature_of(second, rank))


@pytest.fixture(scope="module")
def flat():
    return problem_of({"type": "legendre", "spectrum": {"power": 0}, "target": "abs(x - 0.2)"}, RANK + 1)


def test_signs_and_rotations_of_tied_modes_do_not_count(flat):
    mixture = np.eye(RANK + 1)
    mixture[:RANK, :RANK] = -ortho_group.rvs(RANK, random_state=0)
    assert agree(flat, replace(flat, basis=Mixed(mixture), coefficients=mixture @ flat.coefficients))


def test_a_slight_change_in_the_span_counts_however_weak_the_mode():
    problem = problem_of({"type": "legendre", "spectrum": {"geometric": 0.01}, "target": {"coefficients": [1]}}, RANK)
    mixture = np.eye(RANK + 1)
    mixture[RANK - 1, RANK] = 1e-8
    assert not agree(problem, replace(problem, basis=Mixed(mixture)))


def test_the_spectrum_the_target_and_the_tail_count(flat):
    changes = [
        {"eigenvalues": flat.eigenvalues * (1 + 1e-6)},
        {"coefficients": flat.coefficients + 1e-6 * (np.arange(RANK + 1) == 5)},
        {"remainder": flat.remainder * (1 + 1e-5)},
        {"target": lambda x: flat.target(x) + 1e-6 * (x > 0.9)},
    ]
    assert not any(agree(flat, replace(flat, **change)) for change in changes)


@pytest.mark.parametrize("label", KERNELS)
def test_a_tables_signature_depends_on_its_rows_and_not_on_the_grid(label):
    frame = make_table()
    alone = build(frame, KERNELS[label], [3])[3]
    assert agree(alone, build(frame, KERNELS[label], [1, 3, 100])[3], 3)
    frame.loc[alone.basis.inputs.population[0], "x0"] += 1e-4
    assert not agree(alone, build(frame, KERNELS[label], [3])[3], 3)


def test_a_target_of_zeros_has_a_signature_that_json_keeps(flat):
    signature = signature_of(replace(flat, coefficients=0 * flat.coefficients, remainder=0.0, target=np.zeros_like), 2)
    assert signatures_agree(signature, tuple(json.loads(json.dumps(signature, allow_nan=False))))
    assert not signatures_agree(signature, signature[1:])


@pytest.mark.parametrize("kind", ["table", "sphere", "basis"])
def test_a_file_that_a_users_function_reads_counts(tmp_path, kind):
    setting = tmp_path / "setting.txt"

    def kernel(X, Z):
        return np.exp(-float(setting.read_text()) * np.sum((X[:, None] - Z) ** 2, axis=-1))

    def waves(x, count):
        return np.sqrt(2) * np.cos(np.outer(x + float(setting.read_text()), np.arange(1, count + 1)))

    def make():
        if kind == "table":
            return build(make_table(), {"kernel": "custom", "function": kernel}, [RANK])[RANK]
        keys = {
            "sphere": {"type": "sphere", "dim": 3, "kernel": "custom", "function": kernel},
            "basis": {"type": "custom", "basis": sweep.CustomBasis(waves, interval=(0, 2 * np.pi))},
        }[kind]
        spectrum = {"spectrum": {"power": 2}} if kind == "basis" else {}
        return problem_of(keys | spectrum | {"target": {"power": 1.5, "modes": 20}}, RANK)

    setting.write_text("0.2")
    recorded = signature_of(make(), RANK)
    assert signatures_agree(recorded, signature_of(make(), RANK))
    built_before = make()
    setting.write_text("0.200002")
    assert not signatures_agree(recorded, signature_of(make(), RANK))
    if kind == "basis":
        assert not signatures_agree(recorded, signature_of(built_before, RANK))
