"""The functions of arrays of integers: modular arithmetic, common divisors, primes and bit counts."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from bigfix._arrays._array import Array
from bigfix._arrays._call import FEW
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._arrays._lists import arrays_in, device_among
from bigfix._integers import _bits, _folding, _modular, _primes
from bigfix._integers import _gcd as _gcd_steps
from bigfix._integers._basics import in_words
from bigfix._numbers._values import is_integer
from bigfix._runtime import _options
from bigfix._runtime._checks import WrongResults
from bigfix._runtime._choice import has_driver
from bigfix._runtime._compile import Refused
from bigfix._runtime._offload import OPEN_SECONDS
from bigfix._tracing._operand_types import RealLike
from bigfix._tracing._trace import active_trace
from bigfix._tracing._tree import Tree

from ._comparisons import isvalid
from ._defining import real_only

_mulmod = real_only(_modular.mulmod)


def mulmod(x: RealLike, y: RealLike, m: RealLike, *, out: Array | None = None) -> Array:
    """Returns x * y % m, elementwise, with no overflow on the way.

    Parameters
    ----------
    x, y, m : array_like of int
        Arrays without a fraction or ints of any size, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The residues, as wide as `m` and with its sign. A modulus of zero is marked.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.mulmod(bf.from_ints([3, 2**90]), 2**90, 1001).to_ints()
    [465, 1]
    """
    return _mulmod(x, y, m, out=out)


_invmod = real_only(_modular.invmod)


def invmod(x: RealLike, m: RealLike, *, out: Array | None = None) -> Array:
    """Returns the modular inverse `pow(x, -1, m)`, elementwise.

    Parameters
    ----------
    x, m : array_like of int
        Arrays without a fraction or ints of any size, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The inverses, as wide as `m`. They are marked where there is none, or where `m` is zero.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.invmod(bf.from_ints([3, 5]), 10)
    Array([7, domain], bits=96, int_bits=96)
    """
    return _invmod(x, m, out=out)


_gcd = real_only(_gcd_steps.gcd)


def gcd(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns the greatest common divisor, elementwise.

    Parameters
    ----------
    x, y : array_like of int
        Arrays without a fraction or ints of any size, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The divisors, which are never negative, and as wide as the wider operand.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.gcd(bf.from_ints([12, -(10**20)]), 18).to_ints()
    [6, 2]
    """
    return _gcd(x, y, out=out)


_lcm = real_only(_gcd_steps.lcm)


def lcm(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns the least common multiple, elementwise.

    Parameters
    ----------
    x, y : array_like of int
        Arrays without a fraction or ints of any size, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The multiples, which are never negative, and as wide as both operands together.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.lcm(bf.from_ints([4, -5]), 6).to_ints()
    [12, 30]
    """
    return _lcm(x, y, out=out)


_isqrt = real_only(_bits.isqrt)


def isqrt(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the greatest integer whose square is at most x, elementwise.

    Parameters
    ----------
    x : array_like of int
        An array without a fraction, or ints of any size.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The roots. The root of a negative number is marked.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.isqrt(bf.from_ints([99, 10**20])).to_ints()
    [9, 10000000000]
    """
    return _isqrt(x, out=out)


_bit_length = real_only(_bits.bit_length)


def bit_length(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the number of bits in |x| without leading zeros, elementwise.

    Parameters
    ----------
    x : array_like of int
        An array without a fraction, or ints of any size.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The lengths, as int64.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.bit_length(bf.from_ints([0, -5, 2**90]))
    Array([0, 3, 91], dtype=int64)
    """
    return _bit_length(x, out=out)


_bitwise_count = real_only(_bits.bitwise_count)


def bitwise_count(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the number of bits that are set in |x|, elementwise.

    Parameters
    ----------
    x : array_like of int
        An array without a fraction, or ints of any size.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The counts, as int64.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.bitwise_count(bf.from_ints([0, -5, 2**90 - 1]))
    Array([0, 2, 90], dtype=int64)
    """
    return _bitwise_count(x, out=out)


def _measured(m: object) -> int | None:
    """Returns the bit length of an array's longest integer, rounded up to whole words, if it is known."""
    if not isinstance(m, Array) or not m.size or not m._dtype.holds_only_integers:
        return None
    longest = bit_length(m).max()
    return in_words(int(longest)) if isvalid(longest) else None


@functools.lru_cache(maxsize=64)
def _for_length(function: Callable[..., object], measured: int | None) -> Elementwise[Any]:
    """Returns an operation as an elementwise function, for moduli of at most `measured` bits."""
    return elementwise(lambda *terms: function(*terms, measured))


def _by_folding(x: RealLike, e: RealLike, m: Tree, measured: int | None, out: Array | None) -> Array | None:
    """Returns the powers by bigfix/_integers/_folding.py, or None if that method does not suit the call.

    It needs one modulus for all elements.
    """
    engine = _options.current().engine
    if active_trace.get() or engine not in ("auto", "device"):
        return None
    if is_integer(m):
        bits = in_words(int(m).bit_length())
    elif measured and m.size == 1:
        bits = measured
    else:
        return None
    if not _folding.LEAST_BITS <= bits <= _folding.MOST_BITS:
        return None
    device, count = device_among(x, e, m), max((a.size for a in arrays_in([x, e])), default=0)
    worth_asking = device._runtime or count * _folding.host_seconds(bits, bits) > OPEN_SECONDS
    if engine == "auto" and not (count >= FEW and worth_asking and has_driver(device)):
        return None
    if not _folding.suits(device._hardware):
        return None
    bases, exponents = _for_length(_folding.prepared, bits)(x, e, m)
    if not bases.size or (method := _folding.method_for(bits, exponents.bits)) is None:
        return None
    size = abs(int(m if is_integer(m) else m.ravel().to_ints()[0]))
    try:
        bases = Array._of(_folding.powers(bases._storage, exponents._storage, size, method))
    except (Refused, WrongResults):
        return None
    finished: Elementwise[Array] = _for_length(_folding.finished, bits)
    return finished(bases, m, out=out)


def powmod(x: RealLike, e: RealLike, m: RealLike, *, out: Array | None = None) -> Array:
    """Returns the modular power `pow(x, e, m)`, elementwise.

    Its time depends on the values, so it does not keep a secret.

    Parameters
    ----------
    x, e, m : array_like of int
        The bases, exponents and moduli, which broadcast together: arrays without a fraction, or ints of any
        size. A negative exponent takes the modular inverse first.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The residues, as wide as `m` and with its sign. They are marked where `m` is zero, or where a negative
        exponent meets a base that has no inverse.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.powmod(bf.from_ints([2, 3]), 10**20, 1_000_003).to_ints()
    [371599, 182834]
    """
    measured = _measured(m)
    if (folded := _by_folding(x, e, m, measured, out)) is not None:
        return folded
    general: Elementwise[Array] = _for_length(_modular.powmod, measured)
    return general(x, e, m, out=out)


def is_prime(n: RealLike, *, out: Array | None = None) -> Array:
    """Tests each element for primality, by the Baillie-PSW test.

    The test is exact below 2**64, and no larger number is known that it gets wrong.

    Parameters
    ----------
    n : array_like of int
        An array without a fraction, or ints of any size.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        An array of bool.

    Raises
    ------
    TypeError
        If an operand has a fraction, or is complex.

    Examples
    --------
    >>> bf.is_prime(bf.from_ints([2**89 - 1, 561]))
    Array([True, False], dtype=bool)
    """
    test: Elementwise[Array] = _for_length(_primes.is_prime, _measured(n))
    return test(n, out=out)
