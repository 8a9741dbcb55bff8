"""Makes arrays from host values, from raw integers, or filled with one value."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex, split
from bigfix._arrays._fuse import conversion
from bigfix._arrays._lists import device_among, dtype_among, packed
from bigfix._arrays._storing import NOT_REAL, stored_as
from bigfix._memory import _host
from bigfix._memory._storage import Shape, blank
from bigfix._numbers import _values
from bigfix._numbers._format import integer_format, requested_type
from bigfix._numbers._sizes import LIMB_BITS, signed_length, whole_number, within_limit
from bigfix._numbers._types import Format
from bigfix._numbers._values import HostValue
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for
from bigfix._tracing._operand_types import ArrayLike, RealLike
from bigfix._tracing._tree import holds_operands, mapped

ShapeLike = int | Sequence[int]


def checked_shape(shape: HostValue) -> Shape:
    return tuple(whole_number("a dimension", n, 0) for n in (shape if np.iterable(shape) else (shape,)))


def array(
    values: RealLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array of the numbers nearest to some values.

    Where the values are or hold bigfix arrays, those supply the keywords that are left out.

    Parameters
    ----------
    values : array_like
        Text such as "1.5e-9" or "1/3", real numbers of any library, bigfix arrays, or nested sequences of
        those. A float counts at its exact binary value.
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array, with each value rounded once.

    Raises
    ------
    TypeError
        If no precision is given, or a value is not a real number.
    ValueError
        If a value is NaN, infinite, or text that is no number.
    OverflowError
        If a host value is outside the range that `int_bits` gives.

    Examples
    --------
    >>> bf.array([2, "0.1", "1/3"], bits=96)
    Array([2.0, 0.1, 0.33333333333333333333...], bits=96, int_bits=24)
    """
    if isinstance(values, Complex):
        raise TypeError(NOT_REAL)
    if not holds_operands(values):
        return Array._of(
            stored_as(
                values,
                requested_type(bits, digits, int_bits, floating, None),
                device_for(device),
                rounds=True,
            )
        )
    if device is not None:
        values = mapped(lambda leaf: leaf.to_device(device) if isinstance(leaf, Array) else leaf, values)
    dtype = dtype_among(values)
    if dtype is None or dtype.has_precision or floating or (bits, digits, int_bits) != (None, None, None):
        dtype = requested_type(bits, digits, int_bits, floating, dtype)
    elif not isinstance(values, Array):
        dtype = packed(values)._dtype
    if isinstance(values, Array):
        return conversion(dtype)(values)
    return Array._of(stored_as(values, dtype, device_among(values), rounds=True))


