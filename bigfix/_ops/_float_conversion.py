"""Records the conversions to and from floats. _numbers/_binary.py says what a float's raw integer means.

The raw integers of two floats are in the order of their values, even if their widths differ. So the
primitives that compare, negate, widen and choose serve floats as they are.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from bigfix._memory import _host
from bigfix._numbers import _float_values, _values
from bigfix._numbers._binary import HEADER_BITS, packed
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import GROUP_BITS, round_up
from bigfix._numbers._types import BOOL, INT64, Float, Format
from bigfix._numbers._values import HostValue
from bigfix._tracing._hosted import Hosted
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._scaled import marked, resized, shifted, whole_bits, width


class Ratio(NamedTuple):
    """An operand as a float over a positive one. Only a host value such as 1/3 has a denominator."""

    numerator: Traced
    denominator: Traced | None = None

    @property
    def floats(self) -> tuple[Traced, ...]:
        return tuple(x for x in self if x is not None)


def holding(bits: int) -> Float:
    """Returns the most precise of the narrowest floats that have so many bits."""
    return Float(round_up(max(bits, 1) - 1 + HEADER_BITS, GROUP_BITS) - HEADER_BITS + 1)


def retyped(a: Traced, fmt: Float) -> Traced:
    """Returns the float of `fmt` that has the raw integer of `a`, with zeros appended if `fmt` is wider."""
    return Traced(a.trace, resized(a, fmt.as_raw).value, fmt)


def unpack(a: Traced) -> tuple[Traced, Traced]:
    """Records the mantissa of a float, which is 0 or lies in [1, 2) or [-2, -1), and its int64 exponent."""
    exponent, mantissa = a.trace.record_all("unpack", (INT64, a.type.as_raw), (a,))
    return mantissa, exponent


def precision_of(like: Traced, fmt: Float) -> Traced:
    """Returns the precision as a scalar, so that all floats of one width share their kernels."""
    return like.trace.fixed_scalar(fmt.bits, INT64)


def pack(
    a: Traced, exponent: Traced | None, fmt: Float, nudge: Traced | None = None, wraps: bool = False
) -> Traced:
    """Records the float nearest to a * 2**exponent, for a fixed-point `a`.

    A tie goes the way of the sign of `nudge`, or else to even. A result that `wraps` may pass the range of
    floats, by a factor of up to 3 in its exponent.
    """
    trace, zero = a.trace, a.trace.constant(0)
    if width(a) < 32 * fmt.words:
        a = resized(a, narrowest_format(whole_bits(a), 32 * fmt.words - whole_bits(a)))
    scale = trace.constant(a.exponent)
    if exponent is not None:
        scale = trace.record("int_wrapping_add", INT64, (exponent, scale))  # that of zero means nothing
    operands = a, scale, precision_of(a, fmt), zero if nudge is None else nudge
    return trace.record("pack", fmt, operands, wraps=wraps)


def _hosted(term: Hosted, fmt: Float, key: Hashable, raw: Callable[[HostValue], int]) -> Traced:
    return term._input((fmt, key), fmt, lambda values, device: _host.number_storage(device, values, fmt, raw))


def to_float(term: Term, fmt: Float) -> Traced:
    """Returns the float nearest to a term."""
    if isinstance(term, Hosted):
        return _hosted(term, fmt, "nearest", fmt.raw_of)
    if not isinstance(own := term.type, Float):
        return pack(term.trace.record("int_from_bool", INT64, (term,)) if own is BOOL else term, None, fmt)
    return retyped(term, fmt) if own.bits <= fmt.bits else pack(*unpack(term), fmt)


def exact_float(a: Traced) -> Traced:
    """Returns a value of any type as a float, with nothing rounded."""
    return a if a.type.floating else to_float(a, holding(width(a)))


def _ratio_types(bits: int, values: HostValue) -> tuple[Float, Float | None]:
    """Returns the floats that hold the numerators and any denominators of some host values."""
    above = below = 1
    if not (type(values) is float or (hasattr(values, "dtype") and values.dtype in (float, int, bool))):
        ratios = _values.each(lambda value: _float_values.exactly(value, bits), _values.objects(values))
        above, below = (max((int(x[k]).bit_length() for x in ratios), default=1) for k in (0, 1))
    return holding(max(above, 64)), holding(max(below, 64)) if below > 1 else None


def ratio_of(term: Term, fmt: Float) -> Ratio:
    """Returns a term exactly. A constant such as pi is evaluated to well over the precision of `fmt`."""
    if isinstance(term, Traced):
        return Ratio(exact_float(term))
    above, below = term.assume(partial(_ratio_types, fmt.bits))

    def numerator(value: HostValue) -> int:
        found = _float_values.exactly(value, fmt.bits)
        return int(packed(above, found.numerator, found.twos))

    def denominator(own: Float, value: HostValue) -> int:
        return int(packed(own, _float_values.exactly(value, fmt.bits).denominator, 0))

    return Ratio(
        _hosted(term, above, ("numerator", fmt), numerator),
        _hosted(term, below, ("denominator", fmt), partial(denominator, below)) if below else None,
    )


def comparable(term: Term, fmt: Float) -> Traced:
    """Returns a float that compares with those of `fmt`, and rounds to them, as the term does."""
    if isinstance(term, Traced):
        return exact_float(term)
    wide = holding(fmt.bits + 2)
    return _hosted(term, wide, "odd", partial(_float_values.rounded_to_odd, fmt=wide))


def to_fixed(a: Traced, fmt: Format) -> Traced:
    """Records a fixed-point number that rounds to `fmt`, or overflows it, as the float `a` does."""
    (mantissa, exponent), least = unpack(a), a.trace.constant(-fmt.frac_bits - 3)
    exponent = marked(exponent, exponent >= fmt.int_bits, Mark.OVERFLOW)
    exponent = a.trace.record("select", INT64, (exponent < least, least, exponent))
    wide = narrowest_format(fmt.int_bits + 3, fmt.frac_bits + 3 + a.type.frac_bits)
    return shifted(mantissa, exponent, wide)
