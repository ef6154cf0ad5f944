"""A task: a repeatable write of whole chunks, of which it is the only writer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np

from sweep.arrays import Array
from sweep.problems.problem import ProblemsByRank
from sweep.store.arrays import Region, Store
from sweep.store.layout import Layout
from sweep.store.storage.lock import require_lock
from sweep.store.variables import MARKERS

REMOTE_LOCK_CHECK_SECONDS = 0.5
"""A look at the lock in an object store costs as much as a write, so it is not repeated for each one."""


@dataclass(frozen=True)
class Task(ABC):
    kernel: int
    block: dict[str, slice]
    """Positions along stored axes. An axis that is not named is taken whole."""
    seconds: float
    """The estimated cost, which drives the progress bar."""

    needs_kernel = True

    @property
    def region(self) -> dict[str, slice | int]:
        return {"kernel": self.kernel, **self.block}

    def values(self, layout: Layout, axis: str) -> Array:
        """The task's own values of an axis."""
        span = self.block.get(axis, slice(None))
        return np.array(range(layout.workflow.trials)[span] if axis == "trial" else layout.axes[axis][span])

    def describe(self, layout: Layout) -> str:
        ranges = ((axis, self.values(layout, axis)) for axis in self.block)
        words = [f"{axis} {values.min():g}" + f"–{values.max():g}" * (len(values) > 1) for axis, values in ranges]
        return ", ".join([f"kernel {layout.axes['kernel'][self.kernel]}", *words])

    @abstractmethod
    def is_needed(self, store: Store) -> bool:
        """Whether any of its results is missing from the store."""

    @abstractmethod
    def compute(self, store: Store, kernel: ProblemsByRank) -> dict[str, Array]:
        """The contents of its region, by variable."""

    def failure_marks(self, store: Store) -> dict[str, Array]:
        """What to write in its region once it has failed."""
        return {}

    def save(self, store: Store, token: str, results: dict[str, Array]) -> None:
        """Write the results that the kernel has variables for, and last the marker that says they are complete."""
        checked = -inf
        names = [name for name in store.layout.variables_of(self.kernel) if name in results]
        for name in sorted(names, key=lambda name: name in MARKERS):
            if store.location.is_local or monotonic() - checked > REMOTE_LOCK_CHECK_SECONDS:
                checked = monotonic()
                require_lock(store.location, token)
            store.write(name, self.region_of(name, store.layout), results[name])

    def region_of(self, name: str, layout: Layout) -> Region:
        """The part of a variable that this task's result fills."""
        return self.region
