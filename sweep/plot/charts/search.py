"""The course of a search."""

from typing import TYPE_CHECKING

import numpy as np

from sweep.errors import InputError
from sweep.plot.backends.notebook import as_plot
from sweep.plot.chart import MUTED, Chart
from sweep.plot.charts.series import Series, curve_chart
from sweep.plot.colors import nth_style
from sweep.tuning.outcome import Search

if TYPE_CHECKING:
    from sweep.learners.estimator import FiniteRankKRR


def history_chart(result: "FiniteRankKRR | Search") -> Chart:
    """The best cross-validated error so far against trials, and each trial's own, for a result of `sweep.tune`."""
    search = getattr(result, "search_", result)
    if not isinstance(search, Search):
        raise InputError("This model has no search behind it. Give the result of sweep.tune, without fitting it again.")
    errors = np.array([trial.cv_error for trial in search.contenders])
    kernels = np.array([trial.candidate.function.name for trial in search.contenders])
    numbers = np.arange(1, len(errors) + 1)
    series = [
        Series(kernel, numbers[kernels == kernel], errors[kernels == kernel], nth_style(position)[0], dash=None)
        for position, kernel in enumerate(dict.fromkeys(search.options.kernels))
    ]
    series.append(Series("best so far", numbers, np.minimum.accumulate(errors), guide=True))
    linear = np.full(len(numbers), search.baselines["linear"].cv_error)
    series.append(Series("linear model", numbers, linear, MUTED, "dashed", guide=True))
    best = search.winner.best
    subtitle = f"{search.options.method} search; winner: {best.function.name}, M = {best.rank}, λ = {best.ridge:g}"
    return curve_chart("Best score against trials", subtitle, "trial", "cross-validated error", series, log_x=False)


search_history = as_plot(history_chart)
