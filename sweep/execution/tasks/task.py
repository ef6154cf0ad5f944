"""The base class of tasks. A task is the only writer of the whole chunks that it fills, so it is safe to repeat."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import ClassVar

import numpy as np

from sweep.arrays import Array
from sweep.problems.problem import ProblemsByRank
from sweep.store.arrays import Region, Store
from sweep.store.integrity import lacks_chunks
from sweep.store.layout import Layout
from sweep.store.storage.lock import require_lock
from sweep.store.variables import STAGE_OF
from sweep.store.variables.declaration import Variable
from sweep.store.variables.stages import Stage

REMOTE_LOCK_CHECK_SECONDS = 0.5
"""How often a writing task checks its lock in an object store, where a check costs as much as a write."""


@dataclass(frozen=True)
class Task(ABC):
    """One block of one kernel's grid, in one stage of a sweep. Each stage has a subclass."""

    kernel: int
    """The kernel's position on the store's kernel axis."""
    block: dict[str, slice]
    """Positions along stored axes. An axis that is not named is taken whole."""
    seconds: float
    """The estimated cost, which drives the progress bar."""

    stage: ClassVar[Stage]
    needs_kernel = True
    """Whether `compute` uses the kernel's problems, and not only the store."""

    @property
    def region(self) -> dict[str, slice | int]:
        """The part of the store that the task covers."""
        return {"kernel": self.kernel, **self.block}

    def values(self, layout: Layout, axis: str) -> Array:
        """Return the values of an axis that the task covers."""
        span = self.block.get(axis, slice(None))
        return np.array(range(layout.workflow.trials)[span] if axis == "trial" else layout.axes[axis][span])

    def describe(self, layout: Layout) -> str:
        """Return words that name the task's cells, such as "kernel ntk, M 7, N 16–64"."""
        words = [f"kernel {self.label(layout)}"]
        for axis in self.block:
            values = self.values(layout, axis)
            if len(values) > 1:
                words.append(f"{axis} {values.min():g}–{values.max():g}")
            else:
                words.append(f"{axis} {values[0]:g}")
        return ", ".join(words)

    def label(self, layout: Layout) -> str:
        """Return the label of the task's kernel."""
        return layout.axes["kernel"][self.kernel]

    def variables(self, layout: Layout) -> dict[str, Variable]:
        """Return the variables that the task writes, its stage's marker among them."""
        return {name: each for name, each in layout.variables_of(self.kernel).items() if STAGE_OF[name] is self.stage}

    def empty_result(self, layout: Layout, variable: Variable) -> Array:
        """Return an array that fits the task's region of a variable, and holds the variable's fill value."""
        lengths = layout.sizes | {axis: len(self.values(layout, axis)) for axis in self.block}
        return np.full([lengths[dim] for dim in variable.dims if dim != "kernel"], variable.fill, variable.dtype)

    def is_needed(self, store: Store) -> bool:
        """Return whether any of the task's results is unfinished or lost."""
        marker = self.stage.marker
        finished = self.stage.is_finished(store.read(marker.name, self.region), marker, store.layout.workflow)
        return not finished.all() or lacks_chunks(store, self.variables(store.layout), self.region)

    @abstractmethod
    def compute(self, store: Store, problems: ProblemsByRank) -> dict[str, Array]:
        """Return the values of each variable in the task's region, by name."""

    def failure_marks(self, store: Store) -> dict[str, Array]:
        """Return the values to write in the task's region once it has failed, by name."""
        return {}

    def save(self, store: Store, token: str, results: dict[str, Array]) -> None:
        """Write the results, and last the marker that says they are complete. `token` names the run's lock."""
        checked = -inf
        for name in sorted(results, key=lambda name: name == self.stage.marker.name):
            if store.location.is_local or monotonic() - checked > REMOTE_LOCK_CHECK_SECONDS:
                checked = monotonic()
                require_lock(store.location, token)
            store.write(name, self.region_of(name, store.layout), results[name])

    def region_of(self, name: str, layout: Layout) -> Region:
        """Return the part of a variable that this task's result fills."""
        return self.region
