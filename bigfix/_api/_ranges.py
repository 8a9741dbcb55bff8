"""Makes evenly spaced numbers. Each is the exact point, rounded once."""

from __future__ import annotations

import functools

from gmpy2 import lcm, mpz

from bigfix._arrays._array import Array
from bigfix._arrays._fuse import Elementwise, elementwise
from bigfix._arrays._lists import device_among, dtype_among
from bigfix._floats._arithmetic import quotient
from bigfix._floats._rational import Rational
from bigfix._memory._fill import counting
from bigfix._memory._host import raw_storage
from bigfix._memory._storage import MAX_SIZE, blank
from bigfix._numbers import _convert, _values
from bigfix._numbers._float_values import exactly
from bigfix._numbers._format import requested_type
from bigfix._numbers._operands import Reach
from bigfix._numbers._sizes import GROUP_BITS, signed_length, whole_number, within_limit
from bigfix._numbers._types import INT64, Float, Format, Precise
from bigfix._numbers._values import HostValue
from bigfix._ops._exact import Exact
from bigfix._ops._float_conversion import ratio_of
from bigfix._ops._scaled import scaled
from bigfix._runtime._choice import Device, DeviceLike
from bigfix._runtime._options import device_for
from bigfix._tracing._lift import Term
from bigfix._tracing._operand_types import RealLike
from bigfix._tracing._trace import Traced

from ._create import from_raw
from ._reductions import to_int64


def _device(device: DeviceLike | None, *ends: object) -> Device:
    return device_among(*ends) if device is None else device_for(device)


def _outside(fmt: Format) -> OverflowError:
    return OverflowError(
        f"start or stop is outside the range of int_bits={fmt.int_bits}; it needs a larger int_bits"
    )


