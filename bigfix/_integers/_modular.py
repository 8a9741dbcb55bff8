"""Modular products, inverses and powers. As in Python, a result has the sign of the modulus."""

from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import UNDECIDED, Mark
from bigfix._ops._arithmetic import masked
from bigfix._ops._exact import exact_product
from bigfix._ops._scaled import marked, resized, sum_in, width
from bigfix._ops._steps import chosen, is_negative, is_odd, is_zero, magnitude, with_marks_of
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced
from bigfix._tracing._ziv import ziv_step

from . import _montgomery, _on_host
from ._barrett import Barrett
from ._basics import equals, format_for, integers, magnitude_bits, modulo, or_one, plus
from ._gcd import inverse_modulo


def _finished(result: Traced, *operands: Traced) -> Traced:
    """Returns a result in the format of the modulus, which is the last operand.

    It gets the marks of the operands, and the mark of a division by zero where the modulus is 0.
    """
    m = operands[-1]
    zero = marked(m.trace.constant(0), is_zero(m), Mark.DIVISION_BY_ZERO)
    return with_marks_of(operands, sum_in(result, zero, format_for(m)))


def mulmod(x: Term, y: Term, m: Term) -> Traced:
    """Returns x * y % m, with no overflow on the way."""
    a, b, modulus = integers("mulmod", x, y, m)
    return _finished(modulo(exact_product(a, b), or_one(modulus)), a, b, modulus)


def invmod(x: Term, m: Term) -> Traced:
    """Returns pow(x, -1, m). Where there is no inverse, the result is marked."""
    a, modulus = integers("invmod", x, m)
    by_steps = _finished(inverse_modulo(a, or_one(modulus), ~is_zero(modulus)), a, modulus)
    return a.trace.direct(by_steps, _on_host.INVERSE, a, modulus)


def odd_power(x: Traced, e: Traced, m: Traced, bits: int) -> Traced:
    """Returns x ** e % m, for e >= 0 and an odd, positive m below 2**bits.

    Where Montgomery's method cannot take the width, Barrett's is used, and m may be even too.
    """
    if (method := _montgomery.method_for(x.trace.hardware, bits, e)) is None:
        return modulo(Barrett(m, bits).power(x, e), m)
    result = _montgomery.power(x, e, m, bits, method)
    return masked(result, ~equals(result, m))


def _power(bits: int, retries: int, x: Traced, e: Traced, m: Traced) -> list[Traced]:
    """Records one attempt at x ** e % m.

    The first is the fast one. It marks an element UNDECIDED if its exponent is negative, or if its modulus is
    even and the method is Montgomery's. The retry takes those by an inverse and Barrett's method.
    """
    trace, modulus, negative = x.trace, or_one(m), is_negative(e)
    positive = resized(magnitude(modulus), integer_format(bits + 1))
    if retries:
        base = chosen(negative, inverse_modulo(x, modulus, negative), resized(x, format_for(x, m)))
        return [_finished(modulo(Barrett(positive, bits).power(base, magnitude(e)), modulus), x, e, m)]
    undecided = negative | ~is_odd(positive) if _montgomery.method_for(trace.hardware, bits, e) else negative
    result = odd_power(x, masked(e, ~undecided), positive, bits)
    offset = masked(modulus, is_negative(modulus) & ~is_zero(result))
    result = plus(result, marked(trace.constant(0), undecided, UNDECIDED))
    return [_finished(plus(result, offset, format_for(m)), x, e, m)]


def powmod(x: Term, e: Term, m: Term, measured: int | None) -> Traced:
    """Records pow(x, e, m). `measured` bounds the bit length of an array of moduli, if that is known."""
    operands = integers("powmod", x, e, m)
    fmt, on_host = format_for(operands[2]), _on_host.power(width(operands[1]))
    return ziv_step(_power, (magnitude_bits(m, measured),), tuple(operands), fmt, on_host)[0]
