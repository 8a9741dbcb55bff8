"""Makes random numbers and random integers, which a seed makes the same on every device."""

from __future__ import annotations

import functools
import secrets

import numpy as np

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import Elementwise, conversion, elementwise
from bigfix._arrays._lists import device_among, packed
from bigfix._arrays._shaped import Shaped
from bigfix._integers import _random
from bigfix._memory._fill import random_fractions
from bigfix._memory._storage import form_of
from bigfix._numbers._format import integer_format, narrowest_format, requested_type
from bigfix._numbers._sizes import GROUP_BITS, signed_length, whole_number, within_limit
from bigfix._numbers._types import Float, Format
from bigfix._numbers._values import each, integer, is_integer, objects
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._options import device_for
from bigfix._tracing._operand_types import RealLike
from bigfix._tracing._trace import Symbolic

from ._create import ShapeLike, checked_shape


def random(
    shape: ShapeLike,
    *,
    seed: int | None = None,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes uniform random numbers in [0, 1), which are random to the last bit.

    Parameters
    ----------
    shape : int or sequence of int
        The length of each axis.
    seed : int, optional
        A number in [0, 2**64), which gives the same values on every device.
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
        If the format has no fraction, or the seed is out of range.

    Examples
    --------
    >>> a = bf.random(3, seed=1, bits=96)
    >>> all(0 <= x < 1 for x in a.tolist())
    True
    """
    fmt = requested_type(bits, digits, int_bits, floating, None)
    if isinstance(fmt, Float):
        return conversion(fmt)(_fractions(shape, seed, narrowest_format(1, fmt.bits), device))
    if fmt.holds_only_integers:
        raise ValueError("random numbers lie in [0, 1), so int_bits must be less than bits")
    return _fractions(shape, seed, fmt, device)


def _fractions(shape: ShapeLike, seed: int | None, fmt: Format, device: DeviceLike | None) -> Array:
    seed = secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)
    if seed >= 2**64:
        raise ValueError("seed must be less than 2**64")
    return Array._of(random_fractions(form_of(device_for(device), checked_shape(shape), fmt), seed))


def _width(bound: object, excluded: int) -> int:
    """Returns the signed bit length of a bound, less 1 if the bound itself is `excluded`."""
    if isinstance(bound, Shaped):
        return bound._dtype.as_number.bits
    lengths = each(lambda n: signed_length(integer(n) - excluded), objects(bound))
    return max(lengths, default=1)


@functools.lru_cache(maxsize=64)
def _between(fmt: Format) -> Elementwise[Array]:
    return elementwise(functools.partial(_random.between, fmt))


def randint(
    low: RealLike,
    high: RealLike,
    shape: ShapeLike,
    *,
    seed: int | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes uniform random integers in [low, high). They are not fit for cryptographic keys.

    Parameters
    ----------
    low, high : int or array_like
        The bounds, of any size, which broadcast to the shape.
    shape : int or sequence of int
        The length of each axis.
    seed : int, optional
        A number in [0, 2**64), which gives the same values on every device.
    device : Device, int or {"cpu", "gpu"}, optional
        The device for the array, by default that of the current options.

    Returns
    -------
    Array
        Integers as wide as the bounds need. Where arrays of bounds give an empty range, they are marked.

    Raises
    ------
    ValueError
        If two ints give an empty range, or a bound does not broadcast to the shape.

    Examples
    --------
    >>> n = bf.randint(0, 10**20, 3, seed=1)
    >>> all(0 <= x < 10**20 for x in n.to_ints())
    True
    """
    shape, bounds = checked_shape(shape), [packed(low), packed(high)]
    for bound in bounds:
        if isinstance(bound, Symbolic):
            raise TypeError("randint makes an array, so it takes no traced bounds; pass its result in")
        if np.broadcast_shapes(np.shape(bound), shape) != shape:
            raise ValueError(f"a bound of shape {np.shape(bound)} does not broadcast to shape {shape}")
    if all(map(is_integer, bounds)) and not bounds[0] < bounds[1]:
        raise ValueError("randint needs low < high")
    fmt = integer_format(within_limit(max(_width(bounds[0], 0), _width(bounds[1], 1)), "a bound"))
    wider = Format(fmt.bits + _random.SPARE_BITS + GROUP_BITS, GROUP_BITS)
    fractions = _fractions(shape, seed, wider, device_among(bounds) if device is None else device)
    return _between(fmt)(*bounds, fractions)
