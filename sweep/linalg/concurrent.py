"""BLAS and LAPACK routines that several threads can run at once.

SciPy's Python wrappers hold the interpreter's lock while they compute. These call the same routines through the
pointers that SciPy exports for compiled code, and ctypes releases the lock. Every matrix is float64 in C order, so
Fortran sees its transpose, and a lower triangle as an upper one.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from sweep.arrays import Array


def factorise(matrix: Array) -> bool:
    """Overwrite the lower triangle of a matrix LLᵀ with L, and return whether it was positive definite."""
    failed, size = np.zeros(1, np.intc), len(matrix)
    _call("dpotrf", b"U", size, matrix, max(size, 1), failed)
    return not failed[0]


def invert_from_factor(factor: Array) -> None:
    """Overwrite a Cholesky factor L with the lower triangle of (LLᵀ)⁻¹."""
    _call("dpotri", b"U", len(factor), factor, len(factor), np.zeros(1, np.intc))


def solve_with_factor(factor: Array, vectors: Array) -> Array:
    """Return (LLᵀ)⁻¹v for each row v of `vectors`, given the Cholesky factor L."""
    solutions, size = np.array(vectors, float, order="C"), len(factor)
    for solution in solutions:
        for transposed in (b"T", b"N"):
            _call("dtrsv", b"U", transposed, b"N", size, factor, size, solution, 1)
    return solutions


def multiply_by_triangle(rows: Array, upper: Array) -> None:
    """Overwrite `rows` with rows·U, where U is the leading square of the upper triangle `upper`."""
    count, size = rows.shape
    _call("dtrmm", b"L", b"L", b"N", b"N", size, count, 1.0, upper, len(upper), rows, size)


def add_gram_of_columns(total: Array, rows: Array, weight: float) -> None:
    """Add weight·rowsᵀ·rows to the lower triangle of `total`."""
    count, size = rows.shape
    _call("dsyrk", b"U", b"N", size, count, float(weight), np.ascontiguousarray(rows, float), size, 1.0, total, size)


def _call(name: str, *arguments: bytes | int | float | Array) -> None:
    _routine(name, len(arguments))(*map(_pointer, arguments))


def _pointer(argument: bytes | int | float | Array) -> Any:
    if isinstance(argument, np.ndarray):
        if not argument.flags.c_contiguous or argument.dtype not in (np.float64, np.intc):
            raise TypeError("A matrix for BLAS must be float64 in C order")
        return argument.ctypes.data
    if isinstance(argument, bytes):
        return argument
    return ctypes.byref(ctypes.c_double(argument) if isinstance(argument, float) else ctypes.c_int(argument))


@cache
def _routine(name: str, argument_count: int) -> Any:
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * argument_count)(address_of(capsule, name_of(capsule)))
