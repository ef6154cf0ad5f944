"""Sentences about the best setting of each learning problem. It is always found in the whole cube, not a sample."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from sweep.analysis.curves.decay import decay_exponents
from sweep.analysis.engine.derived import BLOCK_VALUES
from sweep.analysis.engine.ranking import TIE_SEPARATOR, place_of_first, round_off, tie_remark, ties_for_least
from sweep.analysis.selection.comparable import comparable_kernels
from sweep.analysis.selection.defaults import default_values
from sweep.analysis.selection.kernels import has_groups, has_tables
from sweep.analysis.selection.selecting import describe, select, with_axes
from sweep.analysis.statistics.error_sources import RUN_AGAIN, lacks_unseen_error
from sweep.analysis.statistics.groups import GROUP_ROWS, groups
from sweep.analysis.statistics.prediction import known_prediction_error
from sweep.store.variables import MAP

MOST_PROBLEMS = 12
"""The most learning problems that are described."""


def best_setting_sentences(cube: xr.Dataset) -> list[str]:
    """Describe, for each set of comparable kernels, the best setting at one noise level and the largest N."""
    problems = comparable_kernels(cube)
    if len(problems) == 1:
        return list(_problem_sentences(cube, "At"))
    sentences: list[str] = []
    for kernels in problems[:MOST_PROBLEMS]:
        names = " and ".join(kernels) if len(kernels) <= 2 else f"{kernels[0]} and {len(kernels) - 1:,} other kernels"
        sentences += _problem_sentences(cube.sel(kernel=kernels), f"For {names}, at")
    if not sentences:
        return []
    if len(problems) > MOST_PROBLEMS:
        sentences.append(f"Only the first {MOST_PROBLEMS} of them are described. Choose others with --sel kernel=NAME.")
    introduction = f"The kernels pose {len(problems):,} learning problems, and only those that share one are compared."
    return [introduction, *sentences]


def _problem_sentences(cube: xr.Dataset, opening: str) -> Iterator[str]:
    """Describe the best setting of one learning problem. The first sentence starts with `opening`."""
    noise = default_values(cube)["noise_var"]
    cube = select(cube, noise_var=noise)
    if lacks_unseen_error(cube):
        yield f"{opening} noise_var = {noise:g}, the store has no error on unseen rows to rank by: {RUN_AGAIN}."
        return
    errors = _at_largest_size(cube)
    if errors is None:
        return
    floor = xr.DataArray(round_off(cube, None))
    tied = ties_for_least(errors["median"], ["kernel", "M", "ridge"], floor)
    place, size = place_of_first(tied), errors.N.item()
    yield (
        f"{opening} noise_var = {noise:g} and N = {size}, the largest with results, the least median {errors.error} is "
        f"{float(errors['median'].min()):.3g}, with {describe(place)}{tie_remark(tied)}."
    )
    curve = select(cube, place)
    if has_groups(curve) and "group_error" in cube:
        yield from _group_sentences(select(curve, N=size))
    if not has_tables(curve):
        fit = decay_exponents(curve, ()).sel(curve="actual")
        power = -float(fit.exponent)
        if np.isfinite(power):
            yield f"With that setting the risk approaches its limit of {float(fit.limit):.3g} as N^{power:.2f}."


def _at_largest_size(cube: xr.Dataset) -> xr.Dataset | None:
    """Return the median prediction error over (kernel, M, ridge) at the largest N that has a finite one, if any does.

    The N axis is read from its end, in steps that double, since that N is nearly always among the last.
    """
    sizes = np.sort(np.atleast_1d(cube.N.values))
    longest_step = max(BLOCK_VALUES * len(sizes) // cube.summary_trials.size, 1)
    step = 1
    while len(sizes):
        sizes, last = sizes[:-step], sizes[-step:]
        errors = with_axes(known_prediction_error(select(cube, N=last))[["median"]].load(), *MAP[:4])
        finite = (errors["median"] < np.inf).any(["kernel", "M", "ridge"])
        if finite.any():
            return errors.sel(N=errors.N.values[finite.values].max())
        step = min(2 * step, longest_step)
    return None


def _group_sentences(cell: xr.Dataset) -> Iterator[str]:
    """Describe the worst and the best group in one setting."""
    found = groups(cell)
    worst, best, rows = found.worst_group.item(), found.best_group.item(), GROUP_ROWS[found.rows][1]
    if not worst:
        return
    if worst == best:
        yield f"There, on {rows}, every group has an error of {float(found.worst):.3g}."
    else:
        yield (
            f"There, on {rows}, the worst group, {worst.replace(TIE_SEPARATOR, ' tied with ')}, has an error of "
            f"{float(found.worst):.3g}, against {float(found.best):.3g} for the best, "
            f"{best.replace(TIE_SEPARATOR, ' tied with ')}."
        )
    if found.rows == "population":
        yield f"To judge the groups on unseen rows, {RUN_AGAIN}."