def complex_array(
    values: ArrayLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Complex:
    """Makes a complex array of the numbers nearest to some values.

    Parameters
    ----------
    values : array_like
        What `array` takes, and also complex numbers of any library, or text such as "1.5-2e-3j".
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Complex
        A new array, with each part rounded once.

    Raises
    ------
    TypeError
        If no precision is given, or a value is not a number.
    ValueError
        If a value is NaN, infinite, or text that is no number.
    OverflowError
        If a host value is outside the range that `int_bits` gives.

    Examples
    --------
    >>> bf.complex_array(["0.1-2j", 1j, 3], bits=96)
    Complex([0.1-2.0j, 0.0+1.0j, 3.0+0.0j], bits=96, int_bits=24)
    """
    real, imag = (
        array(part, bits=bits, digits=digits, int_bits=int_bits, floating=floating, device=device)
        for part in split(values)
    )
    if not real._dtype.has_precision:
        raise TypeError("give a precision: bits= or digits=")
    return Complex._from_parts(real, imag)


def from_raw(
    ints: RealLike, *, bits: int, int_bits: int = LIMB_BITS, device: DeviceLike | None = None
) -> Array:
    """Makes an array from raw integers, which are its values times 2**frac_bits.

    Parameters
    ----------
    ints : int or nested sequences of int
        The raw integers.
    bits : int
        The width, a multiple of 96.
    int_bits : int, default 24
        The width of the whole part with the sign, a multiple of 24.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array, with nothing rounded.

    Raises
    ------
    TypeError
        If a value is not an integer.
    OverflowError
        If an integer does not fit `bits` with its sign.
    ValueError
        If the sizes are not those of a format.

    Examples
    --------
    >>> bf.from_raw([2**72, -(2**70)], bits=96)
    Array([1.0, -0.25], bits=96, int_bits=24)
    """
    fmt = Format.checked(bits, int_bits)
    return Array._of(_host.raw_storage(device_for(device), _values.objects(ints), fmt))


def from_ints(ints: RealLike, *, bits: int | None = None, device: DeviceLike | None = None) -> Array:
    """Makes an array of integers, which has no fraction.

    Parameters
    ----------
    ints : int or nested sequences of int
        The integers, of any size.
    bits : int, optional
        The width, which is rounded up to a multiple of 96. By default it is just enough.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array whose `int_bits` equals its `bits`.

    Raises
    ------
    TypeError
        If a value is not an integer.
    OverflowError
        If an integer does not fit `bits` with its sign.

    Examples
    --------
    >>> bf.from_ints([3, -(10**18)])
    Array([3, -1000000000000000000], bits=96, int_bits=96)
    """
    ints = _values.objects(ints)
    if bits is None:
        bits = max(_values.each(lambda n: signed_length(_values.integer(n)), ints), default=1)
        within_limit(bits, f"an integer of {bits:,} bits")
    fmt = integer_format(whole_number("bits", bits, 1))
    return from_raw(ints, bits=fmt.bits, int_bits=fmt.int_bits, device=device)


def full(
    shape: ShapeLike,
    value: RealLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array that is filled with a value.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis.
    value : array_like
        The value, or values that broadcast to the shape.
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array.

    Raises
    ------
    TypeError
        If no precision is given, or both `bits` and `digits` are.
    ValueError
        If a value is NaN, infinite, or text that is no number.
    OverflowError
        If a host value is outside the range that `int_bits` gives.

    Examples
    --------
    >>> bf.full(2, "0.1", bits=96)
    Array([0.1, 0.1], bits=96, int_bits=24)
    """
    fill = array(value, bits=bits, digits=digits, int_bits=int_bits, floating=floating, device=device)
    return conversion(fill._dtype)(fill, out=Array._of(blank(fill.device, checked_shape(shape), fill._dtype)))


def zeros(
    shape: ShapeLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array of zeros.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis.
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array.

    Raises
    ------
    TypeError
        If no precision is given, or both `bits` and `digits` are.

    Examples
    --------
    >>> bf.zeros(2, bits=96)
    Array([0.0, 0.0], bits=96, int_bits=24)
    """
    return full(shape, 0, bits=bits, digits=digits, int_bits=int_bits, floating=floating, device=device)


def empty(
    shape: ShapeLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array to be filled later. Unlike NumPy's, it holds zeros.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis.
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array.

    Raises
    ------
    TypeError
        If no precision is given, or both `bits` and `digits` are.

    Examples
    --------
    >>> bf.empty((2, 3), bits=96).shape
    (2, 3)
    """
    return full(shape, 0, bits=bits, digits=digits, int_bits=int_bits, floating=floating, device=device)


def ones(
    shape: ShapeLike,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array of ones.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis.
    bits : int, optional
        The width, which is rounded up to a multiple of 96.
    digits : int, optional
        The number of decimals in the fraction, instead of `bits`.
    int_bits : int, optional
        The width of the whole part with the sign, which is rounded up to a multiple of 24. The default is 24.
    floating : bool, optional
        Whether to make floats, of which `bits` or `digits` is then the precision.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        A new array.

    Raises
    ------
    TypeError
        If no precision is given, or both `bits` and `digits` are.

    Examples
    --------
    >>> bf.ones(2, bits=96)
    Array([1.0, 1.0], bits=96, int_bits=24)
    """
    return full(shape, 1, bits=bits, digits=digits, int_bits=int_bits, floating=floating, device=device)
