"""Reads the numbers of Python, NumPy, gmpy2, mpmath, python-flint and SymPy, with nothing rounded.

The last three are not dependencies, so their numbers are known by their attributes.
"""

import math
import numbers
import operator
import re
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar

import numpy as np
from gmpy2 import is_finite, mpfr, mpz
from numpy.typing import NDArray

T = TypeVar("T")
Objects = NDArray[np.object_]
HostValue: TypeAlias = Any  # a number of any library, or nested sequences or an array of such numbers
Integer: TypeAlias = Any  # an int or an mpz; gmpy2's stubs differ from release to release
Ratio = tuple[Integer, Integer]  # a numerator and a positive denominator

GUARD_BITS = 64  # a constant such as pi is evaluated to this many bits more than are needed

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_DECIMAL = re.compile(rf"([+-]?)(?=\.?[0-9])({_DIGITS})?(?:\.({_DIGITS})?)?(?:[eE]([+-]?{_DIGITS}))?")
_QUOTIENT = re.compile(rf"([+-]?{_DIGITS})\s*/\s*({_DIGITS})")
_IMAGINARY = re.compile(r"(?:(.*?[^eE\s+-])\s*(?=[+-]))?([+-]?)\s*([0-9._]+(?:[eE][+-]?[0-9_]+)?)?[jJi]")


def is_integer(value: HostValue) -> bool:
    kind = type(value)
    return isinstance(value, numbers.Integral) or (
        hasattr(kind, "__index__") and hasattr(kind, "denominator")
    )


def _is_sympy_number(value: HostValue) -> bool:
    return hasattr(type(value), "as_real_imag") and getattr(value, "is_number", False) is True


def is_complex(value: HostValue) -> bool:
    if isinstance(value, str | numbers.Real):
        return False
    if _is_sympy_number(value):
        return value.is_extended_real is False
    return isinstance(value, numbers.Complex) or hasattr(type(value), "_mpc_")


def is_matrix(value: HostValue) -> bool:
    """Returns whether a value is a matrix of mpmath, python-flint or SymPy. Those iterate as if flat."""
    return hasattr(value, "tolist") and (hasattr(value, "rows") or hasattr(value, "nrows"))


def is_foreign(value: HostValue) -> bool:
    """Returns whether a value is a number or a matrix that Python's module `numbers` does not know."""
    telling = "denominator", "as_integer_ratio", "_mpf_", "_mpc_"
    return any(hasattr(type(value), name) for name in telling) or _is_sympy_number(value) or is_matrix(value)


def brief(value: HostValue) -> str:
    """Returns a short text of a value for a message, even past Python's limit on the digits of an int."""
    if hasattr(type(value), "denominator"):
        size = max(int(value.numerator).bit_length(), int(value.denominator).bit_length())
        return str(value) if size < 128 else f"a number of {size:,} bits"
    return reprlib.repr(str(value) if isinstance(value, str) else value)


def _scaled(mantissa: Integer, base: int, exponent: Integer, reach: int) -> Ratio:
    """Returns mantissa * base**exponent as a ratio, without building a power far beyond 2**reach."""
    if mantissa == 0 or exponent > reach:
        return mantissa << reach, 1
    if -exponent > reach + mantissa.bit_length():
        return (1 if mantissa > 0 else -1), mpz(1) << reach
    power = mpz(base) ** abs(exponent)
    return (mantissa * power, 1) if exponent >= 0 else (mantissa, power)


def decimal(text: str) -> tuple[Integer, Integer] | None:
    """Returns the digits of a decimal number and their power of ten, or None for any other text."""
    if not (match := _DECIMAL.fullmatch(text.strip())):
        return None
    sign, whole, fraction, exponent = (part.replace("_", "") for part in match.groups(""))
    return mpz(sign + whole + fraction), mpz(exponent or 0) - len(fraction)


def _parse(text: str, reach: int) -> Ratio:
    if found := decimal(text):
        return _scaled(found[0], 10, found[1], reach)
    if (match := _QUOTIENT.fullmatch(text.strip())) and mpz(match[2]):
        return mpz(match[1]), mpz(match[2])
    raise ValueError(f"{brief(text)} is not a finite number")


def binary(value: HostValue, reach: int) -> tuple[Integer, Integer] | None:
    """Returns the mantissa and the exponent of an mpfr, or of any number that has mpmath's `_mpf_` tuple.

    For python-flint's balls that is the midpoint. Other values give None.
    """
    if isinstance(value, mpfr) and is_finite(value):
        mantissa, exponent = value.as_mantissa_exp()
        return mantissa, exponent
    if hasattr(value, "denominator") or not hasattr(value, "_mpf_"):
        return None
    # A constant such as mpmath.pi has no precision until it is called.
    negative, mantissa, exponent, _ = (value(prec=reach + GUARD_BITS) if callable(value) else value)._mpf_
    if isinstance(value, mpfr) or (exponent and not mantissa):
        raise ValueError(f"{value} is not a finite number")
    return -mpz(mantissa) if negative else mpz(mantissa), exponent


def _evaluated(expression: HostValue, reach: int) -> HostValue:
    """Evaluates a SymPy expression such as sqrt(2) to `reach` bits and the guard bits."""
    digits = math.ceil((reach + GUARD_BITS) * math.log10(2))
    try:
        return expression.evalf(digits, maxn=4 * digits, strict=True)
    except ArithmeticError:
        raise ValueError(f"SymPy cannot evaluate {brief(expression)} precisely; simplify it first") from None


