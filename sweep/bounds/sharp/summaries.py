"""The statistics behind the sharp bound, for one problem and rank at every sample size and ridge."""

import numpy as np

from sweep.arrays import Array, spans
from sweep.bounds.sharp.bias import bias_summary
from sweep.bounds.sharp.cells import Cells, Summary
from sweep.bounds.sharp.floors import Floors
from sweep.bounds.sharp.limits import BATCH_CELLS, BATCH_RIDGES, BATCH_VALUES, MAX_EXACT_NODES
from sweep.bounds.sharp.moments.base import Moments
from sweep.bounds.sharp.moments.closed_form import ClosedFormMoments, ExactRuleMoments
from sweep.bounds.sharp.moments.rule import RuleMoments
from sweep.bounds.sharp.variance import variance_summary
from sweep.problems.basis import SeriesFunction
from sweep.problems.problem import Problem

LEAST_ROWS = 4
"""The formula for a statistic's variance needs a table of at least this many rows."""


def sharp_summaries(problem: Problem, rank: int, sizes: Array, ridges: Array, tau: float) -> dict[str, Summary]:
    """Return the statistics that bound the "bias" and the "variance" per unit noise, with arrays over (N, ridge).

    A mean is infinite where the proof gives no bound, and every field is NaN at an N that cannot be drawn.
    """
    results = np.full((2, len(Summary._fields), len(ridges), len(sizes)), np.nan)
    drawable = sizes <= problem.basis.inputs.limit
    found = np.full((*results.shape[:-1], drawable.sum()), np.nan)
    moments = moments_of(problem, rank)
    if moments is not None and drawable.any():
        # Overflow is expected at extreme ridges. It leaves a value that is not finite, which counts as no bound.
        with np.errstate(all="ignore"):
            _fill(found, moments, sizes[drawable].astype(float), ridges.astype(float), tau)
    no_bound = np.array([np.inf, 0.0, 0.0])[:, None, None]
    results[..., drawable] = np.where(np.isfinite(found).all(axis=1, keepdims=True), found, no_bound)
    bias, variance = results.swapaxes(-1, -2)
    return {"bias": Summary(*bias), "variance": Summary(*variance)}


def moments_of(problem: Problem, rank: int) -> Moments | None:
    """Return the moments of a problem at one rank, or None if they are not known."""
    if problem.quadrature is not None:
        return RuleMoments(problem, rank, problem.quadrature) if problem.basis.inputs.limit >= LEAST_ROWS else None
    if not isinstance(problem.target, SeriesFunction):
        return None
    coefficients = np.trim_zeros(problem.target.coefficients, "b")
    forms = problem.basis.closed_forms(max(rank, len(coefficients)))
    if forms is None:
        return None
    rule = forms.exact_rule(rank, MAX_EXACT_NODES)
    if rule is None:
        return ClosedFormMoments(problem, rank, forms, coefficients)
    return ExactRuleMoments(problem, rank, rule, forms)


def _fill(found: Array, moments: Moments, sizes: Array, ridges: Array, tau: float) -> None:
    """Compute both summaries into `found`, which runs over (component, field, ridge, N)."""
    floors = Floors.find(moments, sizes, tau)
    batch = min(BATCH_CELLS, max(1, BATCH_VALUES // moments.rank))
    for ridge_span in spans(len(ridges), min(BATCH_RIDGES, batch)):
        residual = moments.residual(ridges[ridge_span])
        for size_span in spans(len(sizes), batch // len(ridges[ridge_span])):
            cells = Cells(ridges[ridge_span], sizes[size_span], moments.population, tau)
            own_floors = floors.of_sizes(size_span)
            found[0, :, ridge_span, size_span] = bias_summary(moments, residual, own_floors, cells)
            found[1, :, ridge_span, size_span] = variance_summary(moments, own_floors, cells)
