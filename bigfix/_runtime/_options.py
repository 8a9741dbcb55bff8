"""The settings behind `bigfix.options`: device, engine, layout, and whether a mark raises an error.

They live in a context variable, so each thread and each asyncio task has its own.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from ._choice import Device, DeviceLike, choose, runtime
from ._layout import Layout

AUTOMATIC = "auto", "host", "device"  # the values of `engine` that name none of a device's engines


class Options(NamedTuple):
    device: Device | None = None
    engine: str = "auto"
    layout: Layout | None = None  # None leaves it to the width and the device
    raises: bool = False  # whether an operation that makes a mark raises its error
    tuning: tuple[tuple[str, Any], ...] = ()  # fields of Engine to override, for tests and benchmarks

    @property
    def forces_engine(self) -> bool:
        """Whether the user has named one of the device's engines."""
        return self.engine not in AUTOMATIC


def _default_engine() -> str:
    if (engine := os.environ.get("BIGFIX_ENGINE") or "auto") not in AUTOMATIC:
        raise ValueError(f"BIGFIX_ENGINE must be one of {', '.join(AUTOMATIC)}, not {engine!r}")
    return engine


_current = ContextVar("bigfix options", default=Options(engine=_default_engine()))  # noqa: B039 (a tuple is immutable)
current = _current.get


@contextmanager
def changed(**changes: Any) -> Iterator[None]:
    """Replaces fields of the current `Options` for the length of the block."""
    token = _current.set(current()._replace(**changes))
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def tuned(**fields: object) -> Iterator[None]:
    """Overrides fields of every engine for the length of the block, for tests and benchmarks."""
    with changed(tuning=(*current().tuning, *fields.items())):
        yield


def device_for(wanted: DeviceLike | None) -> Device:
    """Resolves a `device=` argument, where None means that of the current options.

    A device that the user has picked from the list is opened, so that its faults show at once.
    """
    device = choose(current().device if wanted is None else wanted)
    if device._found and not device._runtime:
        runtime(device)
    return device
