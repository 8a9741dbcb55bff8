"""Records the square root: an estimate with a few more bits, and an exact test where that is near a tie."""

from collections.abc import Callable

from bigfix._ir._on_host import Direct
from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._marks import Mark
from bigfix._numbers._operands import with_fraction
from bigfix._numbers._types import Format
from bigfix._tracing._lift import Term
from bigfix._tracing._trace import Traced

from . import _newton, _on_host
from ._arithmetic import as_int64, cast, format_of
from ._scaled import (
    length,
    less_product,
    low_bits,
    marked,
    multiple,
    product_within,
    resized,
    scaled,
    shifted,
    sum_in,
    whole_bits,
)
from ._steps import is_negative, rarely

GUARD = 3  # guard bits
FRACTION = 16  # bits of the estimate below the result, so one root in 2**15 needs the exact test


def _estimate(head_of: Callable[[Format], Traced], bits: int) -> tuple[Traced, Traced]:
    """Records sqrt(v) to within 0.45 * 2**-bits, and whether v > 0. `head_of` floors v to a format.

    v lies in [1/4, 1). The last step works on the root itself (Karp and Markstein), so the inverse needs only
    half the bits. With p bits in it, the step is off by at most 3.1 * 2**(-2 p), and its roundings by
    2.1 * 2**-frac_bits.
    """
    accuracy, frac_bits = (bits + 5) // 2, bits + GUARD
    head = head_of(narrowest_format(_newton.WHOLE, _newton.precision(accuracy)))
    inverse, positive = _newton.inverse_root(head, accuracy)
    first = product_within(head, inverse, 2, _newton.precision(accuracy))
    fmt = narrowest_format(2, frac_bits)
    small = _newton.WHOLE - accuracy  # the residual's leading bits cancel
    residual = less_product(head_of(fmt), first, first, small, frac_bits)
    return sum_in(first, product_within(scaled(residual, -1), inverse, small, frac_bits), fmt), positive


def _floor(n: Traced, bits: int) -> Traced:
    """Records the floor of a number that is within 0.45 of sqrt(n), which is less than 2**bits."""
    size = (length(n) + n.exponent) >> 1  # n / 4**size lies in [1/4, 1)
    estimate, positive = _estimate(lambda fmt: shifted(n, -2 * size, fmt), bits)
    return shifted(
        estimate, marked(size, ~positive & (length(n) > 0), Mark.DOMAIN), narrowest_format(bits + 3, 0)
    )


def of_mantissa(a: Traced, factor: Traced, fmt: Format) -> Traced:
    """Records sqrt(a * factor) to within less than an ulp of `fmt`, for a mantissa and a factor of 1 or 2.

    It means nothing if `a` is negative.
    """

    def head_of(own: Format) -> Traced:
        quarter, finer = scaled(a, -2), narrowest_format(2, own.frac_bits + 1)
        return multiple(
            quarter if -quarter.exponent <= finer.frac_bits else resized(quarter, finer, wraps=True), factor
        )

    return resized(scaled(_estimate(head_of, fmt.frac_bits + 1)[0], 1), fmt, nearest=True, wraps=True)


def root(a: Traced, fmt: Format) -> Traced:
    """Records sqrt(a), rounded once to `fmt`. The exponent of `a` is even and at least -2 * fmt.frac_bits."""
    constant = a.trace.constant
    n = scaled(a, 2 * fmt.frac_bits)  # an integer, whose root is the raw result
    bits = (whole_bits(n) + 1) // 2
    estimate = scaled(_floor(scaled(n, 2 * FRACTION), bits + FRACTION), -FRACTION)

    def exactly_up() -> Traced:
        """Says whether m**2 < n, for the midpoint m next to the estimate. The two are never equal."""
        low, half = resized(estimate, integer_format(bits + 2)), scaled(constant(1), -1)
        middle = sum_in(low, half, narrowest_format(bits + 2, 1))
        return ~is_negative(less_product(n, middle, middle, bits + 2, 2))

    # The root lies less than one of the estimate's last bits below it, and less than two above.
    fraction, tie = low_bits(estimate) & (1 << FRACTION) - 1, 1 << FRACTION - 1
    up = as_int64(rarely((fraction == tie) | (fraction == tie - 1), exactly_up, fraction > tie))
    by_steps = sum_in(scaled(estimate, -fmt.frac_bits), scaled(up, -fmt.frac_bits), fmt)
    return a.trace.direct(by_steps, Direct(_on_host.nearest_root, (n.exponent,), 3), a)


def sqrt(x: Term) -> Traced:
    """Records the square root, rounded to nearest. The root of a negative number is marked."""
    fmt = with_fraction("a root", format_of(x))
    return root(cast(x, fmt), fmt)
