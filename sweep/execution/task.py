"""A task: a repeatable write of whole chunks, of which it is the only writer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from sweep.arrays import Array
from sweep.problems.problem import Kernel
from sweep.store.arrays import Store
from sweep.store.layout import Layout
from sweep.store.location import Location
from sweep.store.lock import require_lock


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
    def compute(self, store: Store, kernel: Kernel) -> dict[str, Array]:
        """The contents of its region, by variable."""

    def failure_marks(self, store: Store) -> dict[str, Array]:
        """What to write in its region once it has failed."""
        return {}

    def save(self, store: Store, token: str, results: dict[str, Array]) -> None:
        """Write in the layout's order, which ends with the variable that marks the rest as complete."""
        require_lock(store.location, token)
        for name in store.layout.variables:
            if name in results:
                store.write(name, self.region, results[name])


def execute(task: Task, location: Location, token: str, kernel: Kernel) -> None:
    """Carry out a task on a worker."""
    store = _open_for_run(location, token)
    # Dask limits BLAS threads only under a nanny.
    with _thread_pools().limit(limits=1):
        task.save(store, token, task.compute(store, kernel))


@lru_cache(maxsize=4)
def _open_for_run(location: Location, token: str) -> Store:
    return Store(location, writable=True)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