def linspace(
    start: RealLike,
    stop: RealLike,
    num: int = 50,
    *,
    endpoint: bool = True,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes evenly spaced numbers, each of which is the exact point rounded once.

    Parameters
    ----------
    start, stop : number
        The ends. If they are bigfix arrays, they supply the keywords that are left out.
    num : int, default 50
        The number of points.
    endpoint : bool, default True
        Whether the last point is `stop`, or one step before it.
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
        The points.

    Raises
    ------
    TypeError
        If no precision is given, or both `bits` and `digits` are.
    OverflowError
        If a point is outside the range of the format.

    Examples
    --------
    >>> bf.linspace(0, 1, 5, bits=96)
    Array([0.0, 0.25, 0.5, 0.75, 1.0], bits=96, int_bits=24)
    """
    fmt, num = (
        requested_type(bits, digits, int_bits, floating, dtype_among(start, stop)),
        whole_number("num", num, 0),
    )
    target = _device(device, start, stop)
    blank(target, (num,), fmt)  # too many are refused before any is computed
    steps = max(1, num - endpoint)
    if isinstance(fmt, Float):
        ends = [
            Rational([(mpz(x.numerator), x.twos)], x.denominator)
            for x in (exactly(end, fmt.bits) for end in (start, stop))
        ]
        shares = (
            ends[0] * Rational([(mpz(steps - i), 0)], steps) + ends[1] * Rational([(mpz(i), 0)], steps)
            for i in range(num)
        )
        return Array._of(
            raw_storage(target, _values.shaped((int(x.rounded(fmt)) for x in shares), (num,)), fmt)
        )
    (p, q), (r, s) = (_values.ratio(end, 2 * fmt.bits + 64) for end in (start, stop))
    low, step, denominator = p * s * steps << fmt.frac_bits, r * q - p * s << fmt.frac_bits, q * s * steps
    raws = _values.shaped((_convert.nearest(low + i * step, denominator) for i in range(num)), (num,))
    try:
        return from_raw(raws, bits=fmt.bits, int_bits=fmt.int_bits, device=target)
    except OverflowError:
        raise _outside(fmt) from None


@functools.lru_cache(maxsize=64)
def _points(fmt: Format, halvings: int, divides: bool) -> Elementwise[Array]:
    """Returns the function that rounds (first + i * step) / (odd * 2**halvings) to `fmt`."""

    def point(*terms: Term) -> Traced:
        i, first, step, odd = (Exact.of(term, fmt, Reach.LARGE) for term in terms)
        numerator = scaled((first + i * step).numerator, -halvings)
        return Exact(numerator, odd.numerator if divides else None).rounded(fmt)

    return elementwise(point)


@functools.lru_cache(maxsize=64)
def _quotients(fmt: Float) -> Elementwise[Array]:
    return elementwise(lambda x, y: quotient(x, ratio_of(y, fmt).numerator, fmt))


def _exact_ratio(value: HostValue, fmt: Precise) -> _values.Ratio:
    if not isinstance(fmt, Float):
        return _values.ratio(value, fmt.bits + 64)
    numerator, denominator, twos, _ = exactly(value, fmt.bits)
    within_limit(abs(twos), f"the exponent of {_values.brief(value)}")
    return numerator << max(twos, 0), denominator << max(-twos, 0)


def arange(
    start: RealLike,
    stop: RealLike | None = None,
    step: RealLike = 1,
    *,
    bits: int | None = None,
    digits: int | None = None,
    int_bits: int | None = None,
    floating: bool | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Makes the numbers start + i * step that lie before `stop`, each the exact point rounded once.

    Parameters
    ----------
    start, stop : number
        The first point, and the bound. A single argument is `stop`, and the first point is then 0.
    step : number, default 1
        The spacing, which may be negative.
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
        The points. Integers without a precision give int64.

    Raises
    ------
    ValueError
        If the step is zero, or there would be over 2**31 points.
    OverflowError
        If a point is outside the range of the format.

    Examples
    --------
    >>> bf.arange(0, "0.3", "0.1", bits=96)
    Array([0.0, 0.1, 0.2], bits=96, int_bits=24)
    """
    given = (0, start, step) if stop is None else (start, stop, step)
    like = dtype_among(*given)
    counters = (
        (bits, digits, int_bits) == (None, None, None) and not floating and not (like and like.has_precision)
    )
    counters = counters and all(isinstance(x, Array) or _values.is_integer(x) for x in given)
    fmt = INT64.as_number if counters else requested_type(bits, digits, int_bits, floating, like)
    ratios = [_exact_ratio(value, fmt) for value in given]
    denominator = functools.reduce(lcm, (q for _, q in ratios))
    first, end, stride = (p * (denominator // q) for p, q in ratios)
    if not stride:
        raise ValueError("step must not be zero")
    count = max(0, -((first - end) // stride))
    if count > MAX_SIZE:
        raise ValueError(f"this range is over the limit of {MAX_SIZE:,} elements")
    if isinstance(fmt, Float):
        indices = Array._of(counting(_device(device, *given), (int(count),)))
        bits = within_limit(max(first.bit_length(), stride.bit_length() + 32) + 2, "a point of this range")
        numerators = indices.astype(bits=bits, floating=True) * int(stride) + int(first)
        return _quotients(fmt)(numerators, int(denominator))
    for point in (first, first + (count - 1) * stride) if count else ():
        if signed_length(_convert.nearest_raw((point, denominator), fmt)) > (64 if counters else fmt.bits):
            raise OverflowError("start or stop does not fit int64; give bits=") if counters else _outside(fmt)

    # A power of two needs no division. It is made a multiple of 96, so that few kernels serve all steps.
    halvings = mpz(denominator).bit_scan1()
    more = -halvings % GROUP_BITS
    first, stride, odd = (
        int(first << more) * (count > 0),
        int(stride << more) * (count > 1),
        int(denominator >> halvings),
    )
    indices = Array._of(counting(_device(device, *given), (int(count),)))
    points = _points(fmt, halvings + more, odd > 1)(indices, first, stride, odd)
    return to_int64(points) if counters else points
