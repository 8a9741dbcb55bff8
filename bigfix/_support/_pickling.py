"""Keeps pickles loadable when private modules move, since a pickle names a class by its module."""

import sys
from types import ModuleType

# Pickles of release 1f2c2be name these modules at the top of their package. Each key is their folder now.
MOVED = {
    "bigfix": {
        "_runtime": ["_choice"],
        "_tracing": ["_operand"],
        "_arrays": ["_array", "_complex", "_fuse", "_shaped"],
        "_api": [
            "_create",
            "_dot",
            "_files",
            "_functions",
            "_join",
            "_loops",
            "_options",
            "_reductions",
            "_stream",
        ],
    },
    "bigfix_mandelbrot": {"_model": ["_view"], "_iterate": ["_find", "_verify"]},
}


def publish(package: str) -> None:
    """Makes new pickles name the package, which never moves, and adds the module names that old ones use."""
    public = {name: getattr(sys.modules[package], name) for name in sys.modules[package].__all__}
    for name, exported in public.items():
        exported.__module__, exported.__qualname__ = package, name
    for folder, modules in MOVED[package].items():
        for module in modules:
            # The alias gets all public names, since a function may have left the module that it was in.
            alias = sys.modules[f"{package}.{module}"] = ModuleType(f"{package}.{module}")
            vars(alias).update(vars(sys.modules[f"{package}.{folder}.{module}"]) | public)
