"""Runs bigfix over the blocks of Dask arrays, whose last axis holds the words of each number.

It needs the extra `dask`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from ._api import _dot
from ._api._options import options
from ._api._words import from_words
from ._arrays._array import Array
from ._numbers._format import with_whole_part
from ._numbers._sizes import GROUP_BITS, LIMB_BITS, within_limit
from ._numbers._types import Format, promote
from ._runtime._choice import DeviceLike

__all__ = ["map_blocks", "matmul"]

DaskArray: TypeAlias = Any  # Dask's stubs are partial


def _checked(words: Sequence[DaskArray]) -> list[DaskArray]:
    """Returns the operands as Dask arrays in which no number is split between blocks."""
    arrays = [da.asarray(array) for array in words]
    for position, array in enumerate(arrays):
        if array.dtype != np.uint32 or not array.ndim:
            raise TypeError(
                f"array {position} must be uint32[..., words], not {array.dtype}{list(array.shape)}"
            )
    return [array.rechunk({array.ndim - 1: -1}) for array in arrays]


def _on_words(
    function: Callable[..., Array],
    sizes: dict[str, Any],
    device: DeviceLike | None,
    *blocks: NDArray[np.uint32],
) -> NDArray[Any]:
    with options(device=device):
        result = function(*(from_words(block, **sizes) for block in blocks))
    if not isinstance(result, Array):
        raise TypeError(f"the function must return one bigfix array, not {type(result).__name__}")
    return np.asarray(result) if result._dtype.host_dtype else result.to_words()


def map_blocks(
    function: Callable[..., Array],
    *words: DaskArray,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    floating: bool = False,
    device: int | str | None = None,
) -> DaskArray:
    """Lazily applies an elementwise function of bigfix arrays to Dask arrays of words.

    Parameters
    ----------
    function : callable
        It takes an Array for each operand, and returns one real Array. It is first called here on empty
        arrays, to learn the type of its result.
    *words : dask.array.Array of uint32
        The operands, each block of which is read as by `from_words`. They broadcast, apart from their last
        axis.
    bits : int, optional
        The operands' width, or their precision if they are floats.
    int_bits : int, default 24
        The width of the operands' whole part with the sign.
    floating : bool, default False
        Whether the words are those that `to_words` gives for floats.
    device : int or {"cpu", "gpu"}, optional
        The device that each worker uses, by default its own best one.

    Returns
    -------
    dask.array.Array
        The results: numbers as words, and bools and int64s as themselves.

    Raises
    ------
    TypeError
        If an operand is not of uint32, or the function does not return one real array.
    ValueError
        If the function is not elementwise.

    Examples
    --------
    >>> import bigfix.dask
    >>> words = bf.array([1, 2, 3], bits=96).to_words()
    >>> bf.from_words(bigfix.dask.map_blocks(bf.square, words).compute())
    Array([1.0, 4.0, 9.0], bits=96, int_bits=24)
    """
    if not (arrays := _checked(words)):
        raise TypeError("map_blocks needs at least one array of words")
    empties = [np.empty((0, array.shape[-1]), np.uint32) for array in arrays]
    sizes = {"bits": bits, "int_bits": int_bits, "floating": floating}
    sample = _on_words(function, sizes, None, *empties)
    if sample.shape[:1] != (0,):
        raise ValueError("the function must work element by element, and so keep the shape of its arguments")
    result_axes = {"result": sample.shape[1]} if sample.ndim > 1 else {}
    signature = f"{','.join(f'(words{i})' for i in range(len(arrays)))}->({''.join(result_axes)})"
    return da.apply_gufunc(
        partial(_on_words, function, sizes, device),
        signature,
        *arrays,
        output_dtypes=sample.dtype,
        output_sizes=result_axes,
        allow_rechunk=True,
    )


def _exact_products(
    formats: list[Format], bits: int, device: DeviceLike | None, a: NDArray[np.uint32], b: NDArray[np.uint32]
) -> NDArray[np.uint32]:
    """Returns the exact matrix product of two blocks' raw integers, with an axis of length 1 to sum over."""
    x, y = (
        from_words(block, bits=fmt.bits, int_bits=fmt.bits, device=device)
        for block, fmt in zip((a, b), formats, strict=True)
    )
    return np.expand_dims(_dot.matmul(x, y, int_bits=bits).to_words(), -2)


