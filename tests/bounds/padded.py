"""A bound that the package lacks. `test_new_bound.py` adds this file to a copy of the package."""

from sweep.bounds.bound import Bound, Rate
from sweep.bounds.setting import Limits, Setting


def padded(s: Setting) -> Limits:
    """Return the risk of a fixed design, raised by the share 1/(2√N)."""
    padding = 1 + 0.5 / s.N**0.5
    return Limits(
        bias_upper=(s.tail + s.shrinkage_bias) * padding,
        variance_upper=s.noise_var * s.degrees_of_freedom / s.N * padding,
    )


BOUND = Bound(
    padded,
    summary="The risk of a fixed design, with a margin.",
    source="a test of krr-sweep",
    sides=("upper",),
    paper_rate=Rate("1/√N", lambda N, ridge: N**-0.5),
)
