"""How far each draw is from its expectation, where G = I and E = 0. `sweep.risk.fluctuation` computes these."""

from functools import partial

from sweep.store.variables.axes import CELL, DRAW
from sweep.store.variables.declaration import WITH_FLUCTUATION, TrialVariable

_fluctuation = partial(TrialVariable, presence=WITH_FLUCTUATION, column=None)

VARIABLES = [
    _fluctuation(
        "shift_norm",
        CELL,
        "‖w‖², where w = λΛ⁻¹γ − tE",
        at_infinite_N=lambda s: s.total((s.ridge * s.coefficients / s.eigenvalues) ** 2),
    ),
    _fluctuation("filtered_shift_norm", CELL, "‖P̄w‖², where P̄ = Λ/(Λ + λ)", at_infinite_N=lambda s: s.shrinkage_bias),
    _fluctuation("gram_min", DRAW, "least eigenvalue of G", at_infinite_N=lambda s: 1.0),
    _fluctuation("gram_max", DRAW, "greatest eigenvalue of G", at_infinite_N=lambda s: 1.0),
    _fluctuation(
        "error_norm", DRAW, "‖E‖, or NaN where the tail is too near round-off to show it", at_infinite_N=lambda s: 0.0
    ),
    _fluctuation("delta", DRAW, "δ = ‖G − I‖", at_infinite_N=lambda s: 0.0, column=7),
]
