"""Copies numbers from one buffer of a device to another, between any two layouts."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bigfix._runtime._device import Runtime
from bigfix._runtime._layout import ROWS, Layout
from bigfix._runtime._source import Source

CHUNK = 24  # words that one work-item of a direct move copies
HEIGHT, WIDTH = 128, 16  # the numbers and words in the tile of a staged move


class Side(NamedTuple):
    """The source or the target of a move; see cl/move.cl."""

    layout: Layout
    buffer: Any
    words: int
    span: int = 0
    pitch: int = 0
    first: int = 0
    listed: Any = None


def new_rows(device: Runtime, count: int, words: int, what: str) -> Side:
    """Room for rows of words as the host has them, with no status bytes."""
    return Side(ROWS, device.allocate(4 * words * count, what), words)


@cache
def _kernel(device: Runtime, path: str, source: Layout, target: Layout, **macros: int) -> Any:
    text = Source(())
    name = text.instance(path, FROM=source.name, TO=target.name, **macros)
    side = (None, *[np.uint32] * 4, *[None] * (path == "move.cl"))
    return device.kernel(text.text(), name, (np.uint32, np.uint32, *side, *side))


def _group(device: Runtime) -> int:
    return min(128, device.hardware.largest_group)


def launch_plain(device: Runtime, kernel: Any, items: int, arguments: list[Any]) -> None:
    """Launches a kernel that only streams through memory."""
    device.launch(kernel, items, _group(device), arguments, cost=100 * items)


def direct(device: Runtime, count: int, source: Side, target: Side, extend: bool = False) -> None:
    kernel = _kernel(device, "move.cl", source.layout, target.layout, CHUNK=CHUNK)
    launch_plain(device, kernel, count * -(-target.words // CHUNK), [count, extend, *source[1:], *target[1:]])


def staged(
    device: Runtime, count: int, source: Side, target: Side, extend: bool = False, pad: int = 1
) -> None:
    """Through local memory. It takes no lists of indices."""
    shape = {"FROM_ADJACENT": source.layout.adjacent, "HEIGHT": HEIGHT, "WIDTH": WIDTH, "PAD": pad}
    kernel = _kernel(device, "transpose.cl", source.layout, target.layout, **shape)
    tiles = -(-count // HEIGHT) * -(-target.words // WIDTH)
    launch_plain(device, kernel, tiles * _group(device), [count, extend, *source[1:-1], *target[1:-1]])


def move(device: Runtime, count: int, source: Side, target: Side, extend: bool = False) -> None:
    """Staging pays on a GPU, for rows that fill half a tile; see docs/layouts.md."""
    layouts = source.layout, target.layout
    turning = ROWS in layouts and any(layout.adjacent for layout in layouts)
    whole = source.listed is None and target.listed is None and 2 * target.words >= WIDTH
    (staged if device.hardware.gpu and turning and whole else direct)(device, count, source, target, extend)
