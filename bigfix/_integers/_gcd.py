"""Greatest common divisors and modular inverses, by Bernstein and Yang's divsteps (see cl/divsteps.cl).

The state is an odd f, any g, and a counter `lead` that decides when the two swap. A batch takes sixty steps
on the low bits of f and g alone, and then applies the 2 x 2 matrix of those steps to the whole numbers.
Neither ever exceeds the larger of the two at the start. Once g is zero, f is the gcd or its negative. Random
numbers take about 2.1 steps for each bit.
"""

from bigfix._numbers._format import integer_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._sizes import GROUP_BITS, MAX_BITS
from bigfix._numbers._types import INT64
from bigfix._ops._arithmetic import OR, masked, maximum
from bigfix._ops._division import floor_and_remainder
from bigfix._ops._exact import exact_product, exact_sum
from bigfix._ops._scaled import bitwise, low_bits, marked, resized, shifted, sum_in, width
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
    wrapping_product,
    wrapping_sum,
)
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _on_host
from ._basics import equals, format_for, integers, modulo, or_one, trailing_zeros

STEPS = 60  # in a batch
# In bits. No operands take 2**17 batches, and each batch adds at most half the modulus to a cofactor.
COFACTOR_GROWTH = 20


def _combined(numbers: State, factors: State) -> Traced:
    """Returns the sum of two or three products over 2**STEPS. It has to fit the numbers' one format."""
    a, unused = numbers[0], 3 - len(numbers)
    operands = *numbers, *[a] * unused, *factors, *factors[:unused]
    return a.trace.record("combine", format_for(a), operands, products=len(numbers))


def _batch(lead: Traced, f: Traced, g: Traced) -> tuple[State, list[State]]:
    """Takes one batch of divsteps. Returns the next (lead, f, g), and the two rows of the batch's matrix."""
    lead, u, v, q, r = f.trace.record_all("divsteps", (INT64,) * 5, (f, g, lead))
    rows: list[State] = [(u, v), (q, r)]
    return (lead, *(_combined((f, g), row) for row in rows)), rows


def odd_gcd(f: Traced, g: Traced) -> Traced:
    """Returns the gcd or its negative. f must be odd, unless g is zero."""
    fmt = format_for(f, g)
    state = f.trace.constant(-1), resized(f, fmt), resized(g, fmt)
    return looped(lambda lead, f, g: ~equals(g, 0), lambda *state: _batch(*state)[0], state)[1]


def _by_steps(a: Traced, b: Traced) -> Traced:
    """Returns the gcd of any two integers, in a format that holds the magnitude of either."""
    wide, narrow = sorted((a, b), key=width, reverse=True)
    if width(wide) > width(narrow) + GROUP_BITS:  # one division saves many steps
        zero = is_zero(narrow)
        rest = modulo(wide, or_one(narrow))
        return chosen(~zero, _by_steps(narrow, rest), magnitude(wide))
    fmt = format_for(a, b)
    twos = maximum(trailing_zeros(bitwise(OR, a, b)), a.trace.constant(0))
    a, b = shifted(a, -twos, fmt), shifted(b, -twos, fmt)
    odd = magnitude(odd_gcd(chosen(is_odd(a), a, b), chosen(is_odd(a), b, a)))
    return shifted(odd, twos, format_for(odd))


def _gcd(a: Traced, b: Traced) -> Traced:
    return a.trace.direct(_by_steps(a, b), _on_host.GCD, a, b)


def gcd(x: Term, y: Term) -> Traced:
    """Returns the greatest common divisor, which is never negative."""
    a, b = integers("gcd", x, y)
    return with_marks_of((a, b), resized(_gcd(a, b), format_for(a, b)))


def lcm(x: Term, y: Term) -> Traced:
    """Returns the least common multiple, which is never negative. It is as wide as both operands together."""
    a, b = integers("lcm", x, y)
    divisor = or_one(_gcd(a, b))
    product = exact_product(floor_and_remainder(a, divisor, format_for(a), None)[0], b)
    fmt = integer_format(min(width(a) + width(b), MAX_BITS))
    return with_marks_of((a, b), resized(negated_if(is_negative(product), product), fmt))


def _negated_inverse(m: Traced) -> Traced:
    """Returns -1 / m modulo 2**64 for an odd m.

    m is its own inverse modulo 8, and each Newton step doubles the correct bits.
    """
    low = low_bits(m)
    inverse = wrapping_product(low, -1)
    for _ in range(5):
        inverse = wrapping_product(inverse, wrapping_sum(wrapping_product(low, inverse), 2))
    return inverse


def _cofactor(m: Traced, x: Traced) -> tuple[Traced, Traced]:
    """Runs the extended gcd for an odd m. Returns a y with x y = 1 modulo m, and whether there is one.

    |y| is below 2**COFACTOR_GROWTH |m|. f and g begin as m and x, and their cofactors d and e keep d x = f
    and e x = g, modulo m.
    """
    trace, fmt, cofactor_fmt = m.trace, format_for(m, x), integer_format(width(m) + COFACTOR_GROWTH)
    modulus, inverse = resized(m, cofactor_fmt), wrapping_product(_negated_inverse(m), 1 << 64 - STEPS)

    def step(lead: Traced, f: Traced, g: Traced, d: Traced, e: Traced) -> State:
        state, rows = _batch(lead, f, g)
        for u, v in rows:
            total = wrapping_sum(wrapping_product(low_bits(d), u), wrapping_product(low_bits(e), v))
            # As in Montgomery's reduction, count * m cancels the low STEPS bits of the total. Taking `count`
            # from the top of an int64 sign-extends it, so it is at most 2**59 in size.
            count = wrapping_product(total, inverse) >> 64 - STEPS
            state += (_combined((d, e, modulus), (u, v, count)),)
        return state

    cofactors = (resized(trace.constant(n), cofactor_fmt) for n in (0, 1))
    start = trace.constant(-1), resized(m, fmt), resized(x, fmt), *cofactors
    _, f, _, d, _ = looped(lambda lead, f, g, d, e: ~equals(g, 0), step, start)
    return negated_if(is_negative(f), d), equals(f, 1) | equals(f, -1)


def inverse_modulo(x: Traced, m: Traced, wanted: Traced) -> Traced:
    """Returns the inverse of x modulo a non-zero m, marked where there is none.

    An element that is not `wanted` leaves the loop at once, and its result means nothing.

    Divsteps need an odd modulus. For an even one, x has to be odd, and the two change places: m y = 1 modulo
    x means that (1 - m y) / x is an integer, and x times that is 1 modulo m.
    """
    fmt, one = format_for(m), m.trace.constant(1)
    x = modulo(x, m) if width(x) > width(m) else resized(x, fmt)
    m_is_odd, possible = is_odd(m), is_odd(m) | is_odd(x)
    odd = chosen(~possible, one, chosen(m_is_odd, m, x))
    y, exists = _cofactor(odd, masked(chosen(m_is_odd, x, m), possible & wanted))
    product = exact_sum(one, exact_product(m, masked(y, ~m_is_odd)), subtract=True)
    swapped = floor_and_remainder(product, odd, format_for(y), width(y))[0]
    inverse = floor_and_remainder(chosen(m_is_odd, y, swapped), m, fmt, COFACTOR_GROWTH + 1)[1]
    return sum_in(inverse, marked(m.trace.constant(0), ~(exists & possible), Mark.DOMAIN), fmt)
