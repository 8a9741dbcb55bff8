"""Powers, roots, exponentials and logarithms."""

# A float counts as a complex too, so the overloads for real and for complex operands have to overlap.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from typing import cast, overload

from bigfix._arrays._array import Array
from bigfix._arrays._complex import Complex
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._arrays._shaped import Shaped
from bigfix._elementary import _complex, _real
from bigfix._elementary._power import real_power
from bigfix._floats import _complex_power, _functions
from bigfix._numbers._values import integer, is_integer
from bigfix._ops import _power
from bigfix._ops import _sqrt as _root
from bigfix._ops._complex_arithmetic import RealOrComplex
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._operand_types import ArrayLike, ComplexLike, RealLike
from bigfix._tracing._trace import Traced, TracedComplex

from . import _internal
from ._defining import any_floating, as_floats_if_integers, real_only, real_or_complex


def _record_power(x: RealOrComplex, n: RealOrComplex) -> object:
    """Records x ** n for an exponent that is not known until the program runs."""
    if isinstance(n, TracedComplex):
        raise TypeError("an exponent must be real; write bigfix.exp(w * bigfix.log(z)) for z ** w")
    is_integer = bool(n.sort.int_bits) if isinstance(n, Hosted) else not n.type.has_precision
    x, exponent = as_floats_if_integers((x, n), always=False)
    n = cast(Term, exponent)
    if any_floating((x, n)) and not isinstance(x, TracedComplex):
        return _functions.power(x, n, is_integer)
    if is_integer and isinstance(x, TracedComplex) and any_floating(x):
        return _complex_power.power(x, n)
    if is_integer:
        return _power.varying_power(x, n)
    if isinstance(x, TracedComplex):
        raise TypeError(
            "the exponent of a complex number must be an integer; write bigfix.exp(y * bigfix.log(z))"
        )
    return real_power(x, n)


_varying_power: Elementwise[Array | Complex] = elementwise(_record_power)


@overload
def power(x: RealLike, n: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def power(x: ComplexLike, n: RealLike, *, out: Complex | None = None) -> Complex: ...
def power(x: ArrayLike, n: RealLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns x ** n, elementwise.

    An exponent that is an int or an int64 is done by squaring and multiplying, with each step rounded. Any
    other gives the exact power, rounded once.

    Parameters
    ----------
    x : array_like
        The bases.
    n : array_like
        The real exponents, which broadcast with `x`.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The powers. Those that do not fit are marked, and so are a negative power of zero and a fractional
        power of a negative number.

    Raises
    ------
    TypeError
        If `n` is complex, or if `x` is complex and `n` is not an integer.
    ValueError
        If `n` is a negative int, and `x` has no fraction.

    Examples
    --------
    >>> bf.power(bf.array([2, 9], bits=96), 3)
    Array([8.0, 729.0], bits=96, int_bits=24)
    >>> bf.power(bf.array([4, 9], bits=96), 0.5)
    Array([2.0, 3.0], bits=96, int_bits=24)
    """
    if not is_integer(n) or not isinstance(x, Shaped | Traced | TracedComplex):
        return _varying_power(x, n, out=out)
    if x._dtype.floating and not -1 <= integer(n) <= 2:  # several products would each round
        return _varying_power(x, n, out=out)
    result: Array | Complex = _power.fixed_power(x, integer(n))
    return result if out is None else _internal.positive(result, out=out)


_sqrt = real_or_complex(_root.sqrt, _complex.sqrt)


@overload
def sqrt(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def sqrt(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def sqrt(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns the square root, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The roots, in the format of `x`. The root of a negative real number is marked. For a complex `x`, the
        branch cut is the negative real axis, which belongs to the upper side.

    Raises
    ------
    TypeError
        If the operand has no precision.

    Examples
    --------
    >>> bf.sqrt(bf.array([2, 9, -1], bits=96))
    Array([1.4142135623730950488..., 3.0, domain], bits=96, int_bits=24)
    """
    return _sqrt(x, out=out)


_hypot = real_only(_real.hypot)


def hypot(x: RealLike, y: RealLike, *, out: Array | None = None) -> Array:
    """Returns sqrt(x**2 + y**2), elementwise, rounded once. The squares cannot overflow.

    Parameters
    ----------
    x, y : array_like
        The operands, which broadcast together.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The lengths, in the format that the operands promote to.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.hypot(bf.array([3, 30_000], bits=96), [4, 40_000])
    Array([5.0, 50000.0], bits=96, int_bits=24)
    """
    return _hypot(x, y, out=out)


_exp = real_or_complex(_real.exp, _complex.exp)


@overload
def exp(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def exp(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def exp(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns e ** x, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The powers, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If the operand has no precision.

    Examples
    --------
    >>> bf.exp(bf.array([0, 1, 100], bits=96))
    Array([1.0, 2.7182818284590452353..., overflow], bits=96, int_bits=24)
    """
    return _exp(x, out=out)


_exp2 = real_only(_real.exp2)


def exp2(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns 2 ** x, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The powers, in the format of `x`. Those that do not fit are marked.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.exp2(bf.array([-2, "0.5"], bits=96))
    Array([0.25, 1.4142135623730950488...], bits=96, int_bits=24)
    """
    return _exp2(x, out=out)


_log = real_or_complex(_real.log, _complex.log)


@overload
def log(x: RealLike, *, out: Array | None = None) -> Array: ...
@overload
def log(x: ComplexLike, *, out: Complex | None = None) -> Complex: ...
def log(x: ArrayLike, *, out: Array | Complex | None = None) -> Array | Complex:
    """Returns the natural logarithm, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array or Complex, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array or Complex
        The logarithms, in the format of `x`. Those of zero and of a negative real number are marked. For a
        complex `x`, the branch cut is the negative real axis, which belongs to the upper side.

    Raises
    ------
    TypeError
        If the operand has no precision.

    Examples
    --------
    >>> bf.log(bf.array([2, 0, -1], bits=96))
    Array([0.69314718055994530941..., division_by_zero, domain], bits=96, int_bits=24)
    """
    return _log(x, out=out)


_log2 = real_only(_real.log2)


def log2(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the logarithm to base 2, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The logarithms, in the format of `x`. Those of zero and of a negative number are marked.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.log2(bf.array([8, "0.25"], bits=96))
    Array([3.0, -2.0], bits=96, int_bits=24)
    """
    return _log2(x, out=out)


_log10 = real_only(_real.log10)


def log10(x: RealLike, *, out: Array | None = None) -> Array:
    """Returns the logarithm to base 10, elementwise, rounded once.

    Parameters
    ----------
    x : array_like
        The operand.
    out : Array, optional
        An array of the result's shape and format to write to, which may be an operand.

    Returns
    -------
    Array
        The logarithms, in the format of `x`. Those of zero and of a negative number are marked.

    Raises
    ------
    TypeError
        If an operand is complex, or none has a precision.

    Examples
    --------
    >>> bf.log10(bf.array([1000, 2], bits=96))
    Array([3.0, 0.30102999566398119521...], bits=96, int_bits=24)
    """
    return _log10(x, out=out)
