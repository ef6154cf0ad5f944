"""Every array of a store."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sweep.arrays import Array
from sweep.problems.spec import ProblemSpec
from sweep.workflow.schema import Workflow

PROBLEM = ("kernel", "M")
DRAW = (*PROBLEM, "N", "trial")
SETTING = (*PROBLEM, "N", "ridge")
CELL = (*SETTING, "trial")
MAP = (*SETTING, "noise_var")
BY_BOUND = ("bound", "component", *MAP)

AXIS_NAMES = {
    "kernel": "kernel",
    "M": "rank M",
    "N": "training samples N",
    "ridge": "ridge λ",
    "noise_var": "noise variance σ²",
    "trial": "trial",
    "mode": "Mercer mode k",
    "group": "group of rows",
    "bound": "bound",
    "component": "component of the risk",
}
TEXT_AXES = ("kernel", "group", "bound", "component")
STATISTIC_NAMES = {"mean": "mean", "median": "median", "q25": "lower quartile", "q75": "upper quartile"}
ALL_STATISTICS = STATISTIC_NAMES | {"std": "standard deviation"}


@dataclass(frozen=True)
class Variable:
    """The declaration of a stored array. A store that lacks it gains it in its next run."""

    dims: tuple[str, ...]
    long_name: str
    dtype: str = "float64"
    applies: Callable[[Workflow, ProblemSpec], bool] = lambda workflow, spec: True
    """Whether a kernel of a workflow has this variable. It is NaN for the other kernels."""
    version: int = 1
    """Raise it when the values change. Stored values of another version are hidden, and a run recomputes them."""
    never_nan: bool = False
    """Whether every finished cell has a number, so that a NaN there is damage."""
    only_bounds_by_draw: bool = False
    """For a variable over the bound axis, whether only the bounds that differ by draw have values."""

    @property
    def fill(self) -> float:
        return np.nan if self.dtype == "float64" else 0

    def is_needed_by(self, workflow: Workflow) -> bool:
        return any(self.applies(workflow, spec) for spec in workflow.kernels.values())


def _fluctuation(workflow: Workflow, spec: ProblemSpec) -> bool:
    return workflow.fluctuation


def _holdout(workflow: Workflow, spec: ProblemSpec) -> bool:
    return spec.has_holdout


def _groups(workflow: Workflow, spec: ProblemSpec) -> bool:
    return spec.has_groups


def _by_draw(long_name: str) -> Variable:
    return Variable(BY_BOUND, long_name, only_bounds_by_draw=True)


TRIAL_VARIABLES = {
    "bias": Variable(CELL, "bias", never_nan=True),
    "variance_per_noise": Variable(CELL, "variance per unit noise variance", never_nan=True),
    "train_bias": Variable(CELL, "training error without noise", never_nan=True),
    "train_variance_per_noise": Variable(CELL, "training error per unit noise variance", never_nan=True),
    "holdout_bias": Variable(CELL, "error on held-out rows without added noise", applies=_holdout),
    "holdout_variance_per_noise": Variable(CELL, "error on held-out rows per unit noise variance", applies=_holdout),
    "group_bias": Variable((*CELL, "group"), "a group's error without added noise", applies=_groups),
    "group_variance_per_noise": Variable((*CELL, "group"), "a group's error per unit noise variance", applies=_groups),
    "unseen_bias": Variable(CELL, "error on unseen rows without added noise", applies=_holdout),
    "unseen_variance_per_noise": Variable(CELL, "error on unseen rows per unit noise variance", applies=_holdout),
    "unseen_group_bias": Variable((*CELL, "group"), "error on a group's unseen rows without noise", applies=_groups),
    "unseen_group_variance_per_noise": Variable(
        (*CELL, "group"), "error on a group's unseen rows per unit noise variance", applies=_groups
    ),
    "shift_norm": Variable(CELL, "‖w‖², where w = λΛ⁻¹γ − tE", applies=_fluctuation),
    "filtered_shift_norm": Variable(CELL, "‖P̄w‖², where P̄ = Λ/(Λ + λ)", applies=_fluctuation),
    "gram_min": Variable(DRAW, "least eigenvalue of G", applies=_fluctuation),
    "gram_max": Variable(DRAW, "greatest eigenvalue of G", applies=_fluctuation),
    "error_norm": Variable(DRAW, "‖E‖, or NaN where the tail is too near round-off to show it", applies=_fluctuation),
    "delta": Variable(DRAW, "δ = ‖G − I‖", applies=_fluctuation),
    "status": Variable(CELL, "status of the cell", "int8"),
}
PROBLEM_VARIABLES = {
    "eigenvalue": Variable((*PROBLEM, "mode"), "eigenvalue λ_k"),
    "coefficient": Variable((*PROBLEM, "mode"), "target coefficient γ_k"),
    "rank": Variable(PROBLEM, "modes in use: M, or the kernel's own rank if lower", never_nan=True),
    "tail": Variable(PROBLEM, "t², the target's squared norm outside the span", never_nan=True),
    "target_norm": Variable(PROBLEM, "‖f‖²", never_nan=True),
    "coherence": Variable(PROBLEM, "coherence μ", never_nan=True),
    "kernel_sup": Variable(PROBLEM, "R² = sup K(x, x)", never_nan=True),
    "gram_floor": Variable((*PROBLEM, "N"), "certified lower limit a on G"),
    "gram_ceiling": Variable((*PROBLEM, "N"), "certified upper limit b on G"),
    "error_ceiling": Variable((*PROBLEM, "N"), "certified upper limit η on ‖E‖"),
    "certified_tau": Variable((*PROBLEM, "N"), "failure probability τ of the certified limits"),
}
SUMMARY_VARIABLES = {
    **{
        f"{quantity}_{statistic}": Variable(dims, f"{words} over trials of the {quantity.replace('_', ' ')}")
        for quantity, dims in (("risk", MAP), ("bias", SETTING), ("variance_per_noise", SETTING))
        for statistic, words in STATISTIC_NAMES.items()
    },
    "risk_std": Variable(MAP, "standard deviation over trials of the risk"),
    "bound_coverage": Variable(BY_BOUND, "share of trials inside the bound"),
    "bound_upper": _by_draw("median over trials of an upper bound that differs by draw"),
    "bound_lower": _by_draw("median over trials of a lower bound that differs by draw"),
    "bound_judged": _by_draw("trials judged by a bound that differs by draw"),
    "bound_proven": _by_draw("1 where a bound that differs by draw is proven for every trial"),
    "summary_trials": Variable(MAP, "trials behind the summaries, or 0 until all are in", "int32"),
}
VARIABLES = TRIAL_VARIABLES | PROBLEM_VARIABLES | SUMMARY_VARIABLES
STAGES = {"certified_tau": PROBLEM_VARIABLES, "status": TRIAL_VARIABLES, "summary_trials": SUMMARY_VARIABLES}
"""The variables of each stage, by its marker: the one that a task writes last, to say that the others are complete."""
MARKERS = tuple(STAGES)
MARKER_OF = {name: marker for marker, variables in STAGES.items() for name in variables}
CERTIFIED_LIMITS = ("gram_floor", "gram_ceiling", "error_ceiling")
"""The problem variables that depend on τ."""


def for_bounds(values: Array, dims: tuple[str, ...]) -> Array:
    """One kernel's `values`, over `dims`, arranged as a `Setting` wants them."""
    order = ("mode",) * ("mode" in dims) + ("M", "N", "ridge", "noise_var", "trial")
    arranged = values.transpose([dims.index(dim) for dim in order if dim in dims])
    return arranged[tuple(slice(None) if dim in dims else None for dim in order)]
