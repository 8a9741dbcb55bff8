"""Records the operations that split a float: into whole part and fraction, or mantissa and exponent."""

from collections.abc import Callable

from bigfix._numbers._binary import MAX_EXPONENT
from bigfix._numbers._format import narrowest_format
from bigfix._ops import _rounding
from bigfix._ops._arithmetic import as_int64, clip, masked, shift_count, where
from bigfix._ops._float_conversion import pack, precision_of, retyped, unpack
from bigfix._ops._scaled import multiple, resized, shifted, sum_in
from bigfix._ops._steps import is_negative, is_zero, sign_from
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _on_host, _order
from ._arithmetic import absolute, float_of, ratios
from ._ziv import record

FARTHEST = 4 * MAX_EXPONENT - 1024  # any longer shift leaves the range too


def _to_whole(rounding: Callable[[Term], Traced]) -> Callable[[Traced], Traced]:
    def operation(x: Traced) -> Traced:
        """The point moves at most to the end of the fraction, and all numbers under 1/4 round alike."""
        (mantissa, exponent), frac_bits, constant = unpack(x), x.type.frac_bits, x.trace.constant
        count = clip(exponent, constant(-3), constant(frac_bits))
        whole = rounding(shifted(mantissa, count, narrowest_format(frac_bits + 4, frac_bits + 3)))
        return pack(whole, masked(exponent - count, exponent > count), float_of(x))

    return operation


floor, ceil, trunc, rint = map(_to_whole, (_rounding.floor, _rounding.ceil, _rounding.trunc, _rounding.rint))


def to_decimals(x: Traced, decimals: int) -> Traced:
    if not decimals:
        return rint(x)
    count = Hosted.fixed(x.trace, max(-FARTHEST, min(decimals, FARTHEST)))
    return record(None, [_on_host.to_decimals], *ratios(x, count))[0]


def floor_divide(x: Term, y: Term) -> Traced:
    return record(None, [_on_host.floor_divide], *ratios(x, y))[0]


def remainder(x: Term, y: Term) -> Traced:
    return record(None, [_on_host.remainder], *ratios(x, y))[0]


def divmod(x: Term, y: Term) -> tuple[Traced, Traced]:
    return floor_divide(x, y), remainder(x, y)


def require_float(name: str, x: object) -> Traced:
    if not (isinstance(x, Traced) and x.type.floating):
        raise TypeError(f"bigfix.{name} takes real floats; .astype(floating=True) converts other numbers")
    return x


def exponent_of(x: Traced) -> Traced:
    """Records the least e with |x| < 2**e, or 0 for zero."""
    return masked(unpack(absolute(x))[1] + 1, ~is_zero(x))


def _scaled(x: Traced, count: Traced) -> Traced:
    (mantissa, exponent), constant = unpack(x), x.trace.constant
    return pack(mantissa, exponent + clip(count, constant(-FARTHEST), constant(FARTHEST)), float_of(x))


def frexp(x: Term) -> tuple[Traced, Traced]:
    exponent = exponent_of(a := require_float("frexp", x))
    return _scaled(a, -exponent), exponent


def ldexp(x: Term, count: Term) -> Traced:
    if isinstance(count, Hosted) and not count.sort.small:
        raise TypeError(
            f"the exponent must be an integer that fits int64, not this {type(count.sample).__name__}"
        )
    return _scaled(require_float("ldexp", x), as_int64(count, "the exponent"))


def left_shift(x: Term, count: Term) -> Traced:
    return ldexp(x, shift_count(count))


def right_shift(x: Term, count: Term) -> Traced:
    return ldexp(x, -shift_count(count))


def _least(like: Traced, sign: Traced) -> Traced:
    """Records the float nearest to zero that has this sign."""
    return pack(sign, like.trace.constant(-MAX_EXPONENT), float_of(like))


def nextafter(x: Term, toward: Term) -> Traced:
    """Neighbouring floats have raw integers one unit of the precision apart, except at zero."""
    fmt = float_of(a := require_float("nextafter", x))
    step = as_int64(_order.less(a, toward)) - as_int64(_order.less(toward, a))
    unit = shifted(resized(a.trace.constant(1), fmt.as_raw), 1 - precision_of(a, fmt), fmt.as_raw)
    moved = retyped(sum_in(a, multiple(unit, step), fmt.as_raw), fmt)
    return where(is_zero(a), _least(a, step), pack(*unpack(moved), fmt))


def spacing(x: Term) -> Traced:
    fmt = float_of(a := require_float("spacing", x))
    sign = sign_from(is_negative(a))
    return where(is_zero(a), _least(a, sign), pack(sign, exponent_of(a) - precision_of(a, fmt), fmt))
