"""Modular arithmetic, common divisors, primes and random integers."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import elementwise
from bigfix._arrays._lists import device_among, packed
from bigfix._arrays._shaped import Shaped
from bigfix._integers import _bits, _folding, _gcd, _modular, _primes, _random
from bigfix._integers._basics import in_words
from bigfix._numbers._format import integer_format
from bigfix._numbers._sizes import GROUP_BITS, signed_length, within_limit
from bigfix._numbers._types import Format
from bigfix._numbers._values import each, integer, is_integer, objects
from bigfix._runtime import _options
from bigfix._runtime._checks import WrongResults
from bigfix._runtime._choice import DeviceLike
from bigfix._runtime._compile import Refused
from bigfix._tracing._operand import FUNCTIONS
from bigfix._tracing._trace import Symbolic, active_trace

from ._create import ShapeLike, checked_shape, isvalid, random_fractions
from ._functions import define

NUMPY_NAMES = "gcd", "lcm", "bitwise_count"
mulmod, invmod = define(_modular, "mulmod"), define(_modular, "invmod")
gcd, lcm, isqrt = define(_gcd, "gcd"), define(_gcd, "lcm"), define(_bits, "isqrt")
bit_length, bitwise_count = define(_bits, "bit_length"), define(_bits, "bitwise_count")


def _measured(m: Any) -> int | None:
    """The bits of the longest integer in an array, rounded up to whole words."""
    if not isinstance(m, Array) or not m.size or m._dtype.frac_bits:
        return None
    longest = bit_length(m).max()
    return in_words(int(longest)) if isvalid(longest) else None


@functools.lru_cache(maxsize=64)
def _for_length(function: Callable[..., Any], measured: int | None) -> Callable[..., Any]:
    return elementwise(lambda *terms: function(*terms, measured))


def _by_folding(x: Any, e: Any, m: Any, measured: int | None, out: Shaped | None) -> Any:
    """The powers, or None if that method is not for them. It takes one modulus for all."""
    if active_trace.get() or _options.current().engine != "auto":
        return None
    if is_integer(m):
        bits = in_words(int(m).bit_length())
    elif measured and m.size == 1:
        bits = measured
    else:
        return None
    if not (
        _folding.LEAST_BITS <= bits <= _folding.MOST_BITS and _folding.suits(device_among(x, e, m)._hardware)
    ):
        return None
    bases, exponents = _for_length(_folding.prepared, bits)(x, e, m)
    if not bases.size or (method := _folding.method_for(bits, exponents.bits)) is None:
        return None
    size = abs(int(m if is_integer(m) else m.ravel().to_ints()[0]))
    try:
        bases = Array._of(_folding.powers(bases._storage, exponents._storage, size, method))
    except (Refused, WrongResults):
        return None
    return _for_length(_folding.finished, bits)(bases, m, out=out)


def powmod(x: Any, e: Any, m: Any, *, out: Shaped | None = None) -> Any:
    """pow(x, e, m), as wide as m. Its time depends on the values, so it does not keep a secret."""
    measured = _measured(m)
    folded = _by_folding(x, e, m, measured, out)
    return _for_length(_modular.powmod, measured)(x, e, m, out=out) if folded is None else folded


def is_prime(n: Any, *, out: Shaped | None = None) -> Any:
    """The Baillie-PSW test. It is exact below 2**64, and no larger number is known that it gets wrong."""
    return _for_length(_primes.is_prime, _measured(n))(n, out=out)


def _width(bound: Any, excluded: int) -> int:
    if isinstance(bound, Shaped):
        return bound._dtype.as_number.bits
    lengths = each(lambda n: signed_length(integer(n) - excluded), objects(bound))
    return max(lengths, default=1)


@functools.lru_cache(maxsize=64)
def _between(fmt: Format) -> Callable[..., Any]:
    return elementwise(functools.partial(_random.between, fmt))


def randint(
    low: Any, high: Any, shape: ShapeLike, *, seed: int | None = None, device: DeviceLike | None = None
) -> Array:
    """Uniform integers in [low, high). A seed gives the same ones on every device. They are not fit for keys.

    The bounds are ints or arrays, which broadcast to the shape. The result is as wide as they need.
    """
    shape, bounds = checked_shape(shape), [packed(low), packed(high)]
    for bound in bounds:
        if isinstance(bound, Symbolic):
            raise TypeError("randint makes an array, so it takes no traced bounds; pass its result in")
        if np.broadcast_shapes(np.shape(bound), shape) != shape:
            raise ValueError(f"a bound of shape {np.shape(bound)} does not broadcast to shape {shape}")
    if all(map(is_integer, bounds)) and not low < high:
        raise ValueError("randint needs low < high")
    fmt = integer_format(within_limit(max(_width(bounds[0], 0), _width(bounds[1], 1)), "a bound"))
    wider = Format(fmt.bits + _random.SPARE_BITS + GROUP_BITS, GROUP_BITS)
    fractions = random_fractions(shape, seed, wider, device_among(bounds) if device is None else device)
    numbers: Array = _between(fmt)(*bounds, fractions)
    return numbers


FUNCTIONS["powmod"] = powmod