def _added(
    device: DeviceLike | None, words: NDArray[np.uint32], axis: tuple[int, ...], keepdims: bool
) -> NDArray[np.uint32]:
    return np.asarray(from_words(words, device=device).sum(axis, keepdims=keepdims).to_words())


def _blockwise(
    product: Callable[..., NDArray[Any]], a: DaskArray, b: DaskArray, words: int, k: tuple[str, ...]
) -> DaskArray:
    """Multiplies blocks. With `k`, each block along the summed axis gives its own entry on a new axis."""
    stack = tuple(map(str, range(len(np.broadcast_shapes(a.shape[:-3], b.shape[:-3])))))
    return da.blockwise(
        product,
        (*stack, "row", "column", *k, "sum"),
        *(a, (*stack[len(stack) + 3 - a.ndim :], "row", "k", "a")),
        *(b, (*stack[len(stack) + 3 - b.ndim :], "k", "column", "b")),
        new_axes={"sum": words},
        adjust_chunks=dict.fromkeys(k, 1),
        concatenate=True,
        meta=np.empty((0,) * (len(stack) + 3 + len(k)), np.uint32),
    )


def _in_exact_pieces(
    a: DaskArray, b: DaskArray, formats: list[Format], fmt: Format, device: int | str | None
) -> DaskArray:
    bits = within_limit(sum(each.bits for each in formats) + GROUP_BITS, "the exact sum of these products")
    products = _blockwise(partial(_exact_products, formats, bits, device), a, b, bits // 32, ("k",))
    meta, added = np.empty((0,) * (products.ndim - 1), np.uint32), partial(_added, device)
    sums = da.reduction(
        products, added, added, axis=products.ndim - 2, dtype=np.uint32, split_every=4, meta=meta
    )
    rounded = partial(Array.astype, bits=fmt.bits, int_bits=fmt.int_bits)
    return map_blocks(rounded, sums, int_bits=bits - sum(each.frac_bits for each in formats), device=device)


def matmul(
    a: DaskArray,
    b: DaskArray,
    *,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    floating: bool = False,
    result_int_bits: int | None = None,
    device: int | str | None = None,
) -> DaskArray:
    """Lazily multiplies Dask arrays of words as real matrices, with the bits of `bigfix.matmul`.

    The products of the blocks and their sums are exact, and each entry is rounded once at the end. So the
    result does not depend on the chunks.

    Parameters
    ----------
    a, b : dask.array.Array of uint32
        Vectors, matrices or stacks, each block of which is read as by `from_words`.
    bits : int, optional
        The operands' width, or their precision if they are floats.
    int_bits : int, default 24
        The width of the operands' whole part with the sign.
    floating : bool, default False
        Whether the words are those that `to_words` gives for floats.
    result_int_bits : int, optional
        The width of the result's whole part, which is `int_bits` in `bigfix.matmul`.
    device : int or {"cpu", "gpu"}, optional
        The device that each worker uses, by default its own best one.

    Returns
    -------
    dask.array.Array of uint32
        The words of the product.

    Raises
    ------
    TypeError
        If an operand is not of uint32.
    ValueError
        If the shapes do not match.

    Examples
    --------
    >>> import bigfix.dask
    >>> words = bf.array([1, 2, 3], bits=96).to_words()
    >>> bf.from_words(bigfix.dask.matmul(words, words).compute())
    Array(14.0, bits=96, int_bits=24)
    """
    a, b = _checked([a, b])
    _dot.check_aligned(a.shape[:-1], b.shape[:-1])
    sizes: dict[str, Any] = {"bits": bits, "int_bits": int_bits, "floating": floating}
    dtypes = [from_words(np.empty((0, x.shape[-1]), np.uint32), **sizes)._dtype for x in (a, b)]
    fmt = promote(*dtypes) if result_int_bits is None else with_whole_part(promote(*dtypes), result_int_bits)
    vector_axes = (-3,) * (a.ndim == 2) + (-2,) * (b.ndim == 2)
    a, b = a[None] if a.ndim == 2 else a, b[:, None] if b.ndim == 2 else b
    if floating:  # an exact sum of floats has no bounded width, so each task takes whole rows and columns
        product = partial(_on_words, _dot.matmul, sizes, device)
        return _blockwise(product, a, b, fmt.words, ()).squeeze(vector_axes)
    return _in_exact_pieces(a, b, [each.as_number for each in dtypes], fmt.as_number, device).squeeze(
        vector_axes
    )
