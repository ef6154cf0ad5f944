"""The least N at which the empirical bound certifies a target, found in a way that keeps its guarantee.

The least of many settings' empirical bounds is too low, because it favours a setting whose trials were lucky. So each N
gets one setting, chosen by a prediction that reads no trial. These are tested from the largest N downwards, and the
search ends at the first that fails. To end at or beyond a setting that misses the target with a probability above p,
it must pass the first such setting, which is no likelier than in a single test. `docs/advice.md` has the consequences.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import betaincinv

from sweep.analysis.advice.recommendation import over_chosen_axes
from sweep.analysis.advice.sample_size import Record
from sweep.analysis.bounds.tightness import tightness
from sweep.analysis.engine.ranking import place_of_first, round_off, ties_for_least
from sweep.analysis.selection.selecting import select, trial_count
from sweep.bounds.trials import empirical_rank, fewest_trials
from sweep.store.reading.cube import workflow_of

CONFIDENCE = 0.95
"""The confidence with which the share of new samples that meet the target is stated."""
SHARED_RATIO = 1.25
"""Values of N within this ratio share one setting, so that a dense axis needs few predictions."""


def empirical_size(cube: xr.Dataset, sizes: Sequence[int], target: float) -> Record | None:
    """Return the least of the rising `sizes` that the search passes, with its setting and its bound as `risk`.

    The cube has one noise level. The result is None if the largest size fails, or if there are too few trials.
    """
    count = trial_count(cube)
    if count < fewest_trials(workflow_of(cube).tau):
        return None
    passed = None
    for group in _falling_groups(sizes):
        setting = _predicted_best(select(cube, N=group[0]))
        if setting is None:
            break
        maps = tightness(select(cube, setting, N=group), "empirical").sel(N=group)
        for size, upper, trials in zip(group, maps.upper.values.tolist(), maps.trials.values, strict=True):
            if not (upper <= target and trials == count):
                return passed
            passed = setting | {"N": size, "risk": upper}
    return passed


def assurance(cube: xr.Dataset) -> dict[str, Any]:
    """Return the `share` of new samples that meet the target with a stated `confidence`, given this many `trials`."""
    count = trial_count(cube)
    rank = int(empirical_rank(count, workflow_of(cube).tau))
    # The share of all draws that lie below the k-th smallest of n has the distribution Beta(k, n + 1 − k).
    share = float(betaincinv(rank, count + 1 - rank, 1 - CONFIDENCE))
    return {"trials": count, "confidence": CONFIDENCE, "share": share}


def _falling_groups(sizes: Sequence[int]) -> Iterator[list[int]]:
    """Yield the sizes from the largest down, in groups that each span less than SHARED_RATIO."""
    remaining = np.array(sizes[::-1])
    while len(remaining):
        is_near = remaining * SHARED_RATIO > remaining[0]
        yield remaining[is_near].tolist()
        remaining = remaining[~is_near]


def _predicted_best(cube: xr.Dataset) -> dict[str, Any] | None:
    """Return the setting with the least predicted risk at one N. Of those that tie, it takes the smallest M."""
    predicted = over_chosen_axes(tightness(cube, "equivalent").upper).transpose("M", ...)
    tied = ties_for_least(predicted, list(map(str, predicted.dims)), float(round_off(cube, "risk").max()))
    return place_of_first(tied) if tied.any() else None
