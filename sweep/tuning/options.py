"""What a user can set about a search."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from sweep.errors import suggest
from sweep.kernels.dot_product.linear import Linear
from sweep.learners.model import Rank, Seed
from sweep.parsing.section import Count, Number, Section
from sweep.tuning.space import FAMILIES

KERNELS = (*(family.kernel for family in FAMILIES), Linear.name)


class Options(Section):
    method: Literal["grid", "random", "bayes"] = "grid"
    budget: Annotated[Count, Field(le=2000)] = 16
    kernels: Annotated[tuple[str, ...], Field(min_length=1)] = ("rbf", "matern", "laplace", "polynomial", "linear")
    search_rank: Rank = 256
    max_rank: Rank = 768
    folds: Annotated[Count, Field(ge=2, le=100)] = 5
    holdout: Annotated[Number, Field(ge=1e-6, le=0.5)] = 0.1
    seed: Seed = 0

    @field_validator("kernels", mode="before")
    @classmethod
    def _split_names(cls, kernels: Any) -> Any:
        return [name.strip() for name in kernels.split(",")] if isinstance(kernels, str) else kernels

    @field_validator("kernels")
    @classmethod
    def _refuse_unknown_names(cls, kernels: tuple[str, ...]) -> tuple[str, ...]:
        for name in kernels:
            if name not in KERNELS:
                raise ValueError(f"{name!r} cannot be searched. {suggest(name, KERNELS)}")
        return kernels
