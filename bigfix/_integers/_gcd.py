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

# In bits. No operands take 2**17 batches, and each batch adds at most half the modulus to a cofactor.
COFACTOR_GROWTH = 20
# One operation takes many batches in place, since the loop around it copies the state. It cannot pause.
MOST_BATCHES, MOST_BATCH_WORDS = 64, 1 << 18


def _until_g_is_zero(f: Traced, g: Traced, modulus: Traced | None = None) -> State:
    """Returns the last f, and with a modulus its cofactor."""
    trace, fmt = f.trace, format_for(f, g)
    state: State = trace.constant(-1), resized(f, fmt), resized(g, fmt)
    if modulus is not None:
        state += tuple(resized(trace.constant(n), format_for(modulus)) for n in (0, 1))
        inverse = wrapping_product(_negated_inverse(modulus), 16)
    parameters = {
        "batches": min(MOST_BATCHES, MOST_BATCH_WORDS // fmt.words),
        "cofactors": modulus is not None,
    }

    def step(lead: Traced, f: Traced, g: Traced, *cofactors: Traced) -> State:
        more = (f,) if modulus is None else (modulus, *cofactors, inverse)
        types = INT64, *map(format_for, (f, g, *cofactors))
        return tuple(trace.record_all("divsteps", types, (lead, f, g, *more), **parameters))

    return looped(lambda lead, f, g, *_: ~equals(g, 0), step, state)[1::2]


def odd_gcd(f: Traced, g: Traced) -> Traced:
    """Returns the gcd or its negative. f must be odd, unless g is zero."""
    return _until_g_is_zero(f, g)[0]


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
    f, d = _until_g_is_zero(m, x, resized(m, integer_format(width(m) + COFACTOR_GROWTH)))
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
