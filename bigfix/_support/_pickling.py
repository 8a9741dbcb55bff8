"""Keeps pickles working while modules move. A pickle names a function or a class by its module."""

import sys
from types import ModuleType

# The modules that pickles of release 1f2c2be name, and the folders that they are in now.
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
    """Lets old pickles find the package's modules, and makes new ones name the package, which never moves."""
    public = {name: getattr(sys.modules[package], name) for name in sys.modules[package].__all__}
    for name, exported in public.items():
        exported.__module__, exported.__qualname__ = package, name
    for folder, modules in MOVED[package].items():
        for module in modules:
            # With all public names, since a function may have left the module that it was in.
            alias = sys.modules[f"{package}.{module}"] = ModuleType(f"{package}.{module}")
            vars(alias).update(vars(sys.modules[f"{package}.{folder}.{module}"]) | public)
