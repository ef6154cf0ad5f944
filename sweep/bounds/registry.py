"""The built-in bounds. One that is listed here reaches the store, the analysis and every view."""

from dataclasses import dataclass

from sweep.bounds import predictions, published
from sweep.bounds.certified import certified
from sweep.bounds.setting import COMPONENTS, BoundFunction
from sweep.errors import InputError, suggest


@dataclass(frozen=True)
class Bound:
    function: BoundFunction
    summary: str
    sides: tuple[str, ...] = ("upper", "lower")
    components: tuple[str, ...] = COMPONENTS
    by_draw: bool = False
    """Whether it differs from trial to trial."""
    needs_fluctuation: bool = False
    prediction: bool = False
    """A prediction claims to be near the risk, not above it, and so has no coverage."""
    version: int = 1
    """Raise it with any change to the formula, so that the coverage which stores hold is worked out again."""

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "custom")


UPPER = ("upper",)
BOUNDS = {
    bound.name: bound
    for bound in (
        Bound(certified, "Holds with probability 1 − τ at every M, N and λ"),
        Bound(published.cheng, "Cheng et al., Theorem 4.2 with its residues"),
        Bound(published.cheng_main, "Cheng et al., Figure 2: no residues", UPPER),
        Bound(published.cheng_sums, "Cheng et al., Figure 3: no residues, exact sums"),
        Bound(published.cheng_ridgeless, "Cheng et al., (12): λ = 0 only"),
        Bound(published.bach, "Bach, as in Theorem 5.1: λ > 0 only", UPPER),
        Bound(published.per_draw, "From each draw's own δ and E, where δ < ½", by_draw=True, needs_fluctuation=True),
        Bound(published.mohri, "Mohri et al., Rademacher complexity", UPPER, ("risk",), by_draw=True),
        Bound(predictions.equivalent, "Prediction: the deterministic equivalent", prediction=True),
        Bound(predictions.fixed_design, "Prediction: G = I and E = 0", prediction=True),
    )
}
TRUE_BOUNDS = tuple(name for name, bound in BOUNDS.items() if not bound.prediction)


def find_bound(bound: str | BoundFunction | Bound) -> Bound:
    """The built-in bound of that name, or a user's function as a bound."""
    if isinstance(bound, Bound):
        return bound
    if callable(bound):
        return Bound(bound, "A user's bound", by_draw=True)
    if bound not in BOUNDS:
        raise InputError(f"Unknown bound {bound!r}. {suggest(bound, BOUNDS)}.")
    return BOUNDS[bound]
