"""The kernel that a user's own function computes."""

from typing import Any

import numpy as np
from pydantic import model_validator

from sweep.arrays import Array
from sweep.errors import ProblemError
from sweep.kernels.vector import VectorKernel
from sweep.parsing.loading import describe_failure
from sweep.parsing.user_code import Definition


class Custom(VectorKernel):
    """The kernel whose matrix between two arrays of rows X and Z is `function(X, Z)`."""

    name = "custom"
    position = 11

    function: Definition

    @model_validator(mode="before")
    @classmethod
    def _require_function(cls, table: Any) -> Any:
        if isinstance(table, dict) and table.get("function") is None:
            raise ValueError('a custom kernel needs a function. Add function = "file.py:name"')
        return table

    def unscaled_matrix(self, X: Array, Z: Array) -> Array:
        name = self.function.name
        try:
            values = np.array(self.function.load()(X, Z), float)
        except Exception as error:
            raise ProblemError(f"function: {name}(X, Z) raised {describe_failure(error)}. Correct it") from None
        if values.shape != (len(X), len(Z)):
            raise ProblemError(
                f"function: {name}(X, Z) gave shape {values.shape} for {len(X)} and {len(Z)} rows. "
                "Return the matrix of K(x, z) between the rows of X and of Z"
            )
        if not np.isfinite(values).all():
            raise ProblemError(f"function: {name}(X, Z) gave {values[~np.isfinite(values)][0]}. Return finite values")
        return values
