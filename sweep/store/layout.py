"""A store's axes and chunks, and how they grow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Self

from sweep.bounds.registry import TRUE_BOUNDS
from sweep.bounds.setting import COMPONENTS
from sweep.errors import InputError
from sweep.store.variables import VARIABLES, Variable
from sweep.workflow.grid import AXES
from sweep.workflow.schema import Workflow

FORMAT_VERSION = 1
FIXED_CHUNKS = {"kernel": 1, "bound": 1, "component": len(COMPONENTS), "group": 4}


@dataclass(frozen=True)
class Layout:
    """What a store holds. Its axes only ever gain values at their ends, and its chunks never change."""

    workflow: Workflow
    """The union of every workflow that has been run into the store."""
    axes: Mapping[str, tuple[Any, ...]]
    """The values on each axis, in stored order, but for `trial` and `mode`, which only count."""
    chunks: Mapping[str, int]
    """The chunk length along each axis that is not in FIXED_CHUNKS."""

    @classmethod
    def fresh(cls, workflow: Workflow, chunks: Mapping[str, int]) -> Self:
        axes = {"kernel": tuple(workflow.kernels), **{axis: getattr(workflow.grid, axis) for axis in AXES}}
        return cls(workflow, axes | {"group": (), "bound": TRUE_BOUNDS, "component": COMPONENTS}, chunks)

    @property
    def sizes(self) -> dict[str, int]:
        counted = {"trial": self.workflow.trials, "mode": self.workflow.grid.M[-1]}
        return {axis: len(values) for axis, values in self.axes.items()} | counted

    @property
    def variables(self) -> dict[str, Variable]:
        return {name: variable for name, variable in VARIABLES.items() if variable.needed(self.workflow)}

    @property
    def coordinates(self) -> dict[str, Sequence[Any]]:
        """The values of each axis that some variable has."""
        counted = {"trial": range(self.sizes["trial"]), "mode": range(1, self.sizes["mode"] + 1)}
        values: dict[str, Sequence[Any]] = {**self.axes, **counted}
        return {dim: values[dim] for variable in self.variables.values() for dim in variable.dims}

    @property
    def array_names(self) -> set[str]:
        return {*self.variables, *self.coordinates}

    def shape(self, dims: Iterable[str]) -> tuple[int, ...]:
        sizes = self.sizes
        return tuple(sizes[dim] for dim in dims)

    def chunk_shape(self, dims: Iterable[str]) -> tuple[int, ...]:
        return tuple({**FIXED_CHUNKS, **self.chunks}[dim] for dim in dims)

    def chunk_count(self, dims: tuple[str, ...]) -> int:
        return prod(-(-size // chunk) for size, chunk in zip(self.shape(dims), self.chunk_shape(dims), strict=True))

    def with_groups(self, groups: Iterable[str]) -> Self:
        return type(self)(self.workflow, {**self.axes, "group": _append(self.axes["group"], groups)}, self.chunks)

    def grown(self, workflow: Workflow) -> Self:
        """The layout that also holds `workflow`. Raises InputError where that would change a stored result."""
        stored = self.workflow
        changes = [f"seed was {stored.seed} and is now {workflow.seed}"] * (stored.seed != workflow.seed)
        for label in stored.kernels.keys() & workflow.kernels.keys():
            changes += _differences(
                f"kernels.{label}", stored.kernels[label].identity(), workflow.kernels[label].identity()
            )
        if changes:
            raise InputError(
                f"This workflow would change stored results: {'; '.join(sorted(changes))}. "
                "Undo the change, give the changed kernel a new label, or choose another store."
            )
        axes = {axis: _append(self.axes[axis], getattr(workflow.grid, axis)) for axis in AXES}
        union = workflow.model_copy(
            update={
                "trials": max(stored.trials, workflow.trials),
                "fluctuation": stored.fluctuation or workflow.fluctuation,
                "grid": workflow.grid.parse(axes, "grid"),
                "kernels": stored.kernels | workflow.kernels,
            }
        )
        return type(self)(union, {**self.axes, **axes, "kernel": tuple(union.kernels)}, self.chunks)

    def differs_from(self, earlier: Self) -> bool:
        return self.axes != earlier.axes or self.outdates_summaries_of(earlier)

    def outdates_summaries_of(self, earlier: Self) -> bool:
        new, old = self.workflow, earlier.workflow
        return (new.trials, new.tau, new.fluctuation) != (old.trials, old.tau, old.fluctuation)

    def extends_kernels_of(self, earlier: Self) -> bool:
        """Whether the kernels that `earlier` holds have more to compute."""
        return self.outdates_summaries_of(earlier) or self.workflow.grid != earlier.workflow.grid


def _append(stored: tuple[Any, ...], values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys([*stored, *values]))


def _differences(key: str, old: Any, new: Any) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        return [line for name in old | new for line in _differences(f"{key}.{name}", old.get(name), new.get(name))]
    was, now = ("unset" if value is None else f"{value!r:.200}" for value in (old, new))
    return [f"{key} was {was} and is now {now}"] * (old != new)
