"""The plot of a tuning search's progress."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sweep.errors import InputError
from sweep.plot.chart import MUTED, Chart
from sweep.plot.charts.curve_chart import Curve, curve_chart
from sweep.plot.colors import nth_style

if TYPE_CHECKING:
    from sweep.learners.estimator import FiniteRankKRR
    from sweep.tuning.outcome import Search

__all__ = ["search_history"]


def search_history(result: FiniteRankKRR | Search) -> Chart:
    """Plot the cross-validated error of each kernel that `sweep.tune` tried, in order, and the best so far.

    A dashed line marks the error of a linear model.

    Parameters
    ----------
    result : FiniteRankKRR or Search
        The model that `sweep.tune` returned, or its `search_`.

    $returns

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"x": range(60)}).eval("y = x**0.5")
    >>> model = sweep.tune(data, "y", kernels=["rbf"], budget=2, store=None, workers=1, progress=False)
    >>> sweep.plot.search_history(model).chart.table.series.unique().tolist()
    ['rbf', 'best so far', 'linear model']
    """
    # Every plot loads this module, and the others need none of tuning's libraries.
    from sweep.tuning.outcome import Search

    search = getattr(result, "search_", result)
    if not isinstance(search, Search):
        raise InputError("This model has no search behind it. Give the result of sweep.tune, without fitting it again.")
    errors = np.array([trial.cv_error for trial in search.contenders])
    kernels = np.array([trial.name for trial in search.contenders])
    numbers = np.arange(1, len(errors) + 1)
    series = [
        Curve(kernel, numbers[kernels == kernel], errors[kernels == kernel], nth_style(position)[0], dash=None)
        for position, kernel in enumerate(dict.fromkeys(kernels.tolist()))
    ]
    series.append(Curve("best so far", numbers, np.minimum.accumulate(errors), is_reference=True))
    if "linear" in search.baselines:
        linear = np.full(len(numbers), search.baselines["linear"].cv_error)
        series.append(Curve("linear model", numbers, linear, MUTED, "dashed", is_reference=True))
    best = search.winner.best
    method = f"{search.options.method} search; " if search.options.budget else ""
    subtitle = f"{method}winner: {search.winner.name}, M = {best.rank}, λ = {best.ridge:g}"
    return curve_chart("Best score against trials", subtitle, "trial", "cross-validated error", series, log_x=False)
