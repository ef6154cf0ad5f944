"""The test error and the training error of each fit."""

from sweep.store.variables.axes import CELL
from sweep.store.variables.declaration import NoisyError, TrialVariable

VARIABLES = [
    TrialVariable("bias", CELL, "bias", never_nan=True, column=3),
    TrialVariable(
        "variance_per_noise", CELL, "variance per unit noise variance", never_nan=True, needs_noise=True, column=None
    ),
    TrialVariable(
        "train_bias",
        CELL,
        "training error without noise",
        never_nan=True,
        at_infinite_N=lambda s: s.tail + s.shrinkage_bias,
        column=None,
    ),
    TrialVariable(
        "train_variance_per_noise",
        CELL,
        "training error per unit noise variance",
        never_nan=True,
        needs_noise=True,
        at_infinite_N=lambda s: 1.0,
        column=None,
    ),
    NoisyError("variance", "variance", bias=None, variance_per_noise="variance_per_noise", column=4),
    NoisyError("risk", "risk: the exact test error", bias="bias", variance_per_noise="variance_per_noise", column=2),
    NoisyError(
        "train_error",
        "mean squared error on the noisy training labels",
        bias="train_bias",
        variance_per_noise="train_variance_per_noise",
        column=5,
    ),
]
