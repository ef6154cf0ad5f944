"""The values of a workflow's `type` key, and the class of each.

Each file in `mercer/types` is one type and has that type's name. The files are listed without being imported, so that a
sweep loads only the types that it uses.
"""

from functools import cache
from importlib import import_module
from inspect import getmembers, isabstract, isclass
from pkgutil import iter_modules

from sweep.problems.mercer import types
from sweep.problems.spec import ProblemSpec

TYPE_MODULES = {
    **{module.name: f"{types.__name__}.{module.name}" for module in iter_modules(types.__path__)},
    "table": "sweep.problems.table.spec",
}
"""The name of the module that defines each type."""


@cache
def spec_class(type_name: str) -> type[ProblemSpec]:
    """Import a type's module, and return the one concrete `ProblemSpec` that it defines."""
    module = import_module(TYPE_MODULES[type_name])
    defined = [member for _, member in getmembers(module, isclass) if member.__module__ == module.__name__]
    specs = [member for member in defined if issubclass(member, ProblemSpec) and not isabstract(member)]
    if len(specs) != 1:
        raise TypeError(f"{module.__name__} defines {len(specs)} concrete subclasses of ProblemSpec. Define one.")
    return specs[0]
