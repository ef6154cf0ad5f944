"""The base classes of kernels whose inputs are vectors of numbers."""

from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter, field_validator

from sweep.arrays import Array, cache_blocks
from sweep.errors import ProblemError
from sweep.kernels.base import Kernel, Scale
from sweep.kernels.gradients import LengthscaleGradient, RowPairs
from sweep.kernels.inputs import InputCollection
from sweep.kernels.search import SearchRange
from sweep.kernels.zonal.space import Space

CLOSE = 2e-4
"""A squared distance ‖x − z‖² from inner products has lost too many digits if it is below this share of ‖x‖²."""
LEARN = "learn"
"""The `lengthscale` that asks for one to be learned for each column."""


@cache
def _number_reader() -> TypeAdapter[float]:
    return TypeAdapter(Scale)


def _read_lengthscale(given: Any) -> Any:
    """Check a lengthscale. In a workflow a list makes labels, so there one for each column is { values = [...] }."""
    if given is None or (isinstance(given, str) and given == LEARN):
        return given
    if isinstance(given, dict) and list(given) == ["values"]:
        given = given["values"]
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str | dict) or (isinstance(given, list | tuple) and not given):
        raise ValueError(f'give a number, "{LEARN}", or one number for each column, as in {{ values = [1, 2.5] }}')
    read = _number_reader().validate_python
    return tuple(map(read, given)) if isinstance(given, list | tuple) else read(given)


def _write_lengthscale(value: Any, info: SerializationInfo) -> Any:
    if not isinstance(value, tuple):
        return value
    return {"values": list(value)} if info.mode_is_json() else list(value)


Lengthscale = Annotated[
    float | tuple[float, ...] | Literal["learn"] | None,
    PlainValidator(_read_lengthscale),
    PlainSerializer(_write_lengthscale),
]


def rounded(lengthscale: float) -> float:
    """Round a lengthscale to the three digits that are printed, so that the printed estimator is the one scored."""
    return float(f"{lengthscale:.3g}")


class VectorKernel(Kernel):
    """A kernel on vectors. Its `unscaled_matrix` is given two float64 matrices, with a row for each input."""

    @property
    def takes_vectors(self) -> bool:
        return True


class LengthscaleKernel(VectorKernel):
    """A kernel on x/ℓ, where x is a vector and ℓ is `lengthscale`, whose default depends on the inputs.

    ℓ is one number, a number for each column, or "learn". Learning needs `distance_power` and `differentiate`.
    """

    search_range: ClassVar[SearchRange | None] = SearchRange(lengthscales=(0.3, 12))
    distance_power: ClassVar[int | None] = None
    """The power p for which it is a function of Σ_c |(x_c − x′_c)/ℓ_c|^p, or None if it cannot learn ℓ."""

    lengthscale: Lengthscale = None

    @field_validator("lengthscale")
    @classmethod
    def _check_can_learn(cls, lengthscale: Any) -> Any:
        if lengthscale == LEARN and cls.distance_power is None:
            raise ValueError(f"kernel {cls.name!r} cannot learn it. Give numbers, or a kernel such as product_laplace")
        return lengthscale

    @property
    def learns(self) -> bool:
        return self.lengthscale == LEARN

    @property
    def length(self) -> float | Array:
        """The lengthscale to compute with, or that of each column. It is 1 if none was given or filled in."""
        return np.array(self.lengthscale) if isinstance(self.lengthscale, tuple) else self.single_length

    @property
    def single_length(self) -> float:
        """The lengthscale, where all the columns must share one."""
        if isinstance(self.lengthscale, str | tuple):
            raise ProblemError('lengthscale must be one number here. Only type = "table" has one for each column')
        return self.lengthscale or 1.0

    def prepare(self, inputs: InputCollection) -> InputCollection:
        rows = super().prepare(inputs)
        self.check_columns(rows.shape[-1])
        return rows

    def check_columns(self, count: int) -> None:
        if isinstance(self.lengthscale, tuple) and len(self.lengthscale) != count:
            raise ProblemError(
                f"lengthscale has {len(self.lengthscale):,} values, and the inputs have {count:,} columns. "
                "Give one for each, counting each category as a column"
            )

    def differentiate(self, pairs: RowPairs) -> tuple[Array, LengthscaleGradient]:
        """Return its matrix on some rows, and the function that gives gradients in its lengthscales."""
        raise NotImplementedError(f"{type(self).__name__} has a distance_power, so it needs differentiate")

    def with_default_lengthscale(self, value: float) -> Self:
        if self.lengthscale is None:
            return self.model_copy(update={"lengthscale": float(value)})
        return self

    def rate(self, space: Space) -> float:
        """Return ‖x/ℓ‖², which is the same for every input x of `space`."""
        return space.squared_radius / self.single_length**2


def recompute_close_pairs(squares: Array, x_squares: Array | float, X: Array, Z: Array) -> Array:
    """Correct squared distances that came from inner products, in place, wherever two rows are close, and return them.

    Kernels take the root of a squared distance, which would magnify its round-off. `x_squares` is ‖x‖² for each row.
    """
    rows, columns = np.divmod(np.flatnonzero(squares <= CLOSE * x_squares), len(Z))
    for block in cache_blocks(len(rows), X.shape[1]):
        differences = X[rows[block]] - Z[columns[block]]
        squares[rows[block], columns[block]] = np.vecdot(differences, differences)
    return squares
