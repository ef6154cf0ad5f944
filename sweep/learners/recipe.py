"""The settings that decide a model."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sweep.kernels.base import Features
from sweep.kernels.registry import AnyKernel
from sweep.parsing.section import Count, Number, Section

MAX_MODEL_RANK = 16_384
"""The highest rank of a model. At this rank the Gram matrix alone takes 2 GB."""

Loss = Literal["squared", "hinge", "perceptron"]
Rank = Annotated[Count, Field(le=MAX_MODEL_RANK)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]


def with_python_scalars(values: dict[str, Any]) -> dict[str, Any]:
    """Replace NumPy scalars, such as the items of a parameter grid, by the Python ones that strict fields need."""
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in values.items()}


class Recipe(Section):
    """The settings that decide a model, given its training rows. `function` is its kernel."""

    function: AnyKernel
    features: Features
    rank: Rank
    ridge: Annotated[Number, Field(ge=0)] = 0.0
    standardize: bool = True
    warp: bool = False
    random_state: Seed
    loss: Loss = "squared"

    def __repr__(self) -> str:
        return f"Recipe({', '.join(f'{name}={value!r}' for name, value in self.parameters().items())})"

    def parameters(self) -> dict[str, Any]:
        """Return the arguments of the FiniteRankKRR that follows this recipe. A classifier also takes its loss."""
        left_out = {"function", "standardize", "loss"} | (set() if self.warp else {"warp"})
        kernel = self.function.model_dump(exclude_unset=True)
        if "terms" in kernel:
            kernel["terms"] = list(kernel["terms"])
        return kernel | self.model_dump(exclude=left_out)
