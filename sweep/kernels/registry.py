"""Finding the class of each kernel, and reading a kernel from the keys of a workflow."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo, model_serializer, model_validator

import sweep.kernels
from sweep.errors import suggest
from sweep.kernels.base import Kernel, in_recorded_order
from sweep.parsing.section import Section, refuse_unknown_keys


@cache
def kernel_classes() -> dict[str, type[Kernel]]:
    """Return, by name, every subclass of `Kernel` in this package that sets a `name`."""
    classes: dict[str, type[Kernel]] = {}
    for module in walk_packages(sweep.kernels.__path__, "sweep.kernels."):
        for member in vars(import_module(module.name)).values():
            is_kernel = isinstance(member, type(Kernel)) and issubclass(member, Kernel) and "name" in vars(member)
            if not is_kernel:
                continue
            if classes.setdefault(member.name, member) is not member:
                raise TypeError(f"{member} and {classes[member.name]} are both named {member.name!r}. Rename one")
    return dict(sorted(classes.items(), key=lambda item: (item[1].position, item[0])))


def parameter_names() -> list[str]:
    """Return the name of every parameter that some kernel takes."""
    fields = {key: field for kind in kernel_classes().values() for key, field in kind.model_fields.items()}
    return in_recorded_order(fields)


def is_whole_parameter(key: str) -> bool:
    """Return whether some kernel has a parameter of this name that takes only whole numbers."""
    fields = [kind.model_fields[key] for kind in kernel_classes().values() if key in kind.model_fields]
    return any(field.annotation is int for field in fields)


class KernelKeys(Section):
    """A section of a workflow in which a kernel's name and parameters stand beside the section's other keys.

    They are read into the one field `kernel`, and written out side by side again.
    """

    kernel: SerializeAsAny[Kernel]

    @model_validator(mode="before")
    @classmethod
    def _read_kernel(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        name, classes = table.get("kernel"), kernel_classes()
        is_optional = not cls.model_fields["kernel"].is_required()
        is_absent = "kernel" not in table or (name is None and is_optional)
        if not is_absent and not (isinstance(name, str) and name in classes):
            raise ValueError(f"kernel = {name!r} is unknown. {suggest(name, classes)}")
        refuse_unknown_keys(table, ["kernel", *parameter_names(), *cls.model_fields], cls.hidden)

        others = {key: value for key, value in table.items() if key in cls.model_fields and key != "kernel"}
        parameters = {key: value for key, value in table.items() if key not in cls.model_fields}
        if name is None:
            given = sorted(key for key, value in parameters.items() if value is not None)
            if given and is_optional:
                raise ValueError(f'{given[0]} is given without a kernel. Remove it, or add one, such as kernel = "rbf"')
            return others
        shared = sorted(classes[name].model_fields.keys() & cls.model_fields.keys())
        if shared:
            raise TypeError(f"The parameter {shared[0]} of kernel {name!r} is also a key of {cls.__name__}. Rename it")
        return others | {"kernel": _build_kernel(classes[name], parameters, info.context)}

    @model_serializer(mode="wrap")
    def _write_kernel(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        others = dump(self)
        kernel = others.pop("kernel", None) or {}
        return kernel | others


def _build_kernel(kind: type[Kernel], parameters: dict[str, Any], context: Any) -> Kernel:
    """Return the kernel of this class. A parameter that only other kernels take is refused, unless it is None."""
    taken = kind.model_fields
    for key in sorted(parameters):
        if key not in taken and parameters[key] is not None:
            raise ValueError(f"kernel = {kind.name!r} takes no {key}. Remove it: the keys are {', '.join(taken)}")
    return kind.model_validate({key: value for key, value in parameters.items() if key in taken}, context=context)


def parse_kernel(table: dict[str, Any]) -> Kernel:
    """Return the kernel that keys such as {"kernel": "rbf", "lengthscale": 2} describe, or raise an InputError."""
    return KernelKeys.parse(table).kernel


def _as_kernel(given: Any, info: ValidationInfo) -> Kernel:
    if isinstance(given, Kernel):
        return given
    return KernelKeys.model_validate(given, context=info.context).kernel


AnyKernel = Annotated[SerializeAsAny[Kernel], BeforeValidator(_as_kernel)]
"""The type of a field that holds a kernel of any class, given as an instance or as its keys."""
