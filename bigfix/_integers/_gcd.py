"""Common divisors and modular inverses, by the division steps of cl/divsteps.cl.

Each round takes sixty steps on the low bits of f and g, and then applies their matrix to the whole numbers.
Neither ever exceeds the larger of the two that they began as. When g is zero, f is the gcd or its negative.
Random numbers take about 2.1 steps for each bit.
"""

from typing import Any

from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import GROUP_BITS, MAX_BITS
from bigfix._numbers._types import INT64, Format
from bigfix._ops._arithmetic import OR, masked, maximum
from bigfix._ops._division import floor_and_remainder
from bigfix._ops._exact import exact_product, exact_sum
from bigfix._ops._scaled import bitwise, low_bits, marked, resized, scaled, shifted, sum_in, width
from bigfix._ops._steps import (
    State,
    chosen,
    is_negative,
    is_odd,
    is_zero,
    looped,
    magnitude,
    negated_if,
    with_marks_of,
)
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from ._basics import equals, format_for, integers, modulo, or_one, trailing_zeros

STEPS = 60
GROWTH = 20  # bits. No numbers take 2**17 rounds, each of which adds at most half the modulus to a cofactor.


def _times(a: Traced, factor: Traced) -> Traced:
    return a.trace.record("scale", integer_format(width(a) + STEPS + 1), (a, factor))


def _wrapped(a: Traced, b: Traced) -> Traced:
    """The product of two int64s, modulo 2**64."""
    return low_bits(_times(resized(a, integer_format(64)), b))


def _difference(a: Traced, b: Traced, fmt: Format) -> Traced:
    """(a - b) / 2**STEPS, where that is whole. So flooring takes the same off both."""
    return sum_in(scaled(a, -STEPS), scaled(b, -STEPS), fmt, subtract=True)


def _round(lead: Traced, f: Traced, g: Traced) -> tuple[State, list[State]]:
    """The next lead, f and g, and the rows of the matrix."""
    lead, u, v, q, r = f.trace.record_all("divsteps", (INT64,) * 5, (f, g, lead))
    rows: list[State] = [(u, v), (q, r)]
    return (lead, *(_difference(_times(f, x), _times(g, -y), format_for(f)) for x, y in rows)), rows


def odd_gcd(f: Traced, g: Traced) -> Traced:
    """The gcd or its negative, for an odd f, or for a g of zero."""
    fmt = format_for(f, g)
    state = f.trace.constant(-1), resized(f, fmt), resized(g, fmt)
    return looped(lambda lead, f, g: ~equals(g, 0), lambda *state: _round(*state)[0], state)[1]


def _gcd(a: Traced, b: Traced) -> Traced:
    """In a format with room for the magnitude of either."""
    wide, narrow = sorted((a, b), key=width, reverse=True)
    if width(wide) > width(narrow) + GROUP_BITS:  # one division saves many steps
        zero = is_zero(narrow)
        rest = modulo(wide, or_one(narrow))
        return chosen(~zero, _gcd(narrow, rest), magnitude(wide))
    fmt = format_for(a, b)
    twos = maximum(trailing_zeros(bitwise(OR, a, b)), a.trace.constant(0))
    a, b = shifted(a, -twos, fmt), shifted(b, -twos, fmt)
    odd = magnitude(odd_gcd(chosen(is_odd(a), a, b), chosen(is_odd(a), b, a)))
    return shifted(odd, twos, format_for(odd))


def gcd(x: Term, y: Term) -> Traced:
    """The greatest common divisor, which is never negative."""
    a, b = integers("gcd", x, y)
    return with_marks_of((a, b), resized(_gcd(a, b), format_for(a, b)))


def lcm(x: Term, y: Term) -> Traced:
    """The least common multiple, which is never negative. It is as wide as both operands together."""
    a, b = integers("lcm", x, y)
    divisor = or_one(_gcd(a, b))
    product = exact_product(floor_and_remainder(a, divisor, format_for(a), None)[0], b)
    fmt = integer_format(min(width(a) + width(b), MAX_BITS))
    return with_marks_of((a, b), resized(negated_if(is_negative(product), product), fmt))


def _low_inverse(m: Traced) -> Traced:
    """1 / m modulo 2**64. An odd m is its own inverse modulo 8, and each Newton step doubles the bits."""
    inverse = low = low_bits(m)
    for _ in range(5):
        excess = exact_sum(m.trace.constant(2), _wrapped(low, inverse), subtract=True)
        inverse = _wrapped(inverse, low_bits(excess))
    return inverse


def _cofactor(m: Traced, x: Traced) -> tuple[Traced, Any]:
    """For an odd m, a y with x y = 1 modulo m, and whether there is one. |y| is below 2**GROWTH |m|.

    f and g begin as m and x. Their cofactors d and e keep d x = f and e x = g, modulo m.
    """
    trace, fmt, room = m.trace, format_for(m, x), integer_format(width(m) + GROWTH)
    inverse = _low_inverse(m)

    def step(lead: Traced, f: Traced, g: Traced, d: Traced, e: Traced) -> State:
        state, rows = _round(lead, f, g)
        for u, v in rows:
            total = sum_in(_times(d, u), _times(e, v), integer_format(room.bits + STEPS + 1))
            # This many times m has the low bits of the total. As the top of an int64, it is at most 2**59.
            count = (
                _wrapped(_wrapped(low_bits(total), inverse), trace.constant(1 << 64 - STEPS)) >> 64 - STEPS
            )
            state += (_difference(total, _times(m, count), room),)
        return state

    cofactors = (resized(trace.constant(n), room) for n in (0, 1))
    start = trace.constant(-1), resized(m, fmt), resized(x, fmt), *cofactors
    _, f, _, d, _ = looped(lambda lead, f, g, d, e: ~equals(g, 0), step, start)
    return negated_if(is_negative(f), d), equals(f, 1) | equals(f, -1)


def inverse_modulo(x: Traced, m: Traced, wanted: Traced) -> Traced:
    """The inverse of x modulo m, which is not zero. Where it is not wanted, it takes no rounds.

    The steps need an odd modulus. For an even one, x has to be odd, and the two change places:
    m y = 1 modulo x means that (1 - m y) / x is whole, and x times that is 1 modulo m.
    """
    fmt, one = format_for(m), m.trace.constant(1)
    x = modulo(x, m) if width(x) > width(m) else resized(x, fmt)
    straight, possible = is_odd(m), is_odd(m) | is_odd(x)
    odd = chosen(~possible, one, chosen(straight, m, x))
    y, exists = _cofactor(odd, masked(chosen(straight, x, m), possible & wanted))
    product = exact_sum(one, exact_product(m, masked(y, ~straight)), subtract=True)
    swapped = floor_and_remainder(product, odd, format_for(y), width(y))[0]
    inverse = floor_and_remainder(chosen(straight, y, swapped), m, fmt, GROWTH + 1)[1]
    return sum_in(inverse, marked(m.trace.constant(0), ~(exists & possible), Mark.DOMAIN), fmt)
