"""Records the square root: an estimate that is off by under half an ulp, and one exact test to round it."""

from bigfix._ir._on_host import Direct
from bigfix._numbers._format import narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import with_fraction
from bigfix._numbers._types import Format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _newton, _on_host
from ._arithmetic import as_int64, cast, format_of
from ._scaled import compare, length, marked, product_within, scaled, shifted, sum_in, whole_bits

GUARD = 3  # guard bits


def _floor(n: Traced, bits: int) -> Traced:
    """Records the floor of a number that is within 0.45 of sqrt(n), which is less than 2**bits.

    The last step works on the root itself (Karp and Markstein), so the inverse needs only half the bits. With
    p bits in it, the step is off by at most 3.1 * 2**(-2 p), and its roundings by 2.1 * 2**-frac_bits.
    """
    accuracy, frac_bits = (bits + 5) // 2, bits + GUARD
    size = (length(n) + n.exponent) >> 1  # v = n / 4**size lies in [1/4, 1)
    head = shifted(n, -2 * size, narrowest_format(_newton.WHOLE, _newton.precision(accuracy)))
    inverse, positive = _newton.inverse_root(head, accuracy)
    first = product_within(head, inverse, 2, _newton.precision(accuracy))
    v = shifted(n, -2 * size, narrowest_format(2, frac_bits))
    small = _newton.WHOLE - accuracy  # the residual's leading bits cancel
    residual = sum_in(
        v, product_within(first, first, 2, frac_bits), narrowest_format(small, frac_bits), subtract=True
    )
    estimate = sum_in(
        first, product_within(scaled(residual, -1), inverse, small, frac_bits), narrowest_format(2, frac_bits)
    )
    return shifted(
        estimate, marked(size, ~positive & (length(n) > 0), Mark.DOMAIN), narrowest_format(bits + 3, 0)
    )


def root(a: Traced, fmt: Format) -> Traced:
    """Records sqrt(a), rounded once to `fmt`. The exponent of `a` is even and at least -2 * fmt.frac_bits."""
    constant = a.trace.constant
    n = scaled(a, 2 * fmt.frac_bits)  # an integer, whose root is the raw result
    bits = (whole_bits(n) + 1) // 2
    low = _floor(n, bits)

    # The result is low + 1 if (low + 1/2)**2 < n, and else low; the two are never equal. As n is a
    # multiple of u = 2**(n.exponent - 1), the square may be floored to one, which halves its cost. Products
    # round to nearest, so u / 2 = c**2 is taken off first: (m - c) * (m + c) = m**2 - c**2.
    halves = narrowest_format(bits + 2, 1)
    middle, c = sum_in(low, scaled(constant(1), -1), halves), scaled(constant(1), n.exponent // 2 - 1)
    factors = sum_in(middle, c, halves, subtract=True), sum_in(middle, c, halves)
    up = as_int64(compare(product_within(*factors, 2 * bits + 1, 1 - n.exponent), n))
    by_steps = sum_in(scaled(low, -fmt.frac_bits), scaled(up, -fmt.frac_bits), fmt)
    return a.trace.direct(by_steps, Direct(_on_host.nearest_root, (n.exponent,), 3), a)


def sqrt(x: Term) -> Traced:
    """Records the square root, rounded to nearest. The root of a negative number is marked."""
    fmt = with_fraction("a root", format_of(x))
    return root(cast(x, fmt), fmt)
