"""Renders deep zooms into the Mandelbrot set on any OpenCL device or the host, as images and as films.

Make a `View` or read one with `read_location`, `render` it, and `colour` or `save` the result. `find` zooms
to a minibrot, `film` makes a zoom film, and `verify` checks pixels in full precision with bigfix.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import Rendering, colour, film, find, load, read_location, render, save, verify, write_location
    from ._iterate._find import Minibrot
    from ._iterate._verify import Verdict
    from ._model._view import View

__all__ = [
    "Minibrot",
    "Rendering",
    "Verdict",
    "View",
    "colour",
    "film",
    "find",
    "load",
    "read_location",
    "render",
    "save",
    "verify",
    "write_location",
]
_HOMES = {"Minibrot": "._iterate._find", "Verdict": "._iterate._verify"}


def _found_in(module: str, name: str) -> object:
    """Imports the public names when the first is asked for, so that the command can open the GPU first."""
    if name.startswith("_"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    for each in __all__:
        globals()[each] = getattr(import_module(_HOMES.get(each, "._api"), __name__), each)
    import_module("bigfix._support._pickling").publish(__name__)
    globals().pop("__getattr__", None)
    return getattr(sys.modules[module], name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


globals()["__getattr__"] = partial(_found_in, __name__)
for _old in (f"{__name__}.{name}" for name in ("_view", "_find", "_verify")):  # which released pickles name
    vars(sys.modules.setdefault(_old, ModuleType(_old)))["__getattr__"] = partial(_found_in, _old)
