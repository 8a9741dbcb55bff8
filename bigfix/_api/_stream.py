"""Runs a function over host arrays in pieces, which _pipelines.py carries there and back."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike as NumpyArrayLike
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._memory import _storage
from bigfix._memory._storage import Shape, Storage
from bigfix._numbers._sizes import LIMB_BITS, whole_number
from bigfix._runtime._choice import Device, DeviceLike, has_driver
from bigfix._runtime._options import changed, current, device_for
from bigfix._tracing._tree import Tree

from ._pipelines import AHEAD, InTurn, Overlapping
from ._words import words_format

Out = NDArray[Any] | Sequence[NDArray[Any] | None]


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


@overload
def stream(
    function: Callable[..., Array],
    *inputs: NumpyArrayLike,
    out: Out | None = None,
    signed: bool = True,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    floating: bool = False,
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
    floating: bool = False,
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
    floating: bool = False,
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
    floating : bool, default False
        Whether the words are those that `to_words` gives for floats, whose precision is `bits`.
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
        fmt, needed = words_format(words, signed, bits, int_bits, floating)
        if needed > 32 * fmt.words:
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
    engine, large = current().engine, any(_storage.is_large(size, fmt) for fmt in formats)
    overlaps = large and has_driver(chosen) if engine == "auto" else engine != "host"
    pipeline = (Overlapping if overlaps else InTurn)(chosen, shapes[0], signed)
    step = pipeline.default_piece(formats) if piece is None else whole_number("piece", piece, 1)
    starts = range(0, size or 1, step)

    incoming: deque[list[Callable[[], Array]]] = deque()
    outgoing: deque[list[Callable[[], None]]] = deque()
    targets: list[NDArray[Any]] = []
    try:
        for index, start in enumerate(starts):
            for ahead in starts[index + len(incoming) : index + AHEAD]:
                early = range(ahead, min(ahead + step, size))
                incoming.append([pipeline.send(*each, early) for each in zip(arrays, formats, strict=True)])
            part = range(start, min(start + step, size))
            with changed(device=chosen):
                results = function(*[arrived() for arrived in incoming.popleft()])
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
                    received()
    finally:
        pipeline.close()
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
