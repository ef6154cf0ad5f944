"""The solver for several shifts, and the routines under it, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.linalg.concurrent import add_gram_of_columns, factorise, invert_from_factor, multiply_by_triangle
from sweep.linalg.shifts import solve_shifts


@settings(max_examples=40, deadline=None, derandomize=True)
@given(size=st.integers(1, 90), rank=st.integers(1, 90), count=st.integers(1, 5), power=st.integers(-6, 3))
def test_each_shift_is_solved_from_the_lower_triangle(size, rank, count, power):
    rng = np.random.default_rng([size, rank])
    root = rng.normal(size=(size, rank)) * np.logspace(0, -5, rank)
    matrix, shifts = root @ root.T, 10.0**power * np.array([1, 3, 10, 30, 100])[:count]
    vectors = np.vstack([rng.normal(size=(2, size)), np.zeros(size)])
    for shift, solutions in zip(shifts, solve_shifts(np.tril(matrix), vectors, shifts), strict=True):
        expected = np.linalg.solve(matrix + shift * np.eye(size), vectors.T).T
        assert np.linalg.norm(solutions - expected) <= 1e-4 * np.linalg.norm(expected)


def test_an_indefinite_matrix_gives_nan():
    assert np.isnan(solve_shifts(-np.eye(3), np.ones((1, 3)), np.array([0.1, 0.3]))).all()


def test_the_routines_agree_with_numpy():
    rng = np.random.default_rng(0)
    rows, upper, total = rng.normal(size=(9, 4)), np.triu(rng.normal(size=(6, 6))), np.eye(4)
    add_gram_of_columns(total, np.asfortranarray(rows), 2)
    expected = np.eye(4) + 2 * rows.T @ rows
    np.testing.assert_allclose(total, np.tril(expected))
    assert factorise(total)
    invert_from_factor(total)
    np.testing.assert_allclose(total, np.tril(np.linalg.inv(expected)))
    product = rows.copy()
    multiply_by_triangle(product, upper)
    np.testing.assert_allclose(product, rows @ upper[:4, :4])


@pytest.mark.parametrize("matrix", [np.eye(3, dtype=np.float32), np.eye(6)[::2, ::2]])
def test_a_matrix_that_blas_would_misread_is_refused(matrix):
    with pytest.raises(TypeError, match="float64 in C order"):
        factorise(matrix)
