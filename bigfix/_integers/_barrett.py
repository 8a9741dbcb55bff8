"""Products modulo any number, by Barrett's method. It takes ordinary products, so every engine runs it."""

from bigfix._numbers._format import integer_format, narrowest_format
from bigfix._numbers._sizes import GROUP_BITS
from bigfix._ops._arithmetic import maximum
from bigfix._ops._division import quotient
from bigfix._ops._scaled import length, product_within, resized, shifted, sum_in, width
from bigfix._ops._steps import Index, State, as_traced, chosen, counted, floor_bits, looped
from bigfix._tracing._trace import Traced

from ._basics import modulo

# The bits of a long exponent that are taken at once. 4 would save 4% of the products, for twice the table.
WINDOW = 3
# From here a Hopper card gains nothing by a square, and each product in a loop takes seconds to compile.
ONE_PRODUCT_BITS = 10_000


class Residues:
    """Numbers that stand for their remainder by a positive m below 2**bits. They lie within 2**bits of zero.

    They are reduced by a multiple of m that has all of those bits, so no shift depends on the length of m.
    """

    def __init__(self, m: Traced, bits: int) -> None:
        self.bits, self.fmt = bits, integer_format(bits + 2)
        self._multiple = shifted(m, bits + 1 - length(m), self.fmt)
        self._reciprocal = quotient(
            m.trace.constant(1), self._multiple, narrowest_format(3 - bits, 2 * bits + 4)
        )

    def of(self, x: Traced) -> Traced:
        return resized(x, self.fmt) if width(x) <= self.bits else modulo(x, self._multiple)

    def product(self, a: Traced, b: Traced, plus: Index | None = None) -> Traced:
        """The quotient is off by 1/8 from the cut, 1/16 from the reciprocal, and 1/2 from rounding."""
        bits = self.bits
        exact = product_within(a, b, 2 * bits + 3)
        if plus is not None:
            exact = sum_in(exact, as_traced(a.trace, plus), integer_format(2 * bits + 3))
        head = resized(exact, narrowest_format(2 * bits + 3, 4 - bits))
        count = product_within(head, self._reciprocal, bits + 4, 0)
        return sum_in(exact, product_within(count, self._multiple, 2 * bits + 3), self.fmt, subtract=True)

    def power(self, x: Traced, e: Traced) -> Traced:
        """For an exponent that is not negative. It takes a window of its bits at a time, from the top."""
        trace, window = x.trace, WINDOW if width(e) > GROUP_BITS else 1
        powers = [self.of(x)]
        while len(powers) < 2**window - 1:
            powers.append(self.product(powers[-1], powers[0]))

        def looked_up(at: Traced) -> tuple[Traced, Traced]:
            digit, factor = floor_bits(e, -at) & 2**window - 1, powers[0]
            for k, power in enumerate(powers[1:], 2):
                factor = chosen(digit == k, power, factor)
            return digit, factor

        def by_squares(at: Traced, result: Traced) -> Traced:
            (result,) = counted(range(window), lambda i, r: (self.product(r, r),), (result,), pauses=True)
            digit, factor = looked_up(at)
            # A loop of at most one round skips the product for a digit of zero.
            return looped(
                lambda due, r: due, lambda due, r: (~due, self.product(r, factor)), (digit != 0, result)
            )[1]

        def by_one_product(at: Traced, result: Traced) -> Traced:
            """The same, with one product in the code: its second factor is chosen in each round."""
            digit, factor = looked_up(at)
            return looped(
                lambda done, r: (done < window) | (done == window) & (digit != 0),
                lambda done, r: (done + 1, self.product(r, chosen(done < window, r, factor))),
                (trace.constant(0), result),
            )[1]

        def step(at: Traced, result: Traced) -> State:
            at -= window
            one_product = trace.hardware.warpgroup_memory and self.bits >= ONE_PRODUCT_BITS
            return at, (by_one_product if one_product else by_squares)(at, result)

        top = (maximum(length(e), trace.constant(1)) + (window - 2)) // window * window
        return looped(lambda at, result: at > 0, step, (top, resized(trace.constant(1), self.fmt)))[1]
