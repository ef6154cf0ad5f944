"""The `spectrum` key: a kernel's eigenvalues, given as a rule or a list."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from sweep.arrays import Array
from sweep.parsing.section import Number, Positive, Section


class Spectrum(Section):
    """The eigenvalues λ_k for k = 1, 2, …: geometric^(k−1), k^−power, or the listed values."""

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
        """Return the first `count` eigenvalues, or all of them if there are fewer."""
        k = np.arange(1.0, count + 1)
        if self.geometric is not None:
            return self.geometric ** (k - 1)
        if self.power is not None:
            return k**-self.power
        return np.array(self.values)[:count]
