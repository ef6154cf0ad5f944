"""The exact leave-one-out error of support vector machines.

Each row's cost stays 1/(2Nλ) when another is left out. Leaving out row i then lowers its own margin by at least 0 and
at most αᵢ‖φᵢ‖² (Jaakkola and Haussler 1999), so only the rows for which those two ends disagree need another fit.
"""

from collections.abc import Sequence

import numpy as np

from sweep.arrays import Array
from sweep.learners.margins.hinge import HingeProblem, Machine


def leave_one_out_error(features: Array, signs: Array, machines: Sequence[Machine], ridge: float) -> float:
    """Return the share of rows that the machines get wrong if fitted without that row, or NaN if a fit fails.

    `signs` runs over (row, output), and there is one machine for each output. A tie counts as wrong.
    """
    size, outputs = signs.shape
    costs = np.full(size, 1 / (2 * size * ridge))
    problems = [HingeProblem.of(features * column[:, None], costs) for column in signs.T]
    highest = signs * (features @ np.transpose([machine.coefficients for machine in machines]))
    lowest = (
        highest - np.transpose([machine.multipliers for machine in machines]) * problems[0].squared_lengths[:, None]
    )

    def is_right(row: int, margins: Array) -> bool:
        if outputs == 1:
            return bool(margins[0] > 0)
        # A rival's score is minus its margin.
        is_own = signs[row] > 0
        return bool(margins[is_own][0] + margins[~is_own].min() > 0)

    wrong = 0
    for row, (low, high) in enumerate(zip(lowest, highest, strict=True)):
        for output in np.argsort(low):
            if is_right(row, low) or not is_right(row, high):
                break
            if low[output] < high[output]:
                problem = problems[output]
                without = HingeProblem(problem.signed, costs * (np.arange(size) != row), problem.squared_lengths)
                refitted = without.solve(machines[output]) if size > 1 else Machine(0 * features[0], costs)
                if refitted is None:
                    return np.nan
                low[output] = high[output] = problem.signed[row] @ refitted.coefficients
        wrong += not is_right(row, low)
    return wrong / size
