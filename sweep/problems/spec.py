"""What every entry under [kernels] shares: its base class, spectra and targets."""

from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from sweep.arrays import Array
from sweep.parsing.expression import Expression
from sweep.parsing.section import Count, Number, Positive, Section

MAX_RANK = 20_000
MAX_SAMPLES = 10**10
MAX_TARGET_MODES = 16_384
LEAST_EIGENVALUE = 1e-250
"""Below this, ridge/eigenvalue is in danger of overflow."""


class ProblemSpec(Section):
    """One label on the kernel axis."""

    hidden = frozenset({"swept"})

    type: str
    swept: dict[str, float] = Field(default_factory=dict)
    """The parameters that were given as lists, with this label's value of each."""

    def identity(self) -> dict[str, Any]:
        """Everything that decides the stored results. A store refuses a label whose identity has changed."""
        return self.model_dump(mode="json", exclude={"swept"}, exclude_none=True)

    @property
    def restorable(self) -> bool:
        """Whether the copy in a store's attributes is enough to compute more cells, without running stored code."""
        return True

    @property
    def has_user_code(self) -> bool:
        """Whether a function or a basis of the user's decides the features."""
        return not self.restorable

    @property
    def largest_sample(self) -> int:
        """The greatest N that a sweep can draw."""
        return MAX_SAMPLES

    @property
    def has_holdout(self) -> bool:
        """Whether cells also get an error on held-out rows."""
        return False

    @property
    def has_groups(self) -> bool:
        """Whether cells also get an error for each group of rows."""
        return False


class Spectrum(Section):
    """λ_k = geometric^(k−1), k^−power, or the listed values."""

    geometric: Annotated[Positive, Field(le=1)] | None = None
    power: Annotated[Number, Field(ge=0)] | None = None
    values: Annotated[tuple[Annotated[Positive, Field(le=1e30)], ...], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give exactly one of geometric, power and values")
        for earlier, later in pairwise(self.values or ()):
            if later > earlier:
                raise ValueError(f"values rise from {earlier:g} to {later:g}. List them in falling order")
        return self

    def eigenvalues(self, count: int) -> Array:
        """The first `count` eigenvalues, or all of them where there are fewer."""
        k = np.arange(1.0, count + 1)
        if self.geometric is not None:
            return self.geometric ** (k - 1)
        return k**-self.power if self.power is not None else np.array(self.values)[:count]


class Series(Section):
    """A target given by its coefficients in the kernel's basis: a list, or γ_k = k^−power for k ≤ modes."""

    coefficients: (
        Annotated[
            tuple[Annotated[Number, Field(ge=-1e30, le=1e30)], ...], Field(min_length=1, max_length=MAX_TARGET_MODES)
        ]
        | None
    ) = None
    power: Annotated[Number, Field(ge=0)] | None = None
    modes: Annotated[Count, Field(le=MAX_TARGET_MODES)] = 1024

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.coefficients is None) == (self.power is None):
            raise ValueError("give exactly one of coefficients and power")
        return self

    def gammas(self) -> Array:
        if self.power is not None:
            return np.arange(1.0, self.modes + 1) ** -self.power
        return np.array(self.coefficients)


def _parse_target(given: Any) -> Expression | Series:
    if isinstance(given, Expression | Series):
        return given
    if isinstance(given, dict):
        return Series.model_validate(given)
    if not isinstance(given, str):
        raise ValueError('write an expression in quotes, such as "cos(x)", or { coefficients = [...] }')
    return Expression(given)


def _dump_target(target: Expression | Series) -> Any:
    return target.text if isinstance(target, Expression) else target.model_dump(mode="json", exclude_none=True)


Target = Annotated[Expression | Series, PlainValidator(_parse_target), PlainSerializer(_dump_target)]
