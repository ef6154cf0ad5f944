"""A kernel K(x, x′) as a workflow names it, whatever its inputs."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_serializer, model_validator

from sweep.errors import suggest
from sweep.parsing.section import Count, Number, Positive, Section
from sweep.parsing.user_code import Definition

MAX_TERMS = 16
KernelName = Literal[
    "linear", "polynomial", "rbf", "laplace", "matern", "nngp", "ntk", "sigmoid", "sum", "product", "custom"
]
Features = Literal["eigen", "nystroem", "random"]
"""How a kernel on rows of numbers gets a finite rank."""
PARAMETERS: dict[str, tuple[str, ...]] = {
    "linear": ("scale",),
    "polynomial": ("scale", "lengthscale", "degree", "offset"),
    "rbf": ("scale", "lengthscale"),
    "laplace": ("scale", "lengthscale"),
    "matern": ("scale", "lengthscale", "nu"),
    "nngp": ("scale", "lengthscale", "depth"),
    "ntk": ("scale", "lengthscale", "depth"),
    "sigmoid": ("scale", "lengthscale", "offset"),
    "sum": ("scale", "terms"),
    "product": ("scale", "terms"),
    "custom": ("scale", "function"),
}
"""The parameters that each kernel takes."""
EVERY_PARAMETER = frozenset().union(*PARAMETERS.values())


class Kernel(Section):
    """`scale` times the named kernel. With s = x·x′/ℓ² and r = ‖x − x′‖/ℓ, where ℓ is `lengthscale`:

    linear      x·x′
    polynomial  (s + offset)^degree
    rbf         exp(−r²/2)
    laplace     exp(−r)
    matern      2^(1−ν)/Γ(ν) · z^ν K_ν(z), with z = √(2ν)·r
    nngp, ntk   those of a ReLU network on x/ℓ with `depth` hidden layers, no biases and He scaling, so that
                K(x, x) is ‖x/ℓ‖² and (depth + 1)·‖x/ℓ‖²
    sigmoid     tanh(s + offset)
    custom      function(X, Z), the matrix between two arrays of rows
    """

    kernel: KernelName
    lengthscale: Annotated[Positive, Field(ge=1e-30, le=1e30)] | None = None
    degree: Annotated[Count, Field(le=64)] = 2
    offset: Annotated[Number, Field(ge=-1e30, le=1e30)] = 1.0
    nu: Annotated[Number, Field(ge=0.1, le=20)] = 1.5
    depth: Annotated[Count, Field(le=32)] = 1
    scale: Annotated[Positive, Field(ge=1e-30, le=1e30)] = 1.0
    terms: Annotated[tuple["Kernel", ...], Field(max_length=MAX_TERMS)] = ()
    function: Definition | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_kernel(cls, table: Any) -> Any:
        name = table.get("kernel") if isinstance(table, dict) else None
        if name is not None and name not in get_args(KernelName):
            raise ValueError(f"kernel = {name!r} is unknown. {suggest(name, PARAMETERS)}")
        return table

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        taken = PARAMETERS.get(self.kernel, ())
        for key in sorted(EVERY_PARAMETER.difference(taken) & self.model_fields_set):
            if getattr(self, key) is None:
                continue
            if not taken:
                raise ValueError(f'{key} is given without a kernel. Remove it, or add one, such as kernel = "rbf"')
            raise ValueError(f"kernel = {self.kernel!r} takes no {key}. Remove it: the keys are {', '.join(taken)}")
        if "terms" in taken and not self.terms:
            raise ValueError(
                f'a {self.kernel} needs terms. Add terms = [{{ kernel = "rbf" }}, {{ kernel = "linear" }}]'
            )
        if "function" in taken and self.function is None:
            raise ValueError('a custom kernel needs a function. Add function = "file.py:name"')
        return self

    @model_serializer(mode="wrap")
    def _omit_foreign_parameters(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        foreign = EVERY_PARAMETER.difference(PARAMETERS.get(self.kernel, ()))
        return {key: value for key, value in dump(self).items() if key not in foreign}

    @property
    def leaves(self) -> list["Kernel"]:
        """Every kernel within this one that is not itself a sum or a product."""
        return [leaf for term in self.terms for leaf in term.leaves] or [self]

    @property
    def is_custom(self) -> bool:
        """Whether any part is a user's code."""
        return any(leaf.function is not None for leaf in self.leaves)

    @property
    def default_features(self) -> Features:
        return "eigen" if self.kernel == "linear" else "nystroem"

    def with_default_lengthscale(self, value: float) -> Self:
        """This kernel with `value` for every lengthscale that was not given."""
        if self.terms:
            return self.model_copy(update={"terms": tuple(term.with_default_lengthscale(value) for term in self.terms)})
        if self.lengthscale is None and "lengthscale" in PARAMETERS.get(self.kernel, ()):
            return self.model_copy(update={"lengthscale": float(value)})
        return self
