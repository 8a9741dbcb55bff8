"""Packages that only some commands need."""

import importlib
from typing import Any


def optional(module: str, extra: str, purpose: str) -> Any:
    """Imports a module that comes with one of bigfix's extras."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RuntimeError(f"{purpose} needs `pip install 'bigfix[{extra}]'` ({error})") from None
