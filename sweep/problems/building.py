"""Building a label's problems, with errors that name the label."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sweep.errors import InputError, ProblemError
from sweep.problems.problem import ProblemsByRank
from sweep.problems.spec import ProblemSpec


@contextmanager
def errors_under(label: str) -> Iterator[None]:
    """Turn a `ProblemError` into an `InputError` that gives the full path of the key at fault."""
    try:
        yield
    except ProblemError as error:
        raise InputError(f"kernels.{label}.{error}.") from None


def build_problems(label: str, spec: ProblemSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """Return the label's problem at each of `ranks`, or raise an `InputError` that names the label."""
    with errors_under(label):
        return spec.build(ranks, seed)
