"""The second stage: summaries over trials, which let a map be drawn without reading them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sweep.arrays import Array, blocks
from sweep.bounds.registry import BOUNDS
from sweep.bounds.setting import COMPONENTS, Setting
from sweep.bounds.trials import Trials, in_parts, limits_of
from sweep.execution.estimates.duration import summary_seconds
from sweep.execution.tasks.task import Task
from sweep.problems.problem import ProblemsByRank
from sweep.store.arrays import Region, Store
from sweep.store.integrity import lacks_chunks
from sweep.store.layout import Layout
from sweep.store.storage.faults import MissingChunkError
from sweep.store.variables import MARKERS, SUMMARY_VARIABLES, VARIABLES, for_bounds

AXES = ("M", "N", "ridge", "noise_var")


class SummaryTask(Task):
    """Every trial of one chunk of (M, N, ridge, noise_var)."""

    needs_kernel = False

    def is_needed(self, store: Store) -> bool:
        pending = store.read("summary_trials", self.region) != store.layout.workflow.trials
        return bool(pending.any()) or lacks_chunks(store, self._names, self.region)

    @property
    def _names(self) -> list[str]:
        """The variables that it writes. Those with no noise axis are left to the first of the tasks along that axis."""
        is_first = self.block["noise_var"].start == 0
        return [name for name, variable in SUMMARY_VARIABLES.items() if is_first or "noise_var" in variable.dims]

    def region_of(self, name: str, layout: Layout) -> Region:
        if "bound" in VARIABLES[name].dims:
            return {**self.region, "bound": np.array(layout.bounds_in(name))}
        return self.region

    def compute(self, store: Store, kernel: ProblemsByRank) -> dict[str, Array]:
        """Gives nothing where a chunk that it needs cannot be seen, as when NFS has not yet shown a new file."""
        layout = store.layout
        setting = Setting(partial(self._read, store), layout.workflow.tau)
        depth = max(layout.workflow.trials * setting.noise_var.size, self.values(layout, "M").max())
        try:
            # Markers are read before any value that they vouch for.
            setting.read("certified_tau")
            flat = in_parts(setting, depth, partial(_summarise, layout))
        except MissingChunkError:
            return {}
        complete = flat["summary_trials"] > 0
        results = {"summary_trials": flat["summary_trials"]}
        for name in self._names:
            dims = VARIABLES[name].dims
            if "bound" in dims:
                bounds = [layout.axes["bound"][position] for position in layout.bounds_in(name)]
                results[name] = np.full((len(bounds), len(COMPONENTS), *complete.shape), np.nan)
                for b, c in np.ndindex(results[name].shape[:2]):
                    if (key := f"{name} {bounds[b]} {COMPONENTS[c]}") in flat:
                        np.copyto(results[name][b, c], flat[key], where=complete)
            elif name not in results:
                values = np.where(complete, flat[name], np.nan)
                results[name] = values if "noise_var" in dims else values[..., 0]
        return results

    def _read(self, store: Store, name: str) -> Array:
        if name in AXES:
            return for_bounds(self.values(store.layout, name).astype(float), (name,))
        region = self.region | {"mode": slice(self.values(store.layout, "M").max())}
        if name not in MARKERS and lacks_chunks(store, [name], region):
            raise MissingChunkError(f"A chunk of {name} cannot be seen.")
        return for_bounds(store.read(name, region), VARIABLES[name].dims[1:])


def _summarise(layout: Layout, setting: Setting) -> dict[str, Array]:
    trials = Trials(setting)
    has_limits = setting.read("certified_tau") == setting.tau
    complete = (trials.count == layout.workflow.trials) & ~trials.failed & ~trials.lacks_values & has_limits
    results = {"summary_trials": trials.count * complete}
    for quantity in ("risk", "bias", "variance_per_noise"):
        statistics = trials.statistics(getattr(trials, quantity))
        results |= {f"{quantity}_{name}": values for name, values in statistics.items()}
    for bound in (BOUNDS[name] for name in layout.axes["bound"]):
        if bound.needs_fluctuation and not layout.workflow.fluctuation:
            continue
        limits = limits_of(bound, setting)
        for component in bound.components:
            verdict = trials.judge(limits, component)
            for name in verdict if bound.by_draw else ["coverage"]:
                results[f"bound_{name} {bound.name} {component}"] = verdict[name]
    return results


def summary_tasks(layout: Layout, kernels: list[int]) -> Iterator[SummaryTask]:
    seconds = summary_seconds(layout) / layout.chunk_count(AXES)
    for kernel in kernels:
        for block in blocks(layout.shape(AXES), layout.chunk_shape(AXES)):
            yield SummaryTask(kernel, dict(zip(AXES, block, strict=True)), seconds)
