"""Storing all that the bounds need to know of a kernel, so that analysis needs the store alone."""

from collections.abc import Iterator

import numpy as np

from sweep.arrays import Array, spans
from sweep.bounds.concentration import concentration
from sweep.execution.estimates.duration import problem_seconds
from sweep.execution.tasks.same_features import require_same_features
from sweep.execution.tasks.task import Task
from sweep.problems.problem import ProblemsByRank, nested_groups
from sweep.store.arrays import Store
from sweep.store.integrity import lacks_chunks
from sweep.store.layout import Layout
from sweep.store.variables import PROBLEM_VARIABLES

TASK_VALUES = 2**21


class ProblemTask(Task):
    """The spectrum, target and certified limits of one kernel at some ranks."""

    def is_needed(self, store: Store) -> bool:
        layout = store.layout
        unfinished = layout.unfinished.get(layout.axes["kernel"][self.kernel], ())
        return (
            any(name in PROBLEM_VARIABLES for name in unfinished)
            or bool((store.read("certified_tau", self.region) != layout.workflow.tau).any())
            or lacks_chunks(store, PROBLEM_VARIABLES, self.region)
        )

    def compute(self, store: Store, kernel: ProblemsByRank) -> dict[str, Array]:
        layout = store.layout
        ranks, sizes, tau = self.values(layout, "M"), self.values(layout, "N"), layout.workflow.tau
        lengths = layout.sizes | {"M": len(ranks)}
        results = {
            name: np.full([lengths[dim] for dim in variable.dims[1:]], np.nan)
            for name, variable in PROBLEM_VARIABLES.items()
        }
        for problem, at, used in nested_groups(kernel, ranks):
            for position, rank in zip(at, used, strict=True):
                results["eigenvalue"][position, :rank] = problem.eigenvalues[:rank]
                results["coefficient"][position, :rank] = problem.coefficients[:rank]
            results["rank"][at], results["tail"][at] = used, problem.tails[used]
            results["target_norm"][at] = problem.norm_squared
            results["coherence"][at] = problem.basis.suprema(np.ones(problem.rank), used)
            results["kernel_sup"][at] = problem.basis.suprema(problem.eigenvalues, used)
            limits = np.where(sizes <= problem.basis.inputs.limit, concentration(problem, used, sizes, tau), np.nan)
            results["gram_floor"][at], results["gram_ceiling"][at], results["error_ceiling"][at] = limits
            require_same_features(layout, layout.axes["kernel"][self.kernel], problem, int(ranks[at].max()))
        results["certified_tau"][:] = tau
        return results


def problem_tasks(layout: Layout, kernels: list[int]) -> Iterator[ProblemTask]:
    sizes, chunk = layout.sizes, layout.chunks["M"]
    step = chunk * max(1, TASK_VALUES // (chunk * max(sizes["mode"], sizes["N"])))
    blocks = spans(sizes["M"], step)
    seconds = problem_seconds(layout) / len(blocks)
    for kernel in kernels:
        for m in blocks:
            yield ProblemTask(kernel, {"M": m}, seconds)
