"""A task: a repeatable write of whole chunks, of which it is the only writer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np

from sweep.arrays import Array
from sweep.problems.problem import Kernel
from sweep.store.arrays import Store
from sweep.store.layout import Layout
from sweep.store.lock import require_lock

LOCK_CHECK_SECONDS = 0.5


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
        checked = -inf
        for name in store.layout.variables:
            if name in results:
                if monotonic() - checked > LOCK_CHECK_SECONDS:
                    checked = monotonic()
                    require_lock(store.location, token)
                store.write(name, self.region, results[name])
