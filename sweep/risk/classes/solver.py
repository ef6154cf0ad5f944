"""The error rates of a classifier over a grid of (M, N, ridge, trial)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from sweep.arrays import Array, spans
from sweep.problems.problem import Problem
from sweep.risk.classes.counting import Counter, Role, errors_from
from sweep.risk.classes.fits import FITTERS, Fitter, LeaveOneOutFitter
from sweep.risk.gram import Draw
from sweep.risk.solver import solve

BATCH_VALUES = 2**21
"""About the most coefficients and counts in the fits that are scored in one pass over the table."""


def solve_classes(
    problem: Problem,
    ranks: Array,
    sizes: Array,
    ridges: Array,
    draws: Sequence[Draw],
    wanted: Array | bool = True,
    fluctuation: bool = False,
    leave_one_out: bool = False,
) -> dict[str, Array]:
    """Solve the `wanted` cells of a problem that has classes, as `sweep.risk.solver.solve` does for regression.

    Each error is an error rate, and has the name of the error without added noise, such as `unseen_bias`. The terms
    that the noise would multiply are NaN. The results also have the confusion counts, and those that `Fitter` names.
    """
    classes, groups = problem.classes, problem.row_groups
    assert classes is not None and groups is not None
    distinct, position = np.unique(ranks, return_inverse=True)
    needed = np.zeros((len(distinct), len(sizes), len(ridges), len(draws)), bool)
    np.logical_or.at(needed, position, np.broadcast_to(wanted, (len(ranks), *needed.shape[1:])))
    fitter_type = LeaveOneOutFitter if leave_one_out and classes.loss == "hinge" else FITTERS[classes.loss]
    no_counts = np.zeros((len(Role), classes.count, classes.count, len(groups.population_counts)), int)
    shapes = {name: (*needed.shape, *values.shape) for name, values in errors_from(no_counts).items()}
    shapes |= dict.fromkeys(fitter_type.by_cell, needed.shape)
    shapes |= dict.fromkeys(fitter_type.by_draw, (len(distinct), len(sizes), len(draws)))
    results = {name: np.full(shape, np.nan) for name, shape in shapes.items()}
    for trial in np.flatnonzero(needed.any(axis=(0, 1, 2))).tolist():
        drawn = draws[trial]()(int(groups.population_counts.sum()))
        fitter, counter = fitter_type(problem, classes, drawn, distinct[-1]), Counter(problem, classes, groups, drawn)
        of_trial = {
            name: np.moveaxis(values, 2 if name in fitter.by_draw else 3, 0)[trial] for name, values in results.items()
        }
        for batch in _batches(needed[..., trial], sizes, _sample_values(counter, distinct, ridges)):
            _solve_batch(fitter, counter, distinct, sizes, ridges, needed[..., trial] & batch[:, None], of_trial)
    results = {name: values[position] for name, values in results.items()}
    undefined = {name.replace("bias", "variance_per_noise"): results[name] for name in results if name.endswith("bias")}
    results |= {name: np.broadcast_to(np.nan, values.shape) for name, values in undefined.items()}
    if fluctuation and classes.loss == "squared" and classes.output_count == 1:
        without_rows = replace(problem, row_groups=None)
        results |= solve(without_rows, ranks, sizes, ridges, draws, wanted, fluctuation=True, errors=False)
    return results


def _sample_values(counter: Counter, ranks: Array, ridges: Array) -> int:
    """Return the number of coefficients at every rank, and of counts at one, for a single N."""
    return len(ridges) * (counter.classes.output_count * int(ranks.sum()) + prod(counter.shape))


def _batches(needed: Array, sizes: Array, sample_values: int) -> Iterator[Array]:
    """Yield masks over N that cover the `needed` cells, which run over (M, N, ridge), in rising order of N."""
    order = np.array([n for n in np.argsort(sizes) if needed[:, n].any()])
    for span in spans(len(order), max(1, BATCH_VALUES // sample_values)):
        yield np.isin(np.arange(len(sizes)), order[span])


def _solve_batch(
    fitter: Fitter,
    counter: Counter,
    ranks: Array,
    sizes: Array,
    ridges: Array,
    needed: Array,
    results: dict[str, Array],
) -> None:
    """Fill one trial's `results` at the `needed` cells, which run over (M, N, ridge)."""
    used_ridges = np.flatnonzero(needed.any(axis=(0, 1)))
    fits: dict[int, dict[int, Array]] = {}
    for n in np.argsort(sizes):
        for m in np.flatnonzero(needed[:, n].any(axis=1)).tolist():
            coefficients, measured = fitter.fit(int(sizes[n]), int(ranks[m]), ridges[used_ridges])
            fits.setdefault(m, {})[n] = coefficients * fitter.roots[: ranks[m]]
            for name, values in measured.items():
                results[name][(m, n) if name in fitter.by_draw else (m, n, used_ridges)] = values
    for m, by_size in fits.items():
        at, coefficients = np.array(list(by_size)), np.array(list(by_size.values()))
        is_fitted = np.isfinite(coefficients).all(axis=(2, 3))
        for name, values in errors_from(counter.count(coefficients, sizes[at])).items():
            mask = is_fitted.reshape(is_fitted.shape + (1,) * (values.ndim - 2))
            results[name][m, at[:, None], used_ridges] = np.where(mask, values, np.nan)
