"""The options of a search."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from sweep.errors import suggest
from sweep.kernels.dot_product.linear import Linear
from sweep.learners.model import Rank, Seed
from sweep.parsing.section import Count, Number, Section
from sweep.tuning.space import FAMILIES

KERNELS = (*(family.kernel for family in FAMILIES), Linear.name)
"""The names of the kernels that can be searched."""


def _takes_vectors(name: str) -> bool:
    """Return whether the kernel of that name takes rows of numbers."""
    return all(family.member(0, 0).takes_vectors for family in FAMILIES if family.kernel == name)


class Options(Section):
    """The options of a search, which the docstring of `sweep.tune` describes."""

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
    def _check_names(cls, kernels: tuple[str, ...]) -> tuple[str, ...]:
        for name in kernels:
            if name not in KERNELS:
                raise ValueError(f"{name!r} cannot be searched. {suggest(name, KERNELS)}")
        on_vectors = [name for name in kernels if _takes_vectors(name)]
        on_objects = [name for name in kernels if name not in on_vectors]
        if on_vectors and on_objects:
            raise ValueError(f"{on_vectors[0]!r} takes numbers and {on_objects[0]!r} does not. Search them separately")
        return kernels

    @property
    def takes_vectors(self) -> bool:
        """Whether the kernels take rows of numbers. If not, they take one column of text or objects."""
        return _takes_vectors(self.kernels[0])
