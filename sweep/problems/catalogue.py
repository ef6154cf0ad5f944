"""From a kernel's entry in a workflow to its problems."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

from sweep.errors import InputError, ProblemError
from sweep.problems.inputs import Inputs
from sweep.problems.problem import ProblemsByRank
from sweep.problems.spec import ProblemSpec, Spectrum

BUILDERS = {
    "tntk": "sweep.problems.mercer.types.paper:tntk",
    "legendre": "sweep.problems.mercer.types.paper:legendre",
    "fourier": "sweep.problems.mercer.types.paper:fourier",
    "circle": "sweep.problems.mercer.types.zonal:circle",
    "sphere": "sweep.problems.mercer.types.zonal:sphere",
    "hypercube": "sweep.problems.mercer.types.zonal:hypercube",
    "hermite": "sweep.problems.mercer.types.hermite:hermite",
    "gaussian": "sweep.problems.mercer.types.gaussian:gaussian",
    "custom": "sweep.problems.mercer.types.custom:custom",
    "table": "sweep.problems.table.building:table_kernel",
}
"""For each kernel type, a function of (spec, ranks, seed). Named as text, so that a sweep imports only its own."""


def build_problems(label: str, spec: ProblemSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """The problem at each of `ranks`. None depends on which other ranks are asked for, beyond round-off."""
    return _call(BUILDERS[spec.type], label, spec, ranks, seed)


def check_kernel(label: str, spec: ProblemSpec, ranks: Sequence[int], seed: int) -> None:
    """Raise whatever `build_kernel` would. Only a table has a quicker way to find that than to build the kernel."""
    function = "sweep.problems.table.checks:check_table_kernel" if spec.type == "table" else BUILDERS[spec.type]
    _call(function, label, spec, ranks, seed)


def check_table_limits(label: str, spec: ProblemSpec, ranks: Sequence[int], seed: int) -> None:
    """Raise what `build_kernel` would for the size of a table's kernel alone."""
    _call("sweep.problems.table.checks:check_table_limits", label, spec, ranks, seed)


def _call(function: str, label: str, spec: ProblemSpec, ranks: Sequence[int], seed: int) -> Any:
    try:
        return resolve_name(function)(spec, ranks, seed)
    except ProblemError as error:
        raise InputError(f"kernels.{label}.{error}.") from None


def stored_inputs(label: str, spec: ProblemSpec, rank: int, seed: int) -> Inputs:
    """The inputs of a store's kernel, other than a table, whose largest M is `rank`. No code of a user's is run."""
    if spec.type == "custom":
        raise InputError(
            f"The inputs of kernel {label!r} come from your own basis, which a store does not keep. "
            f"Call its `draw(trial, N, seed={seed})`."
        )
    if not spec.restorable:
        # The inputs do not depend on the kernel, so any spectrum can stand in for a user's function.
        spec = spec.model_copy(update={"spectrum": Spectrum(power=0)})
    # Only Gaussian features have inputs that widen with M.
    rank = rank if spec.type == "gaussian" else 1
    return build_problems(label, spec, [rank], seed)[rank].basis.inputs
