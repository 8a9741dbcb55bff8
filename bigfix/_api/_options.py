"""Lets a user choose the device, the engine, the layout, and whether marks raise at once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from bigfix._backend._cutoffs import ENGINES
from bigfix._runtime._choice import DeviceLike, choose
from bigfix._runtime._layout import LAYOUTS
from bigfix._runtime._options import AUTOMATIC, changed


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
    """Sets options for the calls that this thread makes within a `with` block.

    None of them changes any bit of a result. One that is left out stays as it is.

    Parameters
    ----------
    device : Device, int or {"cpu", "gpu"}, optional
        The device for new arrays.
    engine : str, optional
        What computes: "host" for gmpy2, "device" for kernels, or "auto" for whichever is quicker. The others
        force one engine of the device on elementwise kernels: "resident", "blocked", "words", "doubles",
        "ifma", "tensor", "warpgroup", "team" or "transform".
    layout : str, optional
        The order of the words in new arrays: "transposed", "transposed3", "tiled", "rows" or "padded".
    marks : {"keep", "raise"}, optional
        With "raise", a call that would mark an element raises that mark's error instead. Each call then waits
        for its result.

    Raises
    ------
    ValueError
        If a value is none of these.

    Examples
    --------
    >>> with bf.options(marks="raise"):  # doctest: +ELLIPSIS
    ...     1 / bf.array([4, 0], bits=96)
    Traceback (most recent call last):
        ...
    ZeroDivisionError: element [1] comes from a division by zero...
    """
    changes: dict[str, object] = {}
    if device is not None:
        changes["device"] = choose(device)
    if engine is not None:
        changes["engine"] = _one_of("engine", engine, [*AUTOMATIC, *ENGINES])
    if layout is not None:
        changes["layout"] = LAYOUTS[_one_of("layout", layout, list(LAYOUTS))]
    if marks is not None:
        changes["raises"] = _one_of("marks", marks, ["keep", "raise"]) == "raise"
    with changed(**changes):
        yield
