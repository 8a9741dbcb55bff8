"""Imports the packages that only some commands need, and says how to install one that is missing."""

import importlib
from types import ModuleType


def optional(module: str, extra: str, purpose: str) -> ModuleType:
    """Imports a module that comes with one of bigfix's extras."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RuntimeError(f"{purpose} needs `pip install 'bigfix[{extra}]'` ({error})") from None
