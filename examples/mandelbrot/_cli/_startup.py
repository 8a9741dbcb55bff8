"""Shortens the command's start, which takes longer than a quick render."""

import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module, util


def _defer_bigfix() -> None:
    """Installs `bigfix` as a lazy package, so that its runtime can be imported without all the rest.

    The package's own code runs when a public name is first asked for.
    """
    spec = util.find_spec("bigfix")
    assert spec
    package = sys.modules["bigfix"] = util.module_from_spec(spec)

    def load(name: str) -> object:
        if name.startswith("_") or not spec.loader:
            raise AttributeError(name)
        del package.__getattr__
        spec.loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load


def imported_app() -> Callable[..., object]:
    """Imports and returns the click application, while the OpenCL drivers open in the background."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start one for each core
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")  # NVIDIA's driver would set up eight queues
    gc.disable()
    words = [word.lower().partition("=")[0] for word in sys.argv[1:]]
    renders = words[:1] == ["render"] and "bigfix" not in sys.modules
    if renders:
        _defer_bigfix()
    if renders and not {"--device", "--help"}.intersection(words) and "PYOPENCL_CTX" not in os.environ:
        from bigfix._runtime import _head_start

        _head_start.begin()
        # No compiled module can be loaded while the other drivers are, so these come first.
        for name in "click", "decimal", "gmpy2", "json", "queue", "subprocess":
            import_module(name)
        from bigfix._runtime import _drivers

        _drivers.load_in_background()
    from ._cli import app

    gc.freeze()
    gc.enable()
    return app