def _binary(value: HostValue, reach: int) -> Ratio:
    """Reads a binary floating-point number of any library."""
    try:
        if found := binary(value, reach):
            return _scaled(found[0], 2, found[1], reach)
        numerator, denominator = value.as_integer_ratio()
    except (OverflowError, ValueError):
        raise ValueError(f"{value} is not a finite number") from None
    return operator.index(numerator), operator.index(denominator)


def ratio(value: HostValue, reach: int) -> Ratio:
    """Returns a real number as a ratio, which is exact for magnitudes between 2**-reach and 2**reach.

    A magnitude outside that range may be replaced by another on the same side of it, with the same sign.
    """
    if type(value) is int or (type(value) is float and math.isfinite(value)):  # the commonest come first
        return value.as_integer_ratio()
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, float | mpfr):
        return _binary(value, reach)
    if isinstance(value, str | Decimal):
        return _parse(str(value), reach)
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value), 1
    if hasattr(value, "denominator"):  # a Fraction keeps NumPy's integers as they are, and those wrap
        return operator.index(value.numerator), operator.index(value.denominator)
    if hasattr(value, "_only_ratio"):  # one of bigfix's own arrays
        own: Ratio = value._only_ratio()
        return own
    if hasattr(value, "_mpf_") or hasattr(value, "as_integer_ratio"):
        return _binary(value, reach)
    if _is_sympy_number(value) and not is_complex(value):
        number = _evaluated(value, reach)
        return ratio(number if number.is_Float or number.is_Rational else str(number), reach)
    hint = "; bigfix.complex_array takes complex ones" if is_complex(value) else ""
    raise TypeError(f"{brief(value)}, of type {type(value).__name__}, is not a real number{hint}")


def is_infinite(value: HostValue) -> bool:
    with suppress(OverflowError, TypeError, ValueError):
        if math.isinf(float(value)):
            try:
                ratio(value, 0)  # it may only be too large for a float
            except ValueError:
                return True
    return False


def ratio_or_infinity(value: HostValue, reach: int) -> Ratio:
    """Reads a value as `ratio` does, and counts an infinity as 2**reach with its sign."""
    try:
        return ratio(value, reach)
    except ValueError:
        if not is_infinite(value):
            raise
    return (1 if float(value) > 0 else -1) << reach, 1


def large_ratio(value: HostValue, reach: int, most: int) -> Ratio:
    """Returns a ratio within 2**-reach of a value up to 2**most, in time that follows the value's size."""
    more = 0
    while True:
        numerator, denominator = ratio(value, reach + more)
        size = numerator.bit_length() - denominator.bit_length()
        if size <= more or more > most:
            return numerator, denominator
        more = min(max(size, 2 * more), most + 1)


def _parts(value: HostValue) -> tuple[HostValue, HostValue]:
    if type(value) in (int, float):
        return value, 0
    if _is_sympy_number(value) and not value.is_extended_real:
        real, imag = value.as_real_imag()
        return real, imag
    if not isinstance(value, str):
        return (value.real, value.imag) if is_complex(value) else (value, 0)
    text = value.strip()
    match = _IMAGINARY.fullmatch(text[1:-1].strip() if text[:1] + text[-1:] == "()" else text)
    return (match[1] or 0, match[2] + (match[3] or "1")) if match else (value, 0)


def part(values: HostValue, imaginary: bool) -> HostValue:
    """Returns the real or the imaginary part of a value, or of each in an array, with nothing rounded."""
    if type(values) is complex or (type(values) is np.ndarray and values.ndim and values.dtype.kind == "c"):
        return values.imag if imaginary else values.real
    array = objects(values)
    return shaped((_parts(value)[imaginary] for value in array.flat), array.shape)[()]


def integer(value: HostValue) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{brief(value)}, of type {type(value).__name__}, is not an integer") from None


def with_lists(values: HostValue) -> HostValue:
    """Returns the same values, with nested lists in place of each foreign matrix."""
    innermost = values
    while isinstance(innermost, list | tuple) and innermost:
        innermost = innermost[0]
    if not is_matrix(innermost):
        return values
    return values.tolist() if innermost is values else [with_lists(item) for item in values]


def objects(values: HostValue) -> Objects:
    """Returns nested sequences or an array as an array of Python objects, with no value changed."""
    if hasattr(values, "mask") and np.ma.is_masked(values):  # `np.ma` is slow to import
        raise ValueError("masked elements have no value; fill them first")
    return np.array(with_lists(values), dtype=object)


def shaped(items: Iterable[object], shape: tuple[int, ...]) -> Objects:
    return np.fromiter(items, object, math.prod(shape)).reshape(shape)


def element_name(flat_index: int, shape: tuple[int, ...]) -> str:
    index = ", ".join(map(str, np.unravel_index(flat_index, shape)))
    return f"element [{index}]" if shape else "the value"


def each(convert: Callable[[HostValue], T], values: Objects) -> list[T]:
    """Converts every element, in C order. An error names the element."""
    results: list[T] = []
    try:
        for value in values.flat:
            results.append(convert(value))
    except (OverflowError, TypeError, ValueError) as error:
        if not values.shape:
            raise
        where = element_name(len(results), values.shape)
        if isinstance(value, list | tuple | np.ndarray):
            raise ValueError(f"{where} is a sequence: the nested sequences differ in length") from None
        raise type(error)(f"{where}: {error}") from None
    return results
