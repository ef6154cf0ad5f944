"""The statistics behind the sharp bound. Each is at least the bias or the variance, unless its floor under G fails."""

from collections.abc import Callable

from sweep.arrays import Array
from sweep.bounds.setting import Setting
from sweep.bounds.sharp.cells import STORED_NAMES, Summary
from sweep.store.variables.axes import SETTING
from sweep.store.variables.blocks import SharpBlock
from sweep.store.variables.declaration import WITH_SHARP, SharpVariable


def _summaries(block: SharpBlock) -> dict[str, Summary]:
    # Most commands only read these variables, and start sooner without the code that computes them.
    from sweep.bounds.sharp.summaries import sharp_summaries

    return sharp_summaries(block.problem, block.rank, block.sizes, block.ridges, block.tau)


def _variables(component: str, quantity: str, limit_of_mean: Callable[[Setting], Array]) -> list[SharpVariable]:
    """Declare the fields of one component's summary. `limit_of_mean` is the statistic's mean as N → ∞."""
    statistic = f"the sharp bound's statistic for the {quantity}"
    long_names = (
        f"mean of {statistic}",
        f"ceiling on the standard deviation of {statistic}",
        f"probability with which the floor of {statistic} may fail",
    )

    def declare(field: int) -> SharpVariable:
        return SharpVariable(
            STORED_NAMES[component][field],
            SETTING,
            long_names[field],
            presence=WITH_SHARP,
            compute=lambda block: block.shared(_summaries)[component][field],
            depends_on_tau=True,
            at_infinite_N=limit_of_mean if field == 0 else lambda s: 0.0,
        )

    return [declare(field) for field in range(len(long_names))]


VARIABLES = [
    *_variables("bias", "bias", lambda s: s.tail + s.shrinkage_bias),
    *_variables("variance", "variance per unit noise", lambda s: s.degrees_of_freedom / s.N),
]
