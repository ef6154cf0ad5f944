"""Reads the text formats of machine-learning tools: Weka's ARFF, and libsvm's sparse rows."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sweep.errors import InputError
from sweep.tables.formats.delimited import open_bytes, read_text
from sweep.tables.formats.typed import add_array
from sweep.tables.frame import Frame, Request, normal_form
from sweep.tables.matrix import MAX_COLUMNS, MAX_VALUES

LIBSVM_START = re.compile(rb"(#.*\n)*[-+.\deE]+[ \t]+(qid:\d+ +)?\d+:[-+.\deE]+[ \t]*(\d+:|#|[\r\n]|$)")
LIBSVM_TARGETS = ("y", "label", "target")
"""The names by which the label of a libsvm row can be asked for."""


def read_arff(path: Path, request: Request) -> Iterator[Frame]:
    """Read an ARFF file. Its nominal attributes are categories."""
    from scipy.io import arff

    # SciPy holds nominal values as ASCII, so any other character passes through it as an escape.
    text = read_text(path, request.reading.encoding).lstrip("\ufeff")
    text = re.sub(r"[^\0-\x7f]|&(?=#)", lambda match: f"&#{ord(match[0])};", text)

    # SciPy keeps the spaces around nominal values where they are declared, but not in the rows.
    text = re.sub(r"\{[^{}'\"\n]*\}(?=\s*$)", lambda match: re.sub(r"\s*([,{}])\s*", r"\1", match[0]), text, flags=re.M)

    def restored(escaped: str) -> str:
        return re.sub(r"&#(\d+);", lambda match: chr(int(match[1])), escaped).strip("'\"")

    try:
        rows, header = arff.loadarff(io.StringIO(text, newline=None))
    except (NotImplementedError, StopIteration, IndexError) as error:
        raise InputError(
            f"{path.name} cannot be read as ARFF with a full row on each line and no string attribute "
            f"({str(error) or 'it has no data'}). Save it as a CSV file."
        ) from None
    frame = Frame(path.name)
    for name, kind in zip(header.names(), header.types(), strict=True):
        values = rows[name]
        if kind == "nominal":
            frame.categorical.add(restored(name))
            levels, positions = np.unique(values, return_inverse=True)
            values = np.array([restored(level.decode()) for level in levels], str)[positions]
        add_array(frame, restored(name), values)
    yield frame


def is_libsvm(path: Path) -> bool:
    """Return whether a file starts with a row such as "1 3:0.5 7:2". Such files have no usual extension."""
    with open_bytes(path) as file:
        return bool(LIBSVM_START.match(file.read(2**16)))


def read_libsvm(path: Path, request: Request) -> Iterator[Frame]:
    """Read a libsvm file. Its inputs are named by their numbers in the file, and its label comes last."""
    from sklearn.datasets import load_svmlight_file

    with open_bytes(path) as file:
        sparse, labels = load_svmlight_file(file, zero_based=True)
    wanted = [int(name) for name in map(str, request.wanted) if name.isdecimal()]
    # A column that is 0 in every new row does not appear in the file.
    width = max(sparse.shape[1], max(wanted, default=0) + 1 if request.reading.header else 0)
    if width > MAX_COLUMNS + 1 or width * len(labels) > MAX_VALUES:
        raise InputError(
            f"{path.name} has {len(labels):,} rows and {width - 1:,} columns, and the limits are {MAX_COLUMNS:,} "
            f"columns and {MAX_VALUES:,} values. Use fewer rows or columns."
        )
    first = 0 if (sparse.indices == 0).any() or (request.reading.header and 0 in wanted) else 1
    sparse.resize(len(labels), width)
    frame = Frame(path.name)
    for position, values in enumerate(sparse.T.toarray(order="C")[first:], first):
        frame.add(str(position), values)
    frame.add(next((name for name in map(normal_form, request.wanted) if name in LIBSVM_TARGETS), "y"), labels)
    yield frame
