"""A sweep's main findings, in sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
import xarray as xr

from sweep.analysis.bounds.availability import (
    available_bounds,
    bounds_on_other_quantities,
    guaranteed_bounds,
    tighter_bound_hint,
    too_few_trials,
)
from sweep.analysis.bounds.coverage import required_coverage
from sweep.analysis.bounds.fluctuation import fluctuation
from sweep.analysis.bounds.tightest import tightest
from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.bounds.yardstick import yardstick
from sweep.analysis.curves.double_descent import double_descent
from sweep.analysis.engine.derived import in_blocks
from sweep.analysis.engine.ranking import TIE_SEPARATOR, place_of_first, tie_remark, ties_for_least
from sweep.analysis.overview.best_settings import best_setting_sentences
from sweep.analysis.overview.thinning import can_scan, thinned
from sweep.analysis.selection.classes import undefined_notes
from sweep.analysis.selection.kernels import has_tables
from sweep.analysis.selection.selecting import describe, select, trial_count, with_axes
from sweep.analysis.statistics.error_sources import error_name, lacks_unseen_error
from sweep.analysis.statistics.summaries import summary
from sweep.arrays import Array
from sweep.bounds.registry import BOUNDS, CLASS_BOUNDS
from sweep.store.reading.cube import Cube, as_cube
from sweep.store.variables import MAP


def findings(cube: Cube) -> list[str]:
    """Describe a sweep's main results in plain sentences, as `sweep findings` prints them.

    On a large cube, counts and shares come from a sample of the grid, and a sentence gives its size. Whatever is called
    the least, the best or the sharpest is that of the whole cube, unless its sentence says otherwise.

    Parameters
    ----------
    cube : xarray.Dataset, str or path
        A cube from `sweep.open`, any selection of one, or the path or URL of a store.

    Returns
    -------
    list of str
        The sentences. They give each learning problem's best setting, where the bounds hold, which is the tightest, the
        sharpest peak of double descent, and how often δ is as small as the paper assumes.

    Examples
    --------
    >>> sweep.analysis.findings("results/workflow.zarr")[0]
    'The kernels pose 2 learning problems, and only those that share one are compared.'
    """
    whole = as_cube(cube)
    sample, sentences = thinned(whole), best_setting_sentences(whole)
    risk = summary(sample)
    if not sentences and not np.isfinite(risk["median"]).any():
        return ["No setting has a finite median risk yet. `sweep status` shows the state of the cells."]
    if _is_part(sample, whole):
        counts = ", ".join(f"{sample.sizes.get(dim, 1)} of {whole.sizes.get(dim, 1):,} for {dim}" for dim in MAP)
        sentences.append(f"The counts and shares below come from a sample of the grid's values: {counts}.")
    waiting = int((risk.trials < trial_count(whole)).sum())
    if waiting:
        sentences.append(f"{waiting:,} of {risk.trials.size:,} settings still wait for trials, so these may change.")
    return [
        *sentences,
        *_coverage_sentences(sample, whole),
        *_classifier_sentences(sample),
        *_tightest_sentences(sample),
        *_peak_sentences(sample, whole),
        *_fluctuation_sentences(sample),
        *undefined_notes(whole),
    ]


def _is_part(sample: xr.Dataset, whole: xr.Dataset) -> bool:
    """Return whether the sample leaves out some settings of the whole cube."""
    return sample.summary_trials.size < whole.summary_trials.size


def _coverage_sentences(sample: xr.Dataset, whole: xr.Dataset) -> Iterator[str]:
    """Say how often the guaranteed bounds hold and how tight they are, and which other bounds fail."""
    needed, failing = required_coverage(sample), []
    level, guaranteed = f"{100 * needed:.6g}%", guaranteed_bounds(sample)
    for name in dict.fromkeys([*guaranteed, *available_bounds(sample)]):
        maps = tightness(sample, name)
        judged, failed = int(maps.coverage.count()), int((maps.coverage < needed).sum())
        if name in guaranteed and judged:
            yield f"The {name} bound covers {level} of trials or more in {judged - failed:,} of {judged:,} settings."
            yield from _ratio_sentences(name, maps, sample, whole)
        elif failed and name not in CLASS_BOUNDS:
            failing.append(f"{name} in {failed:,} of {judged:,}")
    if hint := tighter_bound_hint(sample):
        yield hint
    if failing:
        yield f"Bounds that cover less than {level} of trials in some settings: {'; '.join(failing)}."


def _classifier_sentences(sample: xr.Dataset) -> Iterator[str]:
    """Say how the bounds that only classifiers have compare with what they are about."""
    usable = {*available_bounds(sample), *bounds_on_other_quantities(sample)}
    for name in (name for name in CLASS_BOUNDS if name in usable):
        maps = tightness(sample, name)
        judged, ratios = int(maps.coverage.count()), _finite_ratios(maps)
        if not judged:
            yield f"The {name} bound is defined in no setting."
            continue
        typical = f", and is typically {np.median(ratios):.3g}× the {maps.actual.long_name}" if len(ratios) else ""
        yield (
            f"The {name} bound is defined in {judged:,} settings and proven in {int(maps.proven.sum()):,}. It holds "
            f"for every trial in {int((maps.coverage == 1).sum()):,}{typical}."
        )


def _ratio_sentences(name: str, maps: xr.Dataset, sample: xr.Dataset, whole: xr.Dataset) -> Iterator[str]:
    """Say how far a bound is above the median risk and above its quantile. `maps` is its tightness on the sample."""
    ratios = _finite_ratios(maps)
    if not len(ratios):
        return
    typical = f"Where it is finite it is typically {np.median(ratios):.3g}× the {maps.actual.long_name}"
    if not _is_part(sample, whole):
        yield f"{typical}, and at best {ratios.min():.3g}×."
    elif can_scan(whole):
        yield f"{typical}, and over the whole grid at best {_least_ratio(whole, name):.3g}×."
    else:
        yield f"{typical}."
    # With fewer trials than the empirical bound needs, they say little about so high a quantile.
    if too_few_trials(sample, BOUNDS["empirical"]):
        return
    quantile = yardstick(sample, "risk", "quantile").actual
    ratios = _finite_ratios(maps.assign(upper_ratio=maps.upper / quantile.where(np.isfinite)))
    if len(ratios):
        yield f"It is typically {np.median(ratios):.3g}× the {quantile.long_name}, the least that a valid bound can be."


def _finite_ratios(maps: xr.Dataset) -> Array:
    """Return the finite ratios of the upper bound, from the settings that have a coverage."""
    return maps.upper_ratio.values[np.isfinite(maps.upper_ratio.values) & ~np.isnan(maps.coverage.values)]


def _least_ratio(cube: xr.Dataset, bound: str) -> float:
    """Return a bound's least ratio to the median risk in the whole cube."""
    return min(_finite_ratios(block).min(initial=np.inf) for block in in_blocks(tightness(cube, bound)))


