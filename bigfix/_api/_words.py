"""Makes arrays from rows of 32-bit words, which is the fastest way to the device."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike as NumpyArrayLike
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._memory import _transfer
from bigfix._memory._encoding import are_floats
from bigfix._numbers import _convert, _values
from bigfix._numbers._sizes import GROUP_BITS, LIMB_BITS, round_up
from bigfix._numbers._types import Float, Format, Precise
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for


def _cut_to(words: _convert.Words, count: int, signed: bool) -> _convert.Words:
    """Returns the low `count` words of each row, or raises unless the rest only repeat their sign."""
    sign = (words[..., count - 1 : count].view("<i4") >> 31).view("<u4")
    misfit = (words[..., count:] != sign).any(axis=-1) | (not signed and sign[..., 0] != 0)
    if misfit.any():
        name = _values.element_name(int(misfit.argmax()), misfit.shape)
        raise OverflowError(f"{name} does not fit {32 * count} bits with its sign")
    return words[..., :count]


def words_format(
    words: NDArray[Any], signed: bool, bits: int | None, int_bits: int, floating: bool
) -> tuple[Precise, int]:
    """Returns the format for rows of words, and the number of bits that hold any such row."""
    if words.dtype.kind != "u" or words.dtype.itemsize != 4:
        raise TypeError(f"words must be a uint32 array, not {words.dtype}")
    if not words.ndim or not words.shape[-1]:
        raise ValueError(
            f"words needs a last axis with the words of each number, but has shape {words.shape}"
        )
    needed = 32 * words.shape[-1] + (not signed)
    if floating:
        if bits is None or not signed or int_bits != LIMB_BITS:
            raise TypeError(
                "the words of floats take their precision as bits=, and neither signed= nor int_bits="
            )
        if needed != 32 * (fmt := Float.checked(bits)).words or not are_floats(words, fmt):
            raise ValueError(f"these are not the words that to_words gives for ({fmt})")
        return fmt, needed
    return Format.checked(round_up(needed, GROUP_BITS) if bits is None else bits, int_bits), needed


def from_words(
    words: NumpyArrayLike,
    *,
    signed: bool = True,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    floating: bool = False,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array from raw integers that are given as rows of 32-bit words.

    Parameters
    ----------
    words : numpy.ndarray of uint32
        The words of each number lie along the last axis, low word first.
    signed : bool, default True
        Whether the words are two's complement, or unsigned.
    bits : int, optional
        The width, a multiple of 96. By default it is just enough for any such words.
    int_bits : int, default 24
        The width of the whole part with the sign, a multiple of 24.
    floating : bool, default False
        Whether the words are those that `to_words` gives for floats, whose precision is `bits`.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array, without the last axis of `words`.

    Raises
    ------
    TypeError
        If the words are not uint32.
    OverflowError
        If a number does not fit `bits`.

    Examples
    --------
    >>> bf.from_words(np.array([[0, 0, 256], [0, 0, 384]], np.uint32))
    Array([1.0, 1.5], bits=96, int_bits=24)
    """
    words = np.asarray(words)
    fmt, needed = words_format(words, signed, bits, int_bits, floating)
    words = words.astype("<u4", copy=False)
    if needed > 32 * fmt.words:
        words = _cut_to(words, fmt.words, signed)
    return Array._of(_transfer.upload(device_for(device), words, fmt, signed))
