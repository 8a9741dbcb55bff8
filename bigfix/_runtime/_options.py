"""The per-thread choice of device, engine and layout, and of what a mark does."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from ._choice import Device, DeviceLike, choose
from ._layout import Layout


class Options(NamedTuple):
    device: Device | None = None
    engine: str = "auto"
    layout: Layout | None = None  # None leaves it to the width and the device
    raises: bool = False  # whether an operation that makes a mark raises its error
    tuning: tuple[tuple[str, Any], ...] = ()  # fields of Engine to override, for tests and benchmarks


_current = ContextVar("bigfix options", default=Options())  # noqa: B039 (a tuple is immutable)
current = _current.get


@contextmanager
def changed(**changes: Any) -> Iterator[None]:
    token = _current.set(current()._replace(**changes))
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def tuned(**fields: Any) -> Iterator[None]:
    with changed(tuning=(*current().tuning, *fields.items())):
        yield


def device_for(wanted: DeviceLike | None) -> Device:
    return choose(current().device if wanted is None else wanted)
