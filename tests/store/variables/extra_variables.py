"""Variables that the package lacks. `test_new_variable.py` adds this file to a copy of the package."""

import numpy as np

from sweep.store.variables.axes import CELL, DRAW, MAP, PROBLEM
from sweep.store.variables.declaration import WITH_FLUCTUATION, ProblemVariable, SummaryVariable, TrialVariable


def mean_input(block):
    return np.array([[draw()(size).mean() for draw in block.draws] for size in block.sizes])


VARIABLES = [
    TrialVariable(
        "bias_in_span",
        CELL,
        "bias less the target's tail",
        never_nan=True,
        compute=lambda block: block.results["bias"] - block.problem.tails[block.ranks, None, None, None],
    ),
    TrialVariable("mean_input", DRAW, "mean of the training inputs", compute=mean_input),
    TrialVariable(
        "gram_spread",
        DRAW,
        "range of G's eigenvalues",
        presence=WITH_FLUCTUATION,
        compute=lambda block: block.results["gram_max"] - block.results["gram_min"],
    ),
    ProblemVariable(
        "kernel_trace",
        PROBLEM,
        "sum of the eigenvalues",
        compute=lambda block: np.cumsum(block.problem.eigenvalues)[block.ranks - 1],
    ),
    SummaryVariable(
        "risk_max", MAP, "greatest risk", compute=lambda block: block.trials.risk.max(axis=-1, keepdims=True)
    ),
]
