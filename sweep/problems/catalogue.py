"""From a kernel's entry in a workflow to its problems."""

from collections.abc import Sequence
from pkgutil import resolve_name

from sweep.errors import InputError
from sweep.problems.problem import Kernel
from sweep.problems.targets import ProblemError
from sweep.workflow.kernel_spec import KernelSpec

BUILDERS = {
    "tntk": "sweep.problems.paper:tntk",
    "legendre": "sweep.problems.paper:legendre",
    "fourier": "sweep.problems.paper:fourier",
    "table": "sweep.problems.table:table_kernel",
}
"""For each kernel type, a function of (spec, ranks, seed). Named as text, so that a sweep imports only its own."""


def build_kernel(label: str, spec: KernelSpec, ranks: Sequence[int], seed: int) -> Kernel:
    """The problem at each of `ranks`. None depends on which other ranks are asked for, beyond round-off."""
    try:
        return resolve_name(BUILDERS[spec.type])(spec, ranks, seed)
    except ProblemError as error:
        raise InputError(f"kernels.{label}.{error}.") from None
