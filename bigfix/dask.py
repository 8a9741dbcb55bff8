"""Runs bigfix over the blocks of Dask arrays. It needs the extra `dask`."""

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from ._array import Array
from ._choice import DeviceLike
from ._create import from_words
from ._format import LIMB_BITS, Format
from ._fuse import fuse
from ._options import options

__all__ = ["map_blocks"]


class _OnWords:
    """A function of bigfix arrays as a function of NumPy arrays of words, which can be sent to a worker."""

    def __init__(self, function: Callable[..., Any], int_bits: int, device: DeviceLike | None) -> None:
        self._function, self._int_bits, self._device = function, int_bits, device

    def __reduce__(self) -> tuple[Any, ...]:
        # A fused function holds compiled kernels, so the function that it was made from goes instead.
        fused = getattr(self._function, "__code__", None) is fuse(abs).__code__
        plain = vars(self._function)["__wrapped__"] if fused else self._function
        return _rebuilt, (plain, fused, self._int_bits, self._device)

    def __call__(self, *blocks: NDArray[np.uint32]) -> NDArray[Any]:
        with options(device=self._device):
            result = self._function(*(from_words(block, int_bits=self._int_bits) for block in blocks))
        if not isinstance(result, Array):
            raise TypeError(f"the function must return one bigfix array, not {type(result).__name__}")
        return result.to_words() if isinstance(result._dtype, Format) else np.asarray(result)


def _rebuilt(function: Callable[..., Any], fused: bool, *settings: Any) -> _OnWords:
    return _OnWords(fuse(function) if fused else function, *settings)


def map_blocks(
    function: Callable[..., Any], *words: Any, int_bits: int = LIMB_BITS, device: int | str | None = None
) -> Any:
    """Lazily applies an elementwise function of bigfix arrays to Dask arrays of uint32[..., words].

    The arrays broadcast against each other, apart from their last axis. Each block is read as by
    `from_words`, on the worker's `device`. The result is a Dask array of words, or of bool or int64 if the
    function returns those. To learn which, the function is first called here on empty arrays.
    """
    arrays = [da.asarray(array) for array in words]
    if not arrays:
        raise TypeError("map_blocks needs at least one array of words")
    for position, array in enumerate(arrays):
        if array.dtype != np.uint32 or not array.ndim:
            raise TypeError(
                f"array {position} must be uint32[..., words], not {array.dtype}{list(array.shape)}"
            )
    empties = [np.empty((0, array.shape[-1]), np.uint32) for array in arrays]
    sample = _OnWords(function, int_bits, None)(*empties)
    if sample.shape[:1] != (0,):
        raise ValueError("the function must work element by element, and so keep the shape of its arguments")
    result_axes = {"result": sample.shape[1]} if sample.ndim > 1 else {}
    signature = f"{','.join(f'(words{i})' for i in range(len(arrays)))}->({''.join(result_axes)})"
    return da.apply_gufunc(
        _OnWords(function, int_bits, device),
        signature,
        *(array.rechunk({array.ndim - 1: -1}) for array in arrays),
        output_dtypes=sample.dtype,
        output_sizes=result_axes,
        allow_rechunk=True,
    )
