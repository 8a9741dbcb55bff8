"""Runs bigfix over the blocks of Dask arrays. It needs the extra `dask`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from ._api._create import from_words
from ._api._options import options
from ._arrays._array import Array
from ._numbers._sizes import LIMB_BITS
from ._runtime._choice import DeviceLike

__all__ = ["map_blocks"]


def _on_words(
    function: Callable[..., Any], int_bits: int, device: DeviceLike | None, *blocks: NDArray[np.uint32]
) -> NDArray[Any]:
    with options(device=device):
        result = function(*(from_words(block, int_bits=int_bits) for block in blocks))
    if not isinstance(result, Array):
        raise TypeError(f"the function must return one bigfix array, not {type(result).__name__}")
    return result.to_words() if result._dtype.fixed else np.asarray(result)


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
    sample = _on_words(function, int_bits, None, *empties)
    if sample.shape[:1] != (0,):
        raise ValueError("the function must work element by element, and so keep the shape of its arguments")
    result_axes = {"result": sample.shape[1]} if sample.ndim > 1 else {}
    signature = f"{','.join(f'(words{i})' for i in range(len(arrays)))}->({''.join(result_axes)})"
    return da.apply_gufunc(
        partial(_on_words, function, int_bits, device),
        signature,
        *(array.rechunk({array.ndim - 1: -1}) for array in arrays),
        output_dtypes=sample.dtype,
        output_sizes=result_axes,
        allow_rechunk=True,
    )
