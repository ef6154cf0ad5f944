"""The options of a search."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sweep.errors import suggest
from sweep.kernels.dot_product.linear import Linear
from sweep.learners.recipe import Loss, Rank, Seed
from sweep.parsing.section import Count, Number, Section, Whole
from sweep.tables.labels import SideKind
from sweep.tuning.learned.candidates import LEARNING_KERNELS
from sweep.tuning.space import FAMILIES

KERNELS = (*(family.kernel for family in FAMILIES), Linear.name)
"""The names of the kernels that can be searched."""
DEFAULT_KERNELS = ("product_laplace", "rbf", "matern", "laplace", "polynomial", "linear")
METHOD_BUDGET = 16
"""How many kernels a method tries where the options call for one and give no budget."""
SIDE_COLUMNS: dict[str, SideKind] = {"split_by": "label", "time": "time", "weights": "number"}
"""The options that name a column which is no input, and how each is read."""


def _takes_vectors(name: str) -> bool:
    """Return whether the kernel of that name takes rows of numbers."""
    return all(family.member(0, 0).takes_vectors for family in FAMILIES if family.kernel == name)


class Options(Section):
    """The options of a search, which the docstring of `sweep.tune` describes."""

    task: Literal["regression", "classification"] | None = None
    loss: Loss = "squared"
    costs: Annotated[Any, Field(exclude=True)] = None
    positive: str | bool | int | float | None = None
    learned: Annotated[Whole, Field(ge=0)] | None = None
    order: Literal["fixed", "similar"] = "fixed"
    method: Literal["grid", "random", "bayes"] = "grid"
    budget: Annotated[Whole, Field(ge=0, le=2000)] = 0
    kernels: Annotated[tuple[str, ...], Field(min_length=1)] = DEFAULT_KERNELS
    search_rank: Rank = 256
    max_rank: Rank | None = None
    folds: Annotated[Count, Field(ge=2, le=100)] = 5
    holdout: Annotated[Number, Field(ge=1e-6, le=0.5)] = 0.1
    seed: Seed = 0
    split_by: str | Whole | None = None
    time: str | Whole | None = None
    weights: str | Whole | None = None
    groups: str | Whole | None = None

    def __repr__(self) -> str:
        given = [f"{name}={value!r}" for name, value in self if name in self.model_fields_set]
        return f"Options({', '.join(given)})"

    @model_validator(mode="after")
    def _settle_budget(self) -> Self:
        """Give the method a budget if an option asks for it, or if learning alone would not try every kernel named."""
        given, names = self.model_fields_set, set(self.kernels) - {Linear.name}
        can_learn = self.learned != 0 and bool(names & LEARNING_KERNELS)
        if "budget" in given:
            if not (self.budget or can_learn or Linear.name in self.kernels):
                raise ValueError("With budget = 0 and no kernel to learn, there is nothing to try. Give a budget")
            return self
        is_left_out = bool(names) and (not can_learn or ("kernels" in given and not names <= LEARNING_KERNELS))
        if is_left_out or given & {"method", "search_rank"}:
            object.__setattr__(self, "budget", METHOD_BUDGET)
        return self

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
    def side_columns(self) -> dict[str, tuple[str | int, SideKind]]:
        """The argument `side` of `read_table`."""
        return {key: (getattr(self, key), kind) for key, kind in SIDE_COLUMNS.items() if getattr(self, key) is not None}

    @property
    def takes_vectors(self) -> bool:
        """Whether the kernels take rows of numbers. If not, they take one column of text or objects."""
        return _takes_vectors(self.kernels[0])
