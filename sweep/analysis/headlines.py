"""A sweep's main findings, in sentences."""

from collections import Counter
from collections.abc import Iterator
from math import ceil, prod

import numpy as np
import xarray as xr

from sweep.analysis.comparison import available_bounds
from sweep.analysis.decay import decay_exponents
from sweep.analysis.defaults import default_values
from sweep.analysis.derived import place_of_least
from sweep.analysis.design import fluctuation
from sweep.analysis.extremes import double_descent
from sweep.analysis.holding import required_coverage, tightest
from sweep.analysis.observed import groups
from sweep.analysis.selection import describe, nearest, select, with_axes
from sweep.analysis.summaries import summary
from sweep.analysis.tightness import tightness
from sweep.store.cube import Cube, as_cube
from sweep.store.remembering import chunk_lengths
from sweep.store.variables import MAP

MOST_VALUES = 2**19
MOST_CHUNKS = 24
MOST_KERNELS = 6


def findings(cube: Cube) -> list[str]:
    """The main findings, as plain sentences. A large cube is thinned first, and the first sentence says to what."""
    whole = as_cube(cube)
    cube = _thinned(whole)
    sentences = []
    if (shape := [cube.sizes.get(dim, 1) for dim in MAP]) != [whole.sizes.get(dim, 1) for dim in MAP]:
        sample = ", ".join(f"{n} of {whole.sizes.get(dim, 1):,} for {dim}" for dim, n in zip(MAP, shape, strict=True))
        sentences.append(f"These findings come from a sample of the grid's values: {sample}.")
    risk = with_axes(summary(cube), *MAP)
    if not np.isfinite(risk["median"]).any():
        return [*sentences, "No setting has a finite median risk yet. `sweep status` shows the state of the cells."]
    if (waiting := int((risk.trials < cube.sizes.get("trial", 1)).sum())) > 0:
        sentences.append(f"{waiting:,} of {risk.trials.size:,} settings still wait for trials, so these may change.")
    noise = default_values(cube)["noise_var"]
    return [*sentences, *_best(cube, risk["median"], noise), *_bounds(cube), *_peak(cube), *_fluctuation(cube)]


def _thinned(cube: xr.Dataset) -> xr.Dataset:
    """Evenly spread values of each axis, few enough to bound both the chunks read and the values held."""
    sizes = {dim: cube.sizes[dim] for dim in MAP if dim in cube.dims}
    counts = {dim: min(n, MOST_KERNELS) if dim == "kernel" else n for dim, n in sizes.items()}
    lengths = chunk_lengths(cube.variables["summary_trials"])
    chunks = {dim: ceil(size / lengths[dim]) for dim, size in sizes.items()}
    depth = max(cube.sizes.get("trial", 1), 16)
    while max(counts.values(), default=1) > 1:
        touched = {dim: min(counts[dim], chunks[dim]) for dim in counts}
        too_many_chunks = prod(touched.values()) > MOST_CHUNKS
        if not too_many_chunks and prod(counts.values()) * depth <= MOST_VALUES:
            break
        weights = touched if too_many_chunks else counts
        longest = max(weights, key=lambda dim: weights[dim] / (2 if dim == "N" else 1) * (weights[dim] > 1))
        counts[longest] = weights[longest] * 3 // 4
    defaults, index = default_values(cube), {}
    for dim, count in counts.items():
        if count < sizes[dim]:
            alone = 0 if dim == "kernel" else nearest(cube[dim].values, defaults[dim])
            index[dim] = np.linspace(0, sizes[dim] - 1, count).round().astype(int) if count > 1 else [alone]
    return cube.isel(index)


def _best(cube: xr.Dataset, median: xr.DataArray, noise: float) -> Iterator[str]:
    median = median.sel(noise_var=[noise]).where(np.isfinite).dropna("N", how="all").isel(N=slice(-1, None))
    if not median.size or (place := place_of_least(median)) is None:
        return
    yield f"At the largest N with results, the least median risk is {float(median.min()):.3g}, with {describe(place)}."
    curve = select(cube, {dim: value for dim, value in place.items() if dim != "N"})
    fit = decay_exponents(curve, ()).sel(curve="actual")
    if np.isfinite(power := -float(fit.exponent)):
        yield f"With that setting the risk approaches its limit of {float(fit.limit):.3g} as N^{power:.2f}."
    if "group_error" in cube and (there := groups(select(cube, place))).worst_group.item():
        yield (
            f"There the worst group, {there.worst_group.item()}, has an error of {float(there.worst):.3g}, against "
            f"{float(there.best):.3g} for the best, {there.best_group.item()}."
        )


def _bounds(cube: xr.Dataset) -> Iterator[str]:
    needed, failing = required_coverage(cube), []
    level = f"{100 * needed:.6g}%"
    for name in available_bounds(cube):
        maps = tightness(cube, name)
        judged, failed = int(maps.coverage.count()), int((maps.coverage < needed).sum())
        if name == "certified" and judged:
            ratios = maps.upper_ratio.values[np.isfinite(maps.upper_ratio.values) & (maps.coverage.values >= 0)]
            yield f"The certified bound covers {level} of trials or more in {judged - failed:,} of {judged:,} settings."
            if len(ratios):
                typical, least = np.median(ratios), ratios.min()
                yield f"Where it is finite it is typically {typical:.3g}× the median risk, and at best {least:.3g}×."
        elif failed:
            failing.append(f"{name} in {failed:,} of {judged:,}")
    if failing:
        yield f"Bounds that cover less than {level} of trials in some settings: {'; '.join(failing)}."
    winners = Counter(name for name in tightest(cube).holding.values.ravel() if name)
    if winners:
        counts = ", ".join(f"{name} in {count:,}" for name, count in winners.most_common())
        yield f"Of {winners.total():,} settings where some finite upper bound holds, the tightest is {counts}."


def _peak(cube: xr.Dataset) -> Iterator[str]:
    for over in ("N", "M"):
        peaks = with_axes(double_descent(cube, over), *(dim for dim in MAP if dim != over))
        if (place := place_of_least(1 / peaks.prominence)) is not None:
            peak = peaks.sel(place)
            height = f"{float(peak.prominence):.3g}× its sides" if np.isfinite(peak.peak) else "beyond float64"
            top = describe({over: int(peak[f"peak_{over}"])})
            yield f"The sharpest double-descent peak of the risk is at {top}, with {describe(place)}: {height}."
            return


def _fluctuation(cube: xr.Dataset) -> Iterator[str]:
    if "delta" in cube and (draws := fluctuation(cube)).trials.any():
        share = float((draws.below_rate * draws.trials).sum() / draws.trials.sum())
        yield f"δ ≤ √(log N / N), on which the paper's theorem rests, holds in {share:.0%} of draws."
