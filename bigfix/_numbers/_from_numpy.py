"""Converts whole arrays of NumPy's floats and signed integers to rows of words, where nothing is rounded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._binary import BIAS
from ._convert import Words
from ._types import Dtype, Float

Mask = NDArray[np.bool_]


def _floats(mantissas: NDArray[np.float64], exponents: NDArray[np.int32], fmt: Float) -> Words:
    fraction = np.ldexp(abs(mantissas), 53).astype(np.uint64) << np.uint64(12)  # which drops the leading 1
    header = np.where(mantissas == 0, 0, exponents.astype(np.int64) + (BIAS - 1))
    words = np.zeros((len(mantissas), fmt.words), "<u4")
    top = [
        np.where(mantissas < 0, -fraction, fraction).view(np.int64),
        np.where(mantissas < 0, -header - (fraction > 0), header),
    ]
    words[:, -4:] = np.column_stack(top).astype("<i8").view("<u4")
    return words


def _shifted(mantissas: NDArray[np.int64], shifts: NDArray[np.int32], count: int) -> Words:
    """Returns mantissas * 2**shifts in `count` words. It must fit them, and no shift may be negative."""
    lowest, bits = np.divmod(shifts, 32)
    # A mantissa spans three words, and its sign fills those above.
    words = np.negative(np.arange(count) > np.where(mantissas < 0, lowest, count)[:, None], dtype="<u4")
    rows, high = np.arange(len(mantissas)), mantissas >> 32 - bits
    for k, word in (2, high >> 32), (1, high), (0, mantissas << bits):
        words[rows, np.minimum(lowest + k, count - 1)] = word
    return words


def exact_words(values: NDArray[Any], dtype: Dtype) -> tuple[Words, Mask] | None:
    """Returns the words of the flattened values, and a mask of those that are left out as too small.

    It returns None for another kind of array, or if a value may be too large or too long.
    """
    if values.dtype.kind not in "if" or values.itemsize > 8:
        return None
    mantissas, exponents = np.frexp(values.astype(np.float64).ravel())
    if not np.isfinite(mantissas).all() or (values.dtype.kind == "i" and exponents.max() > 53):
        return None
    if isinstance(dtype, Float):
        return (
            (_floats(mantissas, exponents, dtype), np.zeros(values.size, bool)) if dtype.bits >= 53 else None
        )
    if exponents.max() >= dtype.as_number.int_bits:
        return None
    shifts = exponents + (dtype.frac_bits - 53)
    scaled = np.ldexp(mantissas, 53 + shifts.clip(-54, 0))
    return _shifted(scaled.astype(np.int64), shifts.clip(0), dtype.words), scaled != np.rint(scaled)
