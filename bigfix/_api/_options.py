"""The user's way to choose a device, an engine and a layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bigfix._backend._cutoffs import ENGINES
from bigfix._runtime._choice import DeviceLike, choose
from bigfix._runtime._layout import LAYOUTS
from bigfix._runtime._options import changed


def _one_of(name: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


@contextmanager
def options(
    *,
    device: DeviceLike | None = None,
    engine: str | None = None,
    layout: str | None = None,
    marks: str | None = None,
) -> Iterator[None]:
    """Within this block and this thread: where new arrays go, what computes, and how results are laid out.

    None of these changes any bit of a result. With `marks="raise"`, an operation that would mark an element
    raises the error of that mark instead.
    """
    changes: dict[str, Any] = {}
    if device is not None:
        changes["device"] = choose(device)
    if engine is not None:
        changes["engine"] = _one_of("engine", engine, ["auto", *ENGINES])
    if layout is not None:
        changes["layout"] = LAYOUTS[_one_of("layout", layout, list(LAYOUTS))]
    if marks is not None:
        changes["raises"] = _one_of("marks", marks, ["keep", "raise"]) == "raise"
    with changed(**changes):
        yield
