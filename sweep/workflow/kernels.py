"""The kernel types, and the expansion of list-valued parameters into labels."""

from collections.abc import Iterator
from itertools import product
from math import prod
from numbers import Real
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from sweep.errors import InputError, suggest
from sweep.workflow.kernel_spec import KernelSpec, Spectrum, Target

MAX_KERNELS = 1000
TRUE_LISTS = frozenset({"values", "coefficients"})
"""Keys whose list of numbers is one value, not several to sweep."""


class PaperKernel(KernelSpec):
    """`tntk` or `legendre`: a basis with the paper's spectrum, unless another is given."""

    target: Target
    spectrum: Spectrum | None = None


class FourierKernel(KernelSpec):
    """The Fourier basis on the circle, with any spectrum."""

    target: Target
    spectrum: Spectrum


KERNEL_TYPES = {
    "tntk": "sweep.workflow.kernels:PaperKernel",
    "legendre": "sweep.workflow.kernels:PaperKernel",
    "fourier": "sweep.workflow.kernels:FourierKernel",
    "table": "sweep.workflow.table:TableKernel",
}
"""The class of each `type`. Named as text, so that a sweep imports only its own."""


def parse_kernels(tables: Any, folder: Path | None) -> dict[str, KernelSpec]:
    """The [kernels] table by label. Files are sought in `folder`; None, for a store's own copy, touches none."""
    if not isinstance(tables, dict) or not tables:
        raise InputError('kernels is empty. Add one, such as [kernels.ntk] with type = "tntk" and target = "cos(x)".')
    kernels: dict[str, KernelSpec] = {}
    for name, table in tables.items():
        path = f"kernels.{name}"
        if not isinstance(table, dict):
            raise InputError(f"{path} = {table!r} is not a kernel. Put its keys under a label, as in [kernels.ntk].")
        if not isinstance(kind := table.get("type"), str) or kind not in KERNEL_TYPES:
            fault = f"= {kind!r} is unknown" if "type" in table else f"is missing beside {', '.join(map(str, table))}"
            raise InputError(f"{path}.type {fault}. {suggest(kind, KERNEL_TYPES)}.")
        for label, variant in _variants(str(name), table):
            if label in kernels:
                raise InputError(f"{path} gives the label {label!r} a second time. Rename one of them.")
            kernels[label] = resolve_name(KERNEL_TYPES[kind]).parse(variant, path, folder=folder)
    if len(kernels) > MAX_KERNELS:
        raise InputError(f"kernels has {len(kernels):,} labels. Keep it to {MAX_KERNELS:,}.")
    return kernels


def _variants(name: str, table: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """One labelled table for each combination of the list-valued parameters."""
    lists = dict(_swept_lists(table))
    if not lists:
        yield name, table
        return
    if (count := prod(map(len, lists.values()))) > MAX_KERNELS:
        raise InputError(f"kernels.{name} expands to {count:,} labels. Shorten its lists to give {MAX_KERNELS:,}.")
    for values in product(*lists.values()):
        variant, swept = table, {}
        for keys, value in zip(lists, values, strict=True):
            variant = _replace(variant, keys, value)
            swept["_".join(map(str, keys))] = value
        suffix = ";".join(f"{key}={value:.12g}" for key, value in swept.items())
        yield f"{name}[{suffix}]", variant | {"swept": swept}


def _swept_lists(node: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], list[float]]]:
    if isinstance(node, list) and node and all(isinstance(v, Real) and not isinstance(v, bool) for v in node):
        if keys[-1] not in TRUE_LISTS and keys != ("target",):
            yield keys, sorted(set(node))
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _swept_lists(child, (*keys, key))


def _replace(node: Any, keys: tuple[Any, ...], value: float) -> Any:
    if not keys:
        return value
    changed = node.copy()
    changed[keys[0]] = _replace(node[keys[0]], keys[1:], value)
    return changed
