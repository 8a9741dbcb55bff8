"""Integer powers of complex floats, with each part rounded once: a device's attempt, and the host's way."""

from functools import partial

from gmpy2 import mpz

from bigfix._elementary._on_host import Context, context_of, exact
from bigfix._numbers._binary import packed, size_of, with_odd_mantissa
from bigfix._numbers._marks import DIVIDED_BY_ZERO, Element
from bigfix._numbers._types import Float
from bigfix._numbers._values import Integer
from bigfix._ops import _complex_arithmetic, _power
from bigfix._ops._arithmetic import masked, maximum, minimum
from bigfix._ops._float_conversion import Ratio, ratio_of, retyped, unpack
from bigfix._ops._scaled import compare, length
from bigfix._ops._steps import State, is_zero
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced, TracedComplex

from . import _complex
from ._arithmetic import absolute, float_of, negative, quotient
from ._functions_on_host import FAR, Estimate, approximate_exp, approximate_log, as_rational, rounded, split
from ._rational import Rational
from ._ziv import decided, record, small_integer, undecided_if, working

MOST_GAP = 31  # bits by which a part may be smaller than the other, unless it has its own relative error


def _attempt(inverts: bool, fmt: Float, a: Ratio, b: Ratio, n: Ratio) -> State:
    """Takes the power by squaring in wider floats, which leaves an error of under 8 |n| of their ulps.

    That is relative to the larger part. But no step cancels if z is on a diagonal, or if its powers stay near
    the axes, and then it is relative to each part.
    """
    wide = working(fmt)
    x, y = (retyped(part.numerator, wide) for part in (a, b))
    p, q, zero = unpack(x)[1], unpack(y)[1], x.trace.constant(0)
    extreme = (~is_zero(x) & (abs(p) > 1 << 28)) | (~is_zero(y) & (abs(q) > 1 << 28))  # a step may overflow
    signed = undecided_if(extreme, small_integer(n.numerator))
    count, base = abs(signed), TracedComplex._from_parts(x, y)
    if inverts:
        norm = _complex.abs2(base)
        inverse = TracedComplex._from_parts(quotient(x, norm, wide), quotient(negative(y), norm, wide))
        base = _complex_arithmetic.where(signed < 0, inverse, base)
    parts = _power.by_squaring(base, count)._parts
    apart = (abs(p - q) > length(count) + 2) | compare(absolute(x), absolute(y), equal=True) | (count == 0)
    top = maximum(*(unpack(part)[1] for part in parts))

    def settled(part: Traced) -> Traced:
        mantissa, exponent = unpack(part)
        gap = masked(top - exponent, ~apart)
        error = masked(count << minimum(gap, zero + MOST_GAP), ~is_zero(part))
        return decided(fmt, mantissa, wide.bits - 6, undecided_if(gap > MOST_GAP, exponent), error)

    return tuple(map(settled, parts))


def _gaussian_power(x: Integer, y: Integer, n: int) -> tuple[Integer, Integer]:
    real, imag = x, y
    for bit in f"{n:b}"[1:]:
        real, imag = (real + imag) * (real - imag), 2 * real * imag
        if bit == "1":
            real, imag = real * x - imag * y, real * y + imag * x
    return real, imag


def _polar(part: int, n: int, shift: int, context: Context, a: Rational, b: Rational) -> Estimate:
    """Estimates a part of (a + bi)**n * 2**shift, for |b| <= a. That part must not be zero."""
    log = as_rational(approximate_log(context_of(context.precision + 70), a * a + b * b))
    modulus, exponent = approximate_exp(context, log * Rational([(mpz(n), -1)]))
    (across, below), (up, above) = (split(z.terms[0]) for z in (a, b))
    small = min(above - below + FAR, 0) if up else 0  # so small an angle is its own tangent and sine
    spare = n.bit_length() + 32
    while True:  # until the bits that the angle has to spare cover those that cancel near a zero
        wider = context_of(context.precision + spare)
        tangent = wider.mul(wider.div(up, across), exact(mpz(1), above - below - small if up else 0))
        angle = wider.mul(wider.atan(tangent), n)
        factor = wider.sin(angle) if part else wider.cos(angle)
        if abs(angle) <= wider.mul_2exp(abs(factor), spare - 8):
            return context.mul(modulus, factor), exponent + shift + small * part
        spare *= 2


def _on_host(part: int, fmt: Float, a: Rational, b: Rational, exponent: Rational) -> Element:
    """Ziv's iteration ends unless the part is zero, a tie or very near one, so those are taken first."""
    odd, twos = with_odd_mantissa(exponent.terms[0]) if exponent.sign else (0, 0)
    n = int(odd) << twos
    if not n or not (a.sign or b.sign):
        return DIVIDED_BY_ZERO if n < 0 else packed(fmt, mpz(not n and not part), 0)
    turns = -part  # the result is the real part of i**turns * (a + bi)**n
    while not abs(b) <= a:
        a, b, turns = b, -a, turns + n
    part, sign = turns % 2, -1 if turns % 4 in (1, 2) else 1
    if (part and not b.sign) or (a <= abs(b) and n % 4 == 2 - 2 * part):
        return mpz(0)
    x, p = with_odd_mantissa(a.terms[0])
    y, q = with_odd_mantissa(b.terms[0]) if b.sign else (mpz(0), p)
    # Where b is tiny, the parts are just below a**n and n a**(n - 1) b. If those are short they may be ties,
    # but then any b with more than this gap rounds alike.
    most, shift = 4 * (fmt.bits + n.bit_length() + 4), 0
    if y and abs(n) * (x.bit_length() - 1) <= 2 * (fmt.bits + n.bit_length() + 2):
        shift = min(most + size_of((y, q)) - size_of((x, p)), 0)
        q -= shift
    low = min(p, q)
    if abs(n) * (size_of((x, p)) - low) > 4 * most:  # too long for a tie
        operands = Rational([(x, p)]), Rational([(y, q)])
        return rounded(partial(_polar, part, n, shift * part), fmt, *operands) * sign
    x, y = x << p - low, y << q - low
    whole = _gaussian_power(x, y if n > 0 else -y, abs(n))[part]
    return packed(fmt, whole * sign, n * low + shift * part, (x * x + y * y) ** max(-n, 0))


_ATTEMPTS = {inverts: partial(_attempt, inverts) for inverts in (False, True)}
_PARTS = partial(_on_host, 0), partial(_on_host, 1)


def power(z: TracedComplex, n: Term) -> TracedComplex:
    fmt = float_of(*z._parts)
    operands = tuple(ratio_of(term, fmt) for term in (*z._parts, n))
    return TracedComplex._from_parts(*record(_ATTEMPTS[_power.may_be_negative(n)], _PARTS, fmt, operands))
