"""The per-thread choice of device, engine and layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from bigfix._backend._engines import ENGINES

from ._choice import Device, DeviceLike, choose
from ._layout import LAYOUTS, TRANSPOSED, Layout


class Options(NamedTuple):
    device: Device | None = None
    engine: str = "auto"
    layout: Layout = TRANSPOSED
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


def _one_of(name: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


@contextmanager
def options(
    *, device: DeviceLike | None = None, engine: str | None = None, layout: str | None = None
) -> Iterator[None]:
    """Within this block and this thread: where new arrays go, what computes, and how results are laid out.

    None of these changes any bit of a result.
    """
    changes: dict[str, Any] = {}
    if device is not None:
        changes["device"] = choose(device)
    if engine is not None:
        changes["engine"] = _one_of("engine", engine, ["auto", *ENGINES])
    if layout is not None:
        changes["layout"] = LAYOUTS[_one_of("layout", layout, list(LAYOUTS))]
    with changed(**changes):
        yield


@contextmanager
def tuned(**fields: Any) -> Iterator[None]:
    with changed(tuning=(*current().tuning, *fields.items())):
        yield


def device_for(wanted: DeviceLike | None) -> Device:
    return choose(current().device if wanted is None else wanted)
