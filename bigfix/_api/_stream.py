"""Runs a function over host arrays in pieces, while threads copy the next pieces in and the last ones out."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike as NumpyArrayLike
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._memory import _storage, _transfer
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers._sizes import LIMB_BITS, whole_number
from bigfix._numbers._types import Format
from bigfix._runtime import _pinned
from bigfix._runtime._choice import Device, DeviceLike, runtime
from bigfix._runtime._opencl import Buffer, Event
from bigfix._runtime._options import changed, device_for
from bigfix._tracing._tree import Tree

from ._words import words_format

Out = NDArray[Any] | Sequence[NDArray[Any] | None]

PIECE_BYTES = 64 << 20  # the default size of a piece, over all inputs together
AHEAD = 6  # pieces on their way in, and as many on their way out
THREADS = 12  # one thread copies ordinary memory at a fraction of what the bus takes


def _rows(words: NDArray[Any], piece: range) -> NDArray[Any]:
    count = words.shape[-1]
    if words.ndim == 2 or words.flags.c_contiguous:
        return words.reshape(-1, count)[piece.start : piece.stop]
    return words.flat[piece.start * count : piece.stop * count].reshape(-1, count)  # a reshape would copy all


def _send(device: Device, ready: Event, rows: NDArray[Any], buffer: Buffer) -> tuple[Buffer, int]:
    """Writes rows of words to a device buffer, and returns that with the number of words in a row."""
    # The buffer comes from the pool, so work that was queued before `ready` may still be using it.
    with _pinned.channel(runtime(device), ready) as channel:
        channel.write(buffer, rows, "<u4")
    return buffer, rows.shape[1]


def _receive(
    ready: Event, result: Storage, buffer: Buffer, target: NDArray[Any], piece: range, shape: Shape
) -> None:
    """Reads a result into its rows of `target`, or raises the error of its first mark."""
    with _pinned.channel(result.runtime, ready) as channel:
        marks = np.empty((result.size, 1), np.uint8)
        channel.read(marks, result.buffer, "u1", result.form.marks_offset)
        _transfer.refuse_marked(marks, result.dtype, shape, piece.start)
        rows = target.reshape(math.prod(shape), -1)[piece.start : piece.stop]
        channel.read(rows, buffer, f"<i{4 * result.dtype.words}" if result.dtype.host_dtype else "<u4")


def _target(out: object, result: Storage, shape: Shape) -> NDArray[Any]:
    dtype = np.dtype(result.dtype.host_dtype or np.uint32)
    shape = shape if result.dtype.host_dtype else (*shape, result.dtype.words)
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (shape, dtype):
        raise ValueError(
            f"out must be a {dtype} array of shape {shape}, to hold a result of ({result.dtype})"
        )
    if not out.flags.c_contiguous or not out.flags.writeable:
        raise ValueError("out must be writable and C-contiguous")
    return out


def _storages(results: Array | Sequence[Array], device: Device, size: int) -> list[Storage]:
    arrays: Sequence[Tree] = results if isinstance(results, tuple | list) else [results]
    if not all(isinstance(array, Array) for array in arrays):
        raise TypeError(
            "a streamed function must return a real array or a tuple of them, such as z.real, z.imag"
        )
    if any((array.shape, array.device) != ((size,), device) for array in arrays):
        raise ValueError(
            "a streamed function must return one element for each of its piece, on the same device"
        )
    return [array._storage for array in arrays]


class _Pipeline:
    """The steps that move one piece. Each queues its device work here, and leaves the copying to a thread."""

    def __init__(self, device: Device, shape: Shape, threads: ThreadPoolExecutor) -> None:
        self.device, self.runtime, self.shape, self.threads = device, runtime(device), shape, threads

    def _rows_buffer(self, words: int, piece: range) -> Buffer:
        return self.runtime.allocate(4 * words * len(piece), "a piece of a stream")

    def send(self, words: NDArray[Any], piece: range) -> Future[tuple[Buffer, int]]:
        buffer = self._rows_buffer(words.shape[-1], piece)
        return self.threads.submit(_send, self.device, self.runtime.marker(), _rows(words, piece), buffer)

    def arrived(self, sent: Future[tuple[Buffer, int]], piece: range, fmt: Format, signed: bool) -> Array:
        storage = _storage.empty(self.device, (len(piece),), fmt)
        if piece:
            _transfer.from_rows(storage, range(len(piece)), *sent.result(), signed)
        return Array._of(storage)

    def receive(self, result: Storage, target: NDArray[Any], piece: range) -> Future[None]:
        result = _storage.clone(result)  # the function may change its result while it is being read
        buffer = self._rows_buffer(result.dtype.words, piece)
        _transfer.to_rows(buffer, result, range(len(piece)))
        return self.threads.submit(_receive, self.runtime.marker(), result, buffer, target, piece, self.shape)


def _default_piece(device: Device, formats: list[Format]) -> int:
    hardware, size = device._hardware, sum(fmt.bits for fmt in formats) // 8
    busy = max(PIECE_BYTES // size, hardware.units * 256 * hardware.gpu)  # wide numbers must fill a GPU too
    return max(1, min(busy, hardware.memory // (32 * AHEAD) // size))


@overload
def stream(
    function: Callable[..., Array],
    *inputs: NumpyArrayLike,
    out: Out | None = None,
    signed: bool = True,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    piece: int | None = None,
    device: DeviceLike | None = None,
) -> NDArray[Any]: ...
@overload
def stream(
    function: Callable[..., Sequence[Array]],
    *inputs: NumpyArrayLike,
    out: Out | None = None,
    signed: bool = True,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    piece: int | None = None,
    device: DeviceLike | None = None,
) -> tuple[NDArray[Any], ...]: ...
def stream(
    function: Callable[..., Array | Sequence[Array]],
    *inputs: NumpyArrayLike,
    out: Out | None = None,
    signed: bool = True,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    piece: int | None = None,
    device: DeviceLike | None = None,
) -> NDArray[Any] | tuple[NDArray[Any], ...]:
    """Runs an elementwise function over host arrays of any size, a piece at a time.

    Other threads copy the pieces to and from the device while it works.

    Parameters
    ----------
    function : callable
        It is called in order, in this thread, with a 1-d Array for each input. It returns one real array of
        that length, or a tuple of them.
    *inputs : numpy.ndarray of uint32
        Arrays or memory maps of words, as for `from_words`, with numbers of one shape.
    out : numpy.ndarray or tuple of them, optional
        A C-contiguous array or memory map for each result. It may be one of the inputs.
    signed : bool, default True
        Whether the words are two's complement, or unsigned.
    bits : int, optional
        The width of the inputs on the device, which cannot be narrower than their words.
    int_bits : int, default 24
        The width of the inputs' whole part with the sign.
    piece : int, optional
        The number of elements in a piece. By default a piece has about 64 MiB of input.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    numpy.ndarray or tuple of them
        The results on the host: numbers as words, and bools and int64s as themselves.

    Raises
    ------
    ValueError
        If the shapes of the inputs, the results and `out` do not match.
    OverflowError, ZeroDivisionError, ValueError
        If a result is marked. `out` is then partly written.

    Examples
    --------
    >>> words = bf.array([1, 2, 3], bits=96).to_words()
    >>> bf.from_words(bf.stream(bf.square, words))
    Array([1.0, 4.0, 9.0], bits=96, int_bits=24)
    """
    arrays, formats = [np.asarray(words) for words in inputs], []
    for words in arrays:
        fmt, needed = words_format(words, signed, bits, int_bits)
        if needed > fmt.bits:
            raise ValueError(
                f"these words need bits={needed} or more; narrow them with .astype() in the function"
            )
        formats.append(fmt)
    shapes = list(dict.fromkeys(words.shape[:-1] for words in arrays))
    if len(shapes) != 1:
        raise ValueError(
            f"stream takes one or more inputs, with numbers of one shape, not of shapes {shapes}"
        )
    chosen, size = device_for(device), math.prod(shapes[0])
    step = _default_piece(chosen, formats) if piece is None else whole_number("piece", piece, 1)
    starts = range(0, size or 1, step)

    threads = ThreadPoolExecutor(min(THREADS, max(2, os.cpu_count() or 2)), "bigfix stream")
    pipeline = _Pipeline(chosen, shapes[0], threads)
    incoming: deque[list[Future[tuple[Buffer, int]]]] = deque()
    outgoing: deque[list[Future[None]]] = deque()
    targets: list[NDArray[Any]] = []
    try:
        for index, start in enumerate(starts):
            for ahead in starts[index + len(incoming) : index + AHEAD]:
                incoming.append(
                    [pipeline.send(words, range(ahead, min(ahead + step, size))) for words in arrays]
                )
            part = range(start, min(start + step, size))
            with changed(device=chosen):
                results = function(
                    *(
                        pipeline.arrived(s, part, f, signed)
                        for s, f in zip(incoming.popleft(), formats, strict=True)
                    )
                )
            storages = _storages(results, chosen, len(part))
            if not index:
                targets, dtypes = _targets(out, storages, shapes[0], arrays), [s.dtype for s in storages]
            if [storage.dtype for storage in storages] != dtypes:
                raise TypeError("a streamed function must return the same formats for every piece")
            outgoing.append(
                [pipeline.receive(s, t, part) for s, t in zip(storages, targets, strict=True) if part]
            )
            while len(outgoing) > (AHEAD if part.stop < size else 0):
                for received in outgoing.popleft():
                    received.result()
    finally:
        threads.shutdown(cancel_futures=True)
    return tuple(targets) if isinstance(results, tuple | list) else targets[0]


def _targets(
    out: Out | None, results: list[Storage], shape: Shape, inputs: list[NDArray[Any]]
) -> list[NDArray[Any]]:
    given = [None] * len(results) if out is None else out if isinstance(out, tuple | list) else [out]
    if len(given) != len(results):
        raise ValueError(f"the function returns {len(results)} arrays, but out has {len(given)}")
    targets = [_target(array, result, shape) for array, result in zip(given, results, strict=True)]
    for target in targets:
        for words in inputs:
            same = len({(x.ctypes.data, x.shape, x.strides) for x in (target, words)}) == 1
            if np.may_share_memory(target, words) and not same:
                raise ValueError("out may be one of the inputs, but may not overlap one in part")
    return targets
