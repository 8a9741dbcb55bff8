"""Modular products and powers by Barrett's reduction.

It is slower than Montgomery's (_montgomery.py), but takes even moduli and any width. It is made of ordinary
products, so every engine can run it, and a long power can pause between two launches.
"""

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._ops._arithmetic import maximum
from bigfix._ops._division import quotient
from bigfix._ops._scaled import length, product_within, resized, shifted, sum_in, width
from bigfix._ops._steps import Index, State, as_traced, chosen, counted, floor_bits, looped
from bigfix._tracing._trace import Traced

from ._basics import modulo

# The window for a long exponent, in bits. 4 would save 4% of the products, for twice the table.
WINDOW = 3
# From this width a Hopper card squares no faster than it multiplies, and each product in a loop takes seconds
# to compile.
ONE_PRODUCT_BITS = 10_000


class Barrett:
    """Arithmetic modulo a positive m below 2**bits, on representatives that lie within 2**bits of zero.

    Products are reduced by the multiple of m that is m shifted up to fill all `bits` bits. So no shift
    depends on the length of m, but the caller has to reduce a final result by m itself.
    """

    def __init__(self, m: Traced, bits: int) -> None:
        self.bits, self.fmt = bits, integer_format(bits + 2)
        self._multiple = shifted(m, bits + 1 - length(m), self.fmt)
        self._reciprocal = quotient(
            m.trace.constant(1), self._multiple, narrowest_format(3 - bits, 2 * bits + 4)
        )

    def of(self, x: Traced) -> Traced:
        """Returns a representative of any integer x."""
        return resized(x, self.fmt) if width(x) <= self.bits else modulo(x, self._multiple)

    def product(self, a: Traced, b: Traced, plus: Index | None = None) -> Traced:
        """Returns a representative of a * b + plus.

        The estimate of the quotient is off by at most 1/8 from truncating the product, 1/16 from the
        reciprocal, and 1/2 from its own rounding. That is less than 1 in all, so it needs no correction.
        """
        bits = self.bits
        exact = product_within(a, b, 2 * bits + 3)
        if plus is not None:
            exact = sum_in(exact, as_traced(a.trace, plus), integer_format(2 * bits + 3))
        head = resized(exact, narrowest_format(2 * bits + 3, 4 - bits))
        estimate = product_within(head, self._reciprocal, bits + 4, 0)
        return sum_in(exact, product_within(estimate, self._multiple, 2 * bits + 3), self.fmt, subtract=True)

    def power(self, x: Traced, e: Traced) -> Traced:
        """Returns a representative of x ** e for e >= 0, by fixed windows of exponent bits from the top."""
        trace, window = x.trace, WINDOW if width(e) > GROUP_BITS else 1
        powers = [self.of(x)]
        while len(powers) < 2**window - 1:
            powers.append(self.product(powers[-1], powers[0]))

        def looked_up(at: Traced) -> tuple[Traced, Traced]:
            digit, factor = floor_bits(e, -at) & 2**window - 1, powers[0]
            for k, power in enumerate(powers[1:], 2):
                factor = chosen(digit == k, power, factor)
            return digit, factor

        def with_squarings(at: Traced, result: Traced) -> Traced:
            (result,) = counted(range(window), lambda i, r: (self.product(r, r),), (result,), pauses=True)
            digit, factor = looked_up(at)
            # A loop of at most one round skips the product for a digit of zero.
            return looped(
                lambda due, r: due, lambda due, r: (~due, self.product(r, factor)), (digit != 0, result)
            )[1]

        def with_one_product(at: Traced, result: Traced) -> Traced:
            """Takes one window with a single product in the code, choosing its factor in each round."""
            digit, factor = looked_up(at)
            return looped(
                lambda done, r: (done < window) | (done == window) & (digit != 0),
                lambda done, r: (done + 1, self.product(r, chosen(done < window, r, factor))),
                (trace.constant(0), result),
            )[1]

        def step(at: Traced, result: Traced) -> State:
            at -= window
            one_product = trace.hardware.warpgroup_memory and self.bits >= ONE_PRODUCT_BITS
            return at, (with_one_product if one_product else with_squarings)(at, result)

        top = (maximum(length(e), trace.constant(1)) + (window - 2)) // window * window
        return looped(lambda at, result: at > 0, step, (top, resized(trace.constant(1), self.fmt)))[1]
