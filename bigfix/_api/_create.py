"""The constructors."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, split
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import device_among, dtype_among, packed
from bigfix._arrays._shaped import require_array
from bigfix._arrays._storing import NOT_REAL, stored_as
from bigfix._memory import _host, _transfer
from bigfix._memory._fill import fill_randomly
from bigfix._memory._storage import Shape, empty
from bigfix._numbers import _convert, _values
from bigfix._numbers._format import integer_format, requested_format
from bigfix._numbers._sizes import GROUP_BITS, LIMB_BITS, round_up, signed_length, whole_number, within_limit
from bigfix._numbers._types import Format
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for
from bigfix._tracing._tree import holds_operands, mapped

ShapeLike = int | Sequence[int]


def checked_shape(shape: Any) -> Shape:
    return tuple(whole_number("a dimension", n, 0) for n in (shape if np.iterable(shape) else (shape,)))


def array(
    values: Any,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """An array of the numbers nearest to `values`: text, any library's real numbers, or bigfix arrays.

    `bits` is rounded up to a multiple of 96. `digits` asks for that many decimals of the fraction instead.
    Where the values hold arrays, what is not given is taken from those.
    """
    if isinstance(values, Complex):
        raise TypeError(NOT_REAL)
    if not holds_operands(values):
        return Array._of(
            stored_as(values, requested_format(bits, digits, int_bits, None), device_for(device), rounds=True)
        )
    if device is not None:
        values = mapped(lambda leaf: leaf.to_device(device) if isinstance(leaf, Array) else leaf, values)
    dtype = dtype_among(values)
    if dtype is None or dtype.fixed or (bits, digits, int_bits) != (None, None, None):
        dtype = requested_format(bits, digits, int_bits, dtype)
    elif not isinstance(values, Array):
        dtype = packed(values)._dtype
    if isinstance(values, Array):
        converted: Array = conversion(dtype)(values)
        return converted
    return Array._of(stored_as(values, dtype, device_among(values), rounds=True))


def complex_array(
    values: Any,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Complex:
    """Like `array`, for values that may also be complex, mpc, or text such as "1.5-2e-3j"."""
    real, imag = (
        array(part, bits=bits, digits=digits, int_bits=int_bits, device=device) for part in split(values)
    )
    if not real._dtype.fixed:
        raise TypeError("give a precision: bits= or digits=")
    return Complex._from_parts(real, imag)


def from_raw(ints: Any, *, bits: int, int_bits: int = LIMB_BITS, device: DeviceLike | None = None) -> Array:
    """An array of the values ints / 2**frac_bits."""
    fmt = Format.checked(bits, int_bits)
    return Array._of(_host.raw_storage(device_for(device), _values.objects(ints), fmt))


def from_ints(ints: Any, *, bits: int | None = None, device: DeviceLike | None = None) -> Array:
    """An array of plain integers, with no fraction. Without `bits` it is just wide enough for them."""
    ints = _values.objects(ints)
    if bits is None:
        bits = max(_values.each(lambda n: signed_length(_values.integer(n)), ints), default=1)
        within_limit(bits, f"an integer of {bits:,} bits")
    fmt = integer_format(whole_number("bits", bits, 1))
    return from_raw(ints, bits=fmt.bits, int_bits=fmt.int_bits, device=device)


def _cut_to(words: _convert.Words, count: int, signed: bool) -> _convert.Words:
    """The low `count` words of each row, if the rest only repeat their sign."""
    sign = (words[..., count - 1 : count].view("<i4") >> 31).view("<u4")
    misfit = (words[..., count:] != sign).any(axis=-1) | (not signed and sign[..., 0] != 0)
    if misfit.any():
        name = _values.element_name(int(misfit.argmax()), misfit.shape)
        raise OverflowError(f"{name} does not fit {32 * count} bits with its sign")
    return words[..., :count]


def words_format(words: NDArray[Any], signed: bool, bits: int | None, int_bits: int) -> tuple[Format, int]:
    """The format for rows of words, and the bits that hold any such row."""
    if words.dtype.kind != "u" or words.dtype.itemsize != 4:
        raise TypeError(f"words must be a uint32 array, not {words.dtype}")
    if not words.ndim or not words.shape[-1]:
        raise ValueError(
            f"words needs a last axis with the words of each number, but has shape {words.shape}"
        )
    needed = 32 * words.shape[-1] + (not signed)
    return Format.checked(round_up(needed, GROUP_BITS) if bits is None else bits, int_bits), needed


def from_words(
    words: Any,
    *,
    signed: bool = True,
    bits: int | None = None,
    int_bits: int = LIMB_BITS,
    device: DeviceLike | None = None,
) -> Array:
    """An array from raw integers given as uint32[..., count], low word first.

    Signed words are two's complement. Without `bits`, the array is just wide enough for any such words.
    """
    words = np.asarray(words)
    fmt, needed = words_format(words, signed, bits, int_bits)
    words = words.astype("<u4", copy=False)
    if needed > fmt.bits:
        words = _cut_to(words, fmt.words, signed)
    return Array._of(_transfer.upload(device_for(device), words, fmt, signed))


def full(
    shape: ShapeLike,
    value: Any,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """An array filled with `value`, which broadcasts to the shape."""
    fill = array(value, bits=bits, digits=digits, int_bits=int_bits, device=device)
    filled: Array = conversion(fill._dtype)(
        fill, out=Array._of(empty(fill.device, checked_shape(shape), fill._dtype))
    )
    return filled


def zeros(
    shape: ShapeLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """An array of zeros."""
    return full(shape, 0, bits=bits, digits=digits, int_bits=int_bits, device=device)


def ones(
    shape: ShapeLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ones."""
    return full(shape, 1, bits=bits, digits=digits, int_bits=int_bits, device=device)


def random(
    shape: ShapeLike,
    *,
    seed: int | None = None,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Uniform numbers in [0, 1), random to the last bit. A seed gives the same ones on every device."""
    fmt = requested_format(bits, digits, int_bits, None)
    if not fmt.frac_bits:
        raise ValueError("random numbers lie in [0, 1), so int_bits must be less than bits")
    return random_fractions(shape, seed, fmt, device)


def random_fractions(shape: ShapeLike, seed: int | None, fmt: Format, device: DeviceLike | None) -> Array:
    seed = secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)
    if seed >= 2**64:
        raise ValueError("seed must be less than 2**64")
    storage = empty(device_for(device), checked_shape(shape), fmt)
    fill_randomly(storage, seed)
    return Array._of(storage)


def isvalid(a: Array | Complex) -> NDArray[np.bool_]:
    """A NumPy mask of the elements that carry no mark, and so can be read."""
    require_array(a, "isvalid")
    return np.asarray(~np.any([_transfer.read_marks(part) for part in a._storages], axis=0))
