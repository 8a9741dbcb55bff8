"""Reads many Python ints at once, straight from the interpreter's memory.

Python's own ways to get the bytes of an int go byte by byte, and take nearly as long as a product in gmpy2.
But CPython keeps an int as its type, a signed length and digits of 30 bits, and NumPy can gather those.
Nothing is written, and nothing outside an int is read. `readable` first tries it on known values.
"""

import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from ._values import Objects

DIGIT_BITS = 30
TYPE_AT, LENGTH_AT, DIGITS_AT = 8, 16, 24  # bytes from the start of an int


def _gathered(addresses: NDArray[np.int64], size: int) -> NDArray[np.void]:
    """Reads `size` bytes from each address. The view spans the gaps between them, which are never touched."""
    low = int(addresses.min())
    count = int(addresses.max()) - low + 1
    interface = {"data": (low, True), "shape": (count,), "strides": (1,), "typestr": f"|V{size}"}
    return np.asarray(SimpleNamespace(__array_interface__=interface))[addresses - low]


def digit_count(bits: int) -> int:
    return -(-bits // DIGIT_BITS)


def digit_rows(ints: Objects, bits: int) -> NDArray[np.uint32] | None:
    """Returns a row for each int of a flat array: its 30-bit digits, lowest first, and then 1 if negative.

    It returns None unless all are plain ints with a magnitude below 2**(bits - 1).
    """
    addresses, most = np.frombuffer(ints.tobytes(), np.int64), digit_count(bits)
    if (_gathered(addresses + TYPE_AT, 8).view(np.int64) != id(int)).any():
        return None
    field = _gathered(addresses + LENGTH_AT, 8).view(np.int64)
    lengths, negative = (
        (field >> 3, field & 3 == 2) if sys.version_info >= (3, 12) else (abs(field), field < 0)
    )
    if lengths.max() > most:
        return None
    rows = np.zeros((len(ints), most + 1), np.uint32)
    for length in (np.flatnonzero(np.bincount(lengths)[1:]) + 1).tolist():
        (these,) = np.nonzero(lengths == length)
        digits = _gathered(addresses[these] + DIGITS_AT, 4 * length)
        rows[:, :length].view(digits.dtype)[these, 0] = digits
    rows[:, most] = negative
    return None if rows[:, most - 1].max() >> (bits - 1) % DIGIT_BITS else rows


@cache
def readable() -> bool:
    """Returns whether this interpreter lays out its ints as `digit_rows` expects."""
    sizes = object.__basicsize__, int.__basicsize__, *sys.int_info[:2]
    if sys.implementation.name != "cpython" or sizes != (LENGTH_AT, DIGITS_AT, DIGIT_BITS, 4):
        return False
    known = [0, *(sign * 7**k for k in range(33) for sign in (1, -1))]
    expected = [[abs(n) >> DIGIT_BITS * k & (1 << DIGIT_BITS) - 1 for k in range(4)] + [n < 0] for n in known]
    rows = digit_rows(np.array(known, object), 96)
    return rows is not None and rows.tolist() == expected
