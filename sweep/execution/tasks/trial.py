"""The first stage: the exact risk of a block of cells."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from sweep.arrays import Array, spans
from sweep.cell_status import Status
from sweep.execution.estimates.duration import trial_overhead_seconds
from sweep.execution.tasks.same_features import require_same_features
from sweep.execution.tasks.task import Task
from sweep.execution.tasks.tiling import tiling_of, trial_seconds
from sweep.problems.problem import ProblemsByRank, nested_groups
from sweep.risk.accuracy import BIAS, ROW_SETS
from sweep.store.arrays import Store
from sweep.store.integrity import lacks_chunks
from sweep.store.layout import Layout
from sweep.store.variables import TRIAL_VARIABLES

if TYPE_CHECKING:
    from sweep.risk.solver import Solution

CELL_ROWS = ("bias", "variance_per_noise", "train_bias", "train_variance_per_noise")
SHIFT_ROWS = ("shift_norm", "filtered_shift_norm")
STATISTIC_ROWS = ("gram_min", "gram_max", "delta", "error_norm")


class TrialTask(Task):
    """Some ranks, sizes and trials of one kernel, at every ridge."""

    def _missing(self, store: Store) -> tuple[Array, Array]:
        """The stored status, and the cells that are still to compute."""
        status = store.read("status", self.region)
        if lacks_chunks(store, TRIAL_VARIABLES, self.region):
            # A chunk was lost, or the store has gained a variable since these cells were computed.
            return status, status != Status.UNDEFINED
        return status, (status == Status.PENDING) | (status == Status.FAILED)

    def is_needed(self, store: Store) -> bool:
        return bool(self._missing(store)[1].any())

    def failure_marks(self, store: Store) -> dict[str, Array]:
        """Cells that were done keep their results, even if the task was to add a variable to them."""
        status = store.read("status", self.region)
        return {"status": np.where(status == Status.PENDING, Status.FAILED, status)}

    def compute(self, store: Store, kernel: ProblemsByRank) -> dict[str, Array]:
        # The driver makes tasks but solves none, and starts a sixth sooner without SciPy.
        from sweep.risk.gram import seeded_draws
        from sweep.risk.solver import solve

        layout = store.layout
        status, missing = self._missing(store)
        if not missing.any():
            return {}
        ranks, sizes, ridges, trials = (self.values(layout, axis) for axis in ("M", "N", "ridge", "trial"))
        lengths = layout.sizes | {"M": len(ranks), "N": len(sizes), "trial": len(trials)}
        results = {
            name: np.full([lengths[dim] for dim in variable.dims[1:]], np.nan)
            if missing.all()
            else store.read(name, self.region)
            for name, variable in layout.variables_of(self.kernel).items()
            if name in TRIAL_VARIABLES and name != "status"
        }
        for problem, at, used_ranks in nested_groups(kernel, ranks):
            drawable = (sizes <= problem.basis.inputs.limit)[:, None, None]
            wanted = missing[at] & drawable
            draws = seeded_draws(problem, layout.workflow.seed, trials.tolist())
            solution = solve(problem, used_ranks, sizes, ridges, draws, wanted, layout.workflow.fluctuation)
            require_same_features(layout, layout.axes["kernel"][self.kernel], problem, int(ranks[at].max()))
            for stored, fresh in _destinations(results, layout, solution):
                stored[at] = np.where(wanted if stored.ndim == 4 else wanted.any(axis=2), fresh, stored[at])
            outcome = np.where(np.isnan(solution.cells[BIAS]), Status.UNRESOLVED, Status.DONE)
            status[at] = np.where(missing[at], np.where(drawable, outcome, Status.UNDEFINED), status[at])
        return results | {"status": status}


def _destinations(results: dict[str, Array], layout: Layout, solution: "Solution") -> Iterator[tuple[Array, Array]]:
    """Each array of the solution, beside the view of `results` that it belongs in."""
    for names, rows in (
        (CELL_ROWS, solution.cells),
        (SHIFT_ROWS, solution.shifts),
        (STATISTIC_ROWS, solution.statistics),
    ):
        for name, row in zip(names, rows, strict=False):
            yield results[name], row
    set_rows = iter(solution.cells[ROW_SETS:])
    for kind, group in solution.scored_rows:
        for term in CELL_ROWS[:2]:
            stored = results[f"{kind}_{term}"]
            yield (stored if group is None else stored[..., layout.axes["group"].index(group)]), next(set_rows)


def trial_tasks(layout: Layout, kernels: list[int]) -> Iterator[TrialTask]:
    """Early trials first, so that a running sweep soon shows every cell, and within them the costliest blocks."""
    tiling, sizes = tiling_of(layout), layout.sizes
    overhead = trial_overhead_seconds(layout, tiling.task_count(layout)) / tiling.task_count(layout)
    for first in range(0, sizes["trial"], tiling.trial):
        trial = slice(first, min(first + tiling.trial, sizes["trial"]))
        for m in reversed(spans(sizes["M"], tiling.M)):
            for n in reversed(spans(sizes["N"], tiling.N)):
                one_trial = trial_seconds(layout.workflow, layout.axes["M"][m], layout.axes["N"][n])
                seconds = one_trial * (trial.stop - trial.start) + overhead
                for kernel in kernels:
                    yield TrialTask(kernel, {"M": m, "N": n, "trial": trial}, seconds)