def _tightest_sentences(cube: xr.Dataset) -> Iterator[str]:
    """Say in how many settings each bound is the tightest one that holds."""
    winners = Counter(name for name in tightest(cube).holding.values.ravel() if name)
    if not winners:
        return
    alone = Counter({name: count for name, count in winners.items() if TIE_SEPARATOR not in name})
    clauses = []
    if alone:
        clauses.append("the tightest is " + ", ".join(f"{name} in {count:,}" for name, count in alone.most_common()))
    if ties := winners.total() - alone.total():
        clauses.append(f"several tie for the tightest in {ties:,}")
    yield f"Of {winners.total():,} settings where some finite upper bound holds, {', and '.join(clauses)}."


def _peak_sentences(sample: xr.Dataset, whole: xr.Dataset) -> Iterator[str]:
    """Describe the sharpest double-descent peak along N, or if there is none, along M."""
    is_whole = not _is_part(sample, whole) or can_scan(whole, needs_trials=has_tables(whole))
    cube = whole if is_whole else sample
    if lacks_unseen_error(cube):
        return
    for over in ("N", "M"):
        others = [dim for dim in MAP if dim != over]
        peaks = with_axes(double_descent(cube, over).load(), *others)
        tied = ties_for_least(-peaks.prominence, others)
        if not tied.any():
            continue
        place = place_of_first(tied)
        peak = peaks.sel(place)
        height = f"{float(peak.prominence):.3g}× its sides" if np.isfinite(peak.peak) else "beyond float64"
        top = f"{over} = {int(peak[f'peak_{over}'])}"
        if np.isfinite(peak.tied_to):
            top += f" to {int(peak.tied_to)}"
        opening = "The" if is_whole else "In that sample, the"
        yield (
            f"{opening} sharpest double-descent peak of the {error_name(select(cube, place))} is at {top}, "
            f"with {describe(place)}{tie_remark(tied)}: {height}."
        )
        return


def _fluctuation_sentences(cube: xr.Dataset) -> Iterator[str]:
    """Say how often δ = ‖G − I‖ is as small as the paper's theorem assumes."""
    if "delta" not in cube:
        return
    draws = fluctuation(cube)
    if draws.trials.any():
        share = float((draws.below_rate * draws.trials).sum() / draws.trials.sum())
        yield f"δ ≤ √(log N / N), on which the paper's theorem rests, holds in {share:.0%} of draws."
